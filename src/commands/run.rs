//! `hotmut run`, for the whole scope or for the mutants of `--mutant`.

use super::mutant_selection::MutantSelection;
use crate::cancellation::Cancellation;
use crate::config::RunRequest;
use crate::error::Result;
use crate::pipeline::{self, Measurements, RunResult, WarmWorkerPool};
use crate::report::{Reporters, RunContext};

pub fn test_mutants(
    context: RunContext,
    cancellation: &Cancellation,
    warm_pool: Option<&WarmWorkerPool>,
) -> Result<RunResult> {
    let reporters = Reporters::new(context, &context.request.reporters);
    let Some(Measurements { report, summary, stopwatch, .. }) = pipeline::measure(&reporters, cancellation, warm_pool)?
    else {
        return Ok(RunResult::default());
    };
    pipeline::finalize(report, summary, &reporters, &stopwatch)
}

/// Tests the mutants that `name` selects again, and shows the output of the plain test command for each edit.
pub fn retest_mutants(name: &str, context: RunContext, cancellation: &Cancellation) -> Result<RunResult> {
    let selection = MutantSelection::find(name, &context)?;
    let request = &RunRequest { shows_test_output: true, ..selection.request.clone().with_full_retest() };
    let context = RunContext { request, ..context };
    let reporters = Reporters::new(context, &request.reporters);
    let Some(measurements) = pipeline::measure(&reporters, cancellation, None)? else {
        return Ok(RunResult::default());
    };
    for explanation in selection.explain(&measurements, &context) {
        context.print(&format!("\n{}", explanation.render_verdict(&context)));
    }
    reporters.finish(&measurements.report)?;
    let has_audit_failed = pipeline::log_inconsistencies(&measurements.summary, &context);
    Ok(RunResult::new(measurements.report, measurements.summary, has_audit_failed))
}
