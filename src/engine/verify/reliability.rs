//! How far each test and test group is trusted, and which verdicts a loss of trust invalidates.

use std::collections::{BTreeSet, HashMap};

use super::GroupSettings;
use crate::model::{GroupIndex, IsolationLevel, Suite, TestIndex, Verdict};

/// Unexpected results after which a test's hot failures are ignored.
pub const MAX_UNEXPECTED_RESULTS: u32 = 3;

#[derive(Debug, Clone, Copy, Default)]
pub struct TestReliability {
    /// How often it has failed without a mutant, or failed with one and then passed.
    pub unexpected_count: u32,
    /// It has both passed and failed without a mutant in new processes, so its failures are ignored.
    pub is_flaky: bool,
    /// The number of its confirmed kills.
    pub kill_count: u32,
    /// It has failed when it ran without the tests before it.
    pub needs_preceding_tests: bool,
    /// Its kills from earlier epochs are invalid.
    invalidation_epoch: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct GroupReliability {
    pub minimum_level: IsolationLevel,
    /// It runs with no other worker active.
    pub is_exclusive: bool,
    pub timeout_multiplier: f64,
    pub has_skipped_waits: bool,
    skips_waits: bool,
    /// Its results from earlier epochs are invalid.
    invalidation_epoch: u64,
}

pub struct ReliabilityTracker {
    tests: HashMap<(GroupIndex, TestIndex), TestReliability>,
    groups: HashMap<GroupIndex, GroupReliability>,
    pub flaky_tests: BTreeSet<(GroupIndex, TestIndex)>,
    /// Counts the invalidations. A verdict belongs to the epoch in which its first step began.
    pub epoch: u64,
}

impl ReliabilityTracker {
    pub fn new(suite: &Suite) -> Self {
        let groups = suite.iter().map(|(index, group)| {
            let reliability = GroupReliability {
                minimum_level: group.isolation_level,
                is_exclusive: false,
                timeout_multiplier: group.timeout_multiplier,
                has_skipped_waits: false,
                skips_waits: group.skips_waits,
                invalidation_epoch: 0,
            };
            (index, reliability)
        });
        Self { tests: HashMap::new(), groups: groups.collect(), flaky_tests: BTreeSet::new(), epoch: 0 }
    }

    pub fn get_test_mut(&mut self, group: GroupIndex, test: TestIndex) -> &mut TestReliability {
        self.tests.entry((group, test)).or_default()
    }

    pub fn get_group_mut(&mut self, group: GroupIndex) -> &mut GroupReliability {
        self.groups.get_mut(&group).expect("a test group is measured before it is used")
    }

    pub fn get_settings(&self, group: GroupIndex) -> GroupSettings {
        let GroupReliability { is_exclusive, timeout_multiplier, skips_waits, .. } = self.groups[&group];
        let flaky_tests = self.flaky_tests.iter().filter(|(other, _)| *other == group).map(|(_, test)| *test).collect();
        GroupSettings { is_exclusive, timeout_multiplier, skips_waits, flaky_tests }
    }

    /// Invalidates the kills of `test` when it is first distrusted, and again when it turns out to be flaky.
    pub fn distrust_test(&mut self, group: GroupIndex, test: TestIndex, is_flaky: bool) {
        let is_newly_flaky = is_flaky && self.flaky_tests.insert((group, test));
        let reliability = self.tests.entry((group, test)).or_default();
        if reliability.invalidation_epoch == 0 || is_newly_flaky {
            self.epoch += 1;
            *reliability = TestReliability {
                invalidation_epoch: self.epoch,
                is_flaky,
                unexpected_count: reliability.unexpected_count.max(MAX_UNEXPECTED_RESULTS),
                kill_count: 0,
                ..*reliability
            };
        }
    }

    /// Makes `group` wait in real time. Returns whether it had skipped a wait, which invalidates its results.
    pub fn disable_wait_skipping(&mut self, group: GroupIndex) -> bool {
        let reliability = self.get_group_mut(group);
        let has_skipped_waits = std::mem::take(&mut reliability.skips_waits) && reliability.has_skipped_waits;
        if has_skipped_waits {
            self.invalidate_group(group);
        }
        has_skipped_waits
    }

    /// Raises the minimum level of `group` or makes it exclusive. Either change invalidates its results.
    pub fn demote_group(&mut self, group: GroupIndex, level: IsolationLevel, is_exclusive: bool) {
        let reliability = self.get_group_mut(group);
        if level > reliability.minimum_level || (is_exclusive && !reliability.is_exclusive) {
            reliability.minimum_level = reliability.minimum_level.max(level);
            reliability.is_exclusive |= is_exclusive;
            self.invalidate_group(group);
        }
    }

    fn invalidate_group(&mut self, group: GroupIndex) {
        self.epoch += 1;
        self.get_group_mut(group).invalidation_epoch = self.epoch;
    }

    /// Whether a `verdict` from `epoch` rests on a result that has been invalidated since. A detection rests on its
    /// killers and its own group, and any other verdict on all of `tested_groups`.
    pub fn is_stale(&self, verdict: &Verdict, epoch: u64, tested_groups: &[GroupIndex]) -> bool {
        let is_group_stale = |group: &GroupIndex| self.groups[group].invalidation_epoch > epoch;
        let is_test_stale = |test| self.tests.get(&test).is_some_and(|test| test.invalidation_epoch > epoch);
        verdict.isolation_level.is_some_and(|level| level != IsolationLevel::Edit)
            && match verdict.get_detecting_group() {
                Some(group) => is_group_stale(&group) || verdict.list_killers().any(is_test_stale),
                None => tested_groups.iter().any(is_group_stale),
            }
    }
}
