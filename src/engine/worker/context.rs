//! The sandbox, the runner and the options with which the tests run.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::cancellation::StopCondition;
use crate::config::{FlagOrGlob, LogLevel, Options, RunRequest};
use crate::model::{Host, Stopwatch, Suite};
use crate::process::Limits;
use crate::redaction::Redactor;
use crate::runner::Runner;
use crate::sandbox::Sandbox;

const MIN_MEMORY_LIMIT_BYTES: u64 = 900 << 20;
/// A step that takes this many times as long as the reference run, and the margin, is assumed to hang.
const MAX_TRACING_SLOWDOWN: u32 = 10;
const STARTUP_MARGIN: Duration = Duration::from_secs(20);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub struct ExecutionContext<'a> {
    /// The shared sandbox. The engine identifies every file by its path there.
    pub sandbox: &'a Arc<Sandbox>,
    pub redactor: &'a Redactor,
    pub project_directory: &'a Path,
    pub runner: &'a Runner,
    pub options: &'a Options,
    pub request: &'a RunRequest,
    pub host: &'a Host,
    pub stop: StopCondition<'a>,
    pub stopwatch: &'a Stopwatch,
    pub log: &'a (dyn Fn(LogLevel, &str) + Sync),
}

impl ExecutionContext<'_> {
    /// The limits for tests that take `duration_ms`. Any load may be a worker's first, so it gets the longest startup.
    pub fn get_limits(&self, suite: &Suite, duration_ms: f64, includes_load: bool) -> Limits {
        let startup_ms = if includes_load { suite.max_startup_ms } else { 0.0 };
        let time_ms = self.options.timeout_factor * (duration_ms + startup_ms) + self.options.timeout_ms;
        Limits {
            timeout: Duration::from_secs_f64(time_ms / 1e3),
            memory_bytes: MIN_MEMORY_LIMIT_BYTES.max(2 * suite.max_memory_bytes),
        }
    }

    /// The limits for steps whose normal duration is not known yet.
    pub fn get_baseline_limits(&self) -> Limits {
        let configured = Duration::from_secs_f64(self.options.dry_run_timeout_minutes * 60.0);
        let expected = self.runner.reference_duration.map(|duration| MAX_TRACING_SLOWDOWN * duration + STARTUP_MARGIN);
        Limits::from_timeout(configured.min(expected.unwrap_or(Duration::MAX)))
    }

    pub fn disables_type_checks(&self) -> bool {
        self.options.disable_type_checks != FlagOrGlob::Flag(false)
    }

    /// Logs the text from `describe` at intervals for as long as `work` runs.
    pub fn with_progress<T>(&self, describe: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
        let ((sender, receiver), start_time, log) = (channel::<()>(), Instant::now(), self.log);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while receiver.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    log(LogLevel::Info, &format!("{} ({} s)", describe(), start_time.elapsed().as_secs()));
                }
            });
            let _disconnect_on_return = sender;
            work()
        })
    }
}
