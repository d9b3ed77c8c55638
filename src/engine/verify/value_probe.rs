//! Measures whether a passing mutant has changed a value. No verdict rests on these executions.
//!
//! One execution records the mutated expression, and another a copy of the original, so no code is evaluated twice.

use std::collections::HashMap;

use super::{Execution, Purpose, Verifier};
use crate::error::Result;
use crate::model::IsolationLevel::{Fresh, Hot};
use crate::model::{
    ChangeCriterion, ComparisonKind, EnabledMutant, GroupIndex, RecordedValues, SwitchId, TestIndex, ValueProbe,
    ValueSample,
};
use crate::parallel::lock;

/// The limit applies separately to the samples that differ and to those that do not.
const MAX_SAMPLES: usize = 3;
/// The share of the tests' duration that [`Extent::Prefix`] takes.
const PREFIX_SHARE: f64 = 0.06;
/// The prefix is recorded separately only if the other tests take this much longer than the prefix and its load.
const MIN_PREFIX_SAVING_MS: f64 = 10.0;

/// The values of the original, which the mutants of one switch share, and whether a second recording was equal.
pub type OriginalValueCache = HashMap<(GroupIndex, SwitchId, ComparisonKind, Extent), (Vec<RecordedValues>, bool)>;

/// Which of the covering tests are recorded. Most changes show in the first few.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extent {
    Prefix,
    All,
}

impl Verifier<'_> {
    /// Whether `mutant` produces another value than the original in this group. `None` if that cannot be measured.
    /// Without `allows_new_process`, a group that needs one is not probed, as that would cost more than its verdict.
    pub fn probe_value_change(&mut self, mutant: &EnabledMutant, allows_new_process: bool) -> Result<Option<bool>> {
        if let Some(has_changed) = mutant.infer_value_change(self.group) {
            return Ok(Some(has_changed));
        }
        if !allows_new_process && !self.can_probe_hot(mutant) && self.get_verification_level() == Fresh {
            return Ok(None);
        }
        match self.compare_values(mutant, Extent::Prefix)? {
            Some(true) => Ok(Some(true)),
            _ => self.compare_values(mutant, Extent::All),
        }
    }

    fn compare_values(&mut self, mutant: &EnabledMutant, extent: Extent) -> Result<Option<bool>> {
        let probe = mutant.mutant.value_probe;
        let (Some(comparison), Some(switch), Some(coverage)) =
            (probe.comparison, mutant.get_switch(), mutant.get_coverage(self.group))
        else {
            return Ok(None);
        };
        // Nondeterministic tests are omitted, and other processes record nothing.
        let is_exhaustive = !probe.may_change_side_effects
            && !self
                .group
                .select_tests(Some(&coverage.tests))
                .any(|test| test.is_nondeterministic || (test.has_external_state && coverage.needs_new_state));
        let (cache, key) = (&self.state.original_values, (self.group_index, switch, comparison, extent));
        let mut record = |is_original| {
            self.record_values(mutant, ValueProbe { comparison, is_original, takes_samples: false }, extent)
        };
        if probe.criterion == ChangeCriterion::Called {
            let is_called = record(false)?.map(|recordings| recordings.iter().any(|values| values.count > 0));
            return Ok(is_called.filter(|&is_called| is_called || is_exhaustive));
        }
        let mut cached = lock(cache).get(&key).cloned();
        if cached.is_none() {
            cached = record(true)?.map(|original| (original, false));
            lock(cache).extend(cached.clone().map(|entry| (key, entry)));
        }
        let Some((original, is_deterministic)) = cached else { return Ok(None) };
        let differs = match probe.criterion {
            ChangeCriterion::DiffersFrom(constant) => {
                original.iter().any(|values| values.count > 0 && values.constant_value != Some(constant))
            }
            _ => {
                let Some(mutated) = record(false)? else { return Ok(None) };
                if mutated != original && !is_deterministic {
                    // A value from a clock or a random source differs without a mutant too.
                    if record(true)?.as_ref() != Some(&original) {
                        return Ok(None);
                    }
                    lock(cache).insert(key, (original.clone(), true));
                }
                mutated != original
            }
        };
        Ok((differs || (is_exhaustive && !original.iter().any(|values| values.is_partial))).then_some(differs))
    }

    /// Adds to `samples` some evaluations that the mutant does not change, and the first in each test that it changes.
    pub fn take_samples(&mut self, mutant: &EnabledMutant, samples: &mut Vec<ValueSample>) -> Result<()> {
        let Some(comparison) = mutant.mutant.value_probe.comparison else { return Ok(()) };
        let mut record = |is_original| -> Result<_> {
            let recordings =
                self.record_values(mutant, ValueProbe { comparison, is_original, takes_samples: true }, Extent::All)?;
            Ok(recordings.map(|recordings| Vec::from_iter(recordings.into_iter().flat_map(|values| values.samples))))
        };
        let (Some(original), Some(mutated)) = (record(true)?, record(false)?) else { return Ok(()) };
        for test_values in original.chunk_by(|a, b| a.test == b.test) {
            let test = test_values[0].test;
            let mut mutated_values = mutated.iter().filter(|value| value.test == test);
            for value in test_values {
                let mutated_value = mutated_values.next();
                let differs = mutated_value.is_none_or(|mutated| mutated.digest != value.digest);
                let similar = || samples.iter().filter(|sample| sample.differs == differs);
                let is_new = !similar().any(|sample| sample.inputs == value.inputs && sample.original == value.text);
                if is_new && similar().count() < MAX_SAMPLES {
                    samples.push(ValueSample {
                        test: test.and_then(|test| self.group.tests.get(test)).map(|test| test.info.name.clone()),
                        inputs: value.inputs.clone(),
                        original: value.text.clone(),
                        mutant: mutated_value.map(|mutated| mutated.text.clone()),
                        differs,
                    });
                }
                // After a difference, the two executions may have taken different paths.
                if differs {
                    break;
                }
            }
        }
        Ok(())
    }

    fn can_probe_hot(&self, mutant: &EnabledMutant) -> bool {
        self.get_minimum_level() == Hot && mutant.can_run_hot(self.group)
    }

    /// `None` unless the tests pass and hit the switch.
    fn record_values(
        &mut self,
        mutant: &EnabledMutant,
        probe: ValueProbe,
        extent: Extent,
    ) -> Result<Option<Vec<RecordedValues>>> {
        let Some(coverage) = mutant.get_coverage(self.group) else { return Ok(None) };
        let (level, load_ms) =
            if self.can_probe_hot(mutant) { (Hot, 0.0) } else { (self.get_verification_level(), self.group.reload_ms) };
        // Any test may run a shared hook, or use a function or pattern that is created once and cached.
        let is_cached =
            coverage.needs_new_state && matches!(probe.comparison, ComparisonKind::Calls | ComparisonKind::Matches);
        let mut tests =
            (!coverage.is_static && !is_cached).then(|| self.group.filter_deterministic_tests(&coverage.tests));
        if extent == Extent::Prefix {
            let Some(prefix) = self.select_prefix(tests, load_ms) else { return Ok(None) };
            tests = Some(prefix);
        }
        let purpose = Purpose::ValueProbe(probe);
        let result = self.execute(Execution { level, mutant: Some(mutant), tests: tests.as_deref(), purpose })?;
        if !result.is_pass() {
            self.executor.invalidate_loaded_group();
            return Ok(None);
        }
        Ok(Some(result.recorded_values).filter(|recordings| !recordings.is_empty()))
    }

    /// The first of `tests`, or of all tests. `None` if recording them separately would not pay.
    fn select_prefix(&self, tests: Option<Vec<TestIndex>>, load_ms: f64) -> Option<Vec<TestIndex>> {
        let mut tests = tests.unwrap_or_else(|| self.group.tests.indices().collect());
        tests.retain(|&test| !self.group.tests[test].info.skipped);
        let (total_ms, mut prefix_ms) = (self.group.get_duration_ms(Some(&tests)), 0.0);
        let last = self.group.select_tests(Some(&tests)).position(|test| {
            prefix_ms += test.duration_ms;
            prefix_ms >= PREFIX_SHARE * total_ms
        })?;
        tests.truncate(last + 1);
        (total_ms - prefix_ms > prefix_ms + load_ms + MIN_PREFIX_SAVING_MS).then_some(tests)
    }
}
