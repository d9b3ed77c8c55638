//! Mocha.

use serde_json::Value;

use crate::runner::definition::{Definition, RunnerPackage};
use crate::runner::observation::RunnerProgram;

pub const MOCHA: Definition = Definition {
    name: "mocha",
    package: Some(RunnerPackage { name: "mocha", tested_majors: 10..=12 }),
    programs: &[RunnerProgram::new("mocha")],
    get_args: |context| match &context.options.mocha_options {
        options if options.is_empty() => Ok(context.invocation.args.clone()),
        options => Ok(options.iter().flat_map(|(key, value)| convert_option(key, value)).collect()),
    },
    ..Definition::DEFAULT
};

/// Converts one entry of `mochaOptions` to command-line arguments.
fn convert_option(key: &str, value: &Value) -> Vec<String> {
    let key = if key == "files" { "spec" } else { key };
    match value {
        _ if key.ends_with("opts") => Vec::new(),
        Value::Array(items) => items.iter().flat_map(|item| convert_option(key, item)).collect(),
        Value::Bool(true) => vec![format!("--{key}")],
        Value::Bool(false) | Value::Null => Vec::new(),
        Value::String(text) => vec![format!("--{key}"), text.clone()],
        other => vec![format!("--{key}"), other.to_string()],
    }
}
