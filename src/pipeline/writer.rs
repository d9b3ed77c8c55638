//! Writes a run's snapshot and its changes to the store.

use crate::config::{LogLevel, Persistence};
use crate::error::Result;
use crate::model::{JournalEntry, Snapshot};
use crate::report::{Report, RunContext};
use crate::store::Store;

pub struct SnapshotWriter<'a> {
    pub store: Store,
    /// The ids of the stored snapshots that this run's snapshot replaces.
    pub superseded: Vec<i64>,
    /// The snapshot has all mutants of the project.
    pub is_whole: bool,
    context: &'a RunContext<'a>,
    is_enabled: bool,
}

impl<'a> SnapshotWriter<'a> {
    pub fn new(store: Store, superseded: Vec<i64>, is_whole: bool, context: &'a RunContext) -> Self {
        Self { store, superseded, is_whole, context, is_enabled: context.request.persistence != Persistence::None }
    }

    pub fn save(&mut self, snapshot: &Snapshot) {
        let (superseded, is_whole) = (std::mem::take(&mut self.superseded), self.is_whole);
        self.write(|store| store.save(snapshot, &superseded, is_whole));
    }

    /// Stores `entry`, and applies it to `snapshot`.
    pub fn apply(&mut self, snapshot: &mut Snapshot, entry: JournalEntry) {
        // A snapshot that began equal to the stored one has not been saved yet.
        if !self.store.has_saved() {
            self.save(snapshot);
        }
        self.write(|store| store.append(&entry));
        snapshot.apply(entry);
    }

    /// Adds a run of the whole project to the score history.
    pub fn add_score(&mut self, report: &Report) {
        self.write(|store| store.add_run_summary(&report.to_run_summary()));
    }

    /// A run is useful without its store, so a write error is only a warning.
    fn write(&mut self, write: impl FnOnce(&mut Store) -> Result<()>) {
        if self.is_enabled
            && let Err(error) = write(&mut self.store)
        {
            self.context.log(LogLevel::Warn, &format!("From here on, this run's verdicts are not stored. {error}"));
            self.is_enabled = false;
        }
    }
}
