//! `hotmut init`: proposes a config from the project's contents, lets the user correct it, and writes it.

use std::io::Write;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::plugins::LoadedPlugins;
use crate::cancellation::{Cancellation, StopCondition};
use crate::config::{Options, RunRequest, Settings, find_config_file, resolve_options};
use crate::error::{Error, IoContext, Result};
use crate::glob::split_outside_groups;
use crate::model::Host;
use crate::pipeline::RunnerSelector;
use crate::project::{FileSelection, Project};
use crate::report::RunContext;
use crate::runner::{self, Runner, RunnerKind, has_dependency, read_manifest};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub enum ConfigFormat {
    Json,
    Mjs,
}

/// Prints a text, and returns the line that the user enters, or `None` at the end of the input.
pub type Prompt<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// Returns the text to print. Without `prompt`, the proposed settings are written unchanged.
pub fn create_config_file(host: &Host, mut format: Option<ConfigFormat>, prompt: Option<Prompt>) -> Result<String> {
    let directory = &host.dir;
    if let Some(path) = find_config_file(directory, None)? {
        let name = path.file_name().unwrap_or_default().display();
        return Err(Error::Config(format!("The config file {name} already exists. Edit it, or remove it first.")));
    }
    let options = &Options::default();
    let project = Project::scan(directory, options, &options.mutate)?;
    let context = &RunContext { options, request: &RunRequest::new(options), host, emit: &|_| {} };
    let stop = StopCondition { cancellation: &Cancellation::default(), deadline: None };
    // If the tests fail, the published modules are proposed.
    let _ = RunnerSelector { project: &project, context, stop }.observe_sources(true);
    let manifest = read_manifest(directory)?;
    let mut settings = propose_settings(&project, &manifest);
    if let Some(prompt) = prompt {
        prompt_for_settings(&mut settings, &project, &manifest, prompt)?;
        if format.is_none() {
            format = prompt_until_valid(prompt, "Format (json, mjs) [json]: ", parse_format)?;
        }
    }
    let advice = check_runnable(&settings, &project)
        .map_or_else(|error| format!("Before you run hotmut: {error}"), |()| "Now run: npx hotmut".to_owned());
    let (name, text) = render_file(omit_defaults(&settings), format);
    let path = directory.join(name);
    std::fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_action("write", &path)?;
    Ok(format!("Wrote {name}:\n\n{text}\n{advice}\n"))
}

fn parse_format(text: &str) -> Result<ConfigFormat> {
    serde_json::from_value(json!(text.to_lowercase())).map_err(|_| Error::Config("Answer json or mjs.".to_owned()))
}

fn count_files(project: &Project, patterns: &[String]) -> Result<usize> {
    Ok(FileSelection::from_patterns(project, patterns)?.read_sources(project)?.len())
}

/// `null` leaves an option at its default.
fn propose_settings(project: &Project, manifest: &Value) -> Settings {
    let has_file = |name: &str| project.directory.join(name).exists();
    let mut settings = json!({ "testRunner": null, "mutate": null, "reporters": Options::default().reporters });
    // With `testRunner`, the rest of a longer script would no longer apply.
    let is_plain_script = manifest["scripts"]["test"].as_str().is_none_or(|script| {
        script.contains("no test specified")
            || script.split(' ').skip(1).all(|word| ["run", "start", "test"].contains(&word))
    });
    let runner = Runner::from_options(project, &Options::default()).ok().filter(|_| is_plain_script);
    settings["testRunner"] = json!(
        runner.filter(|runner| runner.is_selectable && runner.kind == RunnerKind::Adapter).map(|runner| runner.name)
    );
    if has_dependency(manifest, "react-scripts") && settings["testRunner"] == "jest" {
        settings["jest"] = json!({ "projectType": "create-react-app" });
    }
    if has_file("angular.json") && has_dependency(manifest, "karma") {
        settings["testRunner"] = json!("karma");
        settings["mutate"] = json!(["src/**/*.ts", "!src/**/*.spec.ts", "!src/test.ts", "!src/environments/*.ts"]);
        settings["karma"] = json!({ "projectType": "angular-cli", "config": { "browsers": ["ChromeHeadless"] } });
        if has_file("karma.conf.js") {
            settings["karma"]["configFile"] = json!("karma.conf.js");
        }
    }
    if settings["mutate"].is_null() && FileSelection::needs_inference(project, &Options::default().mutate) {
        settings["mutate"] = json!(Some(project.infer_sources()).filter(|paths| !paths.is_empty()));
    }
    serde_json::from_value(settings).unwrap_or_default()
}

fn prompt_for_settings(settings: &mut Settings, project: &Project, manifest: &Value, prompt: Prompt) -> Result<()> {
    // Returns the value of `option` after the answer.
    let mut prompt_for = |label: &str, option: &str, default_label: &str, parse: fn(&str) -> Result<Value>| {
        let proposal = match settings.get(option) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
            _ => default_label.to_owned(),
        };
        let apply_answer = |answer: &str| {
            let mut changed = settings.clone();
            changed.insert(option.to_owned(), parse(answer)?);
            let options = validate_settings(&changed)?;
            if option == "mutate" && count_files(project, &options.mutate)? == 0 {
                return Err(Error::Config("No file matches these globs.".to_owned()));
            }
            Ok(changed)
        };
        if let Some(changed) = prompt_until_valid(prompt, &format!("{label} [{proposal}]: "), apply_answer)? {
            *settings = changed;
        }
        Ok(settings.get(option).cloned().unwrap_or_default())
    };
    let parse_list = |text: &str| Ok(split_outside_groups(text, ',').into_iter().map(str::trim).collect());
    let parse_text = |text: &str| Ok(json!(text));
    let runners = format!("Test runner ({})", runner::list_runner_names().collect::<Vec<_>>().join(", "));
    if prompt_for(&runners, "testRunner", "detected at each run", parse_text)? == "command" {
        prompt_for("Command that runs the tests", "commandRunner", "npm test", |text| Ok(json!({ "command": text })))?;
    }
    prompt_for("Files to mutate, as globs with commas", "mutate", "the sources in src and lib", parse_list)?;
    prompt_for("Command that builds before the tests", "buildCommand", "none", parse_text)?;
    if has_dependency(manifest, "typescript") && project.directory.join("tsconfig.json").exists() {
        let parse_checkers = |text: &str| match text.to_lowercase().as_str() {
            "y" | "yes" => Ok(json!(["typescript"])),
            "n" | "no" => Ok(Value::Null),
            _ => Err(Error::Config("Answer yes or no.".to_owned())),
        };
        prompt_for("Exclude the mutants that do not compile (yes, no)", "checkers", "no", parse_checkers)?;
    }
    let reporters = format!("Reporters ({})", crate::report::list_reporter_names().collect::<Vec<_>>().join(", "));
    prompt_for(&reporters, "reporters", "", parse_list).map(drop)
}

fn omit_defaults(settings: &Settings) -> Settings {
    settings.clone().into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn validate_settings(settings: &Settings) -> Result<Options> {
    let options = resolve_options(omit_defaults(settings), Settings::new())?.options;
    LoadedPlugins::default().check_names(&options).map(|()| options)
}

/// Fails with the error that would end a run before its baseline.
fn check_runnable(settings: &Settings, project: &Project) -> Result<()> {
    let options = validate_settings(settings)?;
    FileSelection::from_patterns(project, &options.mutate)?.validate(&options.mutate, &mut Vec::new())?;
    Runner::from_options(project, &options).map(drop)
}

/// Returns the config file's name and text.
fn render_file(mut settings: Settings, format: Option<ConfigFormat>) -> (&'static str, String) {
    if format == Some(ConfigFormat::Mjs) {
        // An import of `defineConfig` would fail where hotmut runs by `npx` alone.
        let text = format!("/** @type {{import('hotmut').Options}} */\nexport default {:#};\n", json!(settings));
        return ("hotmut.config.mjs", text);
    }
    settings.shift_insert(0, "$schema".to_owned(), json!("./node_modules/hotmut/dist/schema.json"));
    ("hotmut.config.json", format!("{:#}\n", json!(settings)))
}

/// Returns `None` if the user accepts the proposal with an empty line.
fn prompt_until_valid<T>(prompt: Prompt, question: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    let mut error_line = String::new();
    loop {
        let line = prompt(&format!("{error_line}{question}"));
        let line = line.ok_or_else(|| Error::Config("The input has ended, and nothing was written.".to_owned()))?;
        match Some(line.trim()).filter(|answer| !answer.is_empty()).map(&parse).transpose() {
            Err(error) => error_line = format!("{error}\n"),
            answer => return answer,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let directory = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(directory.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(directory.path().join(path), text).unwrap();
        }
        directory
    }

    fn create_host(directory: &tempfile::TempDir) -> Host {
        let host = json!({ "dir": directory.path(), "node": "node", "nodeVersion": "", "workerDir": "", "reportViewer": "",
            "isTerminal": false, "supportsColor": false });
        serde_json::from_value(host).unwrap()
    }

    fn read_config(directory: &tempfile::TempDir) -> Value {
        Value::Object(crate::config::read_json(&directory.path().join("hotmut.config.json")).unwrap())
    }

    #[test]
    fn proposes_settings_from_the_project() {
        let react_manifest =
            r#"{ "scripts": { "test": "react-scripts test" }, "dependencies": { "react-scripts": "5" } }"#;
        let jest = ("node_modules/jest/package.json", r#"{ "version": "29.0.0" }"#);
        let angular = [("package.json", r#"{ "devDependencies": { "karma": "6" } }"#), ("angular.json", "{}")];
        for (files, pointer, expected) in [
            (
                &[("package.json", react_manifest), jest, ("src/a.js", "")][..],
                "/jest/projectType",
                json!("create-react-app"),
            ),
            (&angular, "/karma/projectType", json!("angular-cli")),
            (&[("package.json", r#"{ "main": "./a.js" }"#), ("a.js", "")], "/mutate", json!(["a.js"])),
            (&[("package.json", "{}"), ("app/a.ts", ""), ("index.js", "")], "/mutate", json!(["index.js"])),
        ] {
            let directory = create_project(files);
            create_config_file(&create_host(&directory), None, None).unwrap();
            assert_eq!(read_config(&directory).pointer(pointer), Some(&expected));
        }
    }

    #[test]
    fn reports_the_error_that_would_end_a_run() {
        let directory = create_project(&[("package.json", r#"{ "scripts": { "test": "mocha" } }"#), ("src/a.js", "")]);
        assert!(
            create_config_file(&create_host(&directory), None, None).unwrap().contains("npm install --save-dev mocha")
        );
    }

    #[test]
    fn prompts_again_after_an_invalid_answer() {
        let manifest = r#"{ "devDependencies": { "typescript": "5" } }"#;
        let directory = create_project(&[("package.json", manifest), ("tsconfig.json", "{}"), ("x/a.ts", "")]);
        let answers =
            ["comand", "command", "ava", "y/*.ts", "x/*.{js,ts}, !x/b.ts", "", "maybe", "Y", "json", "yaml", ""];
        let (mut answers, mut output) = (answers.into_iter(), String::new());
        let mut prompt = |text: &str| {
            output += text;
            answers.next().map(String::from)
        };
        create_config_file(&create_host(&directory), None, Some(&mut prompt)).unwrap();
        let expected = json!({
            "$schema": "./node_modules/hotmut/dist/schema.json",
            "testRunner": "command",
            "commandRunner": { "command": "ava" },
            "mutate": ["x/*.{js,ts}", "!x/b.ts"],
            "checkers": ["typescript"],
            "reporters": ["json"],
        });
        assert_eq!(read_config(&directory), expected);
        assert!(output.contains("Did you mean \"command\"?") && output.contains("No file matches"), "{output}");
    }

    #[test]
    fn writes_nothing_if_the_input_ends() {
        let directory = create_project(&[]);
        assert!(create_config_file(&create_host(&directory), None, Some(&mut |_| None)).is_err());
        assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
    }
}
