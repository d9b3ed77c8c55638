//! Runs a command to its end: `buildCommand`, or a test command.

use std::process::Command;
use std::time::{Duration, Instant};

use super::{CommandSpec, ExecutionMode, Launcher};
use crate::engine::worker::WorkerResult;
use crate::error::{Error, Result};
use crate::model::TestFailure;
use crate::platform;
use crate::process::{Limits, POLL_INTERVAL, Process, ProcessMonitor};
use crate::runner::{ReferenceMode, RunnerKind};
use crate::sandbox::SpawnPermissions;

const BUILD_LIMITS: Limits = Limits::from_timeout(Duration::from_secs(3600));

impl Launcher<'_> {
    /// Runs the build steps on the instrumented sources.
    pub fn build(&self) -> Result<()> {
        let permissions = self.sandbox.get_setup_permissions();
        let failure = self.run_build(true, |spec| (self.create_command(spec, &permissions), permissions.clone()))?;
        failure.map_or(Ok(()), |failure| Err(Error::TestsFailed(failure)))
    }

    /// Restores the sandbox to its state after the build. Returns whether a project file had changed.
    pub fn repair_sandbox(&self) -> Result<bool> {
        if self.sandbox.restore_project_files()? { self.build().map(|()| true) } else { Ok(false) }
    }

    /// Runs `buildCommand`. With `includes_other_steps`, then runs the reference command without its runner. Returns
    /// the message of a failure.
    pub fn run_build(
        &self,
        includes_other_steps: bool,
        create_command: impl Fn(&CommandSpec) -> (Command, SpawnPermissions),
    ) -> Result<Option<String>> {
        let run = |spec: CommandSpec| {
            let (command, permissions) = create_command(&spec);
            self.run_command(command, permissions, BUILD_LIMITS, None).map(|result| result.get_failure_message())
        };
        if let Some(script) = &self.context.options.build_command {
            let line = platform::build_shell_command_line(&self.sandbox.relocate_paths(script));
            let directory = self.sandbox.project_directory.clone();
            if let Some(output) = run(CommandSpec { directory, ..self.specify_runner_command(line) })? {
                return Ok(Some(format!("The build command \"{script}\" failed in the sandbox.\n{output}")));
            }
        }
        if !includes_other_steps || !self.runner.has_other_steps || self.mode == ExecutionMode::ReferenceCommand {
            return Ok(None);
        }
        self.take_observation();
        let failure = run(self.specify_reference(ReferenceMode::Probe.into()))?;
        // A step after the runner may fail because it needs the runner's output.
        let has_reached_runner = !self.take_observation().invocations.is_empty();
        Ok(failure.filter(|_| !has_reached_runner).map(|output| format!("A step before the tests failed.\n{output}")))
    }

    /// Reports the command as one test, and appends its output to `output`.
    pub fn run_command(
        &self,
        command: Command,
        permissions: SpawnPermissions,
        limits: Limits,
        output: Option<&mut String>,
    ) -> Result<WorkerResult> {
        let mut process = Process::spawn(&self.pool.process_groups, command, Some(permissions), true)?;
        let mut monitor = ProcessMonitor::new(process.pid, limits, self.context.stop, true);
        let mut last_check_time = Instant::now();
        let status = loop {
            if let Some(status) = process.get_exit_status() {
                break Ok(status);
            }
            std::thread::sleep(Duration::from_millis(1));
            if last_check_time.elapsed() >= POLL_INTERVAL {
                last_check_time = Instant::now();
                if let Some(failure) = monitor.check()? {
                    break Err(failure);
                }
            }
        };
        let quote = process.kill_and_quote_output();
        output.into_iter().for_each(|output| *output += &self.sanitize(&process.get_output()));
        let mut result = WorkerResult { process_failure: status.clone().err(), ..WorkerResult::default() };
        result.run.test_count = 1;
        result.observations.memory_bytes = monitor.peak_memory_bytes;
        if let Ok(status) = status
            && (!status.success()
                || (self.runner.kind == RunnerKind::Tap
                    && self.mode != ExecutionMode::ReferenceCommand
                    && process.has_tap_failure()))
        {
            let message =
                if quote.is_empty() { format!("The command ended with {status}.") } else { self.sanitize(&quote) };
            result.observations.failures.push(TestFailure { test: Some(0.into()), message, timed_out: false });
        }
        Ok(result)
    }
}
