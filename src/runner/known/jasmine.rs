//! Jasmine.

use crate::runner::definition::{Definition, RunnerPackage};
use crate::runner::observation::RunnerProgram;

pub const JASMINE: Definition = Definition {
    name: "jasmine",
    package: Some(RunnerPackage { name: "jasmine", tested_majors: 5..=7 }),
    programs: &[RunnerProgram::new("jasmine")],
    get_args: |context| match &context.options.jasmine_config_file {
        Some(file) => Ok(vec![format!("--config={file}")]),
        None => Ok(context.invocation.args.clone()),
    },
    ..Definition::DEFAULT
};
