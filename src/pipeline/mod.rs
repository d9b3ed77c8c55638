//! One run, in one direction: config → files → mutants → baseline → verdicts → store → report.

mod analysis;
mod attempt;
mod audit;
mod bisection;
mod finalize;
mod history;
mod incremental_file;
mod plan_events;
mod priorities;
mod recorder;
mod reference;
mod requests;
mod run;
mod warm_pool;
mod writer;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use crate::cancellation::{Cancellation, StopCondition};
use crate::engine::ExecutionContext;
use crate::error::Result;
use crate::model::{Key, MutatedFile, Snapshot, Stopwatch, ValueSample};
use crate::project::Project;
use crate::redaction::Redactor;
use crate::report::{Report, Reporters, RunContext, Summary};
use crate::sandbox::Sandbox;
pub use analysis::{ProjectAnalysis, ScannedProject, find_mutants};
use attempt::Attempt;
pub use finalize::{RunResult, finalize, log_inconsistencies};
pub use history::SnapshotHistory;
pub use incremental_file::write_incremental_file;
pub use reference::RunnerSelector;
use reference::SelectedRunner;
pub use requests::load_valid_results;
pub use warm_pool::WarmWorkerPool;
pub use writer::SnapshotWriter;

/// What a run has measured or reused.
pub struct Measurements {
    pub snapshot: Snapshot,
    pub report: Report,
    pub summary: Summary,
    /// With `takes_samples`. They are never stored.
    pub samples: HashMap<Key, Vec<ValueSample>>,
    pub stopwatch: Stopwatch,
}

/// Decides the mutants in scope. `None` after a dry run, or if there are no tests and `allowEmpty` is set.
pub fn measure(
    reporters: &Reporters,
    cancellation: &Cancellation,
    warm_pool: Option<&WarmWorkerPool>,
) -> Result<Option<Measurements>> {
    let (request, stopwatch) = (reporters.context.request, &Stopwatch::start());
    let deadline = request.max_runtime.and_then(|budget| Instant::now().checked_add(budget));
    let stop = StopCondition { cancellation, deadline };
    let mut attempt =
        Attempt { reporters, stop, stopwatch, warm_pool, request: request.clone(), selected: None, count: 0 };
    loop {
        if let ControlFlow::Break(measurements) = attempt.measure()? {
            return Ok(measurements);
        }
    }
}

/// Reports the mutants that `snapshot.reported` selects.
pub fn create_report(snapshot: &Snapshot, context: &RunContext) -> Report {
    Report::from_snapshot(snapshot, snapshot.reported.as_ref(), context.options, &context.host.dir)
        .with_dashboard_snapshot(snapshot, context)
}

/// Creates the sandbox, and calls `work` with what the engine needs to run tests there.
fn with_sandbox<T>(
    project: &Project,
    files: &[MutatedFile],
    SelectedRunner { runner, root }: &SelectedRunner,
    context: &RunContext,
    stop: StopCondition,
    stopwatch: &Stopwatch,
    work: impl FnOnce(ExecutionContext) -> Result<T>,
) -> Result<T> {
    let RunContext { options, request, host, .. } = *context;
    let (properties, root) = (runner.get_sandbox_properties(), Some(Arc::clone(root)));
    let sandbox = &Sandbox::create(project, files, options, request.in_place, properties, root)?;
    let (redactor, project_directory) = (&Redactor::for_project(project), &*project.directory);
    let log = &|level, message: &str| context.log(level, message);
    work(ExecutionContext {
        sandbox,
        redactor,
        project_directory,
        runner,
        options,
        request,
        host,
        stop,
        stopwatch,
        log,
    })
}
