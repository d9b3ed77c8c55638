//! The messages from the engine to a worker.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::SessionLimits;
use crate::model::{GroupSpec, TestIndex, ValueProbe, protocol_types};
use crate::sandbox::WriterId;

protocol_types! { Serialize:
    #[serde(tag = "op", rename_all_fields = "camelCase")]
    pub enum Request<'a> {
        /// Loads the runner and its config in advance, and none of the tests.
        Prepare,
        /// Finds the test groups, and runs the global setup.
        Discover,
        /// Makes a host spawn a worker that can load `group`. The reply is a handshake on a new connection.
        Spawn { group: &'a GroupSpec, worker_key: &'a str, spawn_id: u64 },
        /// Assigns a new worker to a slot. It has no reply.
        Start {
            slot_index: usize,
            temp_directory: &'a Path,
            #[cfg_attr(test, ts(type = "number"))]
            writer_id: WriterId,
            limits: SessionLimits,
        },
        /// Makes the kernel deny the worker's writes outside `directories`. It has no reply.
        Restrict { directories: Vec<PathBuf> },
        Load(&'a LoadRequest<'a>),
        Run(&'a TestRunRequest<'a>),
        /// Closes the resources that the loaded tests keep open.
        Unload,
        /// Runs the global teardown.
        Finish,
    }

    pub struct LoadRequest<'a> {
        pub group: Cow<'a, GroupSpec>,
        #[serde(flatten)]
        pub mode: RuntimeMode,
        /// Snapshot the state after loading, so that each run can start from it.
        pub is_restorable: bool,
        /// Reuse compiler output from other workers. The compiler then has no source map for it, which a test could
        /// detect. A failure therefore needs a control in the same process, and a flakiness check does not set this.
        pub uses_shared_output: bool,
        /// The mutant's file and its edited text, for tests that read it as data.
        pub edited_file: Option<(PathBuf, String)>,
        /// Multiplies the runner's default timeouts under machine load.
        pub timeout_multiplier: f64,
        /// The total by which the clocks may be advanced while only timers are pending.
        pub max_skipped_ms: f64,
    }

    #[derive(Default)]
    pub struct TestRunRequest<'a> {
        /// If unset, all tests of the group run.
        pub tests: Option<&'a [TestIndex]>,
        #[serde(flatten)]
        pub mode: RuntimeMode,
        pub bail: bool,
        /// The tests whose failures are ignored.
        pub flaky_tests: Vec<TestIndex>,
        /// Report the tests that change state.
        pub finds_writers: bool,
        /// Report the test files that change state which other files can read.
        pub finds_leaks: bool,
        /// Report an error after the last test as a failure, such as an open server or an obsolete snapshot.
        pub checks_teardown: bool,
        /// Make each test throw, to check that the adapter reports it.
        pub injects_failure: bool,
        /// The tests that bind a fixed port, which only one worker at a time may run.
        pub port_tests: Vec<TestIndex>,
        /// The total by which the clocks may be advanced while only timers are pending.
        pub max_skipped_ms: f64,
        /// The tests are known to change no state if they pass, so no restore is needed then.
        pub is_stateless: bool,
    }

    /// Configures the mutant switches for one load or run.
    #[derive(Default)]
    pub struct RuntimeMode {
        pub mutant: Option<ActiveMutant>,
        /// Count the hits of every switch.
        pub is_traced: bool,
        /// Log each function when it is entered, in case the process does not reply.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        #[cfg_attr(test, ts(as = "Option<bool>", optional))]
        pub logs_entered_functions: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        pub value_probe: Option<ValueProbe>,
    }

    pub struct ActiveMutant {
        pub file_key: String,
        pub switch_index: u32,
        pub variant: u32,
        /// StrykerJS's id, for `__STRYKER_ACTIVE_MUTANT__`.
        pub id: u32,
        /// It moves a loop counter away from its bound, or has exceeded the iteration limit before.
        pub is_diverging: bool,
        /// The limit on the CPU time of a loop that has exceeded its iteration allowance.
        pub max_loop_cpu_ms: f64,
    }
}
