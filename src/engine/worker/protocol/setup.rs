//! The settings that a process reads from a file or from its environment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::RuntimeMode;
use crate::model::protocol_types;

protocol_types! { Serialize:
    /// The content of `<sandbox name>.json` in the run directory.
    pub struct Setup<'a> {
        pub adapter: &'a str,
        pub runs_tests_in_children: bool,
        /// The runner's command-line arguments.
        pub args: &'a [String],
        pub runner_program: Option<&'a Path>,
        /// The test files that the `testFiles` option selects.
        pub selected_test_files: Option<Vec<PathBuf>>,
        pub disables_type_checks: bool,
        /// The project directory outside the sandbox.
        pub project_directory: &'a Path,
        /// The workspace root inside the sandbox.
        pub workspace_root: &'a Path,
        /// The sandbox's top-level directory.
        pub sandbox_directory: &'a Path,
        pub shared_sandbox_name: &'a str,
        pub cache_directory: &'a Path,
        /// The name prefixes of the caches that compilers keep in the temporary directory.
        pub temp_cache_prefixes: &'a [&'a str],
        /// For each instrumented file, the path of a file with its original text.
        pub originals: HashMap<PathBuf, PathBuf>,
        /// The flag for `NODE_OPTIONS` that preloads `original-tracer.js`.
        pub original_tracer_flag: String,
        /// The timeout for a browser's start, unless Karma's config sets one.
        pub default_capture_timeout_ms: u32,
        /// The `timeout` that a plugin receives. The engine enforces the real timeouts.
        pub plugin_timeout_ms: u32,
        #[cfg_attr(test, ts(type = r#"Required<import("./options.js").Options>"#))]
        pub options: serde_json::Value,
    }

    /// The value of `HOTMUT_MODE`, which configures the runtime of a process that is not a worker.
    pub struct StandaloneMode<'a> {
        #[serde(flatten)]
        pub mode: &'a RuntimeMode,
        pub log_file: &'a Path,
        /// The mutant's file, and a copy that contains its edited text.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        pub edited_file: Option<(&'a Path, PathBuf)>,
    }
}
