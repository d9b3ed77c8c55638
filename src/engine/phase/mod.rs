//! Tests mutants on the workers until each has a verdict that no later result has invalidated.

mod dispatcher;
mod edit;
mod executor;
mod ports;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Instant, SystemTime};

use oxc_index::IndexVec;

use super::Engine;
use super::baseline::FileLookup;
use super::schedule::{ExecutionPlan, MutantRequest, Planner, sample_evenly};
use super::verify::{VerdictBuilder, VerificationState, Verifier};
use super::worker::{ExecutionContext, WorkerSlot};
use crate::error::Result;
use crate::model::{
    Audit, GroupIndex, IsolationLevel, MutantIndex, ObservedInput, Status, Suite, SwitchKeys, TestIndex, ValueSample,
    Verdict,
};
use crate::parallel::{lock, map_in_parallel};
pub use edit::EditRequest;
use executor::WorkerExecutor;

const MAX_SPOT_CHECKED_KILLS: usize = 5;
/// Where a new process is slow, fewer kills are spot-checked, down to one, to stay within this share of the time.
const SPOT_CHECK_TIME_SHARE: f64 = 0.04;

/// Receives results as they are measured, from any thread. An error therefore loses none.
pub trait VerdictListener: Sync {
    /// `inputs` may not have been accessed by `group` before.
    fn on_inputs(&self, group: GroupIndex, inputs: Vec<ObservedInput>);
    /// Breaks if no more verdicts are needed.
    fn on_verdict(&self, mutant: MutantIndex, verdict: Verdict, samples: Vec<ValueSample>) -> ControlFlow<()>;
    /// The mutant will be tested again.
    fn on_invalidated(&self, mutant: MutantIndex);
    /// The output of the plain test command on a source edit, if the request shows it.
    fn on_test_output(&self, mutant: MutantIndex, output: &str);
}

pub struct MutationPhase<'p, 'w, 'a> {
    state: PhaseState<'p>,
    slots: &'p mut [WorkerSlot<'w, 'a>],
}

/// What the worker threads share.
struct PhaseState<'p> {
    context: ExecutionContext<'p>,
    files: &'p FileLookup,
    switch_keys: &'p SwitchKeys,
    suite: &'p Suite,
    trusts_coverage: bool,
    requests: &'p IndexVec<MutantIndex, MutantRequest<'p>>,
    /// The mutants to test. One batch is decided before the next begins.
    batches: Vec<Vec<MutantIndex>>,
    plans: BTreeMap<MutantIndex, ExecutionPlan>,
    verification: VerificationState<'p>,
    /// Each with its reliability epoch.
    verdicts: Mutex<BTreeMap<MutantIndex, (Verdict, u64)>>,
    ports: ports::PortMonitor,
    edits: edit::EditState,
    listener: &'p dyn VerdictListener,
    /// The listener needs no more verdicts.
    is_stopped: AtomicBool,
}

impl<'p, 'w, 'a> MutationPhase<'p, 'w, 'a> {
    /// The groups that the mutants in `batches` need must have been measured.
    pub fn new(
        engine: &'p mut Engine<'w, 'a>,
        requests: &'p IndexVec<MutantIndex, MutantRequest<'p>>,
        batches: Vec<Vec<MutantIndex>>,
        switch_keys: &'p SwitchKeys,
        trusts_coverage: bool,
        listener: &'p dyn VerdictListener,
    ) -> Self {
        let (context, suite) = (engine.workers.launcher.context, &engine.suite);
        let (finds_all_killers, takes_samples) = (context.options.finds_all_killers(), context.request.takes_samples);
        let can_probe_values = !engine.runs_commands() && !context.runner.is_plugin;
        let mutants = batches.iter().flatten().copied();
        let plans = Planner { suite, finds_all_killers, can_probe_values, takes_samples }
            .plan_all(mutants.clone().map(|mutant| &requests[mutant]));
        let (verdicts, ports, edits, is_stopped) = Default::default();
        let state = PhaseState {
            plans: mutants.zip(plans).collect(),
            verification: VerificationState::new(suite, finds_all_killers),
            files: &engine.files,
            context,
            switch_keys,
            suite,
            trusts_coverage,
            requests,
            batches,
            verdicts,
            ports,
            edits,
            listener,
            is_stopped,
        };
        Self { state, slots: &mut engine.slots }
    }

    pub fn get_plans(&self) -> &BTreeMap<MutantIndex, ExecutionPlan> {
        &self.state.plans
    }

    pub fn list_measured_groups(&self) -> Vec<GroupIndex> {
        self.state.suite.iter().map(|(index, _)| index).collect()
    }

    pub fn list_flaky_tests(&self) -> Vec<(GroupIndex, TestIndex)> {
        lock(&self.state.verification.reliability).flaky_tests.iter().copied().collect()
    }

    /// Prioritizes `test` for `mutant` and the mutants near it.
    pub fn suggest_killer(&self, mutant: MutantIndex, group: GroupIndex, test: TestIndex) {
        let switch = self.state.requests[mutant].mutant.get_switch();
        switch.into_iter().for_each(|switch| lock(&self.state.verification.killing_tests).insert(group, switch, test));
    }

    /// Decides the mutants, and returns the counts of the spot checks.
    pub fn decide_all(&mut self) -> Result<Audit> {
        let (state, slots) = (&self.state, &mut *self.slots);
        for (index, group) in state.suite.iter() {
            for &test in &group.suspected_flaky_tests {
                state.with_verifier(&mut slots[0], index, |verifier| verifier.record_unexpected_result(Some(test)))?;
            }
        }
        let (start_time, mut audit, mut audited_correction_count) = (Instant::now(), Audit::default(), None);
        loop {
            let round = state.dispatch_round(slots);
            let mut is_complete = state.invalidate_stale_verdicts();
            round?;
            if is_complete && audited_correction_count != Some(audit.corrected) {
                audited_correction_count = Some(audit.corrected);
                state.spot_check(slots, start_time, &mut audit)?;
                is_complete = state.invalidate_stale_verdicts();
            }
            if is_complete {
                return state.decide_edits(slots).map(|()| audit);
            }
        }
    }
}

impl PhaseState<'_> {
    fn with_verifier<T>(&self, slot: &mut WorkerSlot, group: GroupIndex, work: impl FnOnce(&mut Verifier) -> T) -> T {
        work(&mut Verifier::new(&mut WorkerExecutor { state: self, slot }, &self.verification, group))
    }

    fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// Returns whether every mutant with a switch still has a verdict.
    fn invalidate_stale_verdicts(&self) -> bool {
        let (reliability, mut verdicts) = (lock(&self.verification.reliability), lock(&self.verdicts));
        let stale = verdicts.extract_if(.., |mutant, (verdict, epoch)| {
            reliability.is_stale(verdict, *epoch, &self.plans[mutant].groups)
        });
        stale.for_each(|(mutant, _)| self.listener.on_invalidated(mutant));
        self.is_stopped() || self.plans.iter().all(|(mutant, plan)| plan.is_edit() || verdicts.contains_key(mutant))
    }

    /// Checks one hot kill in a hundred and one surviving mutant in new processes.
    fn spot_check(&self, slots: &mut [WorkerSlot], start_time: Instant, audit: &mut Audit) -> Result<()> {
        let verdicts = lock(&self.verdicts);
        let list = |status, max_level| {
            let matching = verdicts
                .iter()
                .filter(|(_, (verdict, _))| verdict.status == status && verdict.isolation_level <= Some(max_level));
            Vec::from_iter(matching.map(|(&mutant, (verdict, _))| (mutant, verdict)))
        };
        let (kills, survivals) =
            (list(Status::Killed, IsolationLevel::Hot), list(Status::Survived, IsolationLevel::Reload));
        let process_ms =
            self.suite.iter().map(|(_, group)| group.startup_ms + group.unskipped_duration_ms).fold(1.0, f64::max);
        let budget_ms = start_time.elapsed().as_secs_f64() * 1e3 * slots.len() as f64 * SPOT_CHECK_TIME_SHARE;
        let kill_count =
            kills.len().div_ceil(100).min(((budget_ms / process_ms) as usize).clamp(1, MAX_SPOT_CHECKED_KILLS));
        let sample = [sample_evenly(&kills, kill_count), sample_evenly(&survivals, 1)].concat();
        let agreements = map_in_parallel(slots, &sample, |slot, &(mutant, verdict)| {
            let group = verdict.get_detecting_group().unwrap_or(verdict.group_results[0].group);
            self.with_verifier(slot, group, |verifier| verifier.spot_check(&self.requests[mutant].mutant, verdict))
        })?;
        audit.fresh += sample.len();
        audit.corrected += agreements.iter().filter(|agrees| !**agrees).count();
        Ok(())
    }

    /// The plain command runs its own global setup, so source edits come last, after that of the workers is undone.
    fn decide_edits(&self, slots: &mut [WorkerSlot]) -> Result<()> {
        slots.iter_mut().for_each(WorkerSlot::discard_worker);
        slots.iter_mut().for_each(|slot| slot.private_launcher = None);
        slots[0].workers.launcher.finish();
        slots.iter_mut().try_for_each(|slot| slot.sandbox.move_to_shared_sandbox())?;
        let mutants = self.batches.iter().flatten().filter(|mutant| self.plans[mutant].is_edit());
        let edits: Vec<_> = mutants.map(|mutant| (*mutant, self.plans[mutant].groups.clone())).collect();
        self.test_edits(slots, &edits, |mutant, outcome, duration| {
            if lock(&self.verdicts).remove(&mutant).is_some() {
                self.listener.on_invalidated(mutant);
            }
            let mut progress = self.start_mutant(mutant);
            progress.builder.add(self.plans[&mutant].groups[0], outcome);
            self.publish_verdict(mutant, MutantProgress { duration_ms: duration.as_secs_f64() * 1e3, ..progress });
        })
    }

    fn start_mutant(&self, mutant: MutantIndex) -> MutantProgress<'_> {
        let builder = VerdictBuilder::new(self.requests[mutant].mutant, self.suite, self.switch_keys);
        MutantProgress {
            builder,
            epoch: lock(&self.verification.reliability).epoch,
            duration_ms: 0.0,
            samples: Vec::new(),
        }
    }

    fn publish_verdict(
        &self,
        mutant: MutantIndex,
        MutantProgress { builder, epoch, duration_ms, samples }: MutantProgress,
    ) {
        let request = &self.requests[mutant];
        let time = SystemTime::UNIX_EPOCH.elapsed().map_or_default(|time| time.as_millis() as u64);
        let verdict = builder.build(request.stored.passes.as_ref(), self.trusts_coverage, time);
        let verdict = Verdict { duration_ms: duration_ms.round() as u64, ..verdict };
        // The lock ensures that no verdict follows the one at which the listener breaks.
        let mut verdicts = lock(&self.verdicts);
        if self.is_stopped() {
            return;
        }
        if self.context.options.timings {
            self.context.stopwatch.add_mutant(request.mutant.get_name(), duration_ms);
            let killer_durations =
                verdict.list_killers().map(|(group, test)| self.suite[group].get_duration_ms(Some(&[test])));
            self.context.stopwatch.add_to_lower_bound(killer_durations.reduce(f64::min).unwrap_or(0.0));
        }
        self.is_stopped.store(self.listener.on_verdict(mutant, verdict.clone(), samples).is_break(), Ordering::Relaxed);
        verdicts.insert(mutant, (verdict, epoch));
    }
}

/// The results of a mutant's steps so far.
struct MutantProgress<'p> {
    builder: VerdictBuilder<'p>,
    /// The reliability epoch in which its first step began.
    epoch: u64,
    duration_ms: f64,
    samples: Vec<ValueSample>,
}
