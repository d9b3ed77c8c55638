use std::path::Path;

use serde_json::{Value, json};

use super::definition::RunnerPackage;
use super::observation::Invocation;
use super::*;
use crate::config::Options;
use crate::error::Result;
use crate::project::Project;

/// A project with the `test` script `script`, all runners, and two files that require `import`.
fn with_project<T>(script: &str, import: &str, options: Value, work: impl FnOnce(&Project, &Options) -> T) -> T {
    let directory = tempfile::tempdir().unwrap();
    let write = |path: &str, text: String| {
        std::fs::create_dir_all(directory.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(directory.path().join(path), text).unwrap();
    };
    write("package.json", json!({ "scripts": { "test": script } }).to_string());
    ["test/a.js", "test/b.js"].iter().for_each(|path| write(path, format!("require('{import}')")));
    for RunnerPackage { name, tested_majors } in known::ALL.iter().flat_map(|definition| &definition.package) {
        let manifest = json!({ "version": format!("{}.0.0", tested_majors.end()), "bin": "bin.js" });
        write(&format!("node_modules/{name}/package.json"), manifest.to_string());
    }
    let options = serde_json::from_value(options).unwrap();
    work(&Project::scan(directory.path(), &options, &options.mutate).unwrap(), &options)
}

fn select_runner(script: &str, import: &str, options: Value) -> Result<Runner> {
    with_project(script, import, options, Runner::from_options)
}

/// `commands` are the observed invocations, each a package and its arguments.
fn select_observed(commands: &[&str], options: Value, observation: Observation) -> Runner {
    let parse_command = |command: &&str| {
        let mut words = command.split(' ').map(String::from);
        Invocation { package: words.next().unwrap(), args: words.collect(), ..Invocation::default() }
    };
    let observation = Observation { invocations: commands.iter().map(parse_command).collect(), ..observation };
    with_project("x", "", options, |project, options| {
        let reference = ReferenceCommand::find(project).unwrap().unwrap();
        Runner::from_observation(project, options, reference, &observation).unwrap()
    })
}

#[test]
fn takes_the_runner_and_all_arguments_from_the_reference_run() {
    for (commands, expected) in [
        (&["vitest run unit --exclude a"][..], "vitest run unit --exclude a"),
        (&["jest-cli --ci unit -t name"], "jest --ci unit -t name"),
        (&["react-scripts test -t name"], "jest -t name --createReactApp"),
        (&["mocha -r x spec"], "mocha -r x spec"),
        (&["@cucumber/cucumber -p ci"], "cucumber -p ci"),
        (&["karma start k.js"], "karma start k.js"),
        (&["mocha a", "mocha b"], "command "),
        // It has started no test file.
        (&["node"], "command "),
        (&[], "command "),
    ] {
        let runner = select_observed(commands, json!({}), Observation::default());
        assert_eq!(format!("{} {}", runner.name, runner.args.join(" ")), expected);
        assert!(runner.warnings.is_empty());
    }
}

#[test]
fn an_option_replaces_only_its_own_flag_of_the_reference_run() {
    let options = json!({ "jest": { "configFile": "b.js" } });
    let runner = select_observed(&["jest -c a.js unit --env=node"], options, Observation::default());
    assert_eq!(runner.args, ["unit", "--env=node", "--config=b.js"]);
}

#[test]
fn groups_the_files_that_the_runner_has_started() {
    let test_files = || vec!["test/a.js".to_owned(), "test/b.js".to_owned()];
    let select = |command| {
        select_observed(&[command], json!({}), Observation { test_files: test_files(), ..Default::default() })
    };
    assert_eq!(["node", "tap", "tape"].map(|command| select(command).test_groups.len()), [2, 2, 1]);
}

#[test]
fn compares_with_the_reference_only_if_it_passes_and_runs_the_same_tests() {
    let compare = |options, observation| {
        let runner = select_observed(&["mocha a"], options, Observation { passed_test_count: Some(3), ..observation });
        (runner.matches_reference, runner.expected_test_count)
    };
    assert_eq!(compare(json!({}), Observation::default()), (true, Some(3)));
    assert_eq!(
        compare(json!({}), Observation { failure: Some(String::new()), ..Default::default() }),
        (false, Some(3))
    );
    assert_eq!(compare(json!({ "mochaOptions": { "spec": ["b"] } }), Observation::default()), (false, None));
    assert_eq!(compare(json!({ "testFiles": ["test/a.js"] }), Observation::default()), (false, None));
}

#[test]
fn configured_runner_ignores_the_script_of_another_runner() {
    let select = |name: &str| select_runner("TZ=UTC mocha spec", "", json!({ "testRunner": name })).unwrap();
    assert_eq!((select("Mocha").args, select("Mocha").env.len()), (vec!["spec".to_owned()], 1));
    assert_eq!((select("jasmine").args, select("jasmine").env.len()), (Vec::new(), 0));
    assert_eq!(select("bun").name, "plugin");
}

#[test]
fn configured_runner_takes_its_config_from_the_script_but_no_filter() {
    let runner = select_runner("vitest run unit -c v.js -t name", "", json!({ "testRunner": "vitest" })).unwrap();
    assert_eq!(runner.args, ["--config=v.js"]);
}

#[test]
fn selects_the_adapter_of_tap_files_by_their_imports() {
    let select = |script, import| {
        let runner = select_runner(script, import, json!({ "testRunner": "tap" })).unwrap();
        (runner.name, runner.test_groups.len())
    };
    assert_eq!(select("tape test/*.js", "tape"), ("tape", 1));
    assert_eq!(select("", "tape"), ("tape", 2));
    assert_eq!(select("node --test", "node:test"), ("node", 2));
    assert_eq!(select("tape test", "tap"), ("tap", 2));
}

#[test]
fn fills_the_placeholders_of_tap_node_args() {
    let node_args = json!(["-r", "{{hookFile}}", "--import", "tsx", "ava/cli.js", "{{testFile}}", "--tap"]);
    let runner = select_runner("", "ava", json!({ "testRunner": "tap", "tap": { "nodeArgs": node_args } })).unwrap();
    let PlainCommand::Node(build_args) = runner.plain_command else { panic!("expected a Node command") };
    let args = [runner.node_args.clone(), build_args(&runner, vec!["a.js".to_owned()], Path::new(""))].concat();
    assert_eq!(args.join(" "), "--import tsx ava/cli.js a.js --tap");
}

#[test]
fn rejects_test_files_for_a_runner_that_cannot_apply_them() {
    let error = select_runner("karma start", "", json!({ "testFiles": ["test/a.js"] })).unwrap_err();
    assert!(error.to_string().contains("Put the files in Karma's config"), "{error}");
}

#[test]
fn each_adapter_has_an_entry_module() {
    let adapters = Path::new(env!("CARGO_MANIFEST_DIR")).join("js/worker/adapters");
    for runner in known::ALL.iter().filter(|definition| definition.kind == RunnerKind::Adapter) {
        assert!(adapters.join(runner.name).join("index.ts").is_file(), "{}", runner.name);
    }
}

#[test]
fn warns_about_an_untested_major_version() {
    let warning = known::get_definition("mocha").check_version("9.1.0").unwrap();
    assert!(warning.starts_with("hotmut is tested with mocha 10 to 12, not 9.1.0."), "{warning}");
}
