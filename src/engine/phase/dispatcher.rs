//! Runs the scheduler's steps on one thread for each worker.

use std::collections::HashMap;
use std::mem::DropGuard;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Instant;

use super::{MutantProgress, PhaseState};
use crate::config::LogLevel;
use crate::engine::schedule::{Assignment, Scheduler, Step, StepKind};
use crate::engine::verify::{Detection, Pass, StepOutcome};
use crate::engine::worker::WorkerSlot;
use crate::error::Result;
use crate::model::MutantIndex;
use crate::parallel::{lock, map_in_parallel};

struct Dispatcher<'p> {
    state: Mutex<DispatchState<'p>>,
    changed: Condvar,
}

struct DispatchState<'p> {
    scheduler: Scheduler,
    /// Each is added when the scheduler is empty.
    batches: std::slice::Iter<'p, Vec<MutantIndex>>,
    /// The mutants that are between two steps.
    progress: HashMap<MutantIndex, MutantProgress<'p>>,
    /// A thread has ended, because all work is done or by an error or a panic. The others then end too.
    is_closed: bool,
}

impl PhaseState<'_> {
    /// Tests each mutant that has a switch and no verdict.
    pub(super) fn dispatch_round(&self, slots: &mut [WorkerSlot]) -> Result<()> {
        let scheduler = Scheduler::new(self.suite.count_groups(), slots.len());
        let state =
            DispatchState { scheduler, batches: self.batches.iter(), progress: HashMap::new(), is_closed: false };
        let dispatcher = Dispatcher { state: Mutex::new(state), changed: Condvar::new() };
        map_in_parallel(slots, &vec![(); slots.len()], |slot, ()| {
            let _close_on_return = DropGuard::new(&dispatcher, |dispatcher| {
                lock(&dispatcher.state).is_closed = true;
                dispatcher.changed.notify_all();
            });
            self.run_steps(slot, &dispatcher)
        })
        .map(drop)
    }

    fn run_steps<'p>(&'p self, slot: &mut WorkerSlot, dispatcher: &Dispatcher<'p>) -> Result<()> {
        while let Some((mutant, step, progress)) = self.wait_for_step(slot.index, dispatcher) {
            let mut progress = progress.unwrap_or_else(|| self.start_mutant(mutant));
            let outcome = self.run_step(slot, mutant, step, &mut progress)?;
            let has_changed_value = outcome == StepOutcome::Probed { has_changed_value: Some(true) };
            progress.builder.add(step.group, outcome);
            let (is_detected, finds_all_killers) =
                (progress.builder.is_detected(), self.context.options.finds_all_killers());
            let is_needed = |step: &Step| match step.kind {
                StepKind::ValueProbe => !is_detected && !has_changed_value,
                _ => !is_detected || finds_all_killers,
            };
            let mut state = lock(&dispatcher.state);
            dispatcher.changed.notify_all();
            if state.scheduler.finish_step(mutant, is_needed) {
                drop(state);
                self.publish_verdict(mutant, progress);
            } else {
                state.progress.insert(mutant, progress);
            }
        }
        Ok(())
    }

    /// `None` if the thread is to end.
    fn wait_for_step<'p>(
        &self,
        worker: usize,
        dispatcher: &Dispatcher<'p>,
    ) -> Option<(MutantIndex, Step, Option<MutantProgress<'p>>)> {
        let mut state = lock(&dispatcher.state);
        while !state.is_closed && !self.is_stopped() {
            match state.scheduler.assign(worker) {
                Assignment::Run(mutant, step) => return Some((mutant, step, state.progress.remove(&mutant))),
                Assignment::Wait => state = dispatcher.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
                Assignment::Done => {
                    let verdicts = lock(&self.verdicts);
                    for mutant in state.batches.next()?.iter().filter(|mutant| !verdicts.contains_key(mutant)) {
                        state.scheduler.add(*mutant, &self.plans[mutant].steps);
                    }
                    dispatcher.changed.notify_all();
                }
            }
        }
        None
    }

    fn run_step(
        &self,
        slot: &mut WorkerSlot,
        mutant: MutantIndex,
        step: Step,
        progress: &mut MutantProgress,
    ) -> Result<StepOutcome> {
        let (mutant, start_time, takes_samples) =
            (&self.requests[mutant].mutant, Instant::now(), self.context.request.takes_samples);
        let outcome = self.with_verifier(slot, step.group, |verifier| match step.kind {
            StepKind::HotRun => verifier.run_hot(mutant),
            StepKind::Verification => verifier.verify(mutant),
            StepKind::ValueProbe => {
                let has_changed_value = verifier.probe_value_change(mutant, takes_samples)?;
                if takes_samples {
                    verifier.take_samples(mutant, &mut progress.samples)?;
                }
                Ok(StepOutcome::Probed { has_changed_value })
            }
        })?;
        slot.count_job();
        let duration_ms = start_time.elapsed().as_secs_f64() * 1e3;
        progress.duration_ms += duration_ms;
        if self.context.options.is_level_enabled(LogLevel::Debug) {
            let (id, Step { kind, group }, outcome) = (mutant.mutant.id, step, describe_outcome(&outcome));
            let message = format!("Mutant {id}: {kind:?} in test group {group} took {duration_ms:.1} ms: {outcome}");
            (self.context.log)(LogLevel::Debug, &message);
        }
        Ok(outcome)
    }
}

fn describe_outcome(outcome: &StepOutcome) -> String {
    match outcome {
        StepOutcome::Undecided | StepOutcome::CleanHotPass { .. } => "Undecided".to_owned(),
        StepOutcome::Passed(Pass { test_count, is_covered, level, .. }) => {
            format!("Passed {test_count} tests ({level:?}, covered: {is_covered})")
        }
        StepOutcome::Detected(Detection { status, reason, level, .. }) => format!("{status:?} ({level:?}): {reason:?}"),
        outcome => format!("{outcome:?}"),
    }
}
