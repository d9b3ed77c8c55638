//! `hotmut mcp`: the tools for a coding agent. Their arguments can only narrow the project's options.

mod tools;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::cached_results::CachedResults;
use super::explain::explain_mutants;
use super::mutant_summary::MutantSummary;
use super::run::test_mutants;
use crate::cancellation::Cancellation;
use crate::config::{MutantFilter, Persistence, RunRequest, Targets};
use crate::error::{Error, Result};
use crate::parallel::lock;
use crate::pipeline::{RunResult, WarmWorkerPool};
use crate::report::{Event, Explanation, MutantResult, Report, RunContext, Summary};
use tools::*;
pub use tools::{ToolCall, describe_server};

const RUN_PAGE_SIZE: usize = 10;
const MAX_WARNING_COUNT: usize = 3;
const MAX_MESSAGE_LENGTH: usize = 4000;

#[derive(Default)]
pub struct McpServer {
    warm_pool: Arc<WarmWorkerPool>,
    /// The error of the last run. Its cause may not be a recorded input, so no stored verdict is used until a run succeeds.
    run_error: Option<String>,
    /// The mutant that each id identified in the last result that contained it.
    reported_mutants: HashMap<String, MutantSummary>,
}

impl McpServer {
    /// Terminates the idle workers.
    pub fn close(&self) {
        self.warm_pool.close();
    }

    pub fn call_tool(&mut self, call: ToolCall, context: RunContext, cancellation: &Cancellation) -> Result<Value> {
        let request = &RunRequest {
            is_incremental: true,
            persistence: Persistence::StoreOnly,
            is_dry_run: false,
            // That warning recommends options, which an agent cannot set.
            warns_of_static_mutants: false,
            reporters: Vec::new(),
            ..context.request.clone()
        };
        let context = RunContext { request, ..context };
        Ok(match call {
            ToolCall::Run(arguments) => json!(self.run(arguments, context, cancellation)?),
            ToolCall::ListSurvivors(arguments) => json!(self.list_survivors(arguments, context)?),
            ToolCall::Explain(arguments) => json!(self.explain(arguments, context, cancellation)?),
            ToolCall::Retest(arguments) => json!(self.retest(&arguments.id, context, cancellation)?),
        })
    }

    fn run(&mut self, arguments: RunArguments, context: RunContext, cancellation: &Cancellation) -> Result<MutantPage> {
        let mut request = narrow_request(&arguments.scope, context)?;
        // An invalid scope must fail before the run, so that it does not set `run_error`.
        read_cached_results(&request, context)?;
        let to_duration = |seconds: u32| Duration::from_secs(seconds.into());
        let max_runtime = arguments.max_seconds.map(to_duration).or(request.max_runtime);
        request.max_runtime = max_runtime.or(Some(to_duration(DEFAULT_MAX_SECONDS)));
        request.max_alive = arguments.max_survivors.or(request.max_alive);
        let (report, summary, warnings) = self.execute_run(request, context, cancellation)?;
        let mut page = self.create_page(&report, &summary, None, RUN_PAGE_SIZE);
        page.note = (page.pending > 0).then(|| "The run reached its limit. Call run again to continue.".to_owned());
        // One of the warnings may say that no test covers any mutant.
        Ok(MutantPage { warnings, ..page })
    }

    fn list_survivors(&mut self, arguments: ListArguments, context: RunContext) -> Result<MutantPage> {
        self.check_last_run()?;
        let cursor = arguments.cursor.map(|cursor| cursor.parse()).transpose();
        let cursor = cursor.or_else(|_| reject("\"cursor\" must be the \"nextCursor\" of an earlier result."))?;
        let CachedResults { report, summary, .. } =
            read_cached_results(&narrow_request(&arguments.scope, context)?, context)?;
        let mut page = self.create_page(&report, &summary, cursor, arguments.limit.unwrap_or(DEFAULT_PAGE_SIZE).max(1));
        let note = format!("{} mutants are untested, or were tested before an edit. Call run.", page.pending);
        match (page.pending, page.detected + page.undetected) {
            (0, _) => {}
            (_, 0) => return reject(note),
            _ => page.note = Some(format!("This list is partial: {note}")),
        }
        Ok(page)
    }

    fn explain(
        &mut self,
        arguments: ExplainArguments,
        context: RunContext,
        cancellation: &Cancellation,
    ) -> Result<ExplainResult> {
        let (CachedResults { report, .. }, mutants) = self.find_mutants(&arguments.target, context)?;
        self.check_last_run()?;
        // `explain_mutants` resolves an id by the last stored run, so it receives a location instead.
        let MutantSummary { file, line, column, .. } = &mutants[0];
        let location = if mutants.len() == 1 { format!("{file}:{line}:{column}") } else { format!("{file}:{line}") };
        let result = explain_mutants(&location, arguments.values, context, cancellation, Some(&self.warm_pool));
        let mut explanations = self.finish_run(result, context)?;
        let add_explanation = |summary: MutantSummary| {
            let MutantResult { location, mutator_name, replacement, .. } =
                report.files[&summary.file].mutants.iter().find(|mutant| mutant.id == summary.id)?;
            let is_match = |other: &Explanation| {
                (&other.location, &other.mutator, &other.replacement) == (location, mutator_name, replacement)
            };
            Some(ExplainedMutant::new(summary, explanations.remove(explanations.iter().position(is_match)?)))
        };
        match mutants.into_iter().map(add_explanation).collect() {
            Some(mutants) => Ok(ExplainResult { mutants }),
            None => reject("The source changed during the call. Call explain again."),
        }
    }

    fn retest(&mut self, id: &str, context: RunContext, cancellation: &Cancellation) -> Result<RetestResult> {
        let (CachedResults { keys, .. }, mutants) = self.find_mutants(id, context)?;
        let targets = Some(Targets::from_keys([(&*mutants[0].file, keys[&mutants[0].id])]));
        let filter = MutantFilter { targets, ..MutantFilter::default() };
        let request = RunRequest { filter, max_runtime: None, ..context.request.clone().with_full_retest() };
        let (report, ..) = self.execute_run(request, context, cancellation)?;
        let Some(mutant) = MutantSummary::list_matching(&report, |_| true).pop() else {
            return reject("The source changed during the call. Call retest again.");
        };
        let killing_ids: Vec<_> = report.mutants().flat_map(|mutant| mutant.killed_by.iter().flatten()).collect();
        let tests = report.test_files.iter().flat_map(|(path, file)| file.tests.iter().map(move |test| (path, test)));
        let tests = tests.filter(|(_, test)| killing_ids.contains(&&test.id)).take(MAX_LISTED_TESTS);
        Ok(RetestResult { mutant, killed_by: tests.map(|(path, test)| format!("{path} {}", test.name)).collect() })
    }

    /// Also returns the first warnings of the run.
    fn execute_run(
        &mut self,
        mut request: RunRequest,
        context: RunContext,
        cancellation: &Cancellation,
    ) -> Result<(Report, Summary, Vec<String>)> {
        // An audit of zero mutants still measures every baseline. Otherwise, reuse could hide that tests still fail.
        request.audit_count = request.audit_count.or(self.run_error.is_some().then_some(0));
        let (has_baseline, warnings) = (AtomicBool::new(false), Mutex::new(Vec::new()));
        let emit = &|event: Event| {
            has_baseline.fetch_or(matches!(event, Event::Plan { .. }), Ordering::Relaxed);
            if let Event::Output { text, is_log: true } = event {
                lock(&warnings).extend(text.trim_end().strip_prefix("Warning: ").map(truncate_message));
            }
            (context.emit)(event);
        };
        let context = RunContext { request: &request, emit, ..context };
        let result = test_mutants(context, cancellation, Some(&self.warm_pool)).and_then(RunResult::into_audited);
        let no_tests_error = Error::Baseline("No tests were found. Check the runner's config.".to_owned());
        let (report, summary) = self.finish_run(result.and_then(|result| result.ok_or(no_tests_error)), context)?;
        if !has_baseline.into_inner() {
            return reject("The time limit expired before the unmutated tests finished. Increase \"maxSeconds\".");
        }
        self.run_error = None;
        Ok((report, summary, lock(&warnings).drain(..).take(MAX_WARNING_COUNT).collect()))
    }

    /// Records the error of `result`, and starts the workers for the next call.
    fn finish_run<T>(&mut self, result: Result<T>, context: RunContext) -> Result<T> {
        let (options, request, host) = (context.options.clone(), context.request.clone(), context.host.clone());
        let warm_pool = Arc::clone(&self.warm_pool);
        // If this fails, the next run fails with the same error and reports it.
        std::thread::spawn(move || warm_pool.warm_up(&options, &request, &host));
        result.map_err(|error| match error {
            Error::Canceled => error,
            _ => Error::Runner(self.run_error.insert(truncate_message(&error.to_string())).clone()),
        })
    }

    fn check_last_run(&self) -> Result<()> {
        let Some(error) = &self.run_error else { return Ok(()) };
        Err(Error::Runner(format!("The last run failed, so there are no verdicts. Fix this, then call run.\n{error}")))
    }

    fn create_page(&mut self, report: &Report, summary: &Summary, cursor: Option<u32>, limit: usize) -> MutantPage {
        let undetected = MutantSummary::list_matching(report, |mutant| mutant.status.is_undetected());
        let page = MutantPage::new(&summary.counts, undetected, cursor, limit);
        self.record_reported(&page.survivors);
        page
    }

    /// Returns the current mutants that `target` identifies, which is an id or `file:line`. There is at least one.
    fn find_mutants(&mut self, target: &str, context: RunContext) -> Result<(CachedResults, Vec<MutantSummary>)> {
        let (path, line) =
            target.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse::<u32>().ok()?))).unzip();
        if line.is_none() && target.parse::<u32>().is_err() {
            return reject(format!("\"{target}\" is not a mutant id, or a location such as src/sum.js:12."));
        }
        let targets =
            path.map(|path| Targets::from_project_paths(&[path.to_owned()], &context.host.dir)).transpose()?;
        let filter = MutantFilter { targets, ..MutantFilter::default() };
        let results = read_cached_results(&RunRequest { filter, ..context.request.clone() }, context)?;
        let is_target =
            |mutant: &MutantResult| line.map_or(mutant.id == target, |line| mutant.location.start.line == line);
        let mutants = MutantSummary::list_matching(&results.report, is_target);
        // Ids are sequential, so after an edit a reported id may identify another mutant.
        let get_edit =
            |mutant: &MutantSummary| [&mutant.file, &mutant.original, &mutant.replacement].map(String::clone);
        match (mutants.first(), self.reported_mutants.get(target)) {
            (None, _) => reject(format!("There is no mutant {target}. list_survivors returns ids and locations.")),
            (Some(current), Some(reported)) if get_edit(current) != get_edit(reported) => reject(format!(
                "The sources have changed, and {target} is no longer the mutant at {}:{}. Call run for the current ids.",
                reported.file, reported.line
            )),
            (Some(first), _) if mutants.iter().any(|mutant| mutant.file != first.file) => {
                reject(format!("\"{target}\" is a directory. Specify a file."))
            }
            _ => {
                self.record_reported(&mutants);
                Ok((results, mutants))
            }
        }
    }

    fn record_reported(&mut self, mutants: &[MutantSummary]) {
        self.reported_mutants.extend(mutants.iter().map(|mutant| (mutant.id.clone(), mutant.clone())));
    }
}

fn narrow_request(
    ScopeArguments { files, since, mutators }: &ScopeArguments,
    context: RunContext,
) -> Result<RunRequest> {
    let configured = &context.request.filter;
    let filter = MutantFilter {
        targets: (!files.is_empty()).then(|| Targets::from_project_paths(files, &context.host.dir)).transpose()?,
        since: since.clone().or(configured.since.clone()),
        mutators: if mutators.is_empty() { &configured.mutators } else { mutators }.clone(),
        ..configured.clone()
    };
    Ok(RunRequest { filter, ..context.request.clone() })
}

fn read_cached_results(request: &RunRequest, context: RunContext) -> Result<CachedResults> {
    let results = CachedResults::read(&RunContext { request, ..context })?;
    if results.report.files.is_empty() && request.filter.targets.is_some() && !request.filter.is_narrowing() {
        return reject(
            "There is no mutant in these files. Specify source files that \"mutate\" selects, not their tests.",
        );
    }
    Ok(results)
}

fn reject<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Config(message.into()))
}

fn truncate_message(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_MESSAGE_LENGTH);
    crate::report::sanitize_text(&text[..end]) + if end < text.len() { "…" } else { "" }
}
