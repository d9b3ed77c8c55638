//! Vitest.

use std::path::Path;

use crate::runner::definition::{Definition, PlainCommand, Runner, RunnerPackage};
use crate::runner::observation::RunnerProgram;

pub const VITEST: Definition = Definition {
    name: "vitest",
    package: Some(RunnerPackage { name: "vitest", tested_majors: 2..=5 }),
    programs: &[RunnerProgram::new("vitest")],
    get_args: |context| {
        let options = &context.options.vitest;
        let mut args = context.get_args(&[
            (&["--config", "-c"], options.config_file.as_deref()),
            (&["--dir"], options.dir.as_deref()),
            (&["--environment"], None),
            (&["--project"], None),
            (&["--mode"], None),
        ]);
        let is_missing = |arg: &&String| *arg == "--globals" && context.observed_files.is_none();
        args.extend(context.invocation.args.iter().find(is_missing).cloned());
        Ok(args)
    },
    plain_command: PlainCommand::Node(build_plain_command),
    isolates_groups: true,
    starts_workers: true,
    forces_per_test_coverage: true,
    ..Definition::DEFAULT
};

fn build_plain_command(runner: &Runner, files: Vec<String>, adapter_directory: &Path) -> Vec<String> {
    let mut flags = ["--run", "--coverage.enabled=false", "--typecheck.enabled=false", "--reporter=default"]
        .map(String::from)
        .to_vec();
    flags.push(format!("--reporter={}", adapter_directory.join("vitest/reporter.mjs").display()));
    // Vitest runs the union of its filters, so those among the runner's arguments add to `files`.
    runner.build_command_line([flags, files].concat())
}
