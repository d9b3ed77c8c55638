//! The [`TestExecutor`] that runs tests on a real worker.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::time::Instant;

use super::PhaseState;
use crate::engine::verify::{
    Execution, ExecutionOutcome, ExecutionResult, GroupSettings, Purpose, StepOutcome, TestExecutor,
};
use crate::engine::worker::protocol::{ActiveMutant, LOOP_TIMEOUT_SHARE, LoadRequest, RuntimeMode, TestRunRequest};
use crate::engine::worker::{WorkerResult, WorkerSlot};
use crate::error::Result;
use crate::model::{Activity, EnabledMutant, GroupIndex, IsolationLevel, Placement, TestGroup};
use crate::platform::get_ephemeral_port_usage;
use crate::process::{Limits, ProcessFailure};

pub struct WorkerExecutor<'e, 'w, 'a> {
    pub state: &'e PhaseState<'e>,
    pub slot: &'e mut WorkerSlot<'w, 'a>,
}

impl TestExecutor for WorkerExecutor<'_, '_, '_> {
    fn execute(
        &mut self,
        group_index: GroupIndex,
        execution: Execution,
        settings: GroupSettings,
    ) -> Result<ExecutionResult> {
        let (PhaseState { context, suite, .. }, Execution { level, mutant, tests, purpose }) = (self.state, execution);
        let group = &suite[group_index];
        let skipped_ms = (group.unskipped_duration_ms - group.get_duration_ms(None)).max(0.0);
        let [run_limits, load_limits] = [false, true].map(|includes_load| {
            let limits = context.get_limits(suite, group.get_duration_ms(tests) + skipped_ms, includes_load);
            Limits { timeout: limits.timeout.mul_f64(settings.timeout_multiplier), ..limits }
        });
        let timeout_ms = run_limits.timeout.as_secs_f64() * 1e3;
        let max_skipped_ms = if settings.skips_waits { timeout_ms } else { 0.0 };
        let mode = RuntimeMode {
            mutant: mutant.and_then(|mutant| create_active_mutant(mutant, purpose, timeout_ms)),
            is_traced: false,
            logs_entered_functions: level == IsolationLevel::Fresh,
            value_probe: if let Purpose::ValueProbe(probe) = purpose { Some(probe) } else { None },
        };
        let read_mutant = mutant.filter(|mutant| group.read_files.contains(&mutant.file_index));
        let load = LoadRequest {
            group: Cow::Borrowed(&group.spec),
            mode: mode.clone(),
            is_restorable: false,
            uses_shared_output: level < IsolationLevel::Fresh || matches!(purpose, Purpose::SpotCheck),
            edited_file: read_mutant
                .map(|read| (context.sandbox.resolve_path(&read.file.path), read.file.apply_edit(read.mutant))),
            timeout_multiplier: settings.timeout_multiplier,
            max_skipped_ms,
        };
        let finds_leaks = matches!(purpose, Purpose::PartialVerification);
        let is_stateless =
            || group.are_writers_known && !group.tests.iter().any(|test| test.writes_state || test.has_external_state);
        let run = TestRunRequest {
            tests,
            mode,
            bail: !context.options.finds_all_killers(),
            flaky_tests: settings.flaky_tests,
            finds_leaks,
            checks_teardown: group.has_clean_teardown && (tests.is_none() || finds_leaks),
            is_stateless: mutant.is_none() && is_stateless(),
            max_skipped_ms,
            port_tests: group.list_port_tests(),
            ..Default::default()
        };
        let (mut result, duration) = self.slot.with_resource_lock(settings.is_exclusive, |slot| {
            let start_time = Instant::now();
            let result = match level {
                IsolationLevel::Hot if slot.is_hot(&group.spec) => slot.run(&run, run_limits),
                IsolationLevel::Hot => {
                    let load = LoadRequest { mode: RuntimeMode::default(), is_restorable: true, ..load };
                    slot.load_and_run(group.get_load_level(level), &load, &run, load_limits)
                }
                _ => slot.load_and_run(level, &load, &run, load_limits),
            };
            Ok((slot.restore_in_place_sources().and(result)?, start_time.elapsed()))
        })?;
        context.stopwatch.add_activity(classify_activity(execution, &result), duration, Some(&group.name));
        let trace = std::mem::take(&mut self.slot.trace);
        if !trace.inputs.is_empty() {
            self.state.listener.on_inputs(group_index, trace.inputs);
        }
        // The scripts of a page run where no hit is counted, so reading the page counts as covering them.
        let reads_page = read_mutant.is_some_and(|mutant| !crate::syntax::is_module(&mutant.file.path));
        result.observations.is_covered |= reads_page;
        Ok(ExecutionResult {
            entered: self.state.files.resolve_functions(trace.entered_functions),
            is_clean: result.run.is_clean,
            has_skipped_waits: result.run.has_skipped_waits,
            recorded_values: std::mem::take(&mut result.observations.recorded_values),
            outcome: classify_result(result, group, tests.is_some()),
            load_multiplier: self.slot.get_load_multiplier(),
            duration,
        })
    }

    fn execute_edit(&mut self, group: GroupIndex, mutant: &EnabledMutant) -> Result<StepOutcome> {
        self.state.test_edit(self.slot, mutant.index, &[group], true)
    }

    fn invalidate_loaded_group(&mut self) {
        self.slot.invalidate_loaded_group();
    }

    fn wait_for_ports(&mut self) -> Result<bool> {
        self.state.ports.wait_for_ports(get_ephemeral_port_usage, self.state.context.stop)
    }

    fn repair_sandbox(&mut self) -> Result<bool> {
        self.slot.discard_worker();
        let launcher = &self.slot.workers.launcher;
        self.slot.with_resource_lock(true, |_| launcher.repair_sandbox())
    }
}

fn create_active_mutant(
    &EnabledMutant { file, mutant, .. }: &EnabledMutant,
    purpose: Purpose,
    timeout_ms: f64,
) -> Option<ActiveMutant> {
    let Placement::Switch { switch_index, variant } = mutant.placement else { return None };
    let variant = if matches!(purpose, Purpose::ValueProbe(probe) if probe.is_original) { 0 } else { variant };
    let is_diverging = mutant.alters_loop_termination || matches!(purpose, Purpose::NonTerminationRepeat);
    let (file_key, max_loop_cpu_ms) = (file.key.clone(), LOOP_TIMEOUT_SHARE * timeout_ms);
    Some(ActiveMutant { file_key, switch_index, variant, id: mutant.id, is_diverging, max_loop_cpu_ms })
}

fn classify_result(result: WorkerResult, group: &TestGroup, is_partial: bool) -> ExecutionOutcome {
    let WorkerResult { load, run, observations, error, process_failure, .. } = result;
    let (test_count, missing_count, mut failures) = (run.test_count, run.missing_count, observations.failures);
    // A static mutant can add and remove tests, which shifts their indices.
    if !load.tests.is_empty() && load.tests.len() != group.tests.len() {
        if is_partial {
            return ExecutionOutcome::Incomplete("The tests differ from those of the baseline.".to_owned());
        }
        for failure in &mut failures {
            let name = failure.test.and_then(|test| load.tests.get(test.index())).map(|test| &test.name);
            failure.test = group.tests.position(|test| Some(&test.info.name) == name);
        }
    }
    match NonZeroU32::new(test_count) {
        _ if let Some(failure) = process_failure => ExecutionOutcome::ProcessFailed(failure),
        _ if observations.exceeds_iteration_limit => ExecutionOutcome::IterationLimitExceeded { test_count, failures },
        _ if !failures.is_empty() => ExecutionOutcome::Failed { test_count, failures },
        Some(test_count) if missing_count == 0 && error.is_none() => ExecutionOutcome::Passed {
            test_count,
            is_covered: observations.is_covered,
            leaking_files: run.leaking_files,
        },
        _ => ExecutionOutcome::Incomplete(
            error.unwrap_or_else(|| format!("{test_count} tests ran, and {missing_count} more should have.")),
        ),
    }
}

fn classify_activity(execution: Execution, result: &WorkerResult) -> Activity {
    match (execution.level, &result.process_failure) {
        _ if matches!(execution.purpose, Purpose::ValueProbe(_)) => Activity::ValueProbe,
        (_, Some(ProcessFailure::TimedOut(_) | ProcessFailure::MemoryLimitExceeded(_))) => Activity::NonTerminating,
        _ if result.observations.exceeds_iteration_limit => Activity::NonTerminating,
        (IsolationLevel::Hot, _) => Activity::Hot,
        (IsolationLevel::Reload, _) => Activity::Reload,
        _ => Activity::Fresh,
    }
}
