//! Confines a slot's executions to its sandbox. The result of an execution with a blocked write is never used.

use super::WorkerSlot;
use crate::config::LogLevel;
use crate::engine::worker::WorkerResult;
use crate::error::{Error, Result};
use crate::model::{AccessKind, GroupSpec, ObservedInput};
use crate::parallel::lock;
use crate::process::ProcessFailure;

pub const BLOCKED_WRITE_ADVICE: &str =
    "The unmutated tests need that write. Make them use a relative path, or set \"inPlace\".";

pub fn describe_blocked_write(path: &str) -> String {
    format!("A write to {path} was blocked, and the sandbox cannot put a private copy at that path.")
}

impl WorkerSlot<'_, '_> {
    /// Kills the slot's processes, so that new ones start in its current sandbox.
    pub fn restart_processes(&mut self) -> Result<()> {
        self.discard_worker();
        self.private_launcher = None;
        let sandbox = self.sandbox.get_sandbox();
        self.private_launcher = sandbox.is_private().then(|| self.workers.launcher.for_sandbox(sandbox)).transpose()?;
        Ok(())
    }

    /// Restores the sandbox. If `group` is known to write to it, first moves to a private one.
    pub(super) fn prepare_sandbox(&mut self, group: &GroupSpec) -> Result<()> {
        let needs_move = self.private_launcher.is_none() && lock(&self.workers.writing_groups).contains(group);
        if needs_move && self.sandbox.move_to_private_sandbox()? {
            self.restart_processes()?;
        }
        self.restore_sandbox()
    }

    pub(super) fn restore_sandbox(&mut self) -> Result<()> {
        // A plugin may depend on files that it generated at startup.
        let removes_plugin_files = self.get_context().runner.is_plugin && self.sandbox.has_changed_sandbox();
        if self.sandbox.restore_files()? || removes_plugin_files { self.restart_processes() } else { Ok(()) }
    }

    /// With `inPlace`, restores the sources that a mutant has changed, since the other slots use them too.
    pub fn restore_in_place_sources(&mut self) -> Result<()> {
        let is_needed = self.sandbox.get_sandbox().is_in_place() && self.sandbox.has_changed_sandbox();
        if is_needed { self.restore_sandbox() } else { Ok(()) }
    }

    /// Call after each execution. `is_mutated` means that a mutant has been active in its process. Returns `None` if
    /// the execution must be repeated, and a result with an `error` if no execution can be valid.
    pub fn validate_result(
        &mut self,
        result: WorkerResult,
        group: Option<&GroupSpec>,
        is_mutated: bool,
    ) -> Result<Option<WorkerResult>> {
        let Some(path) = self.sandbox.finish_execution() else { return Ok(Some(result)) };
        let path = self.get_launcher().sanitize(&path.to_string_lossy());
        self.discard_worker();
        lock(&self.workers.writing_groups).extend(group.filter(|_| !is_mutated).cloned());
        let is_resolved = self.sandbox.resolve_blocked_writes(result.is_pass())?;
        self.restart_processes()?;
        if is_resolved {
            let message = format!("Worker {} repeats a run on a private copy, after a write to {path}.", self.index);
            (self.get_context().log)(LogLevel::Debug, &message);
            return Ok(None);
        }
        let reason = describe_blocked_write(&path);
        if is_mutated {
            return Ok(Some(WorkerResult::from_error(reason)));
        }
        Err(Error::Sandbox(format!("{reason} {BLOCKED_WRITE_ADVICE}")))
    }

    /// Records each opened original of a mutated file as a loaded module, unless a test has read the file as data.
    /// Such a read is redirected to the original on purpose.
    pub(super) fn record_opened_originals(&mut self, result: &WorkerResult) {
        let (shared_sandbox, read_files) = (self.workers.launcher.context.sandbox, &result.observations.read_files);
        let opened = self.sandbox.take_opened_originals().into_iter().chain(result.opened_originals.clone());
        let loaded = opened.filter(|original| !read_files.contains(&shared_sandbox.find_copy(original)));
        self.trace.inputs.extend(loaded.map(|path| ObservedInput::new(AccessKind::Module, &path)));
    }

    /// Removes secrets and the paths of a private sandbox from all text in `result`.
    pub(super) fn sanitize_result(&self, result: &mut WorkerResult) {
        let WorkerResult { load, observations, error, process_failure, .. } = result;
        let sanitize = |text: &mut String| *text = self.get_launcher().sanitize(text);
        load.tests.iter_mut().for_each(|test| test.name = self.get_context().redactor.redact_secrets(&test.name));
        observations.failures.iter_mut().map(|failure| &mut failure.message).chain(error).for_each(sanitize);
        let samples = observations.recorded_values.iter_mut().flat_map(|values| &mut values.samples);
        samples.flat_map(|sample| [&mut sample.text, &mut sample.inputs]).for_each(sanitize);
        if let Some(ProcessFailure::Exited(_, output)) = process_failure {
            sanitize(output);
        }
    }
}
