//! Matches the stored tests of a group with its current ones, and says which results remain valid.

use std::ops::Range;

use oxc_index::{IndexVec, index_vec};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::previous::PreviousGroup;
use crate::digest::Digest;
use crate::model::{CoverageRecord, GroupIndex, GroupRecord, GroupResult, TestIndex, TestRecord};

pub struct TestListDiff {
    /// The group's current index.
    pub group: GroupIndex,
    /// The inputs that all of its tests share are unchanged.
    pub is_valid: bool,
    /// For each stored test that is unchanged, its current index.
    current_indices: IndexVec<TestIndex, Option<TestIndex>>,
    /// The current tests that are new or changed, in ascending order.
    new_tests: Vec<TestIndex>,
    /// The first current test that may start from other state, because a test that writes state differs.
    first_affected_test: Option<TestIndex>,
}

impl TestListDiff {
    pub fn new(stored: &GroupRecord, validity: &PreviousGroup, current: &GroupRecord, group: GroupIndex) -> Self {
        let list_effects = |record: &GroupRecord| Vec::from_iter(record.files.iter().filter_map(|file| file.effects));
        let is_valid =
            validity.is_valid && stored.modules == current.modules && list_effects(stored) == list_effects(current);
        let current_indices = index_vec![None; stored.tests.len()];
        let mut diff = Self { group, is_valid, current_indices, new_tests: Vec::new(), first_affected_test: None };
        if is_valid {
            diff.match_tests(&stored.tests.raw, &validity.changed_tests.raw, &current.tests.raw);
        }
        diff
    }

    fn match_tests(&mut self, stored: &[TestRecord], is_changed: &[bool], current: &[TestRecord]) {
        let [stored_digests, current_digests] = [stored, current].map(|tests| {
            Vec::from_iter(
                tests.iter().map(|test| test.digest.chain_bytes(&test.name).chain_bytes([u8::from(test.is_skipped)])),
            )
        });
        for operation in capture_diff_slices(Algorithm::Myers, &stored_digests, &current_digests) {
            if !matches!(operation, DiffOp::Equal { .. }) {
                self.replace_tests(&stored[operation.old_range()], current, operation.new_range());
                continue;
            }
            for (old, new) in operation.old_range().zip(operation.new_range()) {
                match is_changed[old] || stored_digests[old] == Digest::UNKNOWN {
                    true => self.replace_tests(&stored[old..=old], current, new..new + 1),
                    false => self.current_indices.raw[old] = Some(new.into()),
                }
            }
        }
    }

    /// Records that `current[added]` stand where `removed` were. The calls are in test order.
    fn replace_tests(&mut self, removed: &[TestRecord], current: &[TestRecord], added: Range<usize>) {
        if removed.iter().chain(&current[added.clone()]).any(|test| test.writes_state) {
            self.first_affected_test.get_or_insert(added.start.into());
        }
        self.new_tests.extend(added.filter(|&index| !current[index].is_skipped).map(TestIndex::new));
    }

    fn starts_from_same_state(&self, test: &TestIndex) -> bool {
        self.first_affected_test.is_none_or(|first| *test < first)
    }

    pub fn is_identical(&self) -> bool {
        self.is_valid && self.new_tests.is_empty() && self.current_indices.iter().all(Option::is_some)
    }

    /// `result` with current indices, if its required tests are unchanged and start from the same state.
    pub fn validate_detection(&self, result: &GroupResult) -> Option<GroupResult> {
        let to_current = |&test: &TestIndex| *self.current_indices.get(test)?;
        let required_tests: Vec<_> = result.required_tests.iter().map(to_current).collect::<Option<_>>()?;
        let killers = result.killers.iter().filter_map(to_current).collect();
        let is_valid = self.is_valid && required_tests.iter().all(|test| self.starts_from_same_state(test));
        is_valid.then(|| GroupResult { group: self.group, required_tests, killers, ..result.clone() })
    }

    /// Whether `result` includes every current test that could detect a mutant with this current `coverage`.
    pub fn has_run_all_relevant_tests(&self, result: &GroupResult, coverage: Option<&CoverageRecord>) -> bool {
        let covering_tests = coverage.filter(|record| !record.affects_all_tests()).map(|record| &record.tests[..]);
        self.is_valid
            && match covering_tests {
                Some(tests) if result.is_clean => tests
                    .iter()
                    .all(|test| self.starts_from_same_state(test) && self.new_tests.binary_search(test).is_err()),
                // State that the mutant changes can affect any later test.
                _ => {
                    let first_covering = covering_tests.and_then(<[_]>::first);
                    self.first_affected_test.is_none()
                        && self.new_tests.last().is_none_or(|last| Some(last) < first_covering)
                }
            }
    }
}

#[cfg(test)]
pub mod tests;
