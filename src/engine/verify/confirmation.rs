//! Checks that a failure is caused by the mutant: the tests must pass without it and, where chance could be the
//! cause, fail again with it.

use std::time::Duration;

use super::reliability::{MAX_UNEXPECTED_RESULTS, TestReliability};
use super::verdict::ExecutionTrace;
use super::{Detection, Execution, ExecutionOutcome, ExecutionResult, Purpose, StepOutcome, Verifier};
use crate::error::Result;
use crate::model::IsolationLevel::{self, Fresh, Hot};
use crate::model::{EnabledMutant, Status, TestIndex};
use crate::parallel::lock;
use crate::process::ProcessFailure;

/// After this many confirmed kills and no unexpected result, a test's failure on new state is not repeated.
const KILLS_TO_SKIP_REPEAT: u32 = 3;
/// In new processes, a test with this many confirmed kills gets one control for each this many more.
const FRESH_CONTROL_INTERVAL: u32 = 8;

pub enum Confirmation {
    Confirmed {
        /// Of the last execution with the mutant.
        trace: ExecutionTrace,
        /// Zero if no control was needed.
        control_duration: Duration,
    },
    /// The tests fail without the mutant too.
    ControlFailed(ExecutionResult),
    /// The repeat with the mutant had another outcome.
    NotRepeated,
}

impl Verifier<'_> {
    /// `failure` is the result of `original_tests`. The controls and repeats run `tests`.
    pub(super) fn confirm(
        &mut self,
        level: IsolationLevel,
        mutant: &EnabledMutant,
        failure: &ExecutionResult,
        original_tests: Option<&[TestIndex]>,
        tests: Option<&[TestIndex]>,
    ) -> Result<Confirmation> {
        let failed_test = failure.get_first_failed_test();
        let reliability = failed_test.map(|test| self.get_test_reliability(test)).unwrap_or_default();
        let repeat_count = self.count_repeats(level, mutant, failure, tests, reliability);
        // New processes share no state, so one control is valid for the neighboring kills too.
        let skips_control = level == Fresh
            && self.is_trusted(reliability, FRESH_CONTROL_INTERVAL)
            && !reliability.kill_count.is_multiple_of(FRESH_CONTROL_INTERVAL);
        let purpose = match failure.outcome {
            ExecutionOutcome::IterationLimitExceeded { .. } => Purpose::NonTerminationRepeat,
            _ => Purpose::Verdict,
        };
        let (mut trace, mut control_duration) = (ExecutionTrace::new(failure, level, original_tests), Duration::ZERO);
        for round in 0..repeat_count.max(u32::from(!skips_control)) {
            let control = self.run_shortest_control(level, tests, self.is_trusted(reliability, 1))?;
            if !control.is_pass() {
                return Ok(Confirmation::ControlFailed(control));
            }
            control_duration = control.duration;
            if round < repeat_count {
                let repeat = self.execute(Execution { level, mutant: Some(mutant), tests, purpose })?;
                if std::mem::discriminant(&repeat.outcome) != std::mem::discriminant(&failure.outcome) {
                    return Ok(Confirmation::NotRepeated);
                }
                trace = ExecutionTrace::new(&repeat, level, tests);
            }
        }
        if let Some(test) = failed_test {
            self.lock_reliability().get_test_mut(self.group_index, test).kill_count += 1;
        }
        Ok(Confirmation::Confirmed { trace, control_duration })
    }

    /// An exclusive verifier is investigating an unexpected result, and so trusts no test.
    fn is_trusted(&self, test: TestReliability, min_kill_count: u32) -> bool {
        test.unexpected_count == 0 && test.kill_count >= min_kill_count && !self.is_exclusive
    }

    /// How often `failure` must occur again.
    fn count_repeats(
        &self,
        level: IsolationLevel,
        mutant: &EnabledMutant,
        failure: &ExecutionResult,
        tests: Option<&[TestIndex]>,
        reliability: TestReliability,
    ) -> u32 {
        match &failure.outcome {
            // An iteration count is deterministic, unless earlier tests that the hot run omitted change it.
            ExecutionOutcome::IterationLimitExceeded { .. } => {
                let coverage = mutant.get_coverage(self.group).filter(|_| level == Hot);
                let mut tests = tests.unwrap_or_default().iter();
                u32::from(coverage.is_some_and(|coverage| tests.any(|test| !coverage.tests.contains(test))))
            }
            // The process has already failed at a lower level, unless the group has none.
            ExecutionOutcome::ProcessFailed(_) => u32::from(self.get_verification_level() == Fresh),
            ExecutionOutcome::Failed { test_count: 0, .. } => 0,
            _ if reliability.unexpected_count > 0 => 1 + reliability.unexpected_count.min(MAX_UNEXPECTED_RESULTS),
            // A repeat would take the whole timeout again.
            _ if failure.is_test_timeout() => 0,
            _ => u32::from(level == Hot || !self.is_trusted(reliability, KILLS_TO_SKIP_REPEAT)),
        }
    }

    /// If the last of `tests` `has_passed` after the others before, a hot control needs only that test.
    fn run_shortest_control(
        &mut self,
        level: IsolationLevel,
        tests: Option<&[TestIndex]>,
        has_passed: bool,
    ) -> Result<ExecutionResult> {
        if let Some(&[_, .., last]) = tests.filter(|_| has_passed && level == Hot)
            && !self.get_test_reliability(last).needs_preceding_tests
        {
            let control = self.run_control(level, Some(&[last]))?;
            if control.is_pass() {
                return Ok(control);
            }
            self.lock_reliability().get_test_mut(self.group_index, last).needs_preceding_tests = true;
        }
        self.run_control(level, tests)
    }

    /// Converts a confirmed `failure` to an outcome, and remembers its test for the neighboring mutants.
    pub(super) fn record_detection(
        &mut self,
        mutant: &EnabledMutant,
        failure: ExecutionResult,
        level: IsolationLevel,
        trace: ExecutionTrace,
    ) -> StepOutcome {
        if let Some((switch, test)) = mutant.get_switch().zip(failure.get_first_failed_test()) {
            lock(&self.state.killing_tests).insert(self.group_index, switch, test);
        }
        let (reason, finds_all_killers) = (failure.describe(), self.state.finds_all_killers);
        let has_omitted_tests = |test_count| (test_count as usize) < self.group.count_enabled_tests();
        let (status, test_count, is_incomplete, failures) = match failure.outcome {
            // If no test is to blame, the group did not load, and no test could have added anything.
            ExecutionOutcome::Failed { test_count: 0, failures } => {
                (Status::Killed, 0, failures[0].test.is_some(), failures)
            }
            ExecutionOutcome::Failed { test_count, failures } => {
                (Status::Killed, test_count, has_omitted_tests(test_count), failures)
            }
            ExecutionOutcome::IterationLimitExceeded { test_count, mut failures } => {
                failures.retain(|_| finds_all_killers);
                (Status::Timeout, test_count, has_omitted_tests(test_count) || failures.is_empty(), failures)
            }
            ExecutionOutcome::ProcessFailed(ProcessFailure::Exited(..)) => (Status::Killed, 0, true, Vec::new()),
            ExecutionOutcome::ProcessFailed(_) => (Status::Timeout, 0, true, Vec::new()),
            ExecutionOutcome::Passed { .. } | ExecutionOutcome::Incomplete(_) => {
                return StepOutcome::Unmeasurable { reason, level };
            }
        };
        let mut killers: Vec<_> = failures.iter().filter_map(|failure| failure.test).collect();
        killers.dedup();
        let is_incomplete = is_incomplete && finds_all_killers;
        StepOutcome::Detected(Detection { status, reason, test_count, level, killers, is_incomplete, trace })
    }
}
