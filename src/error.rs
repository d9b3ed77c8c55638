//! The errors that end a run. Each message names the cause and the next step.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The options or the project's configuration are invalid.
    #[error("{0}")]
    Config(String),
    /// A file to mutate does not parse, or exceeds a size or nesting limit.
    #[error("{0}")]
    Source(String),
    /// There are no tests.
    #[error("{0}")]
    Baseline(String),
    /// The build or the tests fail with no mutant active.
    #[error("{0}")]
    TestsFailed(String),
    /// The unmutated project does not compile, or a checker failed.
    #[error("{0}")]
    Checker(String),
    /// The test runner's results are unreliable.
    #[error("{0}")]
    Runner(String),
    /// The tests need something that a sandbox cannot provide.
    #[error("{0}")]
    Sandbox(String),
    /// The audit with the project's own test command contradicts the results of the run.
    #[error("The results are invalid, so no score is reported: {0}. Try --testRunner command.")]
    InvalidResults(String),
    #[error("Cannot {action} {}: {cause}. Check the path, its permissions and the free disk space.", path.display())]
    Io { action: &'static str, path: PathBuf, cause: String },
    #[error("The run was canceled.")]
    Canceled,
    /// Stops the testing of mutants. The run still reports its results.
    #[error("The run reached its \"maxRuntime\" limit.")]
    MaxRuntimeExceeded,
}

pub(crate) trait IoContext<T> {
    /// Adds the failed `action` and its `path` to the error, as in `Cannot read src/a.js`.
    fn with_action(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn with_action(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause: cause.to_string() })
    }
}
