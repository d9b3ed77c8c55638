//! Builds mutants, test groups and outcomes, and connects the rules to a simulated worker.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use super::super::reliability::GroupReliability;
use super::simulator::SimulatedWorker;
use super::*;
use crate::digest::Digest;
use crate::instrument::tests::instrument_text;
use crate::model::{FileIndex, Key, Mutant, MutatedFile, Placement, SwitchCoverage, SwitchId, SwitchKeys, Test};

pub const GROUP: GroupIndex = GroupIndex::from_raw_unchecked(0);
pub const OTHER_GROUP: GroupIndex = GroupIndex::from_raw_unchecked(1);
pub const MUTANT_SWITCH: SwitchId = get_switch(0);
const MAX_TEST_COUNT: usize = 8;

pub const KILLS: Behavior = Fails(Assertion, Mutated);
pub const UNRELATED: &[Behavior] = &[];
pub const WRITER: &[Behavior] = &[WritesState];
pub const COVERING: &[Behavior] = &[Covers];
pub const KILLING: &[Behavior] = &[Covers, KILLS];

pub const fn get_switch(index: u32) -> SwitchId {
    SwitchId { file: FileIndex::from_raw_unchecked(0), index }
}

/// Each simulated test enters one function of its own, which has this switch.
pub fn get_function_switch(test: usize) -> SwitchId {
    get_switch(10 + test as u32)
}

pub fn get_function_key(test: usize) -> Key {
    Digest::hash_bytes(format!("function {test}"))
}

pub fn to_indices(numbers: &[usize]) -> Vec<TestIndex> {
    numbers.iter().map(|&number| number.into()).collect()
}

pub fn to_numbers(tests: &[TestIndex]) -> Vec<usize> {
    tests.iter().map(|test| test.index()).collect()
}

pub fn get_file(behaviors: &[Behavior]) -> PathBuf {
    let file = behaviors.iter().find_map(|behavior| if let InFile(file) = behavior { Some(*file) } else { None });
    file.unwrap_or("a").into()
}

/// A file with one mutant at [`MUTANT_SWITCH`], and a function for each test.
fn create_file() -> MutatedFile {
    let mut file = instrument_text("a.js", "x = a + b");
    file.mutants[0].placement = Placement::Switch { switch_index: MUTANT_SWITCH.index, variant: 1 };
    for test in 0..MAX_TEST_COUNT {
        let mut function = file.functions[0].clone();
        (function.key, function.switch_index) = (get_function_key(test), Some(get_function_switch(test).index));
        file.functions.push(function);
    }
    file
}

/// The baseline of `tests`, which can run hot.
pub fn create_group(tests: &[&[Behavior]]) -> TestGroup {
    let mut group = TestGroup { isolation_level: Hot, timeout_multiplier: 1.0, ..TestGroup::default() };
    for (index, behaviors) in tests.iter().enumerate() {
        let mut test = Test { duration_ms: 10.0, ..Test::default() };
        (test.info.name, test.info.file) = (format!("test {index}"), Some(get_file(behaviors)));
        for behavior in *behaviors {
            match *behavior {
                TakesMs(duration_ms) => test.duration_ms = duration_ms.into(),
                Skipped => test.info.skipped = true,
                Covers => group.coverage.entry(MUTANT_SWITCH).or_default().tests.push(index.into()),
                WritesState => test.writes_state = true,
                LeaksState => test.leaks_state = true,
                Nondeterministic => test.is_nondeterministic = true,
                HasExternalState => test.has_external_state = true,
                UsesSharedResource => test.uses_shared_resource = true,
                InFile(_) | Corrupts(_) | Evaluates(..) | Fails(..) => {}
            }
        }
        group.tests.push(test);
    }
    group
}

/// A suite in which [`GROUP`] and [`OTHER_GROUP`] are both `group`.
pub fn create_suite(group: TestGroup) -> Suite {
    let mut suite = Suite::new(2);
    suite.insert(GROUP, group.clone());
    suite.insert(OTHER_GROUP, group);
    suite
}

/// A pass of one test.
pub fn create_pass(is_covered: bool, level: IsolationLevel) -> Pass {
    Pass { test_count: NonZeroU32::MIN, is_covered, level, entered: Vec::new() }
}

/// A detection after one test.
pub fn create_detection(status: Status, level: IsolationLevel, killers: &[usize]) -> Detection {
    let (reason, killers, trace) = (format!("{status:?}"), to_indices(killers), Default::default());
    Detection { status, reason, test_count: 1, level, killers, is_incomplete: false, trace }
}

pub fn expect_detection(outcome: StepOutcome) -> Detection {
    let StepOutcome::Detected(detection) = outcome else { panic!("expected a detection, got {outcome:?}") };
    detection
}

fn describe_outcome(outcome: &StepOutcome) -> String {
    match outcome {
        StepOutcome::Passed(Pass { is_covered: true, level, .. }) => format!("Passed at {level:?}"),
        StepOutcome::Passed(Pass { level, .. }) => format!("Passed at {level:?}, not covered"),
        StepOutcome::Detected(Detection { status, level, killers, .. }) => {
            format!("{status:?} at {level:?} by {:?}", to_numbers(killers))
        }
        StepOutcome::Unmeasurable { reason, level } => format!("Unmeasurable at {level:?}: {reason}"),
        StepOutcome::CleanHotPass { .. } => "CleanHotPass".to_owned(),
        outcome => format!("{outcome:?}"),
    }
}

/// What a test can change before its simulation starts.
pub struct Setup {
    pub group: TestGroup,
    pub mutant: Mutant,
    pub finds_all_killers: bool,
}

impl Setup {
    pub fn get_coverage_mut(&mut self) -> &mut SwitchCoverage {
        self.group.coverage.entry(MUTANT_SWITCH).or_default()
    }
}

/// The rules and a worker, for one mutant and [`GROUP`]. What the rules borrow is leaked.
pub struct Simulation {
    pub worker: SimulatedWorker,
    pub state: VerificationState<'static>,
    pub mutant: EnabledMutant<'static>,
    switch_keys: &'static SwitchKeys,
}

impl Simulation {
    pub fn new(tests: &[&[Behavior]]) -> Self {
        Self::configure(tests, |_| {})
    }

    /// A group that cannot run below `level`.
    pub fn at_level(level: IsolationLevel, tests: &[&[Behavior]]) -> Self {
        Self::configure(tests, |setup| setup.group.isolation_level = level)
    }

    pub fn configure(tests: &[&[Behavior]], change: impl FnOnce(&mut Setup)) -> Self {
        let file: &MutatedFile = Box::leak(Box::new(create_file()));
        let mut setup = Setup { group: create_group(tests), mutant: file.mutants[0].clone(), finds_all_killers: false };
        change(&mut setup);
        let worker = SimulatedWorker {
            tests: tests.iter().map(|behaviors| behaviors.to_vec()).collect(),
            continues_after_failure: setup.finds_all_killers,
            // A search for an unmutated failure then uses up its budget in three executions.
            execution_duration: Duration::from_millis(100),
            ..SimulatedWorker::default()
        };
        let (mutant, code_digest) = (Box::leak(Box::new(setup.mutant)), Digest::hash_bytes("code"));
        Self {
            worker,
            state: VerificationState::new(Box::leak(Box::new(create_suite(setup.group))), setup.finds_all_killers),
            mutant: EnabledMutant { index: 0usize.into(), file_index: MUTANT_SWITCH.file, file, mutant, code_digest },
            switch_keys: Box::leak(Box::new(SwitchKeys::new(std::slice::from_ref(file)))),
        }
    }

    pub fn run<T>(&mut self, step: impl FnOnce(&mut Verifier, &EnabledMutant) -> T) -> T {
        step(&mut Verifier::new(&mut self.worker, &self.state, GROUP), &self.mutant)
    }

    pub fn run_hot(&mut self) -> Result<StepOutcome> {
        self.run(|verifier, mutant| verifier.run_hot(mutant))
    }

    pub fn verify(&mut self) -> Result<StepOutcome> {
        self.verify_group(GROUP)
    }

    pub fn verify_group(&mut self, group: GroupIndex) -> Result<StepOutcome> {
        Verifier::new(&mut self.worker, &self.state, group).verify(&self.mutant)
    }

    pub fn create_builder(&self) -> VerdictBuilder<'static> {
        VerdictBuilder::new(self.mutant, self.state.suite, self.switch_keys)
    }

    /// Takes the steps of a mutation phase until the verdict is not stale. Returns it with its epoch.
    pub fn decide(&mut self) -> Result<(Verdict, u64)> {
        loop {
            let (mut builder, epoch) = (self.create_builder(), self.lock_reliability().epoch);
            if !self.state.finds_all_killers && self.mutant.can_run_hot(&self.state.suite[GROUP]) {
                builder.add(GROUP, self.run_hot()?);
            }
            if !builder.is_detected() {
                builder.add(GROUP, self.verify()?);
            }
            let verdict = builder.build(None, true, 0);
            if !self.lock_reliability().is_stale(&verdict, epoch, &[GROUP]) {
                return Ok((verdict, epoch));
            }
        }
    }

    pub fn lock_reliability(&self) -> MutexGuard<'_, ReliabilityTracker> {
        lock(&self.state.reliability)
    }

    pub fn get_group_reliability(&self) -> GroupReliability {
        *self.lock_reliability().get_group_mut(GROUP)
    }

    pub fn get_test_reliability(&self, test: usize) -> TestReliability {
        *self.lock_reliability().get_test_mut(GROUP, test.into())
    }

    /// Gives `test` a history of confirmed kills and unexpected results.
    pub fn set_history(&self, test: usize, kill_count: u32, unexpected_count: u32) {
        let mut reliability = self.lock_reliability();
        let test = reliability.get_test_mut(GROUP, test.into());
        (test.kill_count, test.unexpected_count) = (kill_count, unexpected_count);
    }

    pub fn list_flaky_tests(&self) -> Vec<usize> {
        to_numbers(&self.lock_reliability().get_settings(GROUP).flaky_tests)
    }

    /// Records that `test` has killed a neighboring mutant.
    pub fn suggest_killer(&self, test: usize) {
        lock(&self.state.killing_tests).insert(GROUP, get_switch(1), test.into());
    }

    /// Empties the log. Three equal consecutive lines are returned as one that ends in ` x3`.
    pub fn take_log(&mut self) -> Vec<String> {
        let log = std::mem::take(&mut self.worker.log);
        let merge_lines = |lines: &[String]| match lines {
            [line] => line.clone(),
            _ => format!("{} x{}", lines[0], lines.len()),
        };
        log.chunk_by(PartialEq::eq).map(merge_lines).collect()
    }

    #[track_caller]
    pub fn assert_log(&mut self, expected_log: &[&str]) {
        assert_eq!(self.take_log(), expected_log);
    }

    #[track_caller]
    pub fn assert_hot_run(&mut self, expected_outcome: &str, expected_log: &[&str]) -> StepOutcome {
        let outcome = self.run_hot().unwrap();
        self.assert_log(expected_log);
        assert_eq!(describe_outcome(&outcome), expected_outcome);
        outcome
    }

    #[track_caller]
    pub fn assert_verification(&mut self, expected_outcome: &str, expected_log: &[&str]) -> StepOutcome {
        let outcome = self.verify().unwrap();
        self.assert_log(expected_log);
        assert_eq!(describe_outcome(&outcome), expected_outcome);
        outcome
    }
}
