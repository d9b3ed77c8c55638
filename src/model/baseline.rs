//! What the baseline has measured about each test group.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use oxc_index::IndexVec;
use serde::Serialize;

use super::{FileIndex, GroupIndex, IsolationLevel, ObservedInput, SwitchId, TestIndex, protocol_types};

/// For each file key, switch indices with a count for each.
pub type SwitchCounts = HashMap<String, Vec<(u32, u64)>>;

protocol_types! { Deserialize:
    /// Test files that share a process, and so state, in the user's own run.
    #[derive(Default, PartialEq, Eq, Hash, Serialize)]
    pub struct GroupSpec {
        /// Absolute paths in the shared sandbox.
        pub files: Vec<PathBuf>,
        /// The runner's name for the project that the files belong to.
        pub project: String,
        /// Groups with equal values can be loaded one after another in one worker.
        pub environment: String,
    }

    #[derive(Default)]
    pub struct TestInfo {
        pub name: String,
        #[cfg_attr(test, ts(optional))]
        pub file: Option<PathBuf>,
        pub skipped: bool,
    }
}

#[derive(Debug, Clone, Default)]
pub struct Test {
    pub info: TestInfo,
    pub duration_ms: f64,
    /// It changes state in memory.
    pub writes_state: bool,
    /// Its file changes, or may change, state that other test files can read.
    pub leaks_state: bool,
    /// Its coverage differs between runs, as with random input, or it passes only once in a process.
    pub is_nondeterministic: bool,
    /// It uses a file or port that other workers use too.
    pub uses_shared_resource: bool,
    /// It binds a fixed port.
    pub binds_port: bool,
    /// It uses a file, process or thread, whose state the worker cannot restore.
    pub has_external_state: bool,
}

/// How a test group covers a switch.
#[derive(Debug, Clone, Default)]
pub struct SwitchCoverage {
    /// In execution order.
    pub tests: Vec<TestIndex>,
    /// It is hit while modules load, or in a hook that belongs to no single test.
    pub is_static: bool,
    /// It is hit in another process or thread, or its hit count changes when the tests run again.
    pub needs_new_state: bool,
}

#[derive(Debug, Clone, Default)]
pub struct TestGroup {
    pub spec: GroupSpec,
    /// For messages.
    pub name: String,
    pub tests: IndexVec<TestIndex, Test>,
    /// Without the tests that are skipped, or skip themselves.
    pub passed_test_count: u32,
    pub inputs: Vec<ObservedInput>,
    pub coverage: HashMap<SwitchId, SwitchCoverage>,
    /// The mutated files that it loads as modules.
    pub loaded_files: HashSet<FileIndex>,
    /// The mutated files that it reads as data.
    pub read_files: HashSet<FileIndex>,
    /// The tests that failed without a mutant at first, and then passed.
    pub suspected_flaky_tests: Vec<TestIndex>,
    /// The lowest level at which it behaves as in a new process.
    pub isolation_level: IsolationLevel,
    /// Why it cannot run at a lower level.
    pub isolation_reasons: Vec<String>,
    /// A second load in one process does not repeat the first, so every load needs a new process.
    pub loads_once: bool,
    /// Some tests pass only once in a process, so a run of all tests needs a new process.
    pub runs_once: bool,
    /// Restored state equals reloaded state, and a reload is expensive enough to avoid.
    pub verifies_hot: bool,
    /// A second, hot run has set [`Test::writes_state`].
    pub are_writers_known: bool,
    /// It passes when waits for timers are skipped. [`Test::duration_ms`] is then that of such a run.
    pub skips_waits: bool,
    /// Code outside its tests uses a file or port that other workers use too.
    pub uses_shared_resource: bool,
    /// It leaves no open handle or obsolete snapshot, so one that appears is caused by the mutant.
    pub has_clean_teardown: bool,
    /// The factor on timeouts that its baseline needed under machine load.
    pub timeout_multiplier: f64,
    /// The duration of its tests in the first run, which skips no wait.
    pub unskipped_duration_ms: f64,
    /// The duration of its first load and run, minus that of its tests.
    pub startup_ms: f64,
    pub reload_ms: f64,
    pub memory_bytes: u64,
    /// The most iterations of one entry to each loop.
    pub loop_iterations: SwitchCounts,
}

/// The test groups that have been measured in this run. Indexing with any other group panics.
#[derive(Debug, Default)]
pub struct Suite {
    groups: IndexVec<GroupIndex, Option<TestGroup>>,
    /// The switches that are hit by global setup, or by another process in which no mutant can be activated.
    pub setup_coverage: HashSet<SwitchId>,
    /// The maximum over the groups.
    pub max_startup_ms: f64,
    pub max_memory_bytes: u64,
}

impl GroupSpec {
    pub fn get_single_file(&self) -> Option<&PathBuf> {
        self.files.first().filter(|_| self.files.len() == 1)
    }

    pub fn get_name(&self, project_directory: &Path) -> String {
        match &self.files[..] {
            [file] => file.trim_prefix(project_directory).display().to_string(),
            _ => "All tests".to_owned(),
        }
    }
}

/// In these methods, `None` for `tests` selects all tests.
impl TestGroup {
    pub fn select_tests(&self, tests: Option<&[TestIndex]>) -> impl Iterator<Item = &Test> {
        let all = self.tests.iter().filter(move |_| tests.is_none());
        all.chain(tests.unwrap_or_default().iter().filter_map(|&test| self.tests.get(test)))
    }

    pub fn get_duration_ms(&self, tests: Option<&[TestIndex]>) -> f64 {
        self.select_tests(tests).map(|test| test.duration_ms).sum()
    }

    /// Whether running `tests` could conflict with another worker.
    pub fn needs_exclusive_run(&self, tests: Option<&[TestIndex]>) -> bool {
        self.uses_shared_resource || self.select_tests(tests).any(|test| test.uses_shared_resource)
    }

    pub fn list_tests(&self, predicate: impl Fn(&Test) -> bool) -> Vec<TestIndex> {
        self.tests.iter_enumerated().filter(|(_, test)| predicate(test)).map(|(index, _)| index).collect()
    }

    pub fn list_port_tests(&self) -> Vec<TestIndex> {
        self.list_tests(|test| test.binds_port)
    }

    pub fn list_deterministic_tests(&self) -> Vec<TestIndex> {
        self.list_tests(|test| !test.is_nondeterministic)
    }

    pub fn count_enabled_tests(&self) -> usize {
        self.tests.iter().filter(|test| !test.info.skipped).count()
    }

    /// The lowest level, from `minimum` up, that gives its deterministic tests new state.
    pub fn get_load_level(&self, minimum: IsolationLevel) -> IsolationLevel {
        minimum.max(if self.loads_once { IsolationLevel::Fresh } else { IsolationLevel::Reload })
    }

    /// The lowest level, from `minimum` up, that gives all of its tests new state.
    pub fn get_verification_level(&self, minimum: IsolationLevel) -> IsolationLevel {
        if self.runs_once { IsolationLevel::Fresh } else { self.get_load_level(minimum) }
    }
}

impl Suite {
    pub fn new(group_count: usize) -> Self {
        Self { groups: oxc_index::index_vec![None; group_count], ..Self::default() }
    }

    pub fn insert(&mut self, index: GroupIndex, group: TestGroup) {
        self.max_startup_ms = self.max_startup_ms.max(group.startup_ms);
        self.max_memory_bytes = self.max_memory_bytes.max(group.memory_bytes);
        self.groups[index] = Some(group);
    }

    pub fn get(&self, index: GroupIndex) -> Option<&TestGroup> {
        self.groups[index].as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (GroupIndex, &TestGroup)> {
        self.groups.iter_enumerated().filter_map(|(index, group)| Some((index, group.as_ref()?)))
    }

    /// Includes the groups that have not been measured.
    pub fn count_groups(&self) -> usize {
        self.groups.len()
    }
}

impl std::ops::Index<GroupIndex> for Suite {
    type Output = TestGroup;

    fn index(&self, index: GroupIndex) -> &TestGroup {
        self.get(index).expect("a test group is measured before it is used")
    }
}
