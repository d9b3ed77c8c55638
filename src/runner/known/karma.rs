//! Karma, started by its own CLI or by Angular's.

use super::angular;
use crate::runner::context::RunnerContext;
use crate::runner::definition::{Definition, PlainCommand, RunnerPackage, TestFileSource};
use crate::runner::observation::RunnerProgram;
use crate::runner::package::Package;

pub const KARMA: Definition = Definition {
    name: "karma",
    package: Some(RunnerPackage { name: "karma", tested_majors: 6..=6 }),
    programs: &[
        RunnerProgram { subcommand: Some("start"), ..RunnerProgram::new("karma") },
        RunnerProgram { package: angular::PACKAGE_NAME, name: "ng", subcommand: Some("test") },
    ],
    supports_program: |package, directory| package != angular::PACKAGE_NAME || angular::has_karma_builder(directory),
    test_files: TestFileSource::FixedIn("Karma's config"),
    find_program: |context| match angular::uses_angular_cli(context) {
        true => Ok(Package::resolve(&context.project.directory, angular::PACKAGE_NAME)?.get_program()),
        false => Ok(None),
    },
    get_args: |context @ RunnerContext { project, options, invocation, .. }| match &options.karma.config_file {
        _ if angular::uses_angular_cli(context) => angular::get_args(&project.directory, invocation, options),
        None if invocation.package == "karma" => Ok(invocation.args.clone()),
        config_file => Ok(["start".to_owned()].into_iter().chain(config_file.clone()).collect()),
    },
    plain_command: PlainCommand::Adapter,
    starts_workers: true,
    runs_tests_in_children: true,
    ..Definition::DEFAULT
};
