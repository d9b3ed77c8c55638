//! Which tests a mutant needs, and what they have shown.

use super::{GroupIndex, Key, Status, TestIndex, is_default};
use crate::digest::Digest;

record! {
    /// How much state is recreated before the tests run. A higher level is slower and makes fewer assumptions.
    #[derive(Copy, Default, Eq, PartialOrd, Ord)]
    #[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", rename = "Lane"))]
    pub enum IsolationLevel {
        /// The tests stay loaded, and their state is restored.
        Hot,
        /// The modules are evaluated again in the same process.
        Reload,
        /// A new process.
        #[default]
        Fresh,
        /// A source edit, tested by the plain test command.
        Edit,
    }

    #[derive(Default)]
    pub struct Verdict {
        pub status: Status,
        #[serde(default, skip_serializing_if = "is_default")]
        pub reason: Option<String>,
        /// The highest level that it depends on. `None` if the baseline alone decided it.
        pub isolation_level: Option<IsolationLevel>,
        /// The number of tests that ran with the mutant active, in the executions that decided it.
        pub tests_completed: u32,
        pub duration_ms: u64,
        /// In milliseconds since 1970.
        pub measured_at: u64,
        /// Of the code around the mutant. A source edit records no inputs, so there it covers the whole project.
        pub code_digest: Digest,
        /// The tests continued after a failure.
        #[serde(default, skip_serializing_if = "is_default")]
        pub has_all_killers: bool,
        /// Empty for a source edit.
        pub group_results: Vec<GroupResult>,
    }

    /// One test group's contribution to a verdict.
    pub struct GroupResult {
        pub group: GroupIndex,
        /// 0 if the group detected the mutant.
        #[serde(default, skip_serializing_if = "is_default")]
        pub passed_count: u32,
        /// The passing tests hit the mutant's switch.
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_covered: bool,
        /// Whether the mutant produced another value than the original, if that was measured.
        #[serde(default, skip_serializing_if = "is_default")]
        pub has_changed_value: Option<bool>,
        /// The covering tests changed no state, so no other test could detect the mutant.
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_clean: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        pub killers: Vec<TestIndex>,
        /// The tests were to continue after a failure, but a hang, a crash or a failing hook stopped them.
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_incomplete: bool,
        /// The tests that a detection depends on.
        #[serde(default, skip_serializing_if = "is_default")]
        pub required_tests: Vec<TestIndex>,
        /// The functions that were entered with the mutant active, minus those that the same tests enter without it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub entered_functions: Vec<Key>,
    }
}

/// The tests that could detect a mutant, according to the baseline.
#[derive(Debug, Default)]
pub struct TestSelection {
    /// In ascending order.
    pub groups: Vec<GroupIndex>,
    pub is_static: bool,
    /// It runs in a process in which no switch can be set.
    pub needs_edit: bool,
    /// The baseline has covered it, or could not have recorded that.
    pub is_covered: bool,
    /// The verdict, if it needs no test.
    pub verdict: Option<Verdict>,
}

/// The results of previous runs that are still valid for a mutant.
#[derive(Debug, Default)]
pub struct StoredResults {
    /// A verdict that is valid as a whole.
    pub verdict: Option<Verdict>,
    /// Otherwise, a verdict reduced to its valid passes. Those groups need not run again.
    pub passes: Option<Verdict>,
    /// A group that has detected the mutant, whether or not that result is valid.
    pub killing_group: Option<GroupIndex>,
}

impl Verdict {
    /// A verdict for which no test has run.
    pub fn new(status: Status, code_digest: Digest) -> Self {
        Self { status, code_digest, ..Self::default() }
    }

    /// The first group that detected the mutant.
    pub fn get_detecting_group(&self) -> Option<GroupIndex> {
        self.group_results.iter().find(|result| result.is_detection()).map(|result| result.group)
    }

    pub fn list_killers(&self) -> impl Iterator<Item = (GroupIndex, TestIndex)> {
        self.group_results.iter().flat_map(|result| result.killers.iter().map(|&test| (result.group, test)))
    }
}

impl GroupResult {
    /// A detection by no particular test.
    pub fn new(group: GroupIndex) -> Self {
        Self {
            group,
            passed_count: 0,
            is_covered: false,
            has_changed_value: None,
            is_clean: false,
            killers: Vec::new(),
            is_incomplete: false,
            required_tests: Vec::new(),
            entered_functions: Vec::new(),
        }
    }

    pub fn is_detection(&self) -> bool {
        self.passed_count == 0
    }
}
