//! Selects the project's test runner, and determines how to start it.

mod context;
mod definition;
mod known;
mod observation;
mod package;
mod plugin;
mod reference;
mod script;
mod selection;
#[cfg(test)]
mod tests;

pub use context::find_flag_value;
pub use definition::{PlainCommand, Runner, RunnerKind, TestFileSource};
pub use known::list_runner_programs;
pub use observation::{Observation, ReferenceMode, ReferenceSettings};
pub use package::{find_installed_package, has_dependency, read_manifest};
pub use plugin::{serialize_plugin_mutant, serialize_plugin_mutant_table};
pub use reference::ReferenceCommand;
pub use script::list_reachable_scripts;
pub use selection::{follows_reference, is_reference_comparable};

/// The values of `testRunner` that need no plugin.
pub fn list_runner_names() -> impl Iterator<Item = &'static str> {
    known::ALL.iter().filter(|definition| definition.is_selectable).map(|definition| definition.name)
}
