//! The highest isolation level: the source file is edited, and the project's plain test command decides.
//!
//! Each worker edits its own sandbox, so edits run in parallel unless the commands could conflict outside it.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{MutationPhase, PhaseState};
use crate::engine::verify::{Detection, Pass, StepOutcome};
use crate::engine::worker::{WorkerResult, WorkerSlot};
use crate::error::{Error, Result};
use crate::model::{AccessKind, Activity, GroupIndex, IsolationLevel, MutantIndex, ObservedInput, Status};
use crate::parallel::{lock, map_in_parallel};
use crate::process::{Limits, ProcessFailure};

/// This many of the first detections among parallel edits get a control, and after them one in each interval.
const INITIAL_CONTROL_COUNT: u32 = 2;
const CONTROL_INTERVAL: u32 = 8;
const WORKER_ID_VARIABLES: [&str; 3] = ["JEST_WORKER_ID", "VITEST_POOL_ID", "VITEST_WORKER_ID"];

/// A mutant, and the test groups to run with it. With no group, the reference command runs.
pub type EditRequest = (MutantIndex, Vec<GroupIndex>);

#[derive(Default)]
pub struct EditState {
    /// Plain commands have used a resource outside the sandbox, or have failed when they ran in parallel.
    is_serial: AtomicBool,
    parallel_detection_count: AtomicU32,
    /// The duration of the plain command for each set of groups that has passed it.
    control_durations: Mutex<HashMap<Vec<GroupIndex>, Duration>>,
}

impl MutationPhase<'_, '_, '_> {
    /// Whether the plain test command detects each mutant. Those that it cannot measure are omitted.
    pub fn audit_by_editing(&mut self, requests: &[EditRequest]) -> Result<BTreeMap<MutantIndex, bool>> {
        let detections = Mutex::new(BTreeMap::new());
        self.state.is_stopped.store(false, Relaxed);
        let uses_reference = self.state.context.runner.matches_reference;
        let select_groups = |groups: &Vec<_>| if uses_reference { Vec::new() } else { groups.clone() };
        let requests: Vec<_> = requests.iter().map(|(mutant, groups)| (*mutant, select_groups(groups))).collect();
        self.state.test_edits(self.slots, &requests, |mutant, outcome, _| match outcome {
            StepOutcome::Unmeasurable { .. } => _ = lock(&detections).remove(&mutant),
            outcome => _ = lock(&detections).insert(mutant, outcome.is_detection()),
        })?;
        Ok(std::mem::take(&mut lock(&detections)))
    }
}

impl PhaseState<'_> {
    /// Passes each request's outcome to `report`. A detection that a conflict may have caused is reported twice.
    pub(super) fn test_edits(
        &self,
        slots: &mut [WorkerSlot],
        requests: &[EditRequest],
        report: impl Fn(MutantIndex, StepOutcome, Duration) + Sync,
    ) -> Result<()> {
        let test = |slot: &mut WorkerSlot, (mutant, groups): &EditRequest| {
            if self.is_stopped() {
                return Ok(false);
            }
            let start_time = Instant::now();
            self.measure_control_duration(slot, groups)?;
            let is_exclusive = requests.len() == 1 || self.needs_serial_edits(slot, groups);
            let outcome = self.test_edit(slot, *mutant, groups, is_exclusive)?;
            let is_suspect =
                !is_exclusive && matches!(outcome, StepOutcome::Detected(_) | StepOutcome::Unmeasurable { .. });
            report(*mutant, outcome, start_time.elapsed());
            Ok(is_suspect)
        };
        let are_suspect = map_in_parallel(slots, requests, test)?;
        if self.edits.is_serial.load(Relaxed) {
            let mut suspects = requests.iter().zip(are_suspect).filter(|(_, is_suspect)| *is_suspect);
            suspects.try_for_each(|(request, _)| test(&mut slots[0], request).map(drop))?;
        }
        Ok(())
    }

    fn needs_serial_edits(&self, slot: &WorkerSlot, groups: &[GroupIndex]) -> bool {
        // A plain command numbers its own workers from 1.
        let is_worker_id =
            |input: &ObservedInput| input.kind == AccessKind::Variable && WORKER_ID_VARIABLES.contains(&&*input.name);
        let could_conflict = |&index: &GroupIndex| {
            let group = &self.suite[index];
            group.inputs.iter().any(is_worker_id)
                || group.needs_exclusive_run(None)
                || group.tests.iter().any(|test| test.binds_port)
                || lock(&self.verification.reliability).get_settings(index).is_exclusive
        };
        let has_one_sandbox = slot.sandbox.get_sandbox().is_in_place() || self.context.options.get_worker_count() == 1;
        has_one_sandbox || self.expand_groups(groups).iter().any(could_conflict) || self.edits.is_serial.load(Relaxed)
    }

    /// The groups that the command for `groups` runs.
    fn expand_groups(&self, groups: &[GroupIndex]) -> Vec<GroupIndex> {
        if groups.is_empty() { self.suite.iter().map(|(index, _)| index).collect() } else { groups.to_vec() }
    }

    pub(super) fn test_edit(
        &self,
        slot: &mut WorkerSlot,
        mutant: MutantIndex,
        groups: &[GroupIndex],
        is_exclusive: bool,
    ) -> Result<StepOutcome> {
        let request = &self.requests[mutant];
        let control_ms = self.measure_control_duration(slot, groups)?.as_secs_f64() * 1e3;
        let limits = self.context.get_limits(self.suite, control_ms, true);
        let limits = Limits { memory_bytes: 2 * limits.memory_bytes, ..limits };
        let (file, mut output) = (request.mutant.file, String::new());
        let edited_source = file.apply_edit(request.mutant.mutant);
        let edit = Some((file.path.as_str(), edited_source.as_str()));
        let result =
            slot.with_resource_lock(is_exclusive, |slot| self.run_command(slot, edit, groups, limits, &mut output))?;
        if !is_exclusive && !result.is_pass() && self.is_conflict_possible(slot, groups, &result)? {
            return self.test_edit(slot, mutant, groups, true);
        }
        if self.context.request.shows_test_output {
            self.listener.on_test_output(mutant, &output);
        }
        let test_count =
            self.expand_groups(groups).iter().map(|&group| self.suite[group].count_enabled_tests() as u32).sum();
        let (level, is_covered) = (IsolationLevel::Edit, request.selection.is_covered);
        let Some(reason) = result.get_failure_message() else {
            let to_pass = |test_count| StepOutcome::Passed(Pass { test_count, is_covered, level, entered: Vec::new() });
            return Ok(NonZeroU32::new(test_count).map_or(StepOutcome::Undecided, to_pass));
        };
        if result.error.is_some() {
            return Ok(StepOutcome::Unmeasurable { reason, level });
        }
        let status = if result.process_failure.is_some() { Status::Timeout } else { Status::Killed };
        if status == Status::Timeout {
            slot.with_resource_lock(true, |slot| self.require_control(slot, groups))?;
        }
        let (killers, is_incomplete, trace) = Default::default();
        Ok(StepOutcome::Detected(Detection { status, reason, test_count, level, killers, is_incomplete, trace }))
    }

    /// Whether the other commands, and not the edit, may have caused the failure in `result`.
    fn is_conflict_possible(
        &self,
        slot: &mut WorkerSlot,
        groups: &[GroupIndex],
        result: &WorkerResult,
    ) -> Result<bool> {
        if matches!(result.process_failure, Some(ProcessFailure::TimedOut(_))) {
            return Ok(true);
        }
        let detection_count = self.edits.parallel_detection_count.fetch_add(1, Relaxed) + 1;
        if detection_count <= INITIAL_CONTROL_COUNT || detection_count.is_multiple_of(CONTROL_INTERVAL) {
            let control = slot.with_resource_lock(false, |slot| self.run_control(slot, groups))?;
            self.edits.is_serial.fetch_or(!control.is_pass(), Relaxed);
        }
        Ok(self.edits.is_serial.load(Relaxed))
    }

    /// The first control for `groups` runs exclusively, which shows the resources that the command uses.
    fn measure_control_duration(&self, slot: &mut WorkerSlot, groups: &[GroupIndex]) -> Result<Duration> {
        // The other workers wait for this lock, and not for exclusive access, which would delay a running edit.
        let mut durations = lock(&self.edits.control_durations);
        if !durations.contains_key(groups) {
            durations
                .insert(groups.to_vec(), slot.with_resource_lock(true, |slot| self.require_control(slot, groups))?);
        }
        Ok(durations[groups])
    }

    fn require_control(&self, slot: &mut WorkerSlot, groups: &[GroupIndex]) -> Result<Duration> {
        let start_time = Instant::now();
        let Some(output) = self.run_control(slot, groups)?.get_failure_message() else {
            return Ok(start_time.elapsed());
        };
        Err(Error::Runner(format!("The plain test command fails in the sandbox with no mutant.\n{output}")))
    }

    fn run_control(&self, slot: &mut WorkerSlot, groups: &[GroupIndex]) -> Result<WorkerResult> {
        slot.sandbox.take_shared_resource_use();
        let result =
            self.run_command(slot, None, groups, slot.get_context().get_baseline_limits(), &mut String::new())?;
        self.edits.is_serial.fetch_or(slot.sandbox.take_shared_resource_use(), Relaxed);
        Ok(result)
    }

    /// Builds and tests the original sources in the slot's own sandbox. `edit` is the path and new text of one.
    fn run_command(
        &self,
        slot: &mut WorkerSlot,
        edit: Option<(&str, &str)>,
        groups: &[GroupIndex],
        limits: Limits,
        output: &mut String,
    ) -> Result<WorkerResult> {
        let (specs, start_time) = (Vec::from_iter(groups.iter().map(|&group| &self.suite[group].spec)), Instant::now());
        // Another step of the reference command may build the sources, or test them.
        let runner = self.context.runner;
        let runs_all_groups = groups.is_empty() || groups.len() == self.suite.count_groups();
        let uses_reference = runner.matches_reference && (runs_all_groups || runner.has_other_steps);
        let result = loop {
            slot.sandbox.write_uninstrumented_sources(edit)?;
            slot.restart_processes()?;
            output.clear();
            let result = slot.run_plain_command((!uses_reference).then_some(&specs), edit.is_some(), limits, output);
            slot.sandbox.write_schemata()?;
            if let Some(result) = slot.validate_result(result?, None, edit.is_some())? {
                break result;
            }
        };
        // A private sandbox gets the output of the instrumented build back from the shared one.
        if slot.sandbox.get_sandbox().is_in_place() {
            slot.workers.launcher.build()?;
        }
        self.context.stopwatch.add_activity(Activity::Edit, start_time.elapsed(), None);
        Ok(result)
    }
}
