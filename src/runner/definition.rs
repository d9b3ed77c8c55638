//! The properties of a test runner that the other modules depend on.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::context::RunnerContext;
use super::observation::RunnerProgram;
use super::package::{Package, find_installed_package, parse_major};
use super::reference::ReferenceCommand;
use crate::config::Options;
use crate::error::Result;
use crate::sandbox::RunnerProperties;

/// How the tests are executed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RunnerKind {
    /// By the adapter in `js/worker/adapters/<name>`.
    Adapter,
    /// By one process for each test file, which prints TAP.
    Tap,
    /// By one shell command for all tests.
    Command,
}

/// What determines the list of test files.
#[derive(Debug, Clone, Copy)]
pub enum TestFileSource {
    /// The runner discovers them, and `testFiles` can restrict them.
    Discovered,
    /// They can be specified only in the named location, so `testFiles` is an error.
    FixedIn(&'static str),
    /// hotmut lists them with this function, which may select another runner based on their contents.
    Listed(fn(&RunnerContext) -> Result<(&'static Definition, TestGroups)>),
}

/// Test files. The files of one group run in one process.
pub type TestGroups = Vec<Vec<String>>;

pub fn create_group_per_file(files: Vec<String>) -> TestGroups {
    files.into_iter().map(|file| vec![file]).collect()
}

/// The command that runs tests without hotmut's worker.
#[derive(Debug, Clone, Copy)]
pub enum PlainCommand {
    /// `commandRunner.command`.
    Shell,
    /// The adapter's `runPlain`, for a runner with options that only its API accepts.
    Adapter,
    /// Node, with the arguments that this function returns for the test files (empty for all) and adapter directory.
    Node(fn(&Runner, Vec<String>, &Path) -> Vec<String>),
}

/// The npm package of a runner.
#[derive(Debug)]
pub struct RunnerPackage {
    pub name: &'static str,
    /// The major versions that hotmut's tests cover.
    pub tested_majors: RangeInclusive<u32>,
}

impl RunnerPackage {
    /// Resolves the package from `directory`, or from its `react-scripts` if the project has no copy of its own.
    pub fn locate(&self, directory: &Path) -> Result<Package> {
        let react_scripts = find_installed_package(directory, "react-scripts");
        let dependent = react_scripts.filter(|_| find_installed_package(directory, self.name).is_none());
        Package::resolve(dependent.as_deref().unwrap_or(directory), self.name)
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub kind: RunnerKind,
    /// Whether `name` is a documented value of `testRunner`.
    pub is_selectable: bool,
    pub package: Option<RunnerPackage>,
    pub programs: &'static [RunnerProgram],
    /// Whether the runner can replace the program of this package for the project in the given directory.
    pub supports_program: fn(&str, &Path) -> bool,
    pub test_files: TestFileSource,
    /// Returns a program to start instead of that of `package`.
    pub find_program: fn(&RunnerContext) -> Result<Option<PathBuf>>,
    /// Returns the runner's command-line arguments.
    pub get_args: fn(&RunnerContext) -> Result<Vec<String>>,
    /// Returns the Node flags that the runner's own options specify.
    pub get_node_args: fn(&Options) -> Vec<String>,
    /// Returns the Node flags that only a worker gets. The parameter is the adapter directory.
    pub get_worker_args: fn(&Path) -> Vec<String>,
    pub plain_command: PlainCommand,
    /// Whether one plain command can run several test groups in isolation from each other.
    pub isolates_groups: bool,
    /// Whether the runner's first process starts the workers.
    pub starts_workers: bool,
    /// Whether tests run in child processes of the worker.
    pub runs_tests_in_children: bool,
    /// Whether coverage is per test regardless of `coverageAnalysis`, as in StrykerJS.
    pub forces_per_test_coverage: bool,
    /// Whether the runner is a StrykerJS plugin, which needs the mutant table and a call of `dispose`.
    pub is_plugin: bool,
}

impl Definition {
    pub const DEFAULT: Self = Self {
        name: "",
        kind: RunnerKind::Adapter,
        is_selectable: true,
        package: None,
        programs: &[],
        supports_program: |_, _| true,
        test_files: TestFileSource::Discovered,
        find_program: |_| Ok(None),
        get_args: |_| Ok(Vec::new()),
        get_node_args: |_| Vec::new(),
        get_worker_args: |_| Vec::new(),
        // The whole suite is one test group. Without `testFiles`, the runner's own arguments select it.
        plain_command: PlainCommand::Node(|runner, files, _| {
            runner.build_command_line(runner.allowed_test_files.as_ref().map_or(vec![], |_| files))
        }),
        isolates_groups: false,
        starts_workers: false,
        runs_tests_in_children: false,
        forces_per_test_coverage: false,
        is_plugin: false,
    };

    pub fn is_started_by(&self, package: &str) -> bool {
        self.programs.iter().any(|program| program.package == package)
    }

    /// Returns a warning if hotmut's tests do not cover the major of `version`.
    pub fn check_version(&self, version: &str) -> Option<String> {
        let majors = &self.package.as_ref()?.tested_majors;
        let (name, oldest, newest) = (self.name, majors.start(), majors.end());
        let range = if oldest == newest { oldest.to_string() } else { format!("{oldest} to {newest}") };
        let is_tested = parse_major(version).is_some_and(|major| majors.contains(&major));
        (!is_tested)
            .then(|| format!("hotmut is tested with {name} {range}, not {version}. --audit checks its verdicts."))
    }

    /// Whether the runner's processes can be started before a run is requested.
    pub fn can_prestart(&self) -> bool {
        matches!(self.test_files, TestFileSource::Discovered) && !self.runs_tests_in_children
    }
}

/// A runner's `Definition` with the settings of one project.
#[derive(Debug, Clone)]
pub struct Runner {
    pub(super) definition: &'static Definition,
    /// The runner's command-line arguments.
    pub args: Vec<String>,
    pub node_args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Empty unless hotmut lists the runner's test files.
    pub test_groups: TestGroups,
    /// The files that match `testFiles`, if that option is set.
    pub allowed_test_files: Option<Vec<String>>,
    /// The script that starts the runner's CLI.
    pub program: Option<PathBuf>,
    /// The runner's working directory in the shared sandbox. `None` for the project's directory.
    pub directory: Option<PathBuf>,
    /// The command from which the runner was learned.
    pub reference: Option<ReferenceCommand>,
    /// `reference` passes, and runs the same tests.
    pub matches_reference: bool,
    /// `reference` may do more than start the runner, such as build the project.
    pub has_other_steps: bool,
    /// The number of tests that have passed under `reference`.
    pub expected_test_count: Option<u32>,
    pub reference_duration: Option<Duration>,
    /// The runner's name and the reason for selecting it, for the log.
    pub description: String,
    pub warnings: Vec<String>,
}

impl RunnerProgram {
    /// A program that has the name of its package.
    pub const fn new(package: &'static str) -> Self {
        Self { package, name: package, subcommand: None }
    }
}

impl Runner {
    pub(super) fn new(definition: &'static Definition) -> Self {
        let (args, node_args, env, test_groups, allowed_test_files, program, directory) = Default::default();
        let (reference, expected_test_count, reference_duration, description, warnings) = Default::default();
        Self {
            definition,
            args,
            node_args,
            env,
            test_groups,
            allowed_test_files,
            program,
            directory,
            reference,
            matches_reference: false,
            has_other_steps: false,
            expected_test_count,
            reference_duration,
            description,
            warnings,
        }
    }

    pub fn get_sandbox_properties(&self) -> RunnerProperties {
        RunnerProperties {
            has_external_compiler: self.kind != RunnerKind::Adapter
                || self.runs_tests_in_children
                || self.has_other_steps,
            runs_in_browser: self.starts_workers && self.runs_tests_in_children,
        }
    }

    /// Node's arguments that start the runner's CLI on `files`.
    pub(super) fn build_command_line(&self, files: Vec<String>) -> Vec<String> {
        self.program.iter().map(|path| path.display().to_string()).chain(self.args.clone()).chain(files).collect()
    }
}

impl std::ops::Deref for Runner {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.definition
    }
}
