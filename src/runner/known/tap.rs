//! Scripts that print TAP. Scripts that use node:test or tape run under the adapter of that library.

use super::node;
use crate::config::Options;
use crate::error::Result;
use crate::runner::context::RunnerContext;
use crate::runner::definition::{
    Definition, PlainCommand, RunnerKind, RunnerPackage, TestFileSource, TestGroups, create_group_per_file,
};
use crate::runner::observation::RunnerProgram;

const FILE_PLACEHOLDER: &str = "{{testFile}}";
/// StrykerJS's own preload, which hotmut does not need.
const HOOK_PLACEHOLDER: &str = "{{hookFile}}";

pub const TAP: Definition = Definition {
    name: "tap",
    kind: RunnerKind::Tap,
    programs: &[RunnerProgram::new("tap"), RunnerProgram::new("tape")],
    test_files: TestFileSource::Listed(select_by_imports),
    get_node_args: |options| split_node_args(options).0,
    get_args: |context| Ok(split_node_args(context.options).1),
    plain_command: PlainCommand::Node(|runner, files, _| match &runner.args[..] {
        [] => files,
        args => args.iter().map(|arg| arg.replace(FILE_PLACEHOLDER, &files[0])).collect(),
    }),
    forces_per_test_coverage: true,
    ..Definition::DEFAULT
};

/// The value of `testRunner` that selects tape is `tap`.
pub const TAPE: Definition = Definition {
    name: "tape",
    is_selectable: false,
    package: Some(RunnerPackage { name: "tape", tested_majors: 5..=5 }),
    programs: &[RunnerProgram::new("tape")],
    test_files: TestFileSource::Listed(select_by_imports),
    get_args: |context| Ok(context.get_args(&[(&["--require", "-r"], None)])),
    plain_command: PlainCommand::Node(|runner, files, _| runner.build_command_line(files)),
    forces_per_test_coverage: true,
    ..Definition::DEFAULT
};

/// Splits `tap.nodeArgs` before the first argument with the test file, and omits the flag that loads the hook.
fn split_node_args(options: &Options) -> (Vec<String>, Vec<String>) {
    let mut args = Vec::<String>::new();
    for arg in &options.tap.node_args {
        match arg.contains(HOOK_PLACEHOLDER) {
            true => _ = args.pop_if(|flag| !arg.starts_with('-') && flag.starts_with('-')),
            false => args.push(arg.clone()),
        }
    }
    let file_args = args.split_off(args.iter().position(|arg| arg.contains(FILE_PLACEHOLDER)).unwrap_or(args.len()));
    (args, file_args)
}

/// Returns the fastest runner that supports the test files, and their test groups.
fn select_by_imports(context: &RunnerContext) -> Result<(&'static Definition, TestGroups)> {
    let files = context.list_test_files(&context.options.tap.test_files)?;
    let read_source = |file: &String| std::fs::read_to_string(context.project.directory.join(file)).ok();
    let sources: Vec<_> = files.iter().filter_map(read_source).collect();
    let contains = |text: &str| sources.iter().any(|source| source.contains(text));
    let imports = |module: &str| contains(&format!("'{module}'")) || contains(&format!("\"{module}\""));
    Ok(match (imports("node:test"), imports("tape"), imports("tap")) {
        // tape's CLI loads all files into one process. They may import tape through another module.
        _ if context.invocation.package == "tape" && context.observed_files.is_some() => (&TAPE, vec![files]),
        // node-tap's own flags and variables apply to each file.
        _ if context.observed_files.is_some() => (&TAP, create_group_per_file(files)),
        // An adapter ignores output, so a file that prints `not ok` itself would always pass.
        (true, false, false) if !contains("not ok") => (&node::NODE, create_group_per_file(files)),
        (false, true, false) if context.invocation.package == "tape" => (&TAPE, vec![files]),
        (false, true, false) => (&TAPE, create_group_per_file(files)),
        _ => (&TAP, create_group_per_file(files)),
    })
}
