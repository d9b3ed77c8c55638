//! Parses a command line to an [`Invocation`], which the host executes.

mod definition;
mod expanded_globs;
mod flags;

use clap::ArgMatches;
use serde::Serialize;
use serde_json::json;

use crate::commands::{ConfigFormat, ExplanationFormat, Job};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::report::Style;

const LOOPBACK: &str = "localhost";
const SERVER_DIFF_ERROR: &str = "A server does not support --diff-from-stdin. Use --since.";

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(tag = "command", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Invocation {
    /// With `readsDiff`, the host reads the option `diff` from standard input.
    Job {
        job: Job,
        reads_diff: bool,
        #[serde(flatten)]
        config: ConfigArguments,
    },
    Serve {
        channel: Channel,
        #[serde(flatten)]
        config: ConfigArguments,
    },
    Watch(ConfigArguments),
    Mcp(ConfigArguments),
    Init {
        format: Option<ConfigFormat>,
        is_interactive: bool,
    },
    /// The help or the version.
    Print {
        text: String,
    },
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct ConfigArguments {
    pub config_file: Option<String>,
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub overrides: Settings,
}

/// The transport of `hotmut serve`. Port 0 selects any free port.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(tag = "name", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Channel {
    Stdio,
    Socket { port: u16, address: String, prints_port: bool },
}

/// Parses the arguments that follow the program's name.
pub fn parse_args(args: impl IntoIterator<Item = String>) -> Result<Invocation> {
    let flags = flags::list_flags();
    let args = ["hotmut".to_owned()].into_iter().chain(flags::attach_switch_values(&flags, args));
    let matches = match definition::create_command(&flags).try_get_matches_from(args) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() => return Err(expanded_globs::convert_usage_error(&error)),
        Err(help) => return Ok(Invocation::Print { text: help.to_string() }),
    };
    let (name, matches) = matches.subcommand().unwrap_or(("run", &matches));
    if name == "serve" {
        return parse_serve(matches);
    } else if name == "init" {
        return Ok(Invocation::Init { format: get_value(matches, "format"), is_interactive: !matches.get_flag("yes") });
    }
    let (overrides, reads_diff) = (flags::read_overrides(&flags, matches), matches.get_flag("diff-from-stdin"));
    let config_argument = matches.try_get_one::<String>("configFile").ok().flatten().cloned();
    config_argument.iter().try_for_each(|path| expanded_globs::check_config_argument(path, &flags, matches))?;
    let config = ConfigArguments { config_file: config_argument.or(get_value(matches, "configFlag")), overrides };
    Ok(match name {
        "run" if matches.get_flag("watch") => Invocation::Watch(config),
        "mcp" if reads_diff => return Err(Error::Config(SERVER_DIFF_ERROR.to_owned())),
        "mcp" => Invocation::Mcp(config),
        "runServer" => {
            let channel = Channel::Socket { port: 0, address: LOOPBACK.to_owned(), prints_port: true };
            Invocation::Serve { channel, config }
        }
        _ => Invocation::Job { job: parse_job(name, matches, &config.overrides), reads_diff, config },
    })
}

fn parse_job(name: &str, matches: &ArgMatches, overrides: &Settings) -> Job {
    match name {
        "list" => Job::List { prints_json: matches.get_flag("json") },
        "merge" => Job::Merge { paths: get_values(matches, "paths") },
        "report" => {
            let sections = get_values(matches, "section");
            let default_style = (!overrides.contains_key("reporters") || !sections.is_empty()).then_some(Style::Plain);
            Job::Report { style: get_value(matches, "style").or(default_style), sections }
        }
        "explain" => Job::Explain {
            mutant: get_value(matches, "name").unwrap_or_default(),
            takes_samples: !matches.get_flag("no-values"),
            format: Some(match (matches.get_flag("json"), matches.get_flag("patch")) {
                (true, _) => ExplanationFormat::Json,
                (_, true) => ExplanationFormat::Patch,
                _ => ExplanationFormat::Text,
            }),
        },
        _ => Job::Run,
    }
}

fn parse_serve(matches: &ArgMatches) -> Result<Invocation> {
    // Node listens on every interface if the address is empty.
    let address = get_value(matches, "address").filter(|address: &String| !address.is_empty());
    let (port, address) = (matches.get_one("port").copied().unwrap_or(0), address.unwrap_or(LOOPBACK.to_owned()));
    let channel = match matches.get_one::<String>("channel").map(String::as_str) {
        Some("stdio") => Channel::Stdio,
        _ => Channel::Socket { port, address, prints_port: false },
    };
    match parse_args(["run".to_owned()].into_iter().chain(get_values(matches, "run")))? {
        Invocation::Job { reads_diff: true, .. } => Err(Error::Config(SERVER_DIFF_ERROR.to_owned())),
        Invocation::Job { config, .. } => Ok(Invocation::Serve { channel, config }),
        Invocation::Watch(_) => Err(Error::Config("A server does not support --watch. Omit it.".to_owned())),
        help => Ok(help),
    }
}

fn get_value<T: serde::de::DeserializeOwned>(matches: &ArgMatches, name: &str) -> Option<T> {
    serde_json::from_value(json!(matches.get_one::<String>(name)?)).ok()
}

fn get_values(matches: &ArgMatches, name: &str) -> Vec<String> {
    matches.get_many(name).into_iter().flatten().cloned().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::config::{CleanTempDir, Options, resolve_options};

    fn resolve(settings: Value, args: &[&str]) -> Options {
        let invocation = parse_args(args.iter().map(|&arg| arg.to_owned())).unwrap();
        let Invocation::Job { config, .. } = invocation else { panic!("expected a job") };
        resolve_options(serde_json::from_value(settings).unwrap(), config.overrides).unwrap().options
    }

    fn parse_line(line: &str) -> Value {
        json!(parse_args(line.split(' ').map(String::from)).unwrap())
    }

    #[test]
    fn flags_override_the_config_file() {
        let args =
            ["-m", "src/{a,b}.js,!c", "-c", "3", "--timeoutMS", "9", "--disableBail", "--symlinkNodeModules", "false"];
        let options = resolve(json!({ "mutate": ["a"], "thresholds": { "break": 50 } }), &args);
        assert_eq!(options.mutate, ["src/{a,b}.js", "!c"]);
        assert_eq!((options.get_worker_count(), options.timeout_ms, options.thresholds.r#break), (3, 9.0, Some(50.0)));
        assert!(options.disable_bail && !options.symlink_node_modules && options.is_overridden("mutate"));
    }

    #[test]
    fn accepts_the_flag_values_that_stryker_accepts() {
        let args = ["-b", "", "--checkers", "", "--allowConsoleColors", "FALSE", "--cleanTempDir", "1"];
        let options = resolve(json!({ "buildCommand": "tsc", "checkers": ["typescript"] }), &args);
        assert!(options.build_command.is_none() && options.checkers.is_empty() && !options.allow_console_colors);
        assert_eq!(options.clean_temp_dir, CleanTempDir::Flag(true));
    }

    #[test]
    fn splits_node_flags_on_spaces() {
        let options =
            resolve(json!({}), &["run", "--testRunnerNodeArgs", "--import tsx", "--commandRunner.command", "ava"]);
        assert_eq!(options.test_runner_node_args, ["--import", "tsx"]);
        assert_eq!(options.command_runner.command, "ava");
    }

    #[test]
    fn takes_the_config_file_as_a_flag_where_other_arguments_are_positional() {
        for line in
            ["a.json", "list a.json", "explain 3 --configFile a.json", "merge 1.json 2.json --configFile a.json"]
        {
            assert_eq!(parse_line(line)["configFile"], "a.json", "{line}");
        }
    }

    fn get_error(line: &str) -> String {
        parse_args(line.split(' ').map(String::from)).expect_err(line).to_string()
    }

    #[test]
    fn concatenates_repeated_lists_and_rejects_other_repeated_values() {
        let line =
            "-m a.js,b.js --mutate !b.js --mutant 1,2 --mutant a.js:3 --checkerNodeArgs --a --checkerNodeArgs --b";
        let options = resolve(json!({ "mutate": ["c.js"] }), &Vec::from_iter(line.split(' ')));
        assert_eq!(
            json!([options.mutate, options.checker_node_args]),
            json!([["a.js", "b.js", "!b.js"], ["--a", "--b"]])
        );
        assert_eq!(options.mutant.unwrap(), "1,2,a.js:3");
        assert_eq!(parse_line("--force --force")["overrides"], json!({ "force": true }));
        for line in ["-c 1 --concurrency 2", "list --since a --since b", "report --style json --style html"] {
            assert!(get_error(line).contains("cannot be used multiple times"), "{line}");
        }
    }

    #[test]
    fn has_a_flag_for_each_nested_option() {
        let line = r#"--thresholds.break 70 --jest.config {"a":1} --mochaOptions {"ui":"tdd"} --tap.nodeArgs --a"#;
        let options = resolve(json!({ "thresholds": { "high": 90 } }), &Vec::from_iter(line.split(' ')));
        assert_eq!((options.thresholds.r#break, options.thresholds.high), (Some(70.0), 90.0));
        let values = json!([options.jest.config, options.mocha_options, options.tap.node_args]);
        assert_eq!(values, json!([{ "a": 1 }, { "ui": "tdd" }, ["--a"]]));
    }

    #[test]
    fn takes_an_optional_boolean_after_a_switch() {
        let parsed = parse_line("--force=false --tap.forceBail false --timings true --inPlace a.json");
        let expected = json!({ "force": false, "inPlace": true, "tap": { "forceBail": false }, "timings": true });
        assert_eq!((&parsed["overrides"], &parsed["configFile"]), (&expected, &json!("a.json")));
    }

    #[test]
    fn does_not_take_a_path_of_an_expanded_glob_for_the_config_file() {
        for line in [
            "list -m src/age.js src/settings.js",
            "-m ./app/a.js ./app/deep/app.config.js",
            "-m app/a.js app/b.js app/c.js --force",
            "run -m app/a.js app/b.js app/c.js",
            "-m a.js -m app/a.js app/data.json",
            "-m api/a.js web/config.ts",
            "-m a.js vite.config.js",
            "-m app/a.js index.js",
            "-t test/a.js test/b.js",
            "--ignorePatterns dist/a.js dist/b.js",
            "serve stdio -- -m app/a.js app/b.js",
            "src/a.js",
        ] {
            assert!(get_error(line).contains("Quote a glob"), "{line}");
        }
        for line in [
            "-m src/a.js stryker.conf.js",
            "-m a.js .stryker.ci.js",
            "-m a.js my.json",
            "-m src/a.js ci.config.js",
            "-m src/a.js config/ci.conf.js",
            "-m src/a.ts mutation.mjs",
            "-m app/*.js app/my.js",
            "--reporters json my.js",
            "-m src/a.js --configFile src/b.js",
        ] {
            assert_eq!(parse_line(line)["configFile"], line.rsplit(' ').next().unwrap(), "{line}");
        }
        assert_eq!(parse_line("explain -m src/a.js src/a.js:3")["job"]["mutant"], "src/a.js:3");
    }

    #[test]
    fn listens_on_loopback_by_default() {
        for line in ["serve socket", "serve socket --address=", "runServer"] {
            assert_eq!(parse_line(line)["channel"]["address"], "localhost");
        }
        let parsed = parse_line("serve socket --port 81 --address ::1 -- my.json -c 2");
        assert_eq!(parsed["channel"], json!({ "name": "socket", "port": 81, "address": "::1", "printsPort": false }));
        assert_eq!((&parsed["configFile"], &parsed["overrides"]), (&json!("my.json"), &json!({ "concurrency": 2 })));
    }
}
