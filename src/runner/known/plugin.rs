//! A StrykerJS TestRunner plugin.

use crate::runner::definition::{Definition, PlainCommand};

pub const PLUGIN: Definition = Definition {
    name: "plugin",
    is_selectable: false,
    plain_command: PlainCommand::Adapter,
    runs_tests_in_children: true,
    is_plugin: true,
    ..Definition::DEFAULT
};
