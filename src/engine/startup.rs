//! Starts the test runner, and restarts it with a fallback if the baseline fails.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use oxc_index::IndexVec;

use super::EngineError;
use super::baseline::{self, FileLookup, NeedsCalibration};
use super::worker::{
    COMMON_LOG, ExecutionContext, ExecutionMode, Launcher, WorkerContext, WorkerPool, WorkerResult, WorkerSlot,
};
use crate::config::LogLevel;
use crate::error::{Error, Result};
use crate::model::{AccessKind, Activity, GroupIndex, GroupSpec, MutatedFile, ObservedInput, Suite, TestGroup};
use crate::runner::{Runner, RunnerKind, TestFileSource};
use crate::sandbox::Sandbox;

const MAX_SHOWN_FAILURES: usize = 10;

/// A test runner that has started and has listed its test groups.
pub struct Engine<'w, 'a> {
    pub specs: IndexVec<GroupIndex, GroupSpec>,
    pub suite: Suite,
    pub(super) workers: &'w WorkerContext<'a>,
    pub(super) slots: Vec<WorkerSlot<'w, 'a>>,
    pub(super) files: FileLookup,
    /// Why a slower mode replaces the first one, until that has been logged.
    fallback_reason: Option<&'w str>,
    /// A step of the reference command has written files before the tests.
    has_build_output: bool,
}

/// The modes that can run the tests of `runner`, the fastest first.
fn list_modes(runner: &Runner) -> Vec<ExecutionMode> {
    let has_group_commands = matches!(runner.test_files, TestFileSource::Listed(_));
    let modes = [
        (ExecutionMode::Adapter, runner.kind == RunnerKind::Adapter),
        (ExecutionMode::RunnerCommand, has_group_commands || !runner.matches_reference),
        (ExecutionMode::ReferenceCommand, runner.matches_reference),
    ];
    modes.into_iter().filter_map(|(mode, is_possible)| is_possible.then_some(mode)).collect()
}

/// Calls `work` with a started engine. If its mode cannot run the tests, calls it again with the next mode.
pub fn with_engine<T>(
    context: ExecutionContext,
    files: &[MutatedFile],
    warm_pool: Option<WorkerPool>,
    work: impl FnMut(&mut Engine) -> Result<T, EngineError>,
) -> Result<T> {
    try_modes(context, files, &list_modes(context.runner), warm_pool, false, work)
}

/// Runs all tests in the most general mode. Fails with [`Error::TestsFailed`] unless they pass.
pub fn check_tests(context: ExecutionContext, files: &[MutatedFile]) -> Result<()> {
    let modes = Vec::from_iter(list_modes(context.runner).pop());
    try_modes(context, files, &modes, None, true, |engine| {
        engine.measure(&Vec::from_iter(engine.specs.indices()), &|_| false)
    })
}

/// With `expects_failure`, a failed baseline is repeated only if groups could have conflicted.
fn try_modes<T>(
    context: ExecutionContext,
    files: &[MutatedFile],
    modes: &[ExecutionMode],
    mut warm_pool: Option<WorkerPool>,
    expects_failure: bool,
    mut work: impl FnMut(&mut Engine) -> Result<T, EngineError>,
) -> Result<T> {
    let worker_count = context.options.get_worker_count();
    let mut start = |mode, fallback_reason: Option<&str>| {
        let pool = warm_pool.take().map_or_else(|| WorkerPool::new(&context.sandbox.run_directory), Ok)?;
        let (mut workers, build_time) =
            (WorkerContext::new(Launcher::new(context, mode, &pool, files)?), SystemTime::now());
        let build = context.with_progress(|| "Running the build steps".to_owned(), || workers.launcher.build());
        check_setup_writes(context.sandbox, build.map_err(EngineError::from))?;
        let has_build_output = context.runner.has_other_steps && context.sandbox.has_changed_since(build_time);
        let discovery =
            context.with_progress(|| "Starting the test runner".to_owned(), || baseline::discover_groups(&mut workers));
        let specs = check_setup_writes(context.sandbox, discovery.map_err(EngineError::blame_adapter))?;
        workers.retries_baseline = !expects_failure || specs.len() > 1;
        let slots = (0..worker_count).map(|index| WorkerSlot::new(&workers, index)).collect::<Result<_>>()?;
        if fallback_reason.is_none() {
            context.stopwatch.add_activity(Activity::StartUp, context.stopwatch.elapsed() * worker_count as u32, None);
        }
        let (suite, files, workers) = (Suite::new(specs.len()), FileLookup::new(files, context.sandbox), &workers);
        work(&mut Engine { specs: specs.into(), suite, workers, slots, files, fallback_reason, has_build_output })
    };
    // The failures of an adapter name the tests, which those of a command may not.
    let (mut fallback_reason, mut first_failures, mut last_reason) = (None::<String>, None, String::new());
    let mut startup_failure = None;
    for (index, &mode) in modes.iter().enumerate() {
        if index > 0 {
            (context.log)(LogLevel::Debug, &format!("Trying the mode {mode:?}, since {last_reason}"));
            context.sandbox.reset()?;
        }
        last_reason = loop {
            match start(mode, fallback_reason.as_deref()) {
                Ok(result) => return Ok(result),
                Err(EngineError::Fatal(error)) => return Err(error),
                Err(EngineError::SandboxChanged) => context.sandbox.reset()?,
                Err(EngineError::Unsupported(reason)) => break reason,
                Err(EngineError::RunnerFailed(reason)) => break startup_failure.get_or_insert(reason).clone(),
                Err(EngineError::TestsFailed(failures)) => {
                    let reason = format!("a test failed there: {}", failures[0]);
                    first_failures.get_or_insert(failures);
                    break reason;
                }
            }
        };
        fallback_reason.get_or_insert_with(|| last_reason.clone());
    }
    let mut failures = first_failures.unwrap_or_else(|| vec![last_reason]);
    failures.extend(startup_failure.filter(|reason| !failures.contains(reason)));
    Err(create_baseline_error(failures))
}

pub(super) fn create_baseline_error(mut failures: Vec<String>) -> Error {
    let hidden_count = failures.len().saturating_sub(MAX_SHOWN_FAILURES);
    failures.truncate(MAX_SHOWN_FAILURES);
    failures.extend((hidden_count > 0).then(|| format!("and {hidden_count} more")));
    let list = String::from_iter(failures.iter().map(|text| format!("\n\n  {}", text.trim().replace('\n', "\n    "))));
    Error::TestsFailed(format!("The tests fail before anything is mutated. Fix them first.{list}"))
}

/// Returns `result`, unless a build or a runner's main process was denied a write that it can now be granted.
fn check_setup_writes<T>(sandbox: &Sandbox, result: Result<T, EngineError>) -> Result<T, EngineError> {
    let is_stopped = matches!(result, Err(EngineError::Fatal(Error::Canceled | Error::MaxRuntimeExceeded)));
    if !is_stopped && sandbox.isolate_setup_writes(result.is_err())? {
        Err(EngineError::SandboxChanged)
    } else {
        result
    }
}

/// Tests that load the user's own file in place of its instrumented copy would miss all of its mutants.
fn check_loaded_modules(sandbox: &Sandbox, groups: &[&TestGroup]) -> Result<(), EngineError> {
    let modules = groups.iter().flat_map(|group| &group.inputs).filter(|input| input.kind == AccessKind::Module);
    let modules = modules.map(|input| Path::new(&input.name));
    sandbox.record_loaded_modules(modules.clone());
    let originals = sandbox.filter_originals(modules);
    match originals.first() {
        None => Ok(()),
        Some(_) if sandbox.isolate_paths(&originals)? => Err(EngineError::SandboxChanged),
        Some(original) => Err(EngineError::Fatal(Error::Sandbox(format!(
            "The tests load {} itself, and not its mutated copy in the sandbox. \
             Make the path by which they reach it relative to the project, or set \"inPlace\".",
            original.display()
        )))),
    }
}

/// The files that Vite, inside a command that hotmut cannot configure, has found through a link and refused to serve.
pub(super) fn list_unserved_files(failures: &[String]) -> BTreeSet<PathBuf> {
    let split_after = |marker| failures.iter().flat_map(move |failure| failure.split(marker).skip(1));
    // Vitest 4 and later quote the URL, and earlier versions pass on Vite's own message.
    let quoted = split_after("Cannot find module '/@fs").filter_map(|rest| rest.split('\'').next());
    let resolved = split_after("(resolved id: ").filter_map(|rest| rest.split("). Does the file exist?").next());
    quoted.chain(resolved).filter_map(|path| dunce::canonicalize(path).ok()).collect()
}

/// Starts the runner for a later [`with_engine`], and returns its inputs. `None` if it has loaded instrumented code.
pub fn start_warm_pool(
    context: ExecutionContext,
    files: &[MutatedFile],
) -> Result<Option<(WorkerPool, Vec<ObservedInput>)>> {
    let pool = WorkerPool::new(&context.sandbox.run_directory)?;
    let launcher = Launcher::new(context, ExecutionMode::Adapter, &pool, files)?;
    launcher.warm_up()?;
    // The log is kept, because the run will depend on the same inputs.
    let logged = WorkerResult::default()
        .with_log(&std::fs::read_to_string(launcher.get_log_path(COMMON_LOG)).unwrap_or_default());
    drop(launcher);
    Ok(logged.observations.coverage.loaded_file_keys.is_empty().then_some((pool, logged.inputs)))
}

impl Engine<'_, '_> {
    /// Whether every test runs as a plain command.
    pub fn runs_commands(&self) -> bool {
        self.workers.runs_commands()
    }

    /// Measures the baseline of `groups`, and adds them to the suite.
    pub fn measure(&mut self, groups: &[GroupIndex], needs_calibration: NeedsCalibration) -> Result<(), EngineError> {
        let ExecutionContext { log, sandbox, .. } = self.workers.launcher.context;
        let specs: Vec<_> = groups.iter().map(|&group| (group, &self.specs[group])).collect();
        let result = baseline::measure_groups(&mut self.slots, &specs, &self.files, needs_calibration, &mut self.suite);
        if let Err(EngineError::TestsFailed(failures)) = &result
            && sandbox.isolate_paths(&list_unserved_files(failures))?
        {
            return Err(EngineError::SandboxChanged);
        }
        check_setup_writes(sandbox, result.map_err(EngineError::blame_adapter))?;
        self.check_test_count()?;
        check_loaded_modules(sandbox, &Vec::from_iter(groups.iter().map(|&group| &self.suite[group])))?;
        for &group in groups {
            log(LogLevel::Debug, &format!("Test group {group}: {}", baseline::describe_group(&self.suite[group])));
        }
        if let Some(reason) = self.fallback_reason.take() {
            let message = "Falling back to one run of the test command for each mutant, which is slower";
            log(LogLevel::Warn, &format!("{message}. hotmut's worker cannot run these tests: {reason}"));
        }
        Ok(())
    }

    /// An adapter is used only if it passes as many tests as the reference run.
    fn check_test_count(&self) -> Result<(), EngineError> {
        let is_comparable = !self.runs_commands() && self.suite.iter().count() == self.specs.len();
        let count: u32 = self.suite.iter().map(|(_, group)| group.passed_test_count).sum();
        match self.workers.launcher.context.runner.expected_test_count {
            Some(expected) if is_comparable && count != expected => Err(EngineError::Unsupported(format!(
                "it passes {count} tests, and the test command passes {expected}"
            ))),
            _ => Ok(()),
        }
    }

    /// The inputs of the runner's config and global setup since the last call. Their coverage is added to the suite.
    pub fn take_common_inputs(&mut self) -> Vec<ObservedInput> {
        let logged = WorkerResult::default().with_log(&self.workers.launcher.take_log(COMMON_LOG));
        let hits = &logged.observations.coverage.traces[0].hits;
        self.suite.setup_coverage.extend(self.files.resolve_hits(hits).map(|(switch, _)| switch));
        let build_input = self.has_build_output.then(|| ObservedInput::new(AccessKind::Tree, Path::new("")));
        logged.inputs.into_iter().chain(build_input).collect()
    }
}
