//! Runs a test group on new state, at the lowest isolation level whose result can be confirmed.

use super::confirmation::Confirmation;
use super::flakiness::BROKEN_TEST_FAILURE_COUNT;
use super::verdict::ExecutionTrace;
use super::{Execution, ExecutionOutcome, ExecutionResult, Pass, Purpose, StepOutcome, Verifier};
use crate::error::Result;
use crate::model::IsolationLevel::{self, Fresh, Hot, Reload};
use crate::model::{EnabledMutant, TestFailure, TestIndex};
use crate::process::ProcessFailure;

const MAX_FRESH_ATTEMPTS: usize = 12;

/// The result of one attempt in a new process.
enum Attempt {
    Decided(StepOutcome),
    /// The attempt has changed what is known about the tests.
    Retry,
    /// Another worker may have caused the failure.
    RetryExclusively,
}

impl Verifier<'_> {
    /// Never returns `Undecided`, unless a source edit has run no test.
    pub fn verify(&mut self, mutant: &EnabledMutant) -> Result<StepOutcome> {
        let early_outcome = match self.get_minimum_level() == Hot && mutant.can_run_hot(self.group) {
            true => self.find_cheap_pass(mutant)?.map(StepOutcome::Passed),
            false => self.find_cheap_detection(mutant)?,
        };
        if let Some(outcome) = early_outcome {
            return Ok(outcome);
        }
        if self.get_verification_level() == Reload
            && let Some(outcome) = self.verify_on_reload(mutant, None)?
        {
            return Ok(outcome);
        }
        self.verify_in_new_process(mutant)
    }

    /// A pass of a part of the group, or on restored state, where that is equivalent to a whole run on new state.
    fn find_cheap_pass(&mut self, mutant: &EnabledMutant) -> Result<Option<Pass>> {
        let level = if self.group.verifies_hot { Hot } else { self.get_verification_level() };
        let coverage = mutant.get_coverage(self.group);
        if let Some(part) = coverage.and_then(|coverage| self.group.plan_partial_verification(&coverage.tests)) {
            let (tests, purpose) = (Some(&part.tests[..]), Purpose::PartialVerification);
            let result = self.execute(Execution { level, mutant: Some(mutant), tests, purpose })?;
            if let ExecutionOutcome::Passed { is_covered: true, leaking_files: Some(files), .. } = &result.outcome
                && part.is_valid_despite(files)
            {
                return Ok(result.to_pass(level));
            }
        }
        if level > Hot {
            return Ok(None);
        }
        Ok(self.run_mutant(Hot, mutant, None)?.to_pass(Hot).filter(|pass| pass.is_covered))
    }

    /// A detection by a part of the group, where that is much cheaper than a verification.
    fn find_cheap_detection(&mut self, mutant: &EnabledMutant) -> Result<Option<StepOutcome>> {
        let (minimum_level, deterministic) = (self.get_minimum_level(), self.group.list_deterministic_tests());
        let avoids_new_process = self.group.runs_once && minimum_level == Hot && !self.state.finds_all_killers;
        let likely_killers = self.select_likely_killers(mutant, &deterministic, self.group.reload_ms);
        match likely_killers.or(avoids_new_process.then_some(deterministic)) {
            Some(tests) if self.group.get_load_level(minimum_level) == Reload => {
                Ok(self.verify_on_reload(mutant, Some(&tests))?.filter(StepOutcome::is_detection))
            }
            _ => Ok(None),
        }
    }

    /// `None` if the result needs a new process.
    fn verify_on_reload(&mut self, mutant: &EnabledMutant, tests: Option<&[TestIndex]>) -> Result<Option<StepOutcome>> {
        let result = self.run_mutant(Reload, mutant, tests)?;
        if !matches!(result.outcome, ExecutionOutcome::Failed { .. } | ExecutionOutcome::IterationLimitExceeded { .. })
        {
            // If the baseline covered the switch and this run did not, a module was not evaluated again.
            let is_valid = |pass: &Pass| pass.is_covered || mutant.get_coverage(self.group).is_none();
            return Ok(result.to_pass(Reload).filter(is_valid).map(StepOutcome::Passed));
        }
        let (failed_test, control_tests) = (result.get_first_failed_test(), self.select_control_tests(&result));
        let mut confirmation = self.confirm(Reload, mutant, &result, tests, control_tests.as_deref().or(tests))?;
        if !matches!(confirmation, Confirmation::Confirmed { .. }) && control_tests.is_some() && tests.is_none() {
            // The test may depend on earlier tests through state that cannot be observed.
            self.record_unexpected_result(failed_test)?;
            confirmation = self.confirm(Reload, mutant, &result, None, None)?;
        }
        Ok(match confirmation {
            Confirmation::Confirmed { trace, .. } if !self.has_flaky_failure(&result) => {
                Some(self.record_detection(mutant, result, Reload, trace))
            }
            _ => None,
        })
    }

    /// The fewest tests that must pass without the mutant for the failure in `result` to count. `None` means all.
    fn select_control_tests(&self, result: &ExecutionResult) -> Option<Vec<TestIndex>> {
        let ExecutionOutcome::Failed { failures, test_count } = &result.outcome else { return None };
        match failures[..] {
            [TestFailure { test: Some(test), .. }] if self.get_test_reliability(test).unexpected_count == 0 => {
                Some(self.group.add_preceding_writers(test))
            }
            // The group did not load, so any one test shows that it loads without the mutant.
            [TestFailure { test: None, .. }] if *test_count == 0 => {
                self.group.tests.position(|test| !test.info.skipped).map(|first| vec![first])
            }
            _ => None,
        }
    }

    pub(super) fn verify_in_new_process(&mut self, mutant: &EnabledMutant) -> Result<StepOutcome> {
        let mut is_exclusive = false;
        for _ in 0..MAX_FRESH_ATTEMPTS {
            match if is_exclusive { self.exclusively().attempt(mutant)? } else { self.attempt(mutant)? } {
                Attempt::Decided(outcome) => return Ok(outcome),
                Attempt::Retry => {}
                Attempt::RetryExclusively => is_exclusive = true,
            }
        }
        let reason = format!("The tests gave no repeatable result in {MAX_FRESH_ATTEMPTS} attempts.");
        Ok(StepOutcome::Unmeasurable { reason, level: Fresh })
    }

    fn attempt(&mut self, mutant: &EnabledMutant) -> Result<Attempt> {
        let result = self.run_mutant(Fresh, mutant, None)?;
        if let Some(pass) = result.to_pass(Fresh) {
            return Ok(Attempt::Decided(StepOutcome::Passed(pass)));
        }
        if self.has_flaky_failure(&result) {
            return self.retry_flaky_failure(mutant, result).map(Attempt::Decided);
        }
        let (trace, control_duration) = match self.confirm(Fresh, mutant, &result, None, None)? {
            Confirmation::Confirmed { trace, control_duration } => (trace, control_duration),
            Confirmation::ControlFailed(control) if self.is_exclusive => {
                return self.diagnose_unmutated_failure(control).map(|()| Attempt::Retry);
            }
            _ => {
                self.record_unexpected_result(result.get_first_failed_test())?;
                return Ok(Attempt::RetryExclusively);
            }
        };
        Ok(match result.outcome {
            // The whole machine can slow down with idle cores, as when tests use up its ports.
            ExecutionOutcome::ProcessFailed(ProcessFailure::TimedOut(limit)) if control_duration > limit / 2 => {
                self.lock_reliability().get_group_mut(self.group_index).timeout_multiplier *= 2.0;
                Attempt::Retry
            }
            // Only the runner's own command can say whether an early exit with code 0 is a success.
            ExecutionOutcome::ProcessFailed(ProcessFailure::Exited(Some(0), _)) => {
                Attempt::Decided(self.executor.execute_edit(self.group_index, mutant)?)
            }
            _ => Attempt::Decided(self.record_detection(mutant, result, Fresh, trace)),
        })
    }

    fn has_flaky_failure(&self, result: &ExecutionResult) -> bool {
        result.get_first_failed_test().is_some_and(|test| self.get_test_reliability(test).is_flaky)
    }

    /// A plain command cannot ignore its flaky test. One pass with the mutant decides, and only many consecutive
    /// failures count as a detection.
    fn retry_flaky_failure(&mut self, mutant: &EnabledMutant, failure: ExecutionResult) -> Result<StepOutcome> {
        for _ in 0..BROKEN_TEST_FAILURE_COUNT {
            if let Some(pass) = self.run_mutant(Fresh, mutant, None)?.to_pass(Fresh) {
                return Ok(StepOutcome::Passed(pass));
            }
        }
        let control = self.run_control(Fresh, None)?;
        if !control.is_pass() {
            self.exclusively().diagnose_unmutated_failure(control)?;
        }
        let trace = ExecutionTrace::new(&failure, Fresh, None);
        Ok(self.record_detection(mutant, failure, Fresh, trace))
    }
}

impl ExecutionResult {
    fn to_pass(&self, level: IsolationLevel) -> Option<Pass> {
        let ExecutionOutcome::Passed { test_count, is_covered, .. } = self.outcome else { return None };
        Some(Pass { test_count, is_covered, level, entered: self.entered.clone() })
    }
}
