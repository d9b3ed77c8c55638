//! Reruns a test group hot and reloads it, to find the lowest isolation level that reproduces its first run.

use std::borrow::Cow;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::coverage::{FileLookup, HitCounts, record_traces};
use crate::engine::worker::protocol::{LoadRequest, RuntimeMode, TestRunRequest};
use crate::engine::worker::{WorkerResult, WorkerSlot};
use crate::error::Result;
use crate::model::{GroupSpec, IsolationLevel, SwitchId, TestGroup, TestIndex};
use crate::process::Limits;

/// A fast group is rerun several times within this budget, to expose flaky tests.
const STRESS_BUDGET: Duration = Duration::from_millis(30);
const MAX_STRESS_RUNS: usize = 8;
/// A verification that is cheaper than this always uses a reload, which depends on fewer assumptions.
const MIN_HOT_VERIFICATION_MS: f64 = 30.0;
/// If a group's tests take longer than this, keeping it hot is worth additional calibration runs.
const SLOW_GROUP_MS: f64 = 200.0;

pub struct Calibration<'c, 'w, 'a> {
    pub slot: &'c mut WorkerSlot<'w, 'a>,
    pub group: &'c mut TestGroup,
    /// The result of the group's first run.
    pub first: &'c WorkerResult,
    pub files: &'c FileLookup,
    pub limits: Limits,
}

impl Calibration<'_, '_, '_> {
    pub fn calibrate(&mut self) -> Result<()> {
        self.group.skips_waits =
            !self.group.needs_exclusive_run(None) && !self.group.tests.iter().any(|test| test.has_external_state);
        let mut failed_tests = Vec::new();
        if self.group.uses_shared_resource || !self.is_hot() {
            self.group.isolation_level = IsolationLevel::Reload;
        } else if let Some(result) = self.rerun_hot()? {
            self.group.isolation_level = IsolationLevel::Reload;
            self.group.isolation_reasons.push(format!("It cannot run twice: {}", describe_failure(&result)));
            failed_tests.extend(list_failed_tests(&result));
        }
        self.check_reload()?;
        if !failed_tests.is_empty() && !self.passes_after_reload()? {
            self.group.runs_once = true;
            let (load, run) = (create_traced_load(&self.group.spec, 1.0), self.create_run());
            self.slot.load_and_run(IsolationLevel::Fresh, &load, &run, self.limits)?;
            self.exclude_hot_failures()?;
            self.group.loads_once |= self.group.isolation_level != IsolationLevel::Hot;
            self.slot.discard_worker();
        } else if !failed_tests.is_empty() && self.group.get_duration_ms(None) > SLOW_GROUP_MS && self.is_hot() {
            self.exclude_hot_failures()?;
            // A test that passes after every load and fails after every restore is not flaky.
            failed_tests.retain(|&test| !self.group.tests[test].is_nondeterministic);
        }
        self.group.suspected_flaky_tests = failed_tests;
        Ok(())
    }

    fn is_hot(&self) -> bool {
        self.slot.is_hot(&self.group.spec)
    }

    fn create_run(&self) -> TestRunRequest<'static> {
        TestRunRequest { port_tests: self.group.list_port_tests(), ..Default::default() }
    }

    fn reload(&mut self) -> Result<WorkerResult> {
        self.slot.load(IsolationLevel::Reload, &create_traced_load(&self.group.spec, 1.0), self.limits)
    }

    fn passes_after_reload(&mut self) -> Result<bool> {
        let run = TestRunRequest { bail: true, ..self.create_run() };
        Ok(!self.group.loads_once && self.slot.run(&run, self.limits)?.is_pass())
    }

    /// A few tests that cannot run twice would cost each mutant a load or a process. Without them, the other tests
    /// can still kill mutants hot. The group must be loaded, and have run once.
    fn exclude_hot_failures(&mut self) -> Result<()> {
        let failed_tests: Vec<_> = list_failed_tests(&self.slot.run(&self.create_run(), self.limits)?).collect();
        if !self.is_hot() || failed_tests.len() > self.group.tests.len() / 2 {
            return Ok(());
        }
        for index in failed_tests {
            let test = &mut self.group.tests[index];
            (test.is_nondeterministic, test.writes_state) = (true, true);
        }
        if !self.group.loads_once {
            self.reload()?;
        }
        if self.is_hot() && self.rerun_hot()?.is_none() {
            self.group.isolation_level = IsolationLevel::Hot;
        }
        Ok(())
    }

    /// Returns the result of a run that did not pass.
    fn rerun_hot(&mut self) -> Result<Option<WorkerResult>> {
        let (mut counts, start_time, mut run_count) = (vec![self.files.count_hits(self.first)], Instant::now(), 0);
        // A third trace distinguishes a cache, which only the first run fills, from a nondeterministic test.
        let needs_trace = |counts: &[HitCounts]| match counts {
            [first, second] => list_differences(first, second).next().is_some(),
            counts => counts.len() == 1,
        };
        let tests = self.group.list_deterministic_tests();
        while needs_trace(&counts) || (run_count < MAX_STRESS_RUNS && start_time.elapsed() < STRESS_BUDGET) {
            let run = TestRunRequest {
                tests: (tests.len() < self.group.tests.len()).then_some(&tests),
                mode: RuntimeMode { is_traced: needs_trace(&counts), ..RuntimeMode::default() },
                finds_writers: run_count == 0,
                bail: true,
                max_skipped_ms: if self.group.skips_waits { self.limits.timeout.as_secs_f64() * 1e3 } else { 0.0 },
                ..self.create_run()
            };
            let result = self.slot.run(&run, self.limits)?;
            if !result.is_pass() {
                if !(self.group.skips_waits && result.run.has_skipped_waits && self.is_hot()) {
                    return Ok(Some(result));
                }
                // The tests may read a clock that cannot be advanced.
                self.group.skips_waits = false;
                continue;
            }
            if run.mode.is_traced {
                record_traces(self.group, &result, self.files);
                self.group.are_writers_known = true;
                counts.push(self.files.count_hits(&result));
            }
            run_count += 1;
        }
        if let ([first, second, third], TestGroup { tests, coverage, .. }) = (&counts[..], &mut *self.group) {
            list_differences(second, third).for_each(|(test, _)| tests[test].is_nondeterministic = true);
            for (_, switch) in list_differences(first, second).filter(|&(test, _)| !tests[test].is_nondeterministic) {
                coverage.entry(switch).or_default().needs_new_state = true;
            }
        }
        Ok(None)
    }

    fn check_reload(&mut self) -> Result<()> {
        let start_time = Instant::now();
        let second = self.reload()?;
        let Self { group, first, files, .. } = self;
        let list_load_hits = |result: &WorkerResult| -> HashSet<_> {
            let traces = result.observations.coverage.traces.iter().filter(|trace| trace.is_loading);
            traces.flat_map(|trace| files.resolve_hits(&trace.hits)).map(|(switch, _)| switch).collect()
        };
        let repeats_first = second.is_pass()
            && second.load.scope_count >= first.load.scope_count
            && second.load.tests.len() == first.load.tests.len()
            && list_load_hits(&second).is_superset(&list_load_hits(first));
        if !repeats_first {
            group.isolation_reasons.push(format!("It cannot load twice: {}", describe_failure(&second)));
            group.loads_once = true;
            self.slot.discard_worker();
            return Ok(());
        }
        group.reload_ms = start_time.elapsed().as_secs_f64() * 1e3;
        group.verifies_hot = group.isolation_level == IsolationLevel::Hot
            && second.load.is_restore_complete
            && group.reload_ms + group.get_duration_ms(None) > MIN_HOT_VERIFICATION_MS
            && !group.coverage.values().any(|coverage| coverage.needs_new_state)
            && !group.tests.iter().any(|test| test.has_external_state || test.is_nondeterministic);
        Ok(())
    }
}

pub fn create_traced_load(spec: &GroupSpec, timeout_multiplier: f64) -> LoadRequest<'_> {
    LoadRequest {
        group: Cow::Borrowed(spec),
        mode: RuntimeMode { is_traced: true, ..RuntimeMode::default() },
        is_restorable: true,
        uses_shared_output: false,
        edited_file: None,
        timeout_multiplier,
        max_skipped_ms: 0.0,
    }
}

pub fn list_failed_tests(result: &WorkerResult) -> impl Iterator<Item = TestIndex> {
    result.observations.failures.iter().filter_map(|failure| failure.test)
}

fn list_differences<'c>(left: &'c HitCounts, right: &'c HitCounts) -> impl Iterator<Item = (TestIndex, SwitchId)> + 'c {
    let keys = left.keys().chain(right.keys()).filter(|key| left.get(key) != right.get(key));
    keys.filter_map(|&(test, switch)| Some((test?, switch)))
}

fn describe_failure(result: &WorkerResult) -> String {
    let message = result.get_failure_message().unwrap_or_default();
    let line = message.lines().next().unwrap_or("some tests or modules were not executed.");
    if result.process_failure.is_some() { message } else { line.to_owned() }
}
