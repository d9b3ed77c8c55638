//! The result of a load, a run, both, or a command, assembled from the messages and the log of the process.

use std::path::PathBuf;

use super::protocol::{LoadSummary, LogRecord, Observations, RunSummary, Trace, WorkerMessage};
use crate::model::ObservedInput;
use crate::process::ProcessFailure;

#[derive(Debug, Default)]
pub struct WorkerResult {
    pub load: LoadSummary,
    pub run: RunSummary,
    pub observations: Observations,
    pub inputs: Vec<ObservedInput>,
    /// The user's own versions of mutated files that a child process has read.
    pub opened_originals: Vec<PathBuf>,
    /// Why the tests could not be executed.
    pub error: Option<String>,
    pub process_failure: Option<ProcessFailure>,
}

impl From<WorkerMessage> for WorkerResult {
    fn from(message: WorkerMessage) -> Self {
        match message {
            WorkerMessage::Loaded { summary, observations } => Self { load: summary, observations, ..Self::default() },
            WorkerMessage::Ran { summary, observations } => Self { run: summary, observations, ..Self::default() },
            WorkerMessage::IterationLimitExceeded { test_count, entered_functions } => Self {
                run: RunSummary { test_count, ..Default::default() },
                observations: Observations { exceeds_iteration_limit: true, entered_functions, ..Default::default() },
                ..Self::default()
            },
            WorkerMessage::Unsupported(reason) | WorkerMessage::Error(reason) => Self::from_error(reason),
            WorkerMessage::Heartbeat | WorkerMessage::Done | WorkerMessage::Discovered(_) => Self::default(),
        }
    }
}

impl WorkerResult {
    pub fn from_error(reason: String) -> Self {
        Self { error: Some(reason), ..Self::default() }
    }

    /// Whether all selected tests ran and none failed.
    pub fn is_pass(&self) -> bool {
        let has_completed = self.run.missing_count == 0 && self.error.is_none() && self.process_failure.is_none();
        has_completed && self.observations.failures.is_empty()
    }

    pub fn get_failure_message(&self) -> Option<String> {
        let message = self.observations.failures.first().map(|failure| &failure.message).or(self.error.as_ref());
        self.process_failure.as_ref().map(ToString::to_string).or(message.cloned())
    }

    /// A process failure invalidates the rest of the result, unless an exceeded iteration limit explains it.
    pub fn resolve_process_failure(mut self) -> Self {
        let process_failure = self.process_failure.take().filter(|_| !self.observations.exceeds_iteration_limit);
        if process_failure.is_some() { Self { process_failure, ..Self::default() } } else { self }
    }

    /// Adds the records in `log`. Their hits become one trace outside all tests.
    pub fn with_log(mut self, log: &str) -> Self {
        let mut trace = Trace { has_external_state: true, ..Trace::default() };
        let Observations { coverage, entered_functions, read_files, is_covered, exceeds_iteration_limit, .. } =
            &mut self.observations;
        // A process that is killed may leave an incomplete line.
        for record in log.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match record {
                LogRecord::FileLoaded(key) => coverage.loaded_file_keys.push(key),
                LogRecord::SwitchHit(key, index) => trace.hits.entry(key).or_default().push((index, 1)),
                LogRecord::LoopIterations(key, index, count) => {
                    coverage.loop_iterations.entry(key).or_default().push((index, count));
                }
                LogRecord::FunctionEntered(key, index) => entered_functions.entry(key).or_default().push(index),
                LogRecord::Input(input) => self.inputs.push(input),
                LogRecord::SourceRead(path) => read_files.push(path),
                LogRecord::OriginalOpened(path) => self.opened_originals.push(path),
                LogRecord::SharedResourceUsed => trace.uses_shared_resource = true,
                LogRecord::MutantCovered => *is_covered = true,
                LogRecord::IterationLimitExceeded => *exceeds_iteration_limit = true,
            }
        }
        coverage.traces.push(trace);
        self
    }

    /// Combines the result of a run with that of the load before it.
    pub fn with_load(mut self, Self { load, observations: loaded, .. }: Self) -> Self {
        let Observations { coverage, recorded_values, read_files, is_covered, .. } = &mut self.observations;
        coverage.traces.extend(loaded.coverage.traces);
        coverage.loaded_file_keys.extend(loaded.coverage.loaded_file_keys);
        for (key, iterations) in loaded.coverage.loop_iterations {
            coverage.loop_iterations.entry(key).or_default().extend(iterations);
        }
        recorded_values.splice(..0, loaded.recorded_values);
        read_files.extend(loaded.read_files);
        *is_covered |= loaded.is_covered;
        Self { load, ..self }
    }
}
