//! The thread that passes each batch of mutants to the checkers.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use super::coordinator::{CheckCoordinator, CheckStage, TYPESCRIPT};
use super::plugin::PluginChecker;
use super::session::{Checker, CheckerSession};
use super::typescript::TypeScriptChecker;
use crate::config::LogLevel;
use crate::error::{Error, Result};
use crate::model::{CheckStatus, Key};
use crate::platform::ProcessGroups;

impl CheckCoordinator<'_> {
    /// Runs the checker thread until `work` returns or panics.
    pub fn run_during<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.context.options.checkers.is_empty() {
            self.lock_state().stage = CheckStage::Done;
            return work();
        }
        let (sender, batches) = channel();
        self.lock_state().batch_sender = Some(sender);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let result = catch_unwind(AssertUnwindSafe(|| check_batches(self, batches)));
                let on_panic = |_| Err(Error::Checker("The checker thread panicked. This is a bug in hotmut.".into()));
                self.update_and_notify(|state| state.error = result.unwrap_or_else(on_panic).err());
            });
            let result = catch_unwind(AssertUnwindSafe(work));
            self.shutdown.cancel();
            self.close();
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

fn check_batches(checks: &CheckCoordinator, batches: Receiver<BTreeSet<Key>>) -> Result<()> {
    let Ok(first_batch) = batches.recv() else { return Ok(()) };
    let start_time = Instant::now();
    let process_groups =
        &ProcessGroups::new().map_err(|cause| Error::Checker(format!("Cannot start a checker process: {cause}.")))?;
    let names: Vec<_> = checks.lock_state().records.iter().map(|record| record.name.clone()).collect();
    let mut checkers = Vec::<Box<dyn Checker>>::new();
    for (index, name) in names.iter().enumerate() {
        let session = CheckerSession { checks, process_groups, index, name };
        checkers.push(match name.as_str() {
            TYPESCRIPT => Box::new(TypeScriptChecker::open(session, first_batch.len())?),
            _ => Box::new(PluginChecker::open(session)?),
        });
    }
    for batch in [first_batch].into_iter().chain(batches) {
        checks.update_and_notify(|state| {
            state.queued_batch_count -= 1;
            state.stage = CheckStage::CacheLoaded;
        });
        for (index, checker) in checkers.iter_mut().enumerate() {
            let state = checks.lock_state();
            let (preceding, results) = (&state.records[..index], &state.records[index].results);
            let is_pending = |key| {
                batch.contains(&key)
                    && CheckStatus::from_records(preceding, key) == CheckStatus::Passed
                    && !results.contains_key(&key)
            };
            let mutants: Vec<_> =
                checks.mutants.iter().filter(|mutant| is_pending(mutant.get_key())).copied().collect();
            drop(state);
            checker.check_mutants(&mutants)?;
        }
        let seconds = start_time.elapsed().as_secs_f64();
        checks.context.log(LogLevel::Debug, &format!("The checkers were done after {seconds:.2} s."));
        checks.update_and_notify(|state| state.stage = CheckStage::Done);
    }
    Ok(())
}
