//! The state that the checker thread shares with the rest of the run.

use std::collections::{BTreeSet, HashSet};
use std::sync::mpsc::Sender;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Instant;

use crate::cancellation::{Cancellation, StopCondition};
use crate::error::{Error, Result};
use crate::incremental::{InputHasher, SnapshotBuilder};
use crate::model::{CheckStatus, CheckerRecord, EnabledMutant, Key};
use crate::parallel::lock;
use crate::process::POLL_INTERVAL;
use crate::report::RunContext;

/// The name of the built-in checker.
pub const TYPESCRIPT: &str = "typescript";

/// The progress of the checkers on their current batch of mutants.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum CheckStage {
    #[default]
    Starting,
    /// The valid stored results have been loaded.
    CacheLoaded,
    /// Only a few slow checks remain, for which the tests should not wait.
    SlowChecks,
    Done,
}

#[derive(Default)]
pub struct CheckState {
    /// In the order of `checkers`.
    pub records: Vec<CheckerRecord>,
    /// The checker index and mutant of each result that was computed in this run.
    pub new_results: HashSet<(usize, Key)>,
    pub(super) stage: CheckStage,
    pub(super) submitted_keys: BTreeSet<Key>,
    /// `None` while the checker thread accepts no batches.
    pub(super) batch_sender: Option<Sender<BTreeSet<Key>>>,
    pub(super) queued_batch_count: usize,
    pub(super) error: Option<Error>,
}

impl CheckState {
    pub fn get_status(&self, key: Key) -> CheckStatus<'_> {
        CheckStatus::from_records(&self.records, key)
    }

    pub fn is_reused_rejection(&self, key: Key) -> bool {
        self.get_status(key).is_rejected()
            && !(0..self.records.len()).any(|index| self.new_results.contains(&(index, key)))
    }
}

pub struct CheckCoordinator<'a> {
    pub(super) hasher: &'a InputHasher<'a>,
    pub(super) context: &'a RunContext<'a>,
    pub(super) mutants: Vec<EnabledMutant<'a>>,
    /// The records of all stored runs, newest first.
    pub(super) previous_records: Vec<CheckerRecord>,
    deadline: Option<Instant>,
    /// Canceled when the run needs no further results.
    pub(super) shutdown: Cancellation,
    state: Mutex<CheckState>,
    state_changed: Condvar,
}

impl<'a> CheckCoordinator<'a> {
    pub fn new(builder: &SnapshotBuilder<'a>, context: &'a RunContext<'a>, stop: StopCondition) -> Self {
        let (names, mut seen) = (context.options.checkers.iter().map(|name| name.to_lowercase()), HashSet::new());
        let unique_names = names.filter(|name| seen.insert(name.clone()));
        let records = unique_names.map(|name| CheckerRecord { name, ..CheckerRecord::default() }).collect();
        Self {
            hasher: builder.hasher,
            context,
            mutants: builder.mutants.raw.clone(),
            previous_records: builder.list_previous_checks().flatten().cloned().collect(),
            deadline: stop.deadline,
            shutdown: Default::default(),
            state: Mutex::new(CheckState { records, ..CheckState::default() }),
            state_changed: Default::default(),
        }
    }

    /// Queues those of `keys` that have not been submitted before. The first call starts the checkers.
    pub fn submit(&self, keys: &BTreeSet<Key>) {
        let state = &mut *self.lock_state();
        let Some(sender) = &state.batch_sender else { return };
        let batch = keys - &state.submitted_keys;
        if !batch.is_empty() || (state.queued_batch_count == 0 && state.stage == CheckStage::Starting) {
            for record in state.records.iter_mut().filter(|record| !self.reuses_results(&record.name)) {
                record.results.retain(|key, _| !batch.contains(key));
            }
            state.submitted_keys.extend(&batch);
            state.queued_batch_count += usize::from(sender.send(batch).is_ok());
        }
    }

    /// Closes the queue, so that the checker processes exit after the last batch.
    pub fn close(&self) {
        self.lock_state().batch_sender = None;
    }

    pub fn lock_state(&self) -> MutexGuard<'_, CheckState> {
        lock(&self.state)
    }

    /// Blocks until the last batch reaches `stage`, and calls `on_tick` periodically.
    pub fn wait_until(&self, stage: CheckStage, stop: StopCondition, mut on_tick: impl FnMut()) -> Result<()> {
        loop {
            let state = self.lock_state();
            match &state.error {
                Some(error) => return Err(error.clone()),
                None if state.queued_batch_count == 0 && state.stage >= stage => return Ok(()),
                None => drop(self.state_changed.wait_timeout(state, POLL_INTERVAL)),
            }
            on_tick();
            stop.check()?;
        }
    }

    /// Whether the checker `name` reuses stored results for submitted mutants. A plugin's inputs are unknown.
    pub(super) fn reuses_results(&self, name: &str) -> bool {
        name == TYPESCRIPT && self.context.request.reuses_verdicts()
    }

    pub(super) fn get_stop_condition(&self) -> StopCondition<'_> {
        StopCondition { cancellation: &self.shutdown, deadline: self.deadline }
    }

    pub(super) fn update_and_notify(&self, update: impl FnOnce(&mut CheckState)) {
        update(&mut self.lock_state());
        self.state_changed.notify_all();
    }
}
