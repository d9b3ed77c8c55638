//! Why the engine could not start, or could not measure a baseline.

use crate::error::Error;

pub enum EngineError {
    Fatal(Error),
    /// With the reason why the adapter cannot control the runner. The plain command may still run the tests.
    Unsupported(String),
    /// The runner has crashed or hung before it ran a test, which the adapter may have caused.
    RunnerFailed(String),
    /// With the failures of the unmutated tests, which the adapter may have caused.
    TestsFailed(Vec<String>),
    /// The shared sandbox has been adjusted for the project, so all processes must restart.
    SandboxChanged,
}

impl EngineError {
    /// Before any mutant, a runner that crashes or hangs may do so only under its adapter.
    pub fn blame_adapter(self) -> Self {
        match self {
            Self::Fatal(Error::Runner(reason)) => Self::RunnerFailed(reason),
            other => other,
        }
    }
}

impl From<Error> for EngineError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
