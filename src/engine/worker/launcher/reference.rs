//! Runs the reference command, with the preload that observes and changes its Node processes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use sha2::{Digest, Sha256};

use super::Launcher;
use super::environment::CommandSpec;
use crate::error::{IoContext, Result};
use crate::platform;
use crate::runner::{Observation, ReferenceMode, ReferenceSettings, list_runner_programs};

/// Tools must not answer from a cache, leave a daemon, install packages or ask for updates.
const TOOL_VARIABLES: [(&str, &str); 12] = [
    ("NX_SKIP_NX_CACHE", "true"),
    ("NX_DAEMON", "false"),
    ("NX_TUI", "false"),
    ("TURBO_FORCE", "true"),
    ("TURBO_DAEMON", "false"),
    // In its strict mode, Turborepo removes hotmut's variables.
    ("TURBO_ENV_MODE", "loose"),
    ("WIREIT_CACHE", "none"),
    ("TAP_DISABLE_COVERAGE", "1"),
    ("TAP_ALLOW_EMPTY_COVERAGE", "1"),
    ("NG_CLI_ANALYTICS", "false"),
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

/// How to run the reference command.
#[derive(Clone, Copy)]
pub struct ReferenceRequest {
    pub mode: ReferenceMode,
    pub records_modules: bool,
}

impl From<ReferenceMode> for ReferenceRequest {
    fn from(mode: ReferenceMode) -> Self {
        Self { mode, records_modules: false }
    }
}

impl Launcher<'_> {
    /// The runner must have a reference command.
    pub fn specify_reference(&self, request: ReferenceRequest) -> CommandSpec {
        let reference = self.runner.reference.as_ref().expect("the runner has a reference command");
        CommandSpec {
            line: platform::build_shell_command_line(&reference.script),
            directory: self.sandbox.relocate_paths(&reference.directory.to_string_lossy()).into(),
            env: TOOL_VARIABLES.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
            reference: Some(request),
        }
    }

    /// Each sandbox has one log, because only one command at a time can write to a sandbox.
    fn get_reference_log_name(&self) -> String {
        format!("reference-{}", self.sandbox.name)
    }

    /// What the reference command has reported since the last call.
    pub fn take_observation(&self) -> Observation {
        Observation::from_log(&self.take_log(self.get_reference_log_name()), &self.sandbox.project_directory)
    }

    fn get_shim_directory(&self) -> PathBuf {
        self.sandbox.run_directory.join("bin")
    }

    /// Writes a `node` that loads the preload even if a script has replaced `NODE_OPTIONS`.
    pub(super) fn write_node_shim(&self) -> Result<()> {
        let directory = self.get_shim_directory();
        let flag = self.format_preload_flag("reference/preload.js");
        platform::write_node_shim(&directory, &self.context.host.node, &flag).with_action("write to", &directory)
    }

    pub(super) fn add_reference_preload(&self, command: &mut Command, request: ReferenceRequest) {
        let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
        variables.extend(command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
        let hash_variable = |(name, value): (&OsString, &OsString)| {
            let digest = Sha256::digest([name.as_encoded_bytes(), value.as_encoded_bytes()].join(&b'='));
            digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
        };
        let path_prefix = std::env::join_paths([self.get_shim_directory(), PathBuf::new()]).unwrap_or_default();
        let preload_flag = &self.format_preload_flag("reference/preload.js");
        let settings = ReferenceSettings {
            mode: request.mode,
            runners: list_runner_programs(self.context.project_directory),
            records_modules: request.records_modules,
            disables_type_checks: self.context.disables_type_checks(),
            log_file: &self.get_log_path(self.get_reference_log_name()),
            workspace_root: &self.sandbox.workspace_directory,
            path_prefix: &path_prefix.to_string_lossy(),
            preload_flag,
            inherited_variables: variables.iter().map(hash_variable).collect(),
        };
        let get_variable = |name: &str| variables.get(&OsString::from(name)).cloned().unwrap_or_default();
        command
            .env("HOTMUT_REFERENCE", serde_json::json!(settings).to_string())
            .env("PATH", OsString::from_iter([path_prefix.clone(), get_variable("PATH")]))
            .env("NODE_OPTIONS", [get_variable("NODE_OPTIONS"), preload_flag.into()].join(" ".as_ref()));
    }
}
