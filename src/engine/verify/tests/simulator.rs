//! A model of a test group on one worker, which logs what the rules request.

use std::num::NonZeroU32;
use std::time::Duration;

use super::*;
use crate::model::{RecordedValue, RecordedValues, TestFailure, ValueProbe};
use crate::process::ProcessFailure;

/// The time after which a [`Failure::Hang`] is stopped.
pub const TIME_LIMIT: Duration = Duration::from_secs(1);
/// A simulation that requests more executions counts as non-terminating.
const MAX_EXECUTIONS: usize = 2000;

/// A property of a simulated test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Behavior {
    /// The default is `a`.
    InFile(&'static str),
    /// The default is 10.
    TakesMs(u32),
    Skipped,
    Covers,
    WritesState,
    LeaksState,
    Nondeterministic,
    HasExternalState,
    UsesSharedResource,
    /// With the mutant, it corrupts state that survives executions up to this level. At `Fresh`, that is the sandbox.
    Corrupts(IsolationLevel),
    /// The values at the switch: of the original, and of the mutant. 0 and 1 stand for booleans.
    Evaluates(&'static [i32], &'static [i32]),
    Fails(Failure, Condition),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Failure {
    Assertion,
    /// The runner's own timeout for one test.
    TestTimeout,
    PortInUse,
    InfiniteLoop,
    Hang,
    OutOfMemory,
    Exit(i32),
    AdapterError,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Condition {
    Mutated,
    /// The bit with the index [`SimulatedWorker::mutant_number`] is set.
    MutatedByAnyOf(u8),
    MutatedAt(IsolationLevel),
    /// The mutant is active, and this test has not run earlier in the execution.
    MutatedWithout(usize),
    /// This test has not run earlier in the execution.
    Without(usize),
    /// At this level and below, with or without the mutant.
    UpTo(IsolationLevel),
    /// Executions are counted from 0.
    InExecutions(&'static [usize]),
    FromExecution(usize),
    /// In about half of the executions, according to this seed, and never in four consecutive ones.
    Randomly(u64),
    Corrupted,
    /// The execution is not exclusive.
    Concurrent,
    /// The timeout multiplier is below this value.
    MultiplierBelow(f64),
    MutatedWithMultiplierBelow(f64),
    ShortOfPorts,
    WaitsSkipped,
}

#[derive(Clone, Default)]
pub struct SimulatedWorker {
    pub tests: Vec<Vec<Behavior>>,
    /// A failure before the first test.
    pub load_failure: Option<(Failure, Condition)>,
    /// A failure after the last test, such as an open handle.
    pub teardown_failure: Option<(Failure, Condition)>,
    pub continues_after_failure: bool,
    /// As a plain command, it cannot ignore a flaky test or find leaks.
    pub is_command: bool,
    /// The plain test command counts an early exit as a success.
    pub accepts_early_exit: bool,
    /// Up to this level, a cached module keeps the mutant inactive.
    pub cached_module_level: Option<IsolationLevel>,
    /// The highest level that the current corruption survives.
    pub corruption: Option<IsolationLevel>,
    pub is_short_of_ports: bool,
    pub load_multiplier: Option<f64>,
    /// The recorded values differ in each execution.
    pub has_random_values: bool,
    pub has_partial_values: bool,
    /// Distinguishes the mutants that one simulation tests.
    pub mutant_number: u8,
    pub execution_duration: Duration,
    pub execution_count: usize,
    /// A line for each request, such as `Hot control [0, 2] exclusive`.
    pub log: Vec<String>,
    /// The lines of `log` whose executions have passed and hit the switch.
    pub covered_passes: Vec<String>,
}

/// One execution in progress.
struct Run {
    level: IsolationLevel,
    settings: GroupSettings,
    is_mutated: bool,
    executed: Vec<usize>,
    /// The executed tests that have corrupted state.
    corrupting: Vec<usize>,
}

impl SimulatedWorker {
    /// The ground truth: whether all tests pass with no other worker, in a new process and an intact sandbox.
    pub fn passes_in_isolation(&self, is_mutated: bool) -> bool {
        let mut worker = Self { corruption: None, is_short_of_ports: false, ..self.clone() };
        let settings =
            GroupSettings { is_exclusive: true, timeout_multiplier: f64::MAX, skips_waits: false, flaky_tests: vec![] };
        let mut run = Run { level: Fresh, settings, is_mutated, executed: Vec::new(), corrupting: Vec::new() };
        matches!(worker.run_tests(&mut run, None), ExecutionOutcome::Passed { .. })
    }

    fn has_behavior(&self, test: usize, behavior: Behavior) -> bool {
        self.tests[test].contains(&behavior)
    }

    fn is_met(&self, condition: Condition, run: &Run) -> bool {
        let index = self.execution_count;
        match condition {
            Mutated => run.is_mutated,
            MutatedByAnyOf(mask) => run.is_mutated && mask & (1 << self.mutant_number) != 0,
            MutatedAt(level) => run.is_mutated && run.level == level,
            MutatedWithout(test) => run.is_mutated && !run.executed.contains(&test),
            Without(test) => !run.executed.contains(&test),
            UpTo(level) => run.level <= level,
            InExecutions(indices) => indices.contains(&index),
            FromExecution(first) => index >= first,
            Randomly(seed) => index % 4 != 3 && fastrand::Rng::with_seed(seed ^ index as u64).u8(..3) > 0,
            Corrupted => self.corruption.is_some(),
            Concurrent => !run.settings.is_exclusive,
            MultiplierBelow(required) => run.settings.timeout_multiplier < required,
            MutatedWithMultiplierBelow(required) => run.is_mutated && self.is_met(MultiplierBelow(required), run),
            ShortOfPorts => self.is_short_of_ports,
            WaitsSkipped => run.settings.skips_waits,
        }
    }

    fn run_test(&mut self, test: usize, run: &mut Run) -> Option<Failure> {
        let mut first_failure = None;
        for &behavior in &self.tests[test] {
            match behavior {
                Fails(failure, condition) if self.is_met(condition, run) => _ = first_failure.get_or_insert(failure),
                Corrupts(level) if run.is_mutated => {
                    self.corruption = self.corruption.max(Some(level));
                    run.corrupting.push(test);
                }
                _ => {}
            }
        }
        run.executed.push(test);
        let is_ignored = !self.is_command && run.settings.flaky_tests.contains(&test.into());
        first_failure.filter(|failure| !(is_ignored && matches!(failure, Assertion | TestTimeout | PortInUse)))
    }

    fn run_tests(&mut self, run: &mut Run, tests: Option<&[TestIndex]>) -> ExecutionOutcome {
        if let Some((failure, _)) = self.load_failure.filter(|&(_, condition)| self.is_met(condition, run)) {
            return create_outcome(failure, None, 0, Vec::new());
        }
        let mut failures = Vec::new();
        for test in 0..self.tests.len() {
            if self.has_behavior(test, Skipped) || tests.is_some_and(|tests| !tests.contains(&test.into())) {
                continue;
            }
            let Some(failure) = self.run_test(test, run) else { continue };
            failures = match create_outcome(failure, Some(test.into()), run.executed.len() as u32, failures) {
                ExecutionOutcome::Failed { failures, .. } if self.continues_after_failure => failures,
                outcome => return outcome,
            };
        }
        let Some(test_count) = NonZeroU32::new(run.executed.len() as u32) else {
            return ExecutionOutcome::Incomplete("No test ran.".to_owned());
        };
        if let Some((failure, _)) = self.teardown_failure.filter(|&(_, condition)| self.is_met(condition, run)) {
            return create_outcome(failure, None, test_count.get(), failures);
        }
        if !failures.is_empty() {
            return ExecutionOutcome::Failed { test_count: test_count.get(), failures };
        }
        let is_leaking = |test: &&usize| self.has_behavior(**test, LeaksState) || run.corrupting.contains(test);
        let leaking_files = run.executed.iter().filter(is_leaking).map(|&test| get_file(&self.tests[test]));
        ExecutionOutcome::Passed {
            test_count,
            is_covered: run.is_mutated && run.executed.iter().any(|&test| self.has_behavior(test, Covers)),
            leaking_files: (!self.is_command).then(|| leaking_files.collect()),
        }
    }

    fn record_values(&self, run: &Run, probe: ValueProbe) -> Option<RecordedValues> {
        let (mut samples, mut is_hit) = (Vec::new(), false);
        for &test in &run.executed {
            for behavior in &self.tests[test] {
                let Evaluates(original, mutated) = behavior else { continue };
                is_hit = true;
                let values = if probe.is_original { original } else { mutated };
                samples.extend(values.iter().enumerate().map(|(index, &digest)| RecordedValue {
                    test: Some(test.into()),
                    digest,
                    text: digest.to_string(),
                    inputs: format!("i = {index}"),
                }));
            }
        }
        let seed = if self.has_random_values { self.execution_count as i32 } else { 0 };
        is_hit.then(|| RecordedValues {
            count: samples.len() as u64,
            digest: samples.iter().fold(seed, |digest, value| digest.wrapping_mul(31).wrapping_add(value.digest)),
            constant_value: [false, true].into_iter().find(|&constant| {
                !samples.is_empty() && samples.iter().all(|value| value.digest == i32::from(constant))
            }),
            is_partial: self.has_partial_values,
            samples: if probe.takes_samples { samples } else { Vec::new() },
        })
    }
}

impl TestExecutor for SimulatedWorker {
    fn execute(&mut self, _: GroupIndex, execution: Execution, settings: GroupSettings) -> Result<ExecutionResult> {
        assert!(self.execution_count < MAX_EXECUTIONS, "the rules do not terminate on {:?}", self.tests);
        let (level, line) = (execution.level, describe_execution(execution, &settings));
        let probe = if let Purpose::ValueProbe(probe) = execution.purpose { Some(probe) } else { None };
        let is_mutated = execution.mutant.is_some()
            && probe.is_none_or(|probe| !probe.is_original)
            && self.cached_module_level < Some(level);
        self.corruption.take_if(|highest_level| *highest_level < level);
        let mut run = Run { level, settings, is_mutated, executed: Vec::new(), corrupting: Vec::new() };
        let outcome = self.run_tests(&mut run, execution.tests);
        if matches!(outcome, ExecutionOutcome::Passed { is_covered: true, .. }) {
            self.covered_passes.push(line.clone());
        }
        let writes_state = run.executed.iter().any(|&test| self.has_behavior(test, WritesState));
        let result = ExecutionResult {
            outcome,
            entered: run.executed.iter().map(|&test| get_function_switch(test)).collect(),
            is_clean: level == Hot && !writes_state && run.corrupting.is_empty(),
            has_skipped_waits: run.settings.skips_waits,
            recorded_values: Vec::from_iter(probe.and_then(|probe| self.record_values(&run, probe))),
            duration: self.execution_duration,
            load_multiplier: self.load_multiplier,
        };
        self.log.push(line);
        self.execution_count += 1;
        Ok(result)
    }

    fn execute_edit(&mut self, _: GroupIndex, _: &EnabledMutant) -> Result<StepOutcome> {
        self.log.push("edit".to_owned());
        Ok(match self.accepts_early_exit {
            true => StepOutcome::Passed(create_pass(true, Edit)),
            false => StepOutcome::Detected(create_detection(Status::Killed, Edit, &[])),
        })
    }

    fn invalidate_loaded_group(&mut self) {
        self.log.push("invalidate".to_owned());
        self.corruption.take_if(|highest_level| *highest_level == Hot);
    }

    fn wait_for_ports(&mut self) -> Result<bool> {
        Ok(std::mem::take(&mut self.is_short_of_ports))
    }

    fn repair_sandbox(&mut self) -> Result<bool> {
        self.log.push("repair".to_owned());
        Ok(self.corruption.take() == Some(Fresh))
    }
}

/// The outcome of an execution that ends with `failure` in `test`, after the earlier `failures`.
fn create_outcome(
    failure: Failure,
    test: Option<TestIndex>,
    test_count: u32,
    mut failures: Vec<TestFailure>,
) -> ExecutionOutcome {
    let message = match failure {
        Assertion => "assertion failed",
        TestTimeout => "test timed out",
        PortInUse => "listen EADDRINUSE",
        InfiniteLoop => return ExecutionOutcome::IterationLimitExceeded { test_count, failures },
        Hang => return ExecutionOutcome::ProcessFailed(ProcessFailure::TimedOut(TIME_LIMIT)),
        OutOfMemory => return ExecutionOutcome::ProcessFailed(ProcessFailure::MemoryLimitExceeded(1 << 30)),
        Exit(code) => return ExecutionOutcome::ProcessFailed(ProcessFailure::Exited(Some(code), String::new())),
        AdapterError => return ExecutionOutcome::Incomplete("adapter failed".to_owned()),
    };
    failures.push(TestFailure { test, message: message.to_owned(), timed_out: failure == TestTimeout });
    ExecutionOutcome::Failed { test_count, failures }
}

fn describe_execution(execution: Execution, settings: &GroupSettings) -> String {
    let subject = match execution.purpose {
        _ if execution.mutant.is_none() => "control",
        Purpose::Verdict => "mutant",
        Purpose::PartialVerification => "partial",
        Purpose::NonTerminationRepeat => "low-limit",
        Purpose::SpotCheck => "spot-check",
        Purpose::ValueProbe(probe) if probe.is_original => "original-values",
        Purpose::ValueProbe(_) => "mutant-values",
    };
    let tests = execution.tests.map_or("all".to_owned(), |tests| format!("{:?}", to_numbers(tests)));
    format!("{:?} {subject} {tests}{}", execution.level, if settings.is_exclusive { " exclusive" } else { "" })
}
