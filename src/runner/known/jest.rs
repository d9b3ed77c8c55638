//! Jest, standalone or started by Create React App.

use crate::config::JestProjectType;
use crate::runner::definition::{Definition, PlainCommand, RunnerPackage};
use crate::runner::observation::RunnerProgram;

pub const JEST: Definition = Definition {
    name: "jest",
    package: Some(RunnerPackage { name: "jest", tested_majors: 29..=30 }),
    programs: &[
        RunnerProgram::new("jest"),
        RunnerProgram { name: "jest", ..RunnerProgram::new("jest-cli") },
        RunnerProgram { subcommand: Some("test"), ..RunnerProgram::new("react-scripts") },
    ],
    get_args: |context| {
        let (options, is_react_scripts) = (&context.options.jest, context.invocation.package == "react-scripts");
        let mut args = context.get_args(&[(&["--config", "-c"], options.config_file.as_deref()), (&["--env"], None)]);
        if is_react_scripts && args.first().is_some_and(|arg| arg == "test") {
            args.remove(0);
        }
        if options.project_type == JestProjectType::CreateReactApp || is_react_scripts {
            args.push("--createReactApp".to_owned());
        }
        Ok(args)
    },
    plain_command: PlainCommand::Adapter,
    isolates_groups: true,
    ..Definition::DEFAULT
};
