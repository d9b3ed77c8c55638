//! What the processes of the reference command report through `js/worker/reference/preload.ts`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::protocol_types;

protocol_types! { Serialize:
    /// The value of `HOTMUT_REFERENCE`.
    pub struct ReferenceSettings<'a> {
        pub mode: ReferenceMode,
        /// The programs that an adapter may replace.
        pub runners: Vec<RunnerProgram>,
        pub records_modules: bool,
        pub disables_type_checks: bool,
        pub log_file: &'a Path,
        pub workspace_root: &'a Path,
        /// The part of `NODE_OPTIONS` that loads the preload.
        pub preload_flag: &'a str,
        /// The part of `PATH` that loads the preload where a script replaces `NODE_OPTIONS`.
        pub path_prefix: &'a str,
        /// The start of the SHA-256 of each `NAME=value` that the command inherits. Those variables are not logged.
        pub inherited_variables: Vec<String>,
    }

    /// What happens when the reference command starts a known runner. Checks are skipped in every mode.
    #[derive(Copy, PartialEq)]
    pub enum ReferenceMode {
        /// It is reported, and runs no test.
        Probe,
        /// It is reported, and runs its tests.
        Observe,
        /// It runs its tests.
        Run,
    }

    #[derive(Copy)]
    pub struct RunnerProgram {
        pub package: &'static str,
        pub subcommand: Option<&'static str>,
        /// Its name in a script.
        #[serde(skip)]
        pub name: &'static str,
    }
}

protocol_types! { Deserialize:
    /// One start of a test runner. Its paths are those of the shared sandbox.
    #[derive(Default, PartialEq)]
    pub struct Invocation {
        pub package: String,
        pub version: Option<String>,
        pub program: Option<PathBuf>,
        pub args: Vec<String>,
        pub node_args: Vec<String>,
        /// The variables that the command has added or changed.
        pub env: BTreeMap<String, String>,
        pub directory: Option<PathBuf>,
    }

    pub enum ReferenceRecord {
        RunnerStarted(Invocation),
        /// A runner that is killed logs nothing, so its failure is the absence of this record.
        RunnerPassed,
        /// The Node flags and variables with which a runner has started a test file.
        TestProcess(Invocation),
        TestFile(PathBuf),
        PassedTests(u32),
        /// A Node process that is not a runner, a package manager or a check.
        OtherStepStarted,
        MutationTesterStarted,
        Module(PathBuf),
    }
}

/// One run of the reference command.
#[derive(Debug, Default)]
pub struct Observation {
    pub invocations: Vec<Invocation>,
    pub test_processes: Vec<Invocation>,
    /// Reported by the runners whose files hotmut lists. Relative to the project.
    pub test_files: Vec<String>,
    /// The project's files that were evaluated or compiled. Relative to the project.
    pub modules: BTreeSet<String>,
    pub passed_test_count: Option<u32>,
    pub has_other_steps: bool,
    pub passed_runner_count: usize,
    /// The later steps check the results of a mutation run, and are not the project's tests.
    pub has_mutation_tester: bool,
    /// The end of the output, if the command has failed.
    pub failure: Option<String>,
    /// `None` unless the tests have run.
    pub duration: Option<Duration>,
}

impl Observation {
    pub fn has_runner_failed(&self) -> bool {
        self.passed_runner_count < self.invocations.len()
    }

    /// `project_directory` is the project's directory in the sandbox of the run.
    pub fn from_log(log: &str, project_directory: &Path) -> Self {
        let mut observation = Self::default();
        let to_project_path = |path: PathBuf| crate::paths::to_relative_path(&path, project_directory);
        for record in log.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match record {
                ReferenceRecord::RunnerStarted(invocation) => observation.invocations.push(invocation),
                ReferenceRecord::RunnerPassed => observation.passed_runner_count += 1,
                ReferenceRecord::TestProcess(invocation) => observation.test_processes.push(invocation),
                ReferenceRecord::TestFile(path) => observation.test_files.push(to_project_path(path)),
                ReferenceRecord::PassedTests(count) => observation.passed_test_count = Some(count),
                ReferenceRecord::OtherStepStarted => observation.has_other_steps = true,
                ReferenceRecord::Module(path) => _ = observation.modules.insert(to_project_path(path)),
                ReferenceRecord::MutationTesterStarted => {
                    observation.has_mutation_tester = true;
                    break;
                }
            }
        }
        observation
    }
}
