//! The messages and log records from a worker to the engine.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::model::{
    GroupSpec, ObservedInput, RecordedValues, SwitchCounts, TestFailure, TestIndex, TestInfo, protocol_types,
};

/// For each file key, the switch indices of the functions that were entered with the mutant active.
pub type EnteredFunctions = HashMap<String, Vec<u32>>;

protocol_types! { Deserialize:
    // The tag is external, because serde would buffer a whole message to find an internal one.
    #[serde(rename_all_fields = "camelCase")]
    pub enum WorkerMessage {
        /// Restarts the request's timeout. The reply follows.
        Heartbeat,
        /// Sent at once, because the reply may not follow.
        IterationLimitExceeded { test_count: u32, entered_functions: EnteredFunctions },
        /// The reply to `prepare`, `unload` and `finish`.
        Done,
        Discovered(Discovery),
        Loaded { summary: LoadSummary, observations: Observations },
        Ran { summary: RunSummary, observations: Observations },
        /// The adapter does not support this version or mode of the runner.
        Unsupported(String),
        /// The adapter or the runner has thrown.
        Error(String),
    }

    pub struct Discovery {
        pub groups: Vec<GroupSpec>,
        pub role: ProcessRole,
        /// The environment variables that the global setup has set.
        pub env: HashMap<String, String>,
        /// The Node flags in the runner's config.
        pub node_args: Vec<String>,
    }

    /// The further use of the process that has discovered the groups.
    #[derive(Copy, PartialEq)]
    pub enum ProcessRole {
        Worker,
        /// It keeps the resources of the global setup open.
        Host,
        /// A host that also spawns the workers.
        Spawner,
    }

    #[derive(Default)]
    pub struct LoadSummary {
        /// Empty if the load has failed.
        pub tests: Vec<TestInfo>,
        /// The number of the project's scopes that were entered and retained.
        pub scope_count: u32,
        /// After a second traced load: a restore resets all state that a reload would.
        pub is_restore_complete: bool,
    }

    #[derive(Default)]
    pub struct RunSummary {
        /// The number of tests that were executed.
        pub test_count: u32,
        /// The number of selected tests that the runner did not report.
        pub missing_count: u32,
        /// An error occurred after the last test, and was not reported as a failure.
        pub has_teardown_errors: bool,
        /// The result of `findsLeaks`, if the worker can determine it.
        #[cfg_attr(test, ts(optional))]
        pub leaking_files: Option<Vec<PathBuf>>,
        /// After a hot run: the restore found no change.
        pub is_clean: bool,
        pub has_skipped_waits: bool,
    }

    /// What both a load and a run report.
    #[derive(Default)]
    pub struct Observations {
        #[cfg_attr(test, ts(as = "Vec<crate::model::ReportedFailure>"))]
        pub failures: Vec<TestFailure>,
        pub exceeds_iteration_limit: bool,
        /// The active mutant's switch was hit.
        pub is_covered: bool,
        pub entered_functions: EnteredFunctions,
        /// With `valueProbe`. Empty if the switch was not hit.
        pub recorded_values: Vec<RecordedValues>,
        /// The instrumented files that were read as data.
        pub read_files: Vec<PathBuf>,
        /// With `isTraced`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<Coverage>", optional))]
        pub coverage: Coverage,
        /// The state cannot be restored, or the process cannot load again reliably.
        pub needs_restart: bool,
        /// The resident set size, or 0 if it is unknown.
        pub memory_bytes: u64,
    }

    #[derive(Default)]
    pub struct Coverage {
        pub traces: Vec<Trace>,
        /// The most iterations of one entry to each loop.
        pub loop_iterations: SwitchCounts,
        /// The keys of the instrumented files that were loaded.
        pub loaded_file_keys: Vec<String>,
    }

    /// The hits and effects of one test, or of code outside all tests.
    #[derive(Default)]
    pub struct Trace {
        #[cfg_attr(test, ts(optional))]
        pub test: Option<TestIndex>,
        pub is_loading: bool,
        pub duration_ms: f64,
        pub hits: SwitchCounts,
        /// It changed state in memory.
        pub writes_state: bool,
        /// It wrote a file outside its sandbox, or bound a fixed port that belongs to no single test.
        pub uses_shared_resource: bool,
        /// It bound a fixed port.
        pub binds_port: bool,
        /// It used a file, process or thread, whose state the worker cannot restore.
        pub has_external_state: bool,
    }

    /// A line of a log file, for an event that cannot wait for a reply or occurs in a process that sends none.
    /// A string and a number are a file key and a switch index.
    pub enum LogRecord {
        FileLoaded(String),
        SwitchHit(String, u32),
        LoopIterations(String, u32, u64),
        FunctionEntered(String, u32),
        Input(ObservedInput),
        /// An instrumented file was read as data.
        SourceRead(PathBuf),
        /// The user's own version of a mutated file was read.
        OriginalOpened(PathBuf),
        SharedResourceUsed,
        MutantCovered,
        IterationLimitExceeded,
    }
}

#[test]
fn rejects_unknown_and_missing_fields() {
    let parse =
        |fields| serde_json::from_str::<WorkerMessage>(&format!(r#"{{"iterationLimitExceeded":{{{fields}}}}}"#));
    assert!(parse(r#""testCount":1,"enteredFunctions":{}"#).is_ok());
    assert!(parse(r#""testCount":1,"enteredFunctions":{},"testsCount":1"#).is_err());
    assert!(parse(r#""enteredFunctions":{}"#).is_err());
}
