//! The end of a run: the reporters, the closing lines and the exit code.

use serde::Serialize;

use crate::config::LogLevel;
use crate::error::{Error, Result};
use crate::model::{Audit, IsolationLevel, Status, Stopwatch};
use crate::report::{Explanation, Report, Reporters, RunContext, Summary, pluralize, sanitize_name, sanitize_text};

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    /// There is none after `dryRunOnly`, or `allowEmpty` with no tests.
    pub report: Option<Report>,
    pub summary: Option<Summary>,
    /// Only from `explain`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<Explanation>,
    /// The command line's exit code: 1 if the score is below `thresholds.break`, the audit disagreed or a file does
    /// not parse, else 0.
    pub exit_code: u8,
}

impl RunResult {
    pub(crate) fn new(report: Report, summary: Summary, has_failed: bool) -> Self {
        Self { report: Some(report), summary: Some(summary), mutants: Vec::new(), exit_code: has_failed.into() }
    }

    /// For a caller that has no exit code: an audit disagreement is an error. `None` if there is no report.
    pub(crate) fn into_audited(self) -> Result<Option<(Report, Summary)>> {
        match self.summary {
            Some(Summary { audit, .. }) if !audit.disagreements.is_empty() => {
                Err(Error::Runner(format!("The audit disagrees: {}.", audit.disagreements.join("; "))))
            }
            summary => Ok(self.report.zip(summary)),
        }
    }
}

pub fn finalize(
    report: Report,
    mut summary: Summary,
    reporters: &Reporters,
    stopwatch: &Stopwatch,
) -> Result<RunResult> {
    reporters.finish(&report)?;
    let context = &reporters.context;
    let log_info = |message: &str| context.log(LogLevel::Info, message);
    if context.options.timings {
        let timings = stopwatch.get_timings(context.options.get_worker_count());
        context.print(&sanitize_text(&format!("{timings}{}", describe_isolation(&summary))));
        summary.timings = Some(timings);
    }
    log_info(&format!("Ran {:.2} tests per mutant on average.", summary.tests_per_mutant));
    if let count @ 1.. = summary.counts.get(Status::CompileError) {
        log_info(&format!("The score excludes {} with a compile error.", pluralize(count, "mutant")));
    }
    if summary.audit.edited > 0 || context.request.audit_count.is_some_and(|count| count > 0) {
        let (verdicts, mismatch_count) =
            (pluralize(summary.audit.edited, "verdict"), summary.audit.disagreements.len());
        log_info(&format!("Audit: {verdicts} checked by editing the source, {mismatch_count} disagreed."));
    }
    let has_audit_failed = log_inconsistencies(&summary, context);
    log_info(&format!("{} Done in {:.1} s.", summary.counts.format_score_line(), stopwatch.elapsed().as_secs_f64()));
    if let Some(message) = summary.describe_unparsed_files() {
        context.log(LogLevel::Error, &message);
    }
    if summary.partial {
        log_info("A run with --incremental continues from here.");
    }
    let is_missed = |threshold: &f64| summary.score.is_some_and(|score| score < *threshold);
    let mut missed_threshold = context.request.break_threshold.filter(is_missed);
    if let Some(shard) = context.request.filter.shard {
        log_info(&format!("This is shard {shard}. \"hotmut merge\" joins the shards and applies the thresholds."));
        missed_threshold = None;
    }
    if let Some(threshold) = missed_threshold {
        context.log(LogLevel::Error, &format!("The score is below the break threshold of {threshold}."));
    }
    let has_failed = missed_threshold.is_some() || has_audit_failed || !summary.unparsed_files.is_empty();
    Ok(RunResult::new(report, summary, has_failed))
}

/// Lists the verdicts by isolation level, and the counts of the automatic audit.
fn describe_isolation(summary: &Summary) -> String {
    let mut text = "Verdicts by isolation level:\n".to_owned();
    for (level, count) in &summary.isolation_levels {
        let description = match level {
            IsolationLevel::Hot => "hot: tested in loaded modules",
            IsolationLevel::Reload => "reload: tested in reloaded modules",
            IsolationLevel::Fresh => "fresh: tested in a new process",
            IsolationLevel::Edit => "edit: edited into the source, and tested with the plain test command",
        };
        text += &format!("{count:8}    {description}\n");
    }
    let Audit { fresh, corrected, .. } = summary.audit;
    text + &format!(
        "Automatic audit: {} checked in a new process, {corrected} corrected.\n",
        pluralize(fresh, "verdict")
    )
}

/// Returns whether the audit has disagreed.
pub fn log_inconsistencies(summary: &Summary, context: &RunContext) -> bool {
    for name in summary.flaky_tests.iter().map(|name| sanitize_name(name)) {
        let message = format!("The test \"{name}\" is flaky: it also fails with no mutant active. It killed nothing.");
        context.log(LogLevel::Warn, &message);
    }
    for line in &summary.changed_verdicts {
        context.log(LogLevel::Warn, &format!("{line}, although no input that hotmut can observe has changed."));
    }
    for line in &summary.audit.disagreements {
        context.log(LogLevel::Error, &format!("The audit disagrees: {line}."));
    }
    !summary.audit.disagreements.is_empty()
}
