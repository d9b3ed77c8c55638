//! The rules that turn test executions into a verdict.
//!
//! They access no process, file or clock. A [`TestExecutor`] runs the tests, so the rules are tested with a simulated one.
//!
//! 1. `hot_run` looks for a kill among the loaded tests that cover the mutant.
//! 2. `verification` runs the whole test group on new state. Only such a run can show that a mutant has survived.
//! 3. `confirmation` checks each failure against a control, which is the same run without the mutant.
//! 4. `flakiness` finds the cause of a failure that was not confirmed, and `reliability` records it.
//! 5. `verdict` combines the outcomes from all groups.
//!
//! `value_probe` explains a pass, and `spot_check` audits a verdict.

mod confirmation;
mod executor;
mod flakiness;
mod hot_run;
mod killing_tests;
mod partial_run;
mod reliability;
mod spot_check;
#[cfg(test)]
mod tests;
mod value_probe;
mod verdict;
mod verification;

use std::sync::{Mutex, MutexGuard};

use crate::error::Result;
use crate::model::{EnabledMutant, GroupIndex, IsolationLevel, Suite, TestGroup, TestIndex};
use crate::parallel::lock;
pub use executor::{Execution, ExecutionOutcome, ExecutionResult, GroupSettings, Purpose, TestExecutor};
use killing_tests::KillingTestCache;
use reliability::{ReliabilityTracker, TestReliability};
pub use verdict::{Detection, Pass, StepOutcome, VerdictBuilder, decide_from_passes};

/// A timeout is retried only if machine load calls for a multiplier that is larger by this factor.
const MIN_MULTIPLIER_GROWTH: f64 = 1.1;

/// What the verifiers of all workers share.
pub struct VerificationState<'a> {
    suite: &'a Suite,
    /// The tests continue after a failure.
    finds_all_killers: bool,
    pub reliability: Mutex<ReliabilityTracker>,
    pub killing_tests: Mutex<KillingTestCache>,
    original_values: Mutex<value_probe::OriginalValueCache>,
}

/// Applies the rules to one test group on one executor.
pub struct Verifier<'a> {
    executor: &'a mut dyn TestExecutor,
    state: &'a VerificationState<'a>,
    group_index: GroupIndex,
    group: &'a TestGroup,
    /// No other worker may run tests at the same time.
    is_exclusive: bool,
}

impl<'a> VerificationState<'a> {
    pub fn new(suite: &'a Suite, finds_all_killers: bool) -> Self {
        let (killing_tests, original_values) = Default::default();
        Self {
            suite,
            finds_all_killers,
            reliability: Mutex::new(ReliabilityTracker::new(suite)),
            killing_tests,
            original_values,
        }
    }
}

impl<'a> Verifier<'a> {
    pub fn new(executor: &'a mut dyn TestExecutor, state: &'a VerificationState, group_index: GroupIndex) -> Self {
        Self { executor, state, group_index, group: &state.suite[group_index], is_exclusive: false }
    }

    /// The same verifier, whose executions run with no other worker active.
    fn exclusively(&mut self) -> Verifier<'_> {
        Verifier { executor: self.executor, is_exclusive: true, ..*self }
    }

    fn lock_reliability(&self) -> MutexGuard<'a, ReliabilityTracker> {
        lock(&self.state.reliability)
    }

    fn get_test_reliability(&self, test: TestIndex) -> TestReliability {
        *self.lock_reliability().get_test_mut(self.group_index, test)
    }

    /// The lowest isolation level that the group is still trusted at.
    fn get_minimum_level(&self) -> IsolationLevel {
        self.lock_reliability().get_group_mut(self.group_index).minimum_level
    }

    fn get_verification_level(&self) -> IsolationLevel {
        self.group.get_verification_level(self.get_minimum_level())
    }

    fn run_mutant(
        &mut self,
        level: IsolationLevel,
        mutant: &EnabledMutant,
        tests: Option<&[TestIndex]>,
    ) -> Result<ExecutionResult> {
        self.execute(Execution { level, mutant: Some(mutant), tests, purpose: Purpose::Verdict })
    }

    fn run_control(&mut self, level: IsolationLevel, tests: Option<&[TestIndex]>) -> Result<ExecutionResult> {
        self.execute(Execution { level, mutant: None, tests, purpose: Purpose::Verdict })
    }

    /// Repeats an execution that the machine may have caused to fail: by a lack of ports, a port conflict or its load.
    fn execute(&mut self, execution: Execution) -> Result<ExecutionResult> {
        let mut result = self.execute_once(execution)?;
        while !result.is_pass() && self.executor.wait_for_ports()? {
            self.executor.invalidate_loaded_group();
            result = self.execute_once(execution)?;
        }
        let ExecutionOutcome::Failed { failures, .. } = &result.outcome else { return Ok(result) };
        if !self.is_exclusive && failures[0].message.contains("EADDRINUSE") {
            // The baseline did not observe the port, as when a child process that is not Node binds it.
            self.lock_reliability().demote_group(self.group_index, IsolationLevel::Reload, true);
            return self.execute_once(execution);
        }
        let mut reliability = self.lock_reliability();
        let multiplier = &mut reliability.get_group_mut(self.group_index).timeout_multiplier;
        match result.load_multiplier.filter(|_| failures.iter().any(|failure| failure.timed_out)) {
            Some(required) if required > MIN_MULTIPLIER_GROWTH * *multiplier => *multiplier = required,
            _ => return Ok(result),
        }
        drop(reliability);
        self.executor.invalidate_loaded_group();
        self.exclusively().execute(execution)
    }

    fn execute_once(&mut self, execution: Execution) -> Result<ExecutionResult> {
        let mut settings = self.lock_reliability().get_settings(self.group_index);
        settings.is_exclusive |= self.is_exclusive || self.group.needs_exclusive_run(execution.tests);
        settings.skips_waits &= execution.level < IsolationLevel::Fresh;
        let result = self.executor.execute(self.group_index, execution, settings)?;
        if result.has_skipped_waits {
            self.lock_reliability().get_group_mut(self.group_index).has_skipped_waits = true;
        }
        Ok(result)
    }
}
