//! How the mutants and tests differ between two snapshots.

use std::collections::{HashMap, HashSet};

use crate::model::{Changes, Snapshot};

impl Changes {
    pub(crate) fn between(previous: &Snapshot, current: &Snapshot) -> Self {
        let [old, new] =
            [previous, current].map(|snapshot| snapshot.mutants().map(|mutant| mutant.key).collect::<HashSet<_>>());
        let mut changes = Self {
            mutants_added: new.difference(&old).count(),
            mutants_removed: old.difference(&new).count(),
            ..Self::default()
        };
        let mut digests_by_name = HashMap::<_, [Vec<_>; 2]>::new();
        for (side, snapshot) in [previous, current].into_iter().enumerate() {
            for test in snapshot.tests().filter(|test| !test.is_skipped) {
                digests_by_name.entry((&test.file, &test.name)).or_default()[side].push(test.digest);
            }
        }
        for [old, new] in digests_by_name.values() {
            changes.tests_added += new.len().saturating_sub(old.len());
            changes.tests_removed += old.len().saturating_sub(new.len());
            changes.tests_changed += old.iter().zip(new).filter(|(old, new)| old != new).count();
        }
        changes
    }

    /// Whether at most a tenth of the mutants and of the tests differ.
    pub(crate) fn are_minor(&self, current: &Snapshot) -> bool {
        10 * (self.mutants_added + self.mutants_removed) <= current.mutants().count()
            && 10 * (self.tests_added + self.tests_removed + self.tests_changed) <= current.tests().count()
    }
}

impl std::fmt::Display for Changes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { mutants_added, mutants_removed, tests_added, tests_removed, tests_changed } = self;
        write!(formatter, "Mutants: {mutants_added} added, {mutants_removed} removed. ")?;
        write!(formatter, "Tests: {tests_added} added, {tests_removed} removed, {tests_changed} changed.")
    }
}
