//! Looks for a kill among the loaded tests that cover a mutant. A pass here decides nothing.

use super::confirmation::Confirmation;
use super::reliability::MAX_UNEXPECTED_RESULTS;
use super::{ExecutionOutcome, StepOutcome, Verifier};
use crate::error::Result;
use crate::model::IsolationLevel::Hot;
use crate::model::{EnabledMutant, TestIndex};
use crate::parallel::lock;

/// The approximate cost of a hot execution without its tests.
const HOT_OVERHEAD_MS: f64 = 1.0;

impl Verifier<'_> {
    /// The tests run in declaration order, because one may depend on the state that another leaves.
    pub fn run_hot(&mut self, mutant: &EnabledMutant) -> Result<StepOutcome> {
        let Some(coverage) = mutant.get_coverage(self.group).filter(|_| self.get_minimum_level() == Hot) else {
            return Ok(StepOutcome::Undecided);
        };
        let covering = self.group.filter_deterministic_tests(&coverage.tests);
        let likely_killers = self.select_likely_killers(mutant, &covering, HOT_OVERHEAD_MS);
        let mut tests = likely_killers.as_ref().unwrap_or(&covering);
        let mut result = self.run_mutant(Hot, mutant, Some(tests))?;
        if result.is_pass() && likely_killers.is_some() {
            (tests, result) = (&covering, self.run_mutant(Hot, mutant, Some(&covering))?);
        }
        let failed_test = match &result.outcome {
            ExecutionOutcome::Passed { .. } if result.is_clean && covering.len() == coverage.tests.len() => {
                return Ok(StepOutcome::CleanHotPass { entered: result.entered });
            }
            ExecutionOutcome::Passed { .. } => return Ok(StepOutcome::Undecided),
            // A pass is left for the group's verification step to count.
            ExecutionOutcome::ProcessFailed(_) => {
                return Ok(match self.verify_in_new_process(mutant)? {
                    StepOutcome::Passed(_) => StepOutcome::Undecided,
                    outcome => outcome,
                });
            }
            ExecutionOutcome::IterationLimitExceeded { test_count, .. } => {
                tests.get((*test_count as usize).saturating_sub(1)).copied()
            }
            _ => result.get_first_failed_test(),
        };
        let is_reliable = |&test: &TestIndex| self.get_test_reliability(test).unexpected_count < MAX_UNEXPECTED_RESULTS;
        if let Some(test) = failed_test.filter(is_reliable) {
            let mut control_tests = self.group.add_preceding_writers(test);
            // A timeout is not repeated, so its control must not add a writer whose omission could have caused it.
            control_tests.retain(|test| !result.is_test_timeout() || tests.contains(test));
            match self.confirm(Hot, mutant, &result, Some(tests), Some(&control_tests))? {
                Confirmation::Confirmed { trace, .. } => return Ok(self.record_detection(mutant, result, Hot, trace)),
                Confirmation::ControlFailed(control) => {
                    self.record_unexpected_result(control.get_first_failed_test().or(Some(test)))?;
                }
                Confirmation::NotRepeated => self.record_unexpected_result(Some(test))?,
            }
        }
        self.executor.invalidate_loaded_group();
        Ok(StepOutcome::Undecided)
    }

    /// The part of `tests` to run first, because it has killed a nearby mutant. `None` if a separate execution, which
    /// costs `overhead_ms`, would not pay.
    pub(super) fn select_likely_killers(
        &self,
        mutant: &EnabledMutant,
        tests: &[TestIndex],
        overhead_ms: f64,
    ) -> Option<Vec<TestIndex>> {
        let switch = mutant.get_switch().filter(|_| !self.state.finds_all_killers)?;
        let killer = lock(&self.state.killing_tests).find_nearest(self.group_index, switch)?;
        self.group.select_killer_file(tests, killer, overhead_ms)
    }
}
