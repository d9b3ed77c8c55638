//! The arguments with which Angular's `ng test` starts Karma.

use std::path::Path;

use serde_json::Value;

use crate::config::{KarmaProjectType, Options};
use crate::error::{Error, Result};
use crate::runner::context::RunnerContext;
use crate::runner::observation::Invocation;

pub const PACKAGE_NAME: &str = "@angular/cli";

/// Returns the nearest `angular.json` as text, because it may contain comments.
fn read_workspace_config(directory: &Path) -> String {
    directory.ancestors().find_map(|path| std::fs::read_to_string(path.join("angular.json")).ok()).unwrap_or_default()
}

/// `ng test` can also run Vitest or Jest.
pub fn has_karma_builder(directory: &Path) -> bool {
    let config = read_workspace_config(directory);
    config.contains(":karma\"") || config.contains("\"karma\"")
}

pub fn uses_angular_cli(context: &RunnerContext) -> bool {
    context.options.karma.project_type == KarmaProjectType::AngularCli || context.invocation.package == PACKAGE_NAME
}

pub fn get_args(directory: &Path, invocation: &Invocation, Options { karma, .. }: &Options) -> Result<Vec<String>> {
    let test_arguments = karma.ng_config.get("testArguments").and_then(Value::as_object);
    let uses_script_args =
        invocation.package == PACKAGE_NAME && test_arguments.is_none() && karma.config_file.is_none();
    let mut args = if uses_script_args { invocation.args.clone() } else { vec!["test".to_owned()] };
    for (name, value) in test_arguments.into_iter().flatten() {
        if name.trim().starts_with('-') {
            let message = format!("Write \"{name}\" in \"karma.ngConfig.testArguments\" without its leading dashes.");
            return Err(Error::Config(message));
        }
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let format_value = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        args.extend(values.iter().map(|value| format!("--{}={}", to_kebab_case(name), format_value(value))));
    }
    if let Some(file) = &karma.config_file {
        args.retain(|arg| !arg.starts_with("--karma-config="));
        args.push(format!("--karma-config={file}"));
    }
    // Some builders reject `--code-coverage`, so it is passed only if the project uses that option.
    if read_workspace_config(directory).contains("codeCoverage") || args.iter().any(|arg| arg.contains("code-coverage"))
    {
        args.push("--code-coverage=false".to_owned());
    }
    args.extend(["--watch=false", "--progress=false"].map(String::from));
    Ok(args)
}

fn to_kebab_case(name: &str) -> String {
    let convert = |letter: char| letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase());
    name.chars().flat_map(convert).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The sorted arguments for the script `ng test --code-coverage`, without the two that are always added.
    fn get_sorted_args(karma: Value) -> Result<String> {
        let args = vec!["test".into(), "--code-coverage".into()];
        let invocation = Invocation { package: PACKAGE_NAME.into(), args, ..Invocation::default() };
        let mut args =
            get_args(Path::new("/"), &invocation, &serde_json::from_value(json!({ "karma": karma })).unwrap())?;
        assert_eq!(args.split_off(args.len() - 2), ["--watch=false", "--progress=false"]);
        args[1..].sort_unstable();
        Ok(args.join(" "))
    }

    #[test]
    fn disables_the_coverage_that_the_script_enables() {
        assert_eq!(get_sorted_args(json!({})).unwrap(), "test --code-coverage --code-coverage=false");
    }

    #[test]
    fn options_replace_the_script_arguments() {
        let arguments = json!({ "project": "lib", "sourceMap": false, "include": ["a", "b"] });
        assert_eq!(
            get_sorted_args(json!({ "configFile": "k.js", "ngConfig": { "testArguments": arguments } })).unwrap(),
            "test --include=a --include=b --karma-config=k.js --project=lib --source-map=false"
        );
    }

    #[test]
    fn rejects_test_arguments_with_leading_dashes() {
        assert!(get_sorted_args(json!({ "ngConfig": { "testArguments": { "--project": "lib" } } })).is_err());
    }
}
