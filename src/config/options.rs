//! The only definition of the options. Flags, validation, help, types, the JSON Schema and the manual derive from it.

use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::values::*;
use crate::model::Shard;

/// The variable that contains the dashboard's API key. It is hidden from tests, so their messages cannot contain it.
pub const DASHBOARD_KEY_VARIABLE: &str = "STRYKER_DASHBOARD_API_KEY";
const EXTENSIONS: &str = "+(cjs|mjs|js|ts|mts|cts|jsx|tsx|html|vue|svelte)";

/// Unvalidated options, as a config file or the caller has specified them.
pub type Settings = Map<String, Value>;

/// The JSON Schema of [`Options`].
pub static SCHEMA: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(Options).to_value());

/// Declares a group of options, each as `name: Type [= default] [; affects_verdicts = false]`. A change to a top-level
/// option invalidates the stored verdicts, unless it declares that it does not affect them.
macro_rules! options {
    ($(#[$meta:meta])* $name:ident { $(
        $(#[$field_meta:meta])* $field:ident: $type:ty $(= $default:expr)? $(; affects_verdicts = $affects:literal)?,
    )* }) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        #[schemars(inline)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl $name {
            /// The name of each field, and whether it affects verdicts.
            pub const FIELDS: &[(&str, bool)] = &[$((stringify!($field), options!(@first $($affects,)? true)),)*];
        }

        #[allow(clippy::derivable_impls, reason = "some groups have no default of their own")]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: options!(@first $($default,)? Default::default()),)* }
            }
        }
    };
    (@first $value:expr $(, $fallback:expr)?) => { $value };
}

/// The patterns of the source files, without tests, whose paths start with the glob `prefix`.
pub(crate) fn get_source_patterns(prefix: &str) -> Vec<String> {
    vec![
        format!("{prefix}**/!(*.+(s|S)pec|*.+(t|T)est).{EXTENSIONS}"),
        format!("!{prefix}**/__tests__/**/*.{EXTENSIONS}"),
    ]
}

fn to_strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

options!(Options {
    /// Color the output on a terminal, unless `NO_COLOR` is set.
    #[schemars(extend("flagSyntax" = "lenientBoolean"))]
    allow_console_colors: bool = true; affects_verdicts = false,
    /// Succeed, with no report, when there are no tests.
    allow_empty: bool; affects_verdicts = false,
    /// Plugins to load after those of `plugins`.
    append_plugins: Vec<String>,
    /// Check this many verdicts, or `all`, by editing the source file and running the plain test command.
    #[schemars(with = "Option<NumberOrText>", extend("tsType" = "number | 'all' | null"))]
    audit: Option<Parsed<AuditCount>>; affects_verdicts = false,
    /// A command to run in the sandbox after instrumenting and before the tests.
    #[schemars(extend("short" = "b"))]
    #[serde(deserialize_with = "deserialize_non_empty")]
    build_command: Option<String>,
    /// Flags for the Node processes that run the checkers.
    #[schemars(extend("flagSyntax" = "spaceSeparated"))]
    checker_node_args: Vec<String>; affects_verdicts = false,
    /// `typescript`, or the names of Checker plugins. A mutant that one of them rejects is a CompileError.
    checkers: Vec<String>; affects_verdicts = false,
    /// `always` deletes the sandbox after each run. Otherwise it is kept, so that the runners' caches are reused.
    #[schemars(extend("flagSyntax" = "lenientBoolean"))]
    clean_temp_dir: CleanTempDir = CleanTempDir::Flag(true); affects_verdicts = false,
    /// Options of the `command` runner.
    command_runner: CommandRunner,
    /// The number of workers, or a percentage of the cores such as `50%`. Default: all cores, minus one if there are more than four.
    #[schemars(with = "Option<NumberOrText>", extend("short" = "c", "tsType" = "number | `${number}%` | null"))]
    concurrency: Option<Parsed<WorkerCount>>; affects_verdicts = false,
    /// `perTest` runs a mutant against the test files that cover it. `all` runs every test file for each covered mutant, and `off` for every mutant.
    coverage_analysis: CoverageAnalysis,
    /// Options of the `clear-text` reporter.
    clear_text_reporter: ClearText; affects_verdicts = false,
    /// Options of the `cucumber` runner.
    cucumber: Cucumber,
    /// Options of the `dashboard` reporter.
    dashboard: Dashboard; affects_verdicts = false,
    /// Test only the mutants on the lines that this unified diff adds or changes.
    #[schemars(extend("flag" = false))]
    diff: Option<String>; affects_verdicts = false,
    /// Continue after a failing test, so that `killedBy` lists every test that fails. This disables hot runs.
    disable_bail: bool; affects_verdicts = false,
    /// Prevent type errors from failing ts-jest, ts-node and compilers that a command starts. A glob limits the files that get `// @ts-nocheck`.
    disable_type_checks: FlagOrGlob = FlagOrGlob::Flag(true),
    /// Stop after the baseline, which is the run of the unmutated tests.
    dry_run_only: bool; affects_verdicts = false,
    /// Abort the baseline when no test has finished for this many minutes.
    dry_run_timeout_minutes: f64 = 5.0; affects_verdicts = false,
    /// Options of the `event-recorder` reporter.
    event_reporter: EventReporter; affects_verdicts = false,
    /// The lowest level of the messages to write to `stryker.log`.
    file_log_level: LogLevel = LogLevel::Off; affects_verdicts = false,
    /// With `incremental`, test every mutant in scope again.
    force: bool; affects_verdicts = false,
    /// Options of the `html` reporter.
    html_reporter: HtmlReporter; affects_verdicts = false,
    /// Calls whose mutants are reported as Ignored, with those of their arguments, such as `console.*`.
    ignore_calls: Vec<String>; affects_verdicts = false,
    /// Files to exclude from the sandbox and from `mutate`. `/` anchors a pattern, `!` negates it, and the last match applies.
    ignore_patterns: Vec<String>,
    /// `angular`, or the names of Ignore plugins.
    ignorers: Vec<String>; affects_verdicts = false,
    /// Report mutants that run only while modules load as Ignored.
    ignore_static: bool; affects_verdicts = false,
    /// Reuse the stored verdicts that are still valid, and write `incrementalFile`.
    incremental: bool; affects_verdicts = false,
    /// A report with the data that `incremental` needs, for environments that do not keep the store.
    incremental_file: String = "reports/stryker-incremental.json".to_owned(); affects_verdicts = false,
    /// Instrument the project's own files instead of a copy, and restore them afterwards.
    in_place: bool; affects_verdicts = false,
    /// The path of Jasmine's config file.
    jasmine_config_file: Option<String>,
    /// Options of the `jest` runner.
    jest: Jest,
    /// Options of the `json` reporter.
    json_reporter: JsonReporter; affects_verdicts = false,
    /// Options of the `karma` runner.
    karma: Karma,
    /// The lowest level of the messages to print. `debug` shows each test file's isolation level and each step of each mutant.
    log_level: LogLevel; affects_verdicts = false,
    /// Stop when this run has found this many mutants with the status Survived.
    #[schemars(extend("flag" = "max-alive"))]
    max_alive: Option<u32>; affects_verdicts = false,
    /// Stop after this duration, such as `10m` or `1 hour 30 minutes`.
    #[schemars(with = "Option<String>", extend("flag" = "max-runtime"))]
    max_runtime: Option<Parsed<Duration>>; affects_verdicts = false,
    /// Replace a worker after this many mutants. With 0, only a worker that has grown by 450 MB is replaced.
    max_test_runner_reuse: u32; affects_verdicts = false,
    /// A JSON file whose `file-prio` lists the files to test first.
    metadata: Option<String>; affects_verdicts = false,
    /// Mocha's options, by their names in `.mocharc`.
    mocha_options: Map<String, Value>,
    /// Test only these mutants again, and show the tests' output. Each is an id, or `file:line` for all that begin there.
    #[schemars(with = "Option<TextOrList>", extend("flagSyntax" = "commaSeparated", "tsType" = "string | string[] | null"))]
    #[serde(deserialize_with = "deserialize_comma_separated")]
    mutant: Option<String>; affects_verdicts = false,
    /// What to mutate: files, directories, globs, `!` globs to exclude, and ranges such as `src/a.js:10-20`. Default: the sources in `src` and `lib`, without tests.
    #[schemars(extend("short" = "m"))]
    mutate: Vec<String> = get_source_patterns("{src,lib}/"); affects_verdicts = false,
    /// Which mutants to generate.
    mutator: MutatorOptions; affects_verdicts = false,
    /// Test only the mutants of these mutators.
    #[schemars(extend("flag" = "mutator"))]
    mutators: Vec<String>; affects_verdicts = false,
    /// The config file's own values of the options that the caller has set, or `null` where it has none.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Map::is_empty")]
    overridden: Map<String, Value>; affects_verdicts = false,
    /// The top-level settings that are not options of hotmut. The host adds them if there are plugins to read them.
    #[schemars(skip)]
    #[serde(skip_serializing_if = "Map::is_empty")]
    plugin_options: Map<String, Value>,
    /// Plugins written for StrykerJS: package names, paths, or patterns with `*`.
    plugins: Vec<String> = to_strings(&["@stryker-mutator/*"]),
    /// Any of `clear-text`, `progress`, `progress-append-only`, `dots`, `json`, `html`, `markdown`, `sarif`, `github`, `dashboard` and `event-recorder`, or the names of Reporter plugins.
    reporters: Vec<String> = to_strings(&["clear-text", "progress", "html"]); affects_verdicts = false,
    /// With `incremental`, also test this many of the oldest verdicts again, or a percentage such as `10%`.
    #[schemars(with = "Option<NumberOrText>", extend("flag" = "retest-oldest", "tsType" = "number | `${number}%` | null"))]
    retest_oldest: Option<Parsed<Amount>>; affects_verdicts = false,
    /// Test one part of the mutants, such as `2/4`. `hotmut merge` merges the parts.
    #[schemars(with = "Option<String>", extend("tsType" = "`${number}/${number}` | null"))]
    shard: Option<Parsed<Shard>>; affects_verdicts = false,
    /// Test only the mutants on lines changed since the merge base with this git ref, and those that changed tests cover.
    since: Option<String>; affects_verdicts = false,
    /// Link `node_modules` into the sandbox.
    #[schemars(extend("flagSyntax" = "scalar"))]
    symlink_node_modules: bool = true,
    /// Options of the `tap` runner.
    tap: Tap,
    /// StrykerJS's working directory, which is excluded from the sandbox.
    temp_dir_name: String = ".stryker-tmp".to_owned(); affects_verdicts = false,
    /// Globs that limit the test files.
    #[schemars(extend("short" = "t"))]
    test_files: Vec<String>,
    /// One of `vitest`, `jest`, `mocha`, `jasmine`, `cucumber`, `karma`, `node`, `tap` and `command`, or the name of a TestRunner plugin. Default: detected from `package.json`.
    test_runner: Option<String>; affects_verdicts = false,
    /// Flags for the Node processes that run the tests.
    #[schemars(extend("flagSyntax" = "spaceSeparated"))]
    test_runner_node_args: Vec<String>,
    /// The scores that color the report, and the one below which the run fails.
    thresholds: Thresholds; affects_verdicts = false,
    /// A mutant's timeout is this factor times the tests' baseline duration, plus `timeoutMS`.
    timeout_factor: f64 = 1.5,
    /// The fixed part of a mutant's timeout, in milliseconds.
    #[serde(rename = "timeoutMS")]
    timeout_ms: f64 = 5000.0,
    /// Show the time spent on each activity, and the slowest test groups and mutants.
    timings: bool; affects_verdicts = false,
    /// The config file of the `typescript` checker.
    tsconfig_file: String = "tsconfig.json".to_owned(); affects_verdicts = false,
    /// Options of the `typescript` checker.
    typescript_checker: TypescriptChecker; affects_verdicts = false,
    /// Options of the `vitest` runner.
    vitest: Vitest,
    /// `false`, or an object with `unknownOptions`, `unserializableOptions` or `slow` set to `false`, silences warnings.
    warnings: Warnings = Warnings::All(true); affects_verdicts = false,
});

options!(
    #[schemars(extend("allowsUnknownKeys" = true))]
    CommandRunner {
        /// The shell command that runs the tests. Any non-zero exit code kills the mutant.
        command: String = "npm test".to_owned(),
    }
);

options!(#[schemars(extend("allowsUnknownKeys" = true))] ClearText {
    /// Color the report.
    allow_color: bool = true,
    /// Mark each status with an emoji.
    allow_emojis: bool,
    /// List the tests that ran for each mutant that survived. Default: only when all undetected mutants are listed.
    log_tests: Option<bool>,
    /// The maximum number of tests that `logTests` lists. Default: 3.
    max_tests_to_log: Option<usize>,
    /// List the tests with the number of mutants that each killed. Default: if there are at most 30.
    report_tests: Option<bool>,
    /// List all undetected mutants, or none. Default: the ten most useful.
    report_mutants: Option<bool>,
    /// Print the table of scores.
    report_score_table: bool = true,
    /// Omit files with a score of 100% from the table.
    skip_full: bool,
});

options!(Cucumber {
    /// Globs of the feature files.
    features: Vec<String>,
    /// Tag expressions that scenarios must match.
    tags: Vec<String>,
    /// The profile in Cucumber's config file.
    profile: Option<String>,
});

options!(Dashboard {
    /// The project's name, such as `github.com/owner/name`. Default: detected from the CI service.
    project: Option<String>,
    /// The branch or tag. Default: detected from the CI service.
    version: Option<String>,
    /// The part of the project that the report describes.
    module: Option<String>,
    /// `mutationScore` uploads the score alone.
    report_type: ReportType,
    /// The URL of the dashboard's API.
    base_url: String = "https://dashboard.stryker-mutator.io/api/reports".to_owned(),
});

options!(EventReporter {
    /// Where the `event-recorder` reporter writes its files.
    base_dir: String = "reports/mutation/events".to_owned(),
});

options!(HtmlReporter {
    /// Where the `html` reporter writes its page.
    file_name: String = "reports/mutation/mutation.html".to_owned(),
});

options!(JsonReporter {
    /// Where the `json` reporter writes its report.
    file_name: String = "reports/mutation/mutation.json".to_owned(),
});

options!(Jest {
    /// `create-react-app` takes the config from `react-scripts`.
    project_type: JestProjectType,
    /// The path of Jest's config file.
    config_file: Option<String>,
    /// Settings that override Jest's config.
    config: Option<Map<String, Value>>,
    /// Has no effect: tests are selected by their coverage.
    enable_find_related_tests: bool = true,
});

options!(Karma {
    /// `angular-cli` runs Karma through `ng test`.
    project_type: KarmaProjectType,
    /// The path of Karma's config file.
    config_file: Option<String>,
    /// Settings that override Karma's config.
    config: Option<Map<String, Value>>,
    /// `testArguments` contains the flags of `ng test`.
    ng_config: Map<String, Value>,
});

options!(MutatorOptions {
    /// Names of mutators whose mutants are reported as Ignored.
    excluded_mutations: Vec<String>,
    /// Has no effect: the parser accepts all standard syntax, JSX and decorators.
    plugins: Option<Vec<Value>>,
    /// Has no effect: the parser accepts both kinds of decorator.
    legacy_decorators: bool = true,
});

options!(Tap {
    /// Globs of the test files. Default: scripts in `test`, `tests`, `__test__` and `__tests__`, or named `*.test`, `*.tests` or `*.spec`.
    test_files: Vec<String> = to_strings(&[
        "{**/@(test|tests|__test__|__tests__)/**,**/*.@(test|tests|spec)}.@(cjs|mjs|js|jsx|ts|tsx|mts|cts)",
    ]),
    /// Node's arguments for each test file. `{{testFile}}` is replaced by the file's path.
    #[schemars(extend("flagSyntax" = "spaceSeparated"))]
    node_args: Vec<String>,
    /// `false` runs the rest of a file after a failure, as `disableBail` does.
    force_bail: bool = true,
});

options!(Thresholds {
    /// Scores at or above this are green.
    high: f64 = 80.0,
    /// Scores below this are red.
    low: f64 = 60.0,
    /// A score below this makes the exit code 1.
    r#break: Option<f64>,
});

options!(TypescriptChecker {
    /// Has no effect: every result is exact.
    prioritize_performance_over_accuracy: bool = true,
    /// Use `@typescript/native-preview`.
    experimental_native_preview: bool,
    /// The name of the compiler's package, or its alias.
    typescript_module: String = "typescript".to_owned(),
});

options!(Vitest {
    /// The path of Vitest's config file.
    config_file: Option<String>,
    /// The directory to search for tests.
    dir: Option<String>,
    /// Has no effect: tests are selected by their coverage.
    related: bool = true,
    /// Has no effect: tests run in processes, which can be terminated individually.
    pool: Option<String>,
});

impl Options {
    /// The options that a verdict can depend on, by their public names.
    pub fn list_verdict_options(&self) -> Settings {
        let Value::Object(mut options) = serde_json::json!(self) else { return Settings::new() };
        for (field, _) in Self::FIELDS.iter().filter(|(_, affects_verdicts)| !affects_verdicts) {
            let field = field.replace('_', "");
            options.retain(|name, _| !name.eq_ignore_ascii_case(&field));
        }
        options
    }

    /// The copy for a report. Reports get published, and plugin settings often contain tokens.
    pub fn to_published(&self) -> Self {
        Self { diff: None, overridden: Map::new(), plugin_options: Map::new(), ..self.clone() }
    }

    /// Whether a flag or the library's caller has set the option `name`.
    pub fn is_overridden(&self, name: &str) -> bool {
        self.overridden.contains_key(name)
    }

    /// The value of `mutate` without the caller's override. `None` if the caller has not overridden it.
    pub fn get_configured_mutate(&self) -> Option<Vec<String>> {
        Some(serde_json::from_value(self.overridden.get("mutate")?.clone()).unwrap_or_else(|_| Self::default().mutate))
    }

    pub fn get_worker_count(&self) -> usize {
        let Some(concurrency) = &self.concurrency else {
            let core_count = count_cores();
            return if core_count > 4 { core_count - 1 } else { core_count };
        };
        concurrency.value.0
    }

    /// Whether the tests continue after a failure.
    pub fn finds_all_killers(&self) -> bool {
        self.disable_bail || !self.tap.force_bail
    }

    /// Whether messages of `level` are printed or written to the log file.
    pub fn is_level_enabled(&self, level: LogLevel) -> bool {
        level >= self.log_level.min(self.file_log_level)
    }

    /// The path of the JSON report, with `extension` instead of `json`.
    pub fn get_report_path(&self, extension: &str) -> String {
        format!("{}.{extension}", self.json_reporter.file_name.trim_suffix(".json"))
    }
}

#[test]
fn lists_options_as_affecting_verdicts_unless_they_declare_otherwise() {
    let (overridden, plugin_options) =
        (Map::from_iter([("a".into(), 1.into())]), Map::from_iter([("b".into(), 1.into())]));
    let options = Options { overridden, plugin_options, ..Options::default() }.list_verdict_options();
    assert!(["timeoutMS", "buildCommand", "jest", "pluginOptions"].iter().all(|&name| options.contains_key(name)));
    assert!(!["mutate", "allowConsoleColors", "overridden"].iter().any(|&name| options.contains_key(name)));
    assert_eq!(options.len(), Options::FIELDS.iter().filter(|(_, affects_verdicts)| *affects_verdicts).count());
}
