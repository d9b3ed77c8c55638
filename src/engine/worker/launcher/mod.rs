//! Starts processes in one sandbox.

mod commands;
mod environment;
mod reference;
mod run_files;
mod workers;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::protocol::{ProcessRole, Request, WorkerMessage};
use super::{ExecutionContext, WorkerPool};
use crate::cancellation::StopCondition;
use crate::error::Result;
use crate::model::MutatedFile;
use crate::parallel::lock;
use crate::process::{Connection, Limits, ProcessMonitor};
use crate::runner::{Runner, serialize_plugin_mutant_table};
use crate::sandbox::Sandbox;
pub use environment::CommandSpec;
pub use reference::ReferenceRequest;
pub use run_files::COMMON_LOG;

const TEARDOWN_LIMITS: Limits = Limits::from_timeout(Duration::from_secs(30));

/// What executes the tests, from the fastest to the most general.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExecutionMode {
    Adapter,
    /// The runner's plain command.
    RunnerCommand,
    ReferenceCommand,
}

pub struct Launcher<'a> {
    pub context: ExecutionContext<'a>,
    pub mode: ExecutionMode,
    /// The sandbox of its processes. `context.sandbox` is always the shared one.
    sandbox: Arc<Sandbox>,
    /// `context.runner`, with the paths in its arguments relocated to `sandbox`.
    runner: Runner,
    pool: &'a WorkerPool,
    files: &'a [MutatedFile],
    env: HashMap<String, String>,
    node_args: Vec<String>,
    /// The process that has run the global setup.
    host: Mutex<Option<(Connection, ProcessRole)>>,
}

impl<'a> Launcher<'a> {
    /// A launcher for the shared sandbox.
    pub fn new(
        context: ExecutionContext<'a>,
        mode: ExecutionMode,
        pool: &'a WorkerPool,
        files: &'a [MutatedFile],
    ) -> Result<Self> {
        let (sandbox, runner) = (Arc::clone(context.sandbox), context.runner.clone());
        let (env, node_args) = (runner.env.iter().cloned().collect(), runner.node_args.clone());
        let launcher = Self { context, mode, sandbox, runner, pool, files, env, node_args, host: Mutex::default() };
        if context.runner.is_plugin {
            let table = serialize_plugin_mutant_table(files, context.project_directory, context.sandbox);
            launcher.write_json("mutants", &table)?;
        }
        if context.runner.reference.is_some() {
            launcher.write_node_shim()?;
        }
        launcher.for_sandbox(context.sandbox)
    }

    /// A launcher for `sandbox`, with the environment and the Node flags that this one has discovered.
    pub fn for_sandbox(&self, sandbox: &Arc<Sandbox>) -> Result<Self> {
        let relocate_all = |args: &[String]| args.iter().map(|arg| sandbox.relocate_paths(arg)).collect();
        let mut runner = self.context.runner.clone();
        runner.args = relocate_all(&runner.args);
        let relocate = |path: PathBuf| PathBuf::from(sandbox.to_private_paths(&path.to_string_lossy()));
        runner.program = runner.program.map(|program| sandbox.find_copy(&relocate(program)));
        runner.directory = runner.directory.map(relocate);
        let launcher = Self {
            env: self.env.iter().map(|(name, value)| (name.clone(), sandbox.relocate_paths(value))).collect(),
            node_args: relocate_all(&self.node_args),
            sandbox: Arc::clone(sandbox),
            host: Mutex::default(),
            runner,
            ..*self
        };
        launcher.write_setup().map(|()| launcher)
    }

    /// Removes secrets from a process's `text`, and translates its paths to the shared sandbox.
    pub fn sanitize(&self, text: &str) -> String {
        self.context.redactor.redact(&self.sandbox.to_shared_paths(text))
    }

    /// Runs the runner's global teardown.
    pub fn finish(&self) {
        let Some((mut host, _)) = lock(&self.host).take() else { return };
        host.send(&Request::Finish);
        let stop = StopCondition { deadline: None, ..self.context.stop };
        let _ = host.receive::<WorkerMessage>(&mut ProcessMonitor::new(host.process.pid, TEARDOWN_LIMITS, stop, false));
    }
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}
