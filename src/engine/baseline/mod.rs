//! The steps before the first mutant: finds the test groups, and measures the baseline of each.

mod calibration;
mod coverage;
mod measurement;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use super::EngineError;
use super::worker::{ExecutionMode, WorkerContext, WorkerSlot};
use crate::error::Result;
use crate::model::{Activity, GroupIndex, GroupSpec, Suite, Test, TestGroup};
use crate::parallel::map_in_parallel;
use crate::runner::TestFileSource;
pub use coverage::FileLookup;
use measurement::GroupMeasurement;
pub use measurement::NeedsCalibration;

/// A failed group is retried exclusively in a new process, so a failure that all groups share would be slow to report.
const MAX_FAILED_GROUPS: usize = 3;

pub fn discover_groups(workers: &mut WorkerContext) -> Result<Vec<GroupSpec>, EngineError> {
    let (runner, sandbox) = (workers.launcher.context.runner, workers.launcher.context.sandbox);
    let create_spec = |files: &Vec<String>| GroupSpec {
        files: files.iter().map(|file| sandbox.resolve_path(file)).collect(),
        ..GroupSpec::default()
    };
    let mut specs = match runner.test_files {
        _ if workers.launcher.mode == ExecutionMode::ReferenceCommand => vec![GroupSpec::default()],
        TestFileSource::Listed(_) => runner.test_groups.iter().map(create_spec).collect(),
        _ if workers.runs_commands() => vec![runner.allowed_test_files.as_ref().map_or_default(create_spec)],
        _ => workers.launcher.discover_groups()?,
    };
    specs.sort_by(|left, right| (&left.environment, &left.files).cmp(&(&right.environment, &right.files)));
    Ok(specs)
}

/// Measures the groups in `specs`, and adds them to `suite`.
pub fn measure_groups(
    slots: &mut [WorkerSlot],
    specs: &[(GroupIndex, &GroupSpec)],
    files: &FileLookup,
    needs_calibration: NeedsCalibration,
    suite: &mut Suite,
) -> Result<(), EngineError> {
    let (context, needs_adapter_check) = (slots[0].get_context(), AtomicBool::new(suite.iter().next().is_none()));
    let (failed_count, finished_count) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let measure = |slot: &mut WorkerSlot, &(_, spec): &(GroupIndex, &GroupSpec)| {
        if failed_count.load(Relaxed) >= MAX_FAILED_GROUPS {
            return Ok(Err(EngineError::TestsFailed(Vec::new())));
        }
        let (start_time, checks_adapter) = (Instant::now(), needs_adapter_check.swap(false, Relaxed));
        let mut baseline = GroupMeasurement { spec, files, needs_calibration, checks_adapter }.measure(slot)?;
        let inputs = std::mem::take(&mut slot.trace).inputs;
        if let Ok(group) = &mut baseline {
            group.inputs = inputs;
            context.stopwatch.add_activity(Activity::Baseline, start_time.elapsed(), Some(&group.name));
            context.stopwatch.add_to_lower_bound(group.startup_ms + group.get_duration_ms(None));
        }
        failed_count.fetch_add(usize::from(baseline.is_err()), Relaxed);
        finished_count.fetch_add(1, Relaxed);
        Ok(baseline)
    };
    let describe_progress = || match (finished_count.load(Relaxed), specs.len()) {
        (_, 1) => "Running the tests without a mutant".to_owned(),
        (finished, total) => format!("Running the tests without a mutant: {finished} of {total} test files done"),
    };
    let baselines = context.with_progress(describe_progress, || map_in_parallel(slots, specs, measure))?;
    let mut failures = Vec::new();
    for (&(index, _), baseline) in specs.iter().zip(baselines) {
        match baseline {
            Ok(group) => suite.insert(index, group),
            Err(EngineError::TestsFailed(group_failures)) => failures.extend(group_failures),
            Err(unsupported) => return Err(unsupported),
        }
    }
    if !failures.is_empty() {
        return Err(EngineError::TestsFailed(failures));
    }
    Ok(slots[0].workers.launcher.write_loop_limits(suite)?)
}

/// For the debug log.
pub fn describe_group(group: &TestGroup) -> String {
    let count = |predicate: fn(&Test) -> bool| group.list_tests(predicate).len();
    let flags = [
        (group.uses_shared_resource, ", exclusive"),
        (group.verifies_hot, ", verified hot"),
        (group.skips_waits, ", waits are skipped"),
    ];
    format!(
        "{}, isolation level {:?}{}, {} tests in {:.1} ms, reload in {:.1} ms. Tests that write state: {}, \
         have external state: {}, run exclusively: {}, are nondeterministic: {}, are in files that leak: {}. {}",
        group.name,
        group.isolation_level,
        String::from_iter(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, text)| *text)),
        group.tests.len(),
        group.get_duration_ms(None),
        group.reload_ms,
        count(|test| test.writes_state),
        count(|test| test.has_external_state),
        count(|test| test.uses_shared_resource || test.binds_port),
        count(|test| test.is_nondeterministic),
        count(|test| test.leaks_state),
        group.isolation_reasons.join(" ")
    )
}
