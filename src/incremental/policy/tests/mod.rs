//! Tests of the reuse policy, on test lists in the notation of `test_list_diff`'s tests.

mod random_edits;
mod rules;

use super::*;
use crate::engine::{MutantRequest, TestSelector};
use crate::incremental::test_list_diff::tests::{create_group_record, create_kill, create_pass, diff_records};
use crate::instrument::tests::instrument_text;
use crate::model::{CoverageRecord, GroupRecord, Key, MutatedFile, TestIndex};

const STORED_TIME: u64 = 7;

/// One mutant, with the current test groups and those of the stored runs.
struct Case {
    file: MutatedFile,
    current: Snapshot,
    /// The newest first.
    previous: Vec<PreviousSnapshot>,
    /// The current index of a stored group, minus its stored index.
    group_offset: usize,
    is_coverage_current: bool,
    code_digest: Digest,
    project_digest: Digest,
}

/// The tests `r`, `s` and `t` cover the mutant with `key`.
fn create_snapshot(groups: &[&str], key: Key) -> Snapshot {
    let create_record = |names: &&str| {
        let tests = Vec::from_iter(names.match_indices(['r', 's', 't']).map(|(index, _)| TestIndex::new(index)));
        let coverage =
            (!tests.is_empty()).then(|| CoverageRecord { tests, keys: vec![key], ..CoverageRecord::default() });
        GroupRecord { coverage: Vec::from_iter(coverage), ..create_group_record(names) }
    };
    let mut snapshot = Snapshot { groups: groups.iter().map(create_record).collect(), ..Snapshot::default() };
    snapshot.policy.trusts_coverage = true;
    snapshot
}

impl Case {
    fn new(current_groups: &[&str]) -> Self {
        let file = instrument_text("a.js", "x = a + b");
        Self {
            current: create_snapshot(current_groups, file.mutants[0].key),
            file,
            previous: Vec::new(),
            group_offset: 0,
            is_coverage_current: true,
            code_digest: Digest::hash_bytes("code"),
            project_digest: Digest::hash_bytes("project"),
        }
    }

    fn get_key(&self) -> Key {
        self.file.mutants[0].key
    }

    /// Adds a run of `groups` that is older than those added before.
    fn add_run(mut self, groups: &[&str], status: Status, results: &[GroupResult]) -> Self {
        let verdict = Verdict {
            isolation_level: Some(IsolationLevel::Reload),
            group_results: results.to_vec(),
            measured_at: STORED_TIME,
            ..Verdict::new(status, self.code_digest)
        };
        let (mut snapshot, (changed_functions, groups)) = (create_snapshot(groups, self.get_key()), Default::default());
        snapshot.verdicts.insert(self.get_key(), verdict);
        self.previous.push(PreviousSnapshot { snapshot, is_valid: true, changed_functions, groups });
        self
    }

    fn modify(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// The verdict of the newest run.
    fn get_stored_mut(&mut self) -> &mut Verdict {
        self.previous[0].snapshot.verdicts.values_mut().next().unwrap()
    }

    fn create_request(&self) -> MutantRequest<'_> {
        let diff_groups = |previous: &PreviousSnapshot| {
            let diff_group =
                |(index, stored)| Some(diff_records(stored, self.current.groups.raw.get::<usize>(index)?, index));
            (self.group_offset..).zip(&previous.snapshot.groups).map(diff_group).collect()
        };
        let coverage = CoverageIndex::new(&self.current);
        let policy = ReusePolicy {
            current: &self.current,
            coverage: &coverage,
            is_coverage_current: self.is_coverage_current,
            diffs: self.previous.iter().map(|previous| (previous, diff_groups(previous))).collect(),
            hash_project: Box::new(|| self.project_digest),
        };
        let (file, code_digest) = (&self.file, self.code_digest);
        let mutant = EnabledMutant {
            index: 0usize.into(),
            file_index: 0usize.into(),
            file,
            mutant: &file.mutants[0],
            code_digest,
        };
        let selector = TestSelector::new(&self.current, &coverage, self.is_coverage_current);
        let selection = selector.select(&mutant);
        let stored = policy.find_valid_results(&mutant, &selection);
        selector.create_request(mutant, selection, stored)
    }

    fn find_verdict(&self) -> Option<Verdict> {
        self.create_request().stored.verdict
    }

    fn find_status(&self) -> Option<Status> {
        self.find_verdict().map(|verdict| verdict.status)
    }

    fn list_untested_groups(&self) -> Vec<usize> {
        self.create_request().list_untested_groups().map(GroupIndex::index).collect()
    }
}
