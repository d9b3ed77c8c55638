//! The command lines and the environment variables of a launcher's processes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{ExecutionMode, Launcher, ReferenceRequest};
use crate::engine::worker::pool::RUN_DIRECTORY_VARIABLE;
use crate::platform;
use crate::runner::{PlainCommand, ReferenceMode};
use crate::sandbox::{Interceptor, SpawnPermissions};

/// Tests allocate many short-lived objects, which a large young generation collects in fewer passes.
const YOUNG_GENERATION_FLAG: &str = "--min-semi-space-size=32";

/// What distinguishes one command in the sandbox from another.
pub struct CommandSpec {
    pub line: Vec<String>,
    pub directory: PathBuf,
    pub env: HashMap<String, String>,
    pub reference: Option<ReferenceRequest>,
}

impl Launcher<'_> {
    /// A command with the runner's working directory and variables.
    pub(super) fn specify_runner_command(&self, line: Vec<String>) -> CommandSpec {
        let directory = self.runner.directory.clone().unwrap_or_else(|| self.sandbox.project_directory.clone());
        CommandSpec { line, directory, env: self.env.clone(), reference: None }
    }

    /// The command that runs `files` without hotmut's worker. If `files` is empty, it runs all test files.
    pub fn specify_plain_command(&self, files: &[PathBuf]) -> CommandSpec {
        if self.mode == ExecutionMode::ReferenceCommand {
            return self.specify_reference(ReferenceMode::Run.into());
        }
        let files = files.iter().map(|file| self.sandbox.to_private_paths(&file.to_string_lossy())).collect();
        self.specify_runner_command(match self.runner.plain_command {
            PlainCommand::Shell => platform::build_shell_command_line(
                &self.sandbox.relocate_paths(&self.context.options.command_runner.command),
            ),
            PlainCommand::Adapter => [self.build_worker_command_line("plain"), files].concat(),
            PlainCommand::Node(build_args) => {
                self.build_node_command_line(build_args(&self.runner, files, &self.get_worker_path("adapters")))
            }
        })
    }

    /// `mode` is the first argument of `js/worker/main.ts`.
    pub(super) fn build_worker_command_line(&self, mode: &str) -> Vec<String> {
        let mut args = (self.runner.get_worker_args)(&self.get_worker_path("adapters"));
        args.extend([YOUNG_GENERATION_FLAG.into(), self.get_worker_path("main.js").display().to_string(), mode.into()]);
        self.build_node_command_line(args)
    }

    fn build_node_command_line(&self, args: Vec<String>) -> Vec<String> {
        [vec![self.context.host.node.display().to_string()], self.node_args.clone(), args].concat()
    }

    fn get_worker_path(&self, name: &str) -> PathBuf {
        self.context.host.worker_dir.join(name)
    }

    /// Workers pass the result on to their children, and do not build such a flag themselves.
    pub(super) fn format_preload_flag(&self, name: &str) -> String {
        format!("--require {}", serde_json::json!(self.get_worker_path(name)))
    }

    /// A command in the sandbox, with the environment that the tests expect.
    pub fn create_command(&self, spec: &CommandSpec, permissions: &SpawnPermissions) -> Command {
        let (sandbox, variables) = (&self.sandbox, self.sandbox.get_variable_overrides());
        let get_inherited = |name| variables.get(name).map(OsString::from).or_else(|| std::env::var_os(name));
        let get_variable = |name| spec.env.get(name).map(OsString::from).or_else(|| get_inherited(name));
        let inherited_path = get_inherited("PATH").unwrap_or_default();
        let bins = sandbox
            .project_directory
            .ancestors()
            .map(|parent| parent.join("node_modules/.bin"))
            .filter(|bin| bin.exists());
        let path = std::env::join_paths(bins.chain(std::env::split_paths(&inherited_path))).unwrap_or(inherited_path);
        let mut command = platform::create_command(&spec.line);
        command.envs(&variables).current_dir(&spec.directory).env("PWD", &spec.directory).env("PATH", path);
        // Inside another node:test run, this variable would turn the tests' results into messages to that run.
        command.env_remove("NODE_TEST_CONTEXT").env_remove(crate::config::DASHBOARD_KEY_VARIABLE);
        // hotmut may itself be run by the tests of a project.
        command.env_remove("HOTMUT_TEST_PROGRAM").env_remove("HOTMUT_REFERENCE");
        if self.context.disables_type_checks() {
            command.env("TS_NODE_TRANSPILE_ONLY", "true");
        }
        command
            .envs(&spec.env)
            .env(RUN_DIRECTORY_VARIABLE, &sandbox.run_directory)
            .env("HOTMUT_SANDBOX", &sandbox.name);
        // npm would delete the user's oldest log for each new one.
        command.env("npm_config_logs_dir", sandbox.run_directory.join("npm")).env_remove("HOTMUT_WRITER_ID");
        if needs_babel_cache_override(get_variable("BABEL_CACHE_PATH")) {
            command.env("BABEL_CACHE_PATH", sandbox.cache_directory.join(format!(".babel-{}.json", sandbox.name)));
        }
        if sandbox.get_interceptor() != Interceptor::Seccomp {
            let interceptor_flag = self.format_preload_flag("write-interceptor.js");
            let mut node_options = OsString::from(format!("{interceptor_flag} "));
            if permissions.reports_reads {
                node_options.push(self.format_preload_flag("original-tracer.js") + " ");
            }
            node_options.extend(get_variable("NODE_OPTIONS"));
            command.env("NODE_OPTIONS", node_options).env("HOTMUT_INTERCEPTOR_FLAG", interceptor_flag);
            command.env("HOTMUT_WRITER_ID", permissions.writer_id.to_string());
        }
        spec.reference.into_iter().for_each(|request| self.add_reference_preload(&mut command, request));
        command
    }
}

/// Babel's cache is in `node_modules` by default, which is restored before each load.
fn needs_babel_cache_override(user_path: Option<OsString>) -> bool {
    user_path.is_none_or(|path| path.is_empty() || Path::new(&path).iter().any(|name| name == "node_modules"))
}

#[test]
fn keeps_a_babel_cache_path_outside_node_modules() {
    let paths = [None, Some(""), Some("node_modules/.cache/babel.json"), Some("/var/cache/babel.json")];
    assert_eq!(paths.map(|path| needs_babel_cache_override(path.map(Into::into))), [true, true, true, false]);
}
