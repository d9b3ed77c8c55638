//! Runs a slot's tests as a command, whose exit code is the result.

use std::process::Command;
use std::time::Instant;

use super::WorkerSlot;
use crate::engine::worker::protocol::{LoadRequest, StandaloneMode};
use crate::engine::worker::{CommandSpec, WorkerResult};
use crate::error::Result;
use crate::model::{GroupSpec, TestFailure, TestInfo};
use crate::platform::TEMP_VARIABLES;
use crate::process::Limits;
use crate::runner::{ReferenceMode, RunnerKind};
use crate::sandbox::SpawnPermissions;

impl WorkerSlot<'_, '_> {
    /// Runs the plain command of a group on the instrumented sources, and reports it as one test.
    pub(super) fn run_instrumented_command(&mut self, load: &LoadRequest, limits: Limits) -> Result<WorkerResult> {
        self.prepare_sandbox(&load.group)?;
        self.prepare_command(load.mode.mutant.is_some())?;
        let launcher = self.get_launcher();
        let log_file = &launcher.get_log_path(self.index);
        let edited_file = load.edited_file.as_ref().and_then(|(path, text)| {
            let copy = log_file.with_extension("edited");
            std::fs::write(&copy, text).ok().map(|()| (path.as_path(), copy))
        });
        let mode = serde_json::json!(StandaloneMode { mode: &load.mode, log_file, edited_file }).to_string();
        let (mut command, permissions) = self.create_command(&launcher.specify_plain_command(&load.group.files));
        command.env("HOTMUT_MODE", self.sandbox.get_sandbox().to_private_paths(&mode));
        command.envs(load.mode.mutant.iter().map(|mutant| ("__STRYKER_ACTIVE_MUTANT__", mutant.id.to_string())));
        let start_time = Instant::now();
        let mut result =
            launcher.run_command(command, permissions, limits, None)?.with_log(&launcher.take_log(self.index));
        self.record_opened_originals(&result);
        self.trace.take_from(&mut result);
        // The one test covers everything that the command covers.
        for trace in &mut result.observations.coverage.traces {
            (trace.test, trace.duration_ms) = (Some(0.into()), start_time.elapsed().as_secs_f64() * 1e3);
        }
        let name = load.group.get_name(&self.get_context().sandbox.project_directory);
        result.load.tests = vec![TestInfo { name, file: load.group.get_single_file().cloned(), skipped: false }];
        match self.validate_result(result.resolve_process_failure(), Some(&load.group), load.mode.mutant.is_some())? {
            Some(result) => Ok(result),
            None => self.run_instrumented_command(load, limits),
        }
    }

    /// Builds the project and runs its tests with no active switch. Without `groups`, the reference command runs.
    pub fn run_plain_command(
        &mut self,
        groups: Option<&[&GroupSpec]>,
        is_mutated: bool,
        limits: Limits,
        output: &mut String,
    ) -> Result<WorkerResult> {
        self.prepare_command(is_mutated)?;
        let launcher = self.get_launcher();
        let mut result = WorkerResult::default();
        // A build failure counts as a load failure.
        if let Some(message) = launcher.run_build(groups.is_some(), |spec| self.create_command(spec))? {
            result.observations.failures.push(TestFailure { message, ..TestFailure::default() });
            return Ok(result);
        }
        let mut batches: Vec<_> = groups.unwrap_or_default().iter().map(|group| group.files.clone()).collect();
        if launcher.context.runner.isolates_groups {
            batches = vec![batches.concat()];
        }
        let specs = match groups {
            Some(_) => batches.iter().map(|files| launcher.specify_plain_command(files)).collect(),
            None => vec![launcher.specify_reference(ReferenceMode::Run.into())],
        };
        for spec in specs {
            let (mut command, permissions) = self.create_command(&spec);
            // This prevents runners from writing snapshots.
            command.env("UPDATE_SNAPSHOT", "none");
            result = launcher.run_command(command, permissions, limits, Some(output))?;
            if !result.is_pass() {
                break;
            }
        }
        Ok(result)
    }

    fn prepare_command(&mut self, is_mutated: bool) -> Result<()> {
        if self.sandbox.prepare_command(is_mutated)? { self.restart_processes() } else { Ok(()) }
    }

    /// A command with this slot's permissions, temporary directory and worker id.
    fn create_command(&self, spec: &CommandSpec) -> (Command, SpawnPermissions) {
        let permissions = self.sandbox.get_command_permissions();
        let mut command = self.get_launcher().create_command(spec, &permissions);
        command.envs(TEMP_VARIABLES.iter().map(|name| (name, &self.sandbox.temp_directory)));
        if self.get_context().runner.kind != RunnerKind::Command && std::env::var_os("STRYKER_MUTATOR_WORKER").is_none()
        {
            command.env("STRYKER_MUTATOR_WORKER", self.index.to_string());
        }
        command.env("HOTMUT_WORKER_ID", (self.index + 1).to_string());
        (command, permissions)
    }
}
