//! The snapshots of previous runs, and which of them a new one replaces.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::model::Snapshot;
use crate::project::{FileSelection, Project};
use crate::report::RunContext;
use crate::store::Store;

/// Runs with different `mutate` leave one snapshot each. Above this count, those with the fewest verdicts are deleted.
const MAX_SNAPSHOTS: usize = 4;

pub struct SnapshotHistory {
    pub store: Store,
    /// The newest first. One from the incremental file follows those from the store.
    pub snapshots: Vec<Snapshot>,
    /// The store's id for each of its snapshots.
    ids: Vec<i64>,
}

impl SnapshotHistory {
    pub fn open(context: &RunContext) -> Result<Self> {
        let (mut store, warning) = Store::open(&context.host.dir)?;
        context.log_warnings(warning.as_slice());
        let (ids, snapshots) = store.snapshots.drain(..).unzip();
        Ok(Self { store, snapshots, ids })
    }

    /// The ids of the snapshots that a new one contains, and of those above [`MAX_SNAPSHOTS`].
    pub fn list_superseded(&self, is_contained: impl Fn(&Snapshot) -> bool) -> Vec<i64> {
        let (contained, mut others): (Vec<_>, Vec<_>) =
            self.ids.iter().zip(&self.snapshots).partition(|(_, snapshot)| is_contained(snapshot));
        others.sort_by_key(|(_, snapshot)| std::cmp::Reverse(snapshot.verdicts.len()));
        contained.into_iter().chain(others.into_iter().skip(MAX_SNAPSHOTS - 1)).map(|(id, _)| *id).collect()
    }
}

/// Whether the values of `mutate` in `outer` together select all that those in `inner` do.
pub fn is_covered(project: &Project, inner: &BTreeSet<Vec<String>>, outer: &BTreeSet<Vec<String>>) -> bool {
    let mut selection = FileSelection::default();
    let mut extends_selection = |patterns: &Vec<String>| {
        FileSelection::from_patterns(project, patterns).is_ok_and(|other| selection.merge(other))
    };
    outer.is_superset(inner) || {
        outer.iter().for_each(|patterns| _ = extends_selection(patterns));
        !inner.iter().any(extends_selection)
    }
}
