//! All that is known about one state of a project. It is stored, and reports are made from it.
//!
//! Paths are relative to the project, with `/`.

mod checks;
mod shard;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use oxc_index::IndexVec;

use super::{GroupIndex, Inputs, Key, Location, Mutant, Status, TestIndex, Verdict, is_default};
use crate::digest::Digest;
pub use checks::*;
pub use shard::Shard;

record! {
    #[derive(Default)]
    pub struct Snapshot {
        /// The values of `mutate` that together select `files`.
        pub mutate: BTreeSet<Vec<String>>,
        pub shard: Option<Shard>,
        /// The mutants that the run reported on, if not all.
        pub reported: Option<BTreeSet<Key>>,
        pub policy: CoveragePolicy,
        /// What every verdict depends on.
        pub common_inputs: Inputs,
        /// The functions and mutants that global setup covers.
        pub setup_coverage: BTreeSet<Key>,
        /// The digest of the names of all files that could contain tests.
        pub test_listing: Digest,
        /// The syntax digest of each loaded script, by which a rename is detected.
        pub scripts: BTreeMap<String, Digest>,
        pub files: BTreeMap<String, FileRecord>,
        /// The files in scope that have a syntax error, and are therefore missing from `files`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub unparsed_files: BTreeSet<String>,
        pub test_sources: BTreeMap<String, String>,
        pub groups: IndexVec<GroupIndex, GroupRecord>,
        pub verdicts: BTreeMap<Key, Verdict>,
        /// In the order of the option `checkers`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub checks: Vec<CheckerRecord>,
        /// The mutants whose switches make the unmutated tests fail, and which are therefore tested by a source edit.
        #[serde(default, skip_serializing_if = "is_default")]
        pub edited_mutants: BTreeSet<Key>,
        /// Salts the digests that depend on environment variables. `Digest::UNKNOWN` marks a migrated snapshot.
        pub salt: Digest,
    }

    /// How the options and the runner allow coverage to be used.
    #[derive(Copy, Default)]
    pub struct CoveragePolicy {
        /// Every test group runs for a covered mutant, and not only the covering ones.
        pub runs_all_groups: bool,
        /// A mutant that no test covers is NoCoverage.
        pub trusts_coverage: bool,
        /// The tests run outside Node, where the schemata have no effect.
        pub edits_all_mutants: bool,
        pub ignores_static: bool,
        pub finds_all_killers: bool,
        /// The runner overrides `coverageAnalysis`.
        #[serde(default)]
        pub forces_per_test_coverage: bool,
        #[serde(default)]
        pub uses_adapter: bool,
    }

    pub struct FileRecord {
        pub source: String,
        /// Empty if the file was not instrumented.
        pub functions: BTreeMap<Key, Digest>,
        pub mutants: Vec<MutantRecord>,
    }

    pub struct MutantRecord {
        pub key: Key,
        pub id: u32,
        pub mutator: String,
        pub replacement: String,
        pub location: Location,
        #[serde(default, skip_serializing_if = "is_default")]
        pub ignored: Option<String>,
    }

    /// The baseline of a test group.
    #[derive(Default)]
    pub struct GroupRecord {
        pub files: Vec<TestFileRecord>,
        pub tests: IndexVec<TestIndex, TestRecord>,
        /// The other modules and the packages that it loads.
        pub modules: BTreeSet<String>,
        /// All that it has accessed with or without a mutant, except its test files and instrumented code.
        pub inputs: Inputs,
        pub coverage: Vec<CoverageRecord>,
    }

    /// The default digests match nothing.
    #[derive(Default)]
    pub struct TestFileRecord {
        pub path: String,
        pub syntax: Digest,
        pub imports: Digest,
        /// The digest of its code outside the tests, if that code could affect the tests of another file.
        pub effects: Option<Digest>,
    }

    #[derive(Default)]
    pub struct TestRecord {
        pub name: String,
        pub file: String,
        /// The digest of its own code, and of all code in its file that belongs to no test.
        pub digest: Digest,
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_skipped: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        pub writes_state: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_flaky: bool,
    }

    /// Mutants and functions that a test group covers in the same way.
    #[derive(Default)]
    pub struct CoverageRecord {
        pub tests: Vec<TestIndex>,
        pub is_static: bool,
        /// They are covered in another process, or not by the same tests in each run.
        pub needs_new_state: bool,
        pub keys: Vec<Key>,
    }

    /// A change to a snapshot, which is stored as it happens.
    pub enum JournalEntry {
        Verdict(Key, Verdict),
        Invalidated(Key),
        /// The verdict is reported, and never reused.
        AuditMismatch(Key),
        /// Of one test group, or else of all.
        Inputs(Option<GroupIndex>, Inputs),
        /// The test's kills from before this time are invalid.
        FlakyTest(GroupIndex, TestIndex, u64),
        /// The run was broken, so all of its measurements are invalid.
        Discarded,
    }
}

impl From<&Mutant> for MutantRecord {
    fn from(mutant: &Mutant) -> Self {
        let Mutant { key, id, location, .. } = *mutant;
        let (mutator, replacement) = (mutant.mutator.to_owned(), mutant.replacement.clone());
        Self { key, id, mutator, replacement, location, ignored: mutant.ignore_reason.clone() }
    }
}

impl CoverageRecord {
    /// Whether any test of the group may depend on the covered code.
    pub fn affects_all_tests(&self) -> bool {
        self.is_static || self.needs_new_state
    }
}

impl GroupRecord {
    pub fn has_tests(&self) -> bool {
        self.tests.iter().any(|test| !test.is_skipped)
    }

    pub fn list_paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }
}

/// For each key, the test groups that cover it.
pub struct CoverageIndex<'s>(HashMap<Key, Vec<(GroupIndex, &'s CoverageRecord)>>);

impl<'s> CoverageIndex<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for (group_index, group) in snapshot.groups.iter_enumerated() {
            for coverage in &group.coverage {
                coverage.keys.iter().for_each(|&key| index.entry(key).or_default().push((group_index, coverage)));
            }
        }
        Self(index)
    }

    /// In group order.
    pub fn get(&self, key: Key) -> &[(GroupIndex, &'s CoverageRecord)] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn get_in_group(&self, key: Key, group: GroupIndex) -> Option<&'s CoverageRecord> {
        let entries = self.get(key);
        entries.binary_search_by_key(&group, |(group, _)| *group).ok().map(|index| entries[index].1)
    }
}

impl Snapshot {
    pub fn mutants(&self) -> impl Iterator<Item = &MutantRecord> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestRecord> {
        self.groups.iter().flat_map(|group| &group.tests)
    }

    /// A checker's rejection takes precedence over the verdict of the tests.
    pub fn get_status(&self, key: Key) -> Option<Status> {
        match CheckStatus::from_records(&self.checks, key) {
            CheckStatus::Passed => self.verdicts.get(&key).map(|verdict| verdict.status),
            CheckStatus::Rejected(_) => Some(Status::CompileError),
            CheckStatus::Pending => None,
        }
    }

    /// Every file that is known to be loaded as a module.
    pub fn list_modules(&self) -> HashSet<String> {
        let loaded = self.groups.iter().flat_map(|group| group.modules.iter().cloned().chain(group.list_paths()));
        loaded.chain(self.files.keys().cloned()).collect()
    }

    /// The report's id of the first test of each group.
    pub fn list_first_test_ids(&self) -> IndexVec<GroupIndex, usize> {
        self.groups.iter().scan(0, |next, group| Some(std::mem::replace(next, *next + group.tests.len()))).collect()
    }

    /// The inputs of `group`, or else those that all groups share.
    pub fn get_inputs_mut(&mut self, group: Option<GroupIndex>) -> &mut Inputs {
        group.map_or(&mut self.common_inputs, |group| &mut self.groups[group].inputs)
    }

    pub fn apply(&mut self, entry: JournalEntry) {
        match entry {
            JournalEntry::Verdict(key, verdict) => drop(self.verdicts.insert(key, verdict)),
            JournalEntry::Invalidated(key) => drop(self.verdicts.remove(&key)),
            JournalEntry::AuditMismatch(key) => {
                self.verdicts.entry(key).and_modify(|verdict| verdict.code_digest = Digest::UNKNOWN);
            }
            JournalEntry::Inputs(group, inputs) => self.get_inputs_mut(group).add_all(&inputs),
            JournalEntry::FlakyTest(group, test, time) => {
                self.groups[group].tests.get_mut(test).into_iter().for_each(|test| test.is_flaky = true);
                self.verdicts.retain(|_, verdict| {
                    verdict.measured_at >= time || !verdict.list_killers().any(|killer| killer == (group, test))
                });
            }
            JournalEntry::Discarded => (self.groups, self.verdicts, self.test_listing) = Default::default(),
        }
    }
}
