//! The interface between the verdict rules and whatever runs the tests.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use super::StepOutcome;
use crate::error::Result;
use crate::model::{
    EnabledMutant, GroupIndex, IsolationLevel, RecordedValues, SwitchId, TestFailure, TestIndex, ValueProbe,
};
use crate::process::ProcessFailure;

/// Runs tests, and interprets no result.
pub trait TestExecutor {
    fn execute(&mut self, group: GroupIndex, execution: Execution, settings: GroupSettings) -> Result<ExecutionResult>;

    /// Tests `mutant` by a source edit under the plain test command.
    fn execute_edit(&mut self, group: GroupIndex, mutant: &EnabledMutant) -> Result<StepOutcome>;

    /// Makes the next hot execution start from a new load.
    fn invalidate_loaded_group(&mut self);

    /// Blocks while the machine is short of ephemeral ports. Returns whether there was a shortage that has ended.
    fn wait_for_ports(&mut self) -> Result<bool>;

    /// Discards the worker and restores the sandbox. Returns whether a project file had changed.
    fn repair_sandbox(&mut self) -> Result<bool>;
}

/// One run of tests of one group.
#[derive(Clone, Copy)]
pub struct Execution<'a> {
    pub level: IsolationLevel,
    /// `None` for a control.
    pub mutant: Option<&'a EnabledMutant<'a>>,
    /// `None` runs all tests.
    pub tests: Option<&'a [TestIndex]>,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, Copy)]
pub enum Purpose {
    Verdict,
    /// Also report the test files that leak state.
    PartialVerification,
    /// The mutant has exceeded the iteration limit before, so a low limit is enough to repeat that.
    NonTerminationRepeat,
    /// No verdict rests on the result, so it may use compiler output from other workers.
    SpotCheck,
    ValueProbe(ValueProbe),
}

/// The adjustments that a group's earlier results have called for.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupSettings {
    /// No other worker may run tests at the same time.
    pub is_exclusive: bool,
    pub timeout_multiplier: f64,
    pub skips_waits: bool,
    /// The tests whose failures are ignored.
    pub flaky_tests: Vec<TestIndex>,
}

#[derive(Debug, Clone)]
pub struct ExecutionResult {
    pub outcome: ExecutionOutcome,
    /// The switches of the functions that were entered with the mutant active.
    pub entered: Vec<SwitchId>,
    /// The run was hot, and changed no state.
    pub is_clean: bool,
    pub has_skipped_waits: bool,
    /// With [`Purpose::ValueProbe`]. Empty if the switch was not hit.
    pub recorded_values: Vec<RecordedValues>,
    pub duration: Duration,
    /// The timeout multiplier that would make up for the machine's load, if the process had to wait for a core.
    pub load_multiplier: Option<f64>,
}

#[derive(Debug, Clone)]
pub enum ExecutionOutcome {
    Passed {
        test_count: NonZeroU32,
        /// The mutant's switch was hit.
        is_covered: bool,
        /// The test files that changed state which other files can read. `None` if that is unknown.
        leaking_files: Option<Vec<PathBuf>>,
    },
    /// `failures` is not empty. `test_count` is 0 if the group did not load.
    Failed {
        test_count: u32,
        failures: Vec<TestFailure>,
    },
    /// A loop or a recursion was stopped in the last of `test_count` tests.
    IterationLimitExceeded {
        test_count: u32,
        failures: Vec<TestFailure>,
    },
    ProcessFailed(ProcessFailure),
    /// Some selected tests did not run, or the adapter failed.
    Incomplete(String),
}

impl ExecutionResult {
    pub fn is_pass(&self) -> bool {
        matches!(self.outcome, ExecutionOutcome::Passed { .. })
    }

    /// Whether the first failure is a test that has exceeded its timeout.
    pub fn is_test_timeout(&self) -> bool {
        matches!(&self.outcome, ExecutionOutcome::Failed { failures, .. } if failures[0].timed_out)
    }

    pub fn get_first_failed_test(&self) -> Option<TestIndex> {
        if let ExecutionOutcome::Failed { failures, .. } = &self.outcome { failures[0].test } else { None }
    }

    pub fn describe(&self) -> String {
        match &self.outcome {
            ExecutionOutcome::Passed { .. } => "The tests passed.".to_owned(),
            ExecutionOutcome::Failed { failures, .. } => failures[0].message.clone(),
            ExecutionOutcome::IterationLimitExceeded { .. } => {
                "The mutant does not terminate: a loop exceeded its iteration limit.".to_owned()
            }
            ExecutionOutcome::ProcessFailed(failure) => failure.to_string(),
            ExecutionOutcome::Incomplete(reason) => reason.clone(),
        }
    }
}
