//! The reference run: the user's own test command, on the original sources in a sandbox.

use std::slice;
use std::time::Instant;

use super::startup::{create_baseline_error, list_unserved_files};
use super::worker::{
    BLOCKED_WRITE_ADVICE, ExecutionContext, ExecutionMode, Launcher, ReferenceRequest, WorkerPool, WorkerResult,
    describe_blocked_write,
};
use crate::error::{Error, IoContext, Result};
use crate::platform::TEMP_VARIABLES;
use crate::process::ProcessFailure;
use crate::runner::{Observation, ReferenceMode};
use crate::sandbox::Interceptor;

/// `context.runner` has the reference command. The result has its failure, if it fails twice.
pub fn observe_reference(context: ExecutionContext, mut request: ReferenceRequest) -> Result<Observation> {
    let (sandbox, mut has_retried) = (context.sandbox, false);
    let pool = WorkerPool::new(&sandbox.run_directory)?;
    loop {
        let launcher = Launcher::new(context, ExecutionMode::ReferenceCommand, &pool, &[])?;
        let (build, start_time) = (launcher.build(), Instant::now());
        if sandbox.isolate_setup_writes(build.is_err())? {
            continue;
        }
        build?;
        let result = run_reference(&launcher, request, false)?;
        let (observation, failure) = (launcher.take_observation(), result.get_failure_message());
        let Some(output) = &failure else {
            // The tests have passed without the writes that were blocked.
            sandbox.take_blocked_setup_writes();
            let duration = (request.mode == ReferenceMode::Observe).then(|| start_time.elapsed());
            return Ok(Observation { duration, ..observation });
        };
        let blocked_paths = sandbox.take_blocked_setup_writes();
        // The time limit is meant for one test, and only an adapter can tell a long suite from a hang.
        let has_timed_out = matches!(result.process_failure, Some(ProcessFailure::TimedOut(_)));
        if has_timed_out && request.mode == ReferenceMode::Observe && observation.invocations.len() == 1 {
            request.mode = ReferenceMode::Probe;
            sandbox.reset()?;
            continue;
        }
        if sandbox.isolate_paths(&blocked_paths)?
            || sandbox.isolate_paths(&list_unserved_files(slice::from_ref(output)))?
        {
            continue;
        }
        if let Some(path) = blocked_paths.first() {
            let reason = describe_blocked_write(&launcher.sanitize(&path.to_string_lossy()));
            return Err(Error::Sandbox(format!("{reason} {BLOCKED_WRITE_ADVICE}\n{output}")));
        }
        // A flaky test may pass the second time.
        let has_tests_failed = observation.has_runner_failed() || observation.invocations.is_empty();
        if std::mem::replace(&mut has_retried, true) || result.process_failure.is_some() || !has_tests_failed {
            return Ok(Observation { failure, ..observation });
        }
        sandbox.reset()?;
    }
}

/// The error for a reference command that fails in the sandbox with `output`.
pub fn explain_reference_failure(context: ExecutionContext, output: String) -> Result<Error> {
    // Only the kernel can guarantee that a run in the project's own directory changes none of its files.
    if context.sandbox.get_interceptor() == Interceptor::Seccomp {
        let pool = WorkerPool::new(&context.sandbox.run_directory)?;
        let launcher = Launcher::new(context, ExecutionMode::ReferenceCommand, &pool, &[])?;
        if run_reference(&launcher, ReferenceMode::Run.into(), true)?.is_pass() {
            return Ok(Error::Sandbox(format!(
                "The tests pass in the project's directory, but fail in hotmut's copy of it. They depend on that \
                 location, or on a file that \"ignorePatterns\" excludes. Remove the dependency, or set \"inPlace\".\n{output}"
            )));
        }
    }
    Ok(create_baseline_error(vec![output]))
}

fn run_reference(launcher: &Launcher, request: ReferenceRequest, is_in_project: bool) -> Result<WorkerResult> {
    let context = launcher.context;
    let (mut spec, permissions) = (launcher.specify_reference(request), context.sandbox.get_setup_permissions());
    if let Some(reference) = context.runner.reference.as_ref().filter(|_| is_in_project) {
        spec.directory.clone_from(&reference.directory);
    }
    let temp_directory = context.sandbox.run_directory.join("t");
    std::fs::create_dir_all(&temp_directory).with_action("create", &temp_directory)?;
    spec.env.extend(TEMP_VARIABLES.iter().map(|name| (name.to_string(), temp_directory.display().to_string())));
    let command = launcher.create_command(&spec, &permissions);
    let describe = || "Running the project's test command".to_owned();
    context.with_progress(describe, || launcher.run_command(command, permissions, context.get_baseline_limits(), None))
}
