//! Cucumber.

use crate::runner::context::RunnerContext;
use crate::runner::definition::{Definition, PlainCommand, RunnerPackage};
use crate::runner::observation::RunnerProgram;
use crate::runner::package::{Package, parse_major};

const PACKAGE_NAME: &str = "@cucumber/cucumber";
/// A script that starts an older version is run by the command runner.
const MIN_MAJOR: u32 = 8;

pub const CUCUMBER: Definition = Definition {
    name: "cucumber",
    package: Some(RunnerPackage { name: PACKAGE_NAME, tested_majors: MIN_MAJOR..=13 }),
    programs: &[RunnerProgram { name: "cucumber-js", ..RunnerProgram::new(PACKAGE_NAME) }],
    supports_program: |_, directory| {
        Package::resolve(directory, PACKAGE_NAME).is_ok_and(|package| parse_major(&package.version) >= Some(MIN_MAJOR))
    },
    get_args: |RunnerContext { options, invocation, .. }| {
        let profile_args = options.cucumber.profile.as_ref().map(|name| vec![format!("--profile={name}")]);
        let tag_args = options.cucumber.tags.iter().map(|expression| format!("--tags={expression}"));
        Ok(profile_args.unwrap_or_else(|| invocation.args.clone()).into_iter().chain(tag_args).collect())
    },
    plain_command: PlainCommand::Adapter,
    ..Definition::DEFAULT
};
