//! The runner definitions. Each one of kind `Adapter` has a directory in `js/worker/adapters`.

mod angular;
mod command;
mod cucumber;
mod jasmine;
mod jest;
mod karma;
mod mocha;
mod node;
mod plugin;
mod tap;
mod vitest;

use std::path::Path;

use serde_json::Value;

use super::definition::Definition;
use super::observation::RunnerProgram;
use super::package::has_dependency;

/// Detection selects the first runner that matches the `test` script or the dependencies.
pub const ALL: &[Definition] = &[
    vitest::VITEST,
    jest::JEST,
    mocha::MOCHA,
    jasmine::JASMINE,
    tap::TAPE,
    cucumber::CUCUMBER,
    karma::KARMA,
    node::NODE,
    tap::TAP,
    command::COMMAND,
    plugin::PLUGIN,
];

/// An unknown `name` refers to a plugin.
pub fn get_definition(name: &str) -> &'static Definition {
    ALL.iter().find(|definition| definition.name == name).unwrap_or(&plugin::PLUGIN)
}

/// The runner that a program of `package` starts.
pub fn find_by_package(package: &str) -> &'static Definition {
    ALL.iter().find(|definition| definition.is_started_by(package)).unwrap_or(&command::COMMAND)
}

/// The first runner among the dependencies in `manifest`.
pub fn find_dependency(manifest: &Value) -> Option<&'static Definition> {
    ALL.iter().find(|runner| runner.package.iter().any(|package| has_dependency(manifest, package.name)))
}

/// The programs that a known runner can replace, for the project in `directory`.
pub fn list_runner_programs(directory: &Path) -> Vec<RunnerProgram> {
    let programs = ALL.iter().flat_map(|definition| {
        definition.programs.iter().filter(|program| (definition.supports_program)(program.package, directory))
    });
    programs.copied().collect()
}
