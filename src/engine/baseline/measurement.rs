//! Runs one test group without a mutant, to check that it passes and to record its coverage.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::calibration::{Calibration, create_traced_load, list_failed_tests};
use super::coverage::{FileLookup, record_traces};
use crate::engine::EngineError;
use crate::engine::worker::protocol::TestRunRequest;
use crate::engine::worker::{WorkerResult, WorkerSlot};
use crate::error::Result;
use crate::model::{GroupSpec, IsolationLevel, Test, TestGroup, TestInfo};
use crate::terminal::sanitize_name;

/// Whether mutants may be tested in a group, given the result of its first run.
pub type NeedsCalibration<'c> = &'c (dyn Fn(&TestGroup) -> bool + Sync);

/// The error concerns one group. It does not stop the measurement of the others.
type Baseline = Result<TestGroup, EngineError>;

pub struct GroupMeasurement<'m> {
    pub spec: &'m GroupSpec,
    pub files: &'m FileLookup,
    pub needs_calibration: NeedsCalibration<'m>,
    /// Also check that the adapter reports an injected failure.
    pub checks_adapter: bool,
}

impl GroupMeasurement<'_> {
    pub fn measure(&self, slot: &mut WorkerSlot) -> Result<Baseline> {
        let (first_result, timeout_multiplier, baseline) = slot.with_resource_lock(false, |slot| {
            let (result, duration) = self.run_traced(slot, IsolationLevel::Reload, 1.0)?;
            let timeout_multiplier = slot.get_load_multiplier().unwrap_or(1.0);
            let baseline = result.is_pass().then(|| self.create_group(slot, &result, duration)).transpose()?;
            let is_conflict_free =
                |group: &TestGroup| !group.needs_exclusive_run(None) && group.list_port_tests().is_empty();
            if !matches!(&baseline, Some(Ok(group)) if is_conflict_free(group)) {
                slot.unload()?;
            }
            Ok((result, timeout_multiplier, baseline))
        })?;
        if let Some(baseline) = baseline {
            return Ok(baseline);
        }
        if !slot.workers.retries_baseline {
            return Ok(Err(self.create_error(first_result, &slot.get_context().sandbox.project_directory)));
        }
        // The cause may be a conflict with another group, the state of an earlier group, or machine load.
        slot.with_resource_lock(true, |slot| {
            let (result, duration) = self.run_traced(slot, IsolationLevel::Fresh, timeout_multiplier)?;
            if !result.is_pass() {
                return Ok(Err(self.create_error(result, &slot.get_context().sandbox.project_directory)));
            }
            Ok(self.create_group(slot, &result, duration)?.map(|mut group| {
                group.suspected_flaky_tests.extend(list_failed_tests(&first_result));
                TestGroup { timeout_multiplier, ..group }
            }))
        })
    }

    fn run_traced(
        &self,
        slot: &mut WorkerSlot,
        level: IsolationLevel,
        timeout_multiplier: f64,
    ) -> Result<(WorkerResult, Duration)> {
        let (load, start_time) = (create_traced_load(self.spec, timeout_multiplier), Instant::now());
        // The first attempt bails, because it is repeated after any failure, such as a write to the shared sandbox.
        let (finds_leaks, bail) = (self.spec.files.len() > 1, level < IsolationLevel::Fresh);
        let run = TestRunRequest { mode: load.mode.clone(), finds_leaks, bail, ..Default::default() };
        Ok((slot.load_and_run(level, &load, &run, slot.get_context().get_baseline_limits())?, start_time.elapsed()))
    }

    fn create_error(&self, result: WorkerResult, project_directory: &Path) -> EngineError {
        let format_prefix = |file: Option<&PathBuf>| {
            let file = file.or(self.spec.get_single_file());
            file.map_or_default(|file| format!("{}: ", file.trim_prefix(project_directory).display()))
        };
        if let Some(failure) = result.process_failure {
            return EngineError::TestsFailed(vec![format!("{}{failure}", format_prefix(None))]);
        }
        let (tests, failures) = (result.load.tests, result.observations.failures);
        if failures.is_empty() || result.error.is_some() {
            return EngineError::Unsupported(result.error.unwrap_or_else(|| "it did not run every test".to_owned()));
        }
        let messages = failures.iter().map(|failure| match failure.test.and_then(|test| tests.get(test.index())) {
            Some(test) => {
                format!("{}{}\n{}", format_prefix(test.file.as_ref()), sanitize_name(&test.name), failure.message)
            }
            None => format!("{}{}", format_prefix(None), failure.message),
        });
        EngineError::TestsFailed(messages.collect())
    }

    /// Builds the group from its first passing run, and calibrates it while it is still loaded.
    fn create_group(&self, slot: &mut WorkerSlot, first: &WorkerResult, duration: Duration) -> Result<Baseline> {
        let (Self { spec, files, .. }, WorkerResult { load, run, observations, .. }) = (self, first);
        let create_test = |info: &TestInfo| {
            let leaks_state =
                run.leaking_files.as_ref().zip(info.file.as_ref()).is_none_or(|(leaking, file)| leaking.contains(file));
            Test { info: info.clone(), leaks_state, ..Test::default() }
        };
        let loaded_keys = &observations.coverage.loaded_file_keys;
        let mut group = TestGroup {
            spec: self.spec.clone(),
            name: spec.get_name(&slot.get_context().sandbox.project_directory),
            tests: load.tests.iter().map(create_test).collect(),
            loaded_files: loaded_keys.iter().filter_map(|key| files.by_key.get(key).copied()).collect(),
            read_files: observations.read_files.iter().filter_map(|path| files.by_path.get(path).copied()).collect(),
            isolation_level: if slot.workers.runs_commands() { IsolationLevel::Fresh } else { IsolationLevel::Hot },
            timeout_multiplier: 1.0,
            passed_test_count: run.test_count,
            has_clean_teardown: !run.has_teardown_errors,
            memory_bytes: observations.memory_bytes,
            loop_iterations: observations.coverage.loop_iterations.clone(),
            ..TestGroup::default()
        };
        record_traces(&mut group, first, files);
        group.unskipped_duration_ms = group.get_duration_ms(None);
        group.startup_ms = (duration.as_secs_f64() * 1e3 - group.unskipped_duration_ms).max(0.0);
        group.reload_ms = group.startup_ms;
        if slot.workers.runs_commands() {
            return Ok(Ok(group));
        }
        let uses_mutated_files = !group.coverage.is_empty() || !group.read_files.is_empty();
        if uses_mutated_files && (self.needs_calibration)(&group) {
            let limits = slot.get_context().get_baseline_limits();
            Calibration { slot, group: &mut group, first, files, limits }.calibrate()?;
        }
        if self.checks_adapter && !reports_injected_failure(slot, &group)? {
            let reason = "a test that was made to fail was not reported as failed";
            return Ok(Err(EngineError::Unsupported(reason.to_owned())));
        }
        Ok(Ok(group))
    }
}

/// Adapters use unstable entry points of the runners, so each must prove that it detects a failing test.
fn reports_injected_failure(slot: &mut WorkerSlot, group: &TestGroup) -> Result<bool> {
    if group.count_enabled_tests() == 0 {
        return Ok(true);
    }
    let limits = slot.get_context().get_baseline_limits();
    let run = TestRunRequest { injects_failure: true, bail: true, ..Default::default() };
    let result = if slot.is_hot(&group.spec) && group.isolation_level == IsolationLevel::Hot {
        slot.run(&run, limits)?
    } else {
        let level = group.get_verification_level(group.isolation_level);
        slot.load_and_run(level, &create_traced_load(&group.spec, 1.0), &run, limits)?
    };
    Ok(!result.observations.failures.is_empty())
}
