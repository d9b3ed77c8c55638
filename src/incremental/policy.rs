//! Decides which stored results of a mutant are valid for the current code.

use oxc_index::IndexVec;

use super::previous::PreviousSnapshot;
use super::test_list_diff::TestListDiff;
use crate::digest::Digest;
use crate::model::{
    CoverageIndex, EnabledMutant, GroupIndex, GroupResult, IsolationLevel, Snapshot, Status, StoredResults,
    TestSelection, Verdict,
};

/// A stored snapshot, with a diff for each of its test groups that still exists.
pub type SnapshotDiff<'s> = (&'s PreviousSnapshot, IndexVec<GroupIndex, Option<TestListDiff>>);

pub struct ReusePolicy<'s> {
    pub current: &'s Snapshot,
    pub coverage: &'s CoverageIndex<'s>,
    /// The baseline of every group in `current` is that of the current code.
    pub is_coverage_current: bool,
    /// The newest first.
    pub diffs: Vec<SnapshotDiff<'s>>,
    /// Hashing the whole project is expensive, and only a verdict from a source edit needs it.
    pub hash_project: Box<dyn Fn() -> Digest + Sync + 's>,
}

impl ReusePolicy<'_> {
    /// Uses the newest snapshot whose results are complete, or else the newest that has valid passes.
    pub fn find_valid_results(&self, mutant: &EnabledMutant, selection: &TestSelection) -> StoredResults {
        let mut results = StoredResults::default();
        for diff @ (previous, groups) in &self.diffs {
            let Some(stored) = previous.snapshot.verdicts.get(&mutant.get_key()) else { continue };
            let detections = stored.group_results.iter().filter(|result| result.is_detection());
            let mut killing_groups = detections.filter_map(|result| Some(groups[result.group].as_ref()?.group));
            results.killing_group = results.killing_group.or(killing_groups.next());
            let is_complete = |passes: &Verdict| passes.group_results.len() == selection.groups.len();
            if !previous.is_valid || results.verdict.is_some() || results.passes.as_ref().is_some_and(is_complete) {
                continue;
            }
            match (&selection.verdict, stored.isolation_level) {
                (Some(verdict), level) => {
                    results.verdict = (level.is_none() && stored.status == verdict.status).then(|| stored.clone())
                }
                (None, Some(IsolationLevel::Edit)) => {
                    results.verdict = self.is_edit_valid(mutant, stored, diff).then(|| stored.clone());
                }
                (None, _) if stored.code_digest.matches(mutant.code_digest) => {
                    self.add_valid_results(mutant, selection, stored, diff, &mut results);
                }
                (None, _) => {}
            }
        }
        results
    }

    /// A source edit records no inputs, so any change to the project invalidates its verdict.
    fn is_edit_valid(&self, mutant: &EnabledMutant, stored: &Verdict, (_, groups): &SnapshotDiff) -> bool {
        groups.len() == self.current.groups.len()
            && groups.iter().all(|diff| diff.as_ref().is_some_and(TestListDiff::is_identical))
            && stored.code_digest.matches(mutant.code_digest.chain_digest((self.hash_project)()))
    }

    fn add_valid_results(
        &self,
        mutant: &EnabledMutant,
        selection: &TestSelection,
        stored: &Verdict,
        (previous, groups): &SnapshotDiff,
        results: &mut StoredResults,
    ) {
        let needs_all_killers = self.current.policy.finds_all_killers;
        let validate = |result: &GroupResult| {
            let diff = groups[result.group].as_ref()?;
            let has_run_all_tests = || {
                self.is_coverage_current
                    && selection.groups.binary_search(&diff.group).is_ok()
                    && diff.has_run_all_relevant_tests(result, self.coverage.get_in_group(mutant.get_key(), diff.group))
            };
            match result.is_detection() {
                _ if result.entered_functions.iter().any(|key| previous.changed_functions.contains(key)) => None,
                true if needs_all_killers && !(stored.has_all_killers && has_run_all_tests()) => None,
                true => diff.validate_detection(result),
                false => has_run_all_tests().then(|| GroupResult { group: diff.group, ..result.clone() }),
            }
        };
        let mut group_results: Vec<_> = stored.group_results.iter().filter_map(validate).collect();
        let is_complete = !group_results.is_empty() && group_results.len() == selection.groups.len();
        if group_results.iter().any(GroupResult::is_detection) && (is_complete || !needs_all_killers) {
            let are_tests_unchanged = || groups.iter().flatten().all(TestListDiff::is_identical);
            let has_all_killers = stored.has_all_killers && is_complete && (needs_all_killers || are_tests_unchanged());
            results.verdict = Some(Verdict { group_results, has_all_killers, ..stored.clone() });
            return;
        }
        group_results.retain(|result| !result.is_detection());
        let is_usable = match is_complete {
            true => stored.status != Status::RuntimeError,
            // A source edit runs all groups in one command, so some valid passes save nothing.
            false => {
                results.passes.is_none() && !group_results.is_empty() && !selection.needs_edit && mutant.is_switchable()
            }
        };
        if is_usable {
            results.passes = Some(Verdict { group_results, ..stored.clone() });
        }
    }
}

#[cfg(test)]
mod tests;
