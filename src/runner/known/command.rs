//! Any command whose exit code indicates whether the tests pass.

use crate::runner::definition::{Definition, PlainCommand, RunnerKind, TestFileSource};

pub const COMMAND: Definition = Definition {
    name: "command",
    kind: RunnerKind::Command,
    test_files: TestFileSource::FixedIn("the command"),
    plain_command: PlainCommand::Shell,
    ..Definition::DEFAULT
};
