//! The files in the run directory, through which the engine and its processes exchange data.

use std::fmt::Display;
use std::path::PathBuf;

use super::Launcher;
use crate::engine::worker::ExecutionContext;
use crate::engine::worker::protocol::{LoopLimits, Setup};
use crate::error::{IoContext, Result};
use crate::model::Suite;
use crate::sandbox::WorkerSandbox;

/// The name of the log for code that belongs to no test group. A worker's log is named by its slot index.
pub const COMMON_LOG: &str = "common";

impl Launcher<'_> {
    pub(super) fn write_setup(&self) -> Result<()> {
        let Self { sandbox, runner, .. } = self;
        let ExecutionContext { project_directory, request, .. } = self.context;
        let instrumented = self.files.iter().filter(|file| file.schemata.is_some() && !request.in_place);
        let resolve_all = |paths: &Vec<String>| paths.iter().map(|path| sandbox.resolve_path(path)).collect();
        let mut options = serde_json::json!(self.context.options);
        sandbox.relocate_json_paths(&mut options);
        let setup = Setup {
            adapter: runner.name,
            runs_tests_in_children: runner.runs_tests_in_children,
            args: &runner.args,
            runner_program: runner.program.as_deref(),
            selected_test_files: runner.allowed_test_files.as_ref().map(resolve_all),
            disables_type_checks: self.context.disables_type_checks(),
            project_directory,
            workspace_root: &sandbox.workspace_directory,
            sandbox_directory: &sandbox.base_directory,
            shared_sandbox_name: sandbox.get_shared_name(),
            cache_directory: &sandbox.cache_directory,
            temp_cache_prefixes: &WorkerSandbox::TEMP_CACHE_PREFIXES,
            originals: instrumented
                .map(|file| (sandbox.resolve_path(&file.path), project_directory.join(&file.path)))
                .collect(),
            original_tracer_flag: self.format_preload_flag("original-tracer.js"),
            default_capture_timeout_ms: 60_000,
            plugin_timeout_ms: 3_600_000,
            options,
        };
        self.write_json(&sandbox.name, &setup)
    }

    /// Instrumented code reads these limits, in workers and in their children.
    pub fn write_loop_limits(&self, suite: &Suite) -> Result<()> {
        self.write_json("loop-limits", &LoopLimits::new(suite.iter().map(|(_, group)| &group.loop_iterations)))
    }

    pub(super) fn write_json(&self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        let path = self.sandbox.run_directory.join(format!("{name}.json"));
        std::fs::write(&path, serde_json::json!(value).to_string()).with_action("write", &path)
    }

    pub fn get_log_path(&self, name: impl Display) -> PathBuf {
        self.sandbox.run_directory.join(format!("{name}.log"))
    }

    /// Returns the records that have been logged since the last call.
    pub fn take_log(&self, name: impl Display) -> String {
        let path = self.get_log_path(name);
        std::fs::read_to_string(&path).inspect(|_| _ = std::fs::remove_file(&path)).unwrap_or_default()
    }
}
