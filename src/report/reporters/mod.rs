//! The built-in reporters, and the dispatch of results to them.

mod clear_text;
mod dashboard;
mod dots;
mod github;
mod html;
mod json;
mod markdown;
mod progress;
mod sarif;
mod score_table;
mod style;
mod test_list;

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use super::context::{Event, Progress, RunContext};
use super::schema::{MutantResult, Report};
use crate::config::LogLevel;
use crate::error::Result;
use crate::model::{Key, Status};
use crate::parallel::lock;
use progress::ProgressReporter;
pub use style::Style;

trait Reporter: Send {
    /// Called when a mutant gets its first verdict.
    fn on_mutant(&mut self, _mutant: &MutantResult, _progress: &Progress, _context: &RunContext) {}

    /// Called when no more verdicts will follow, including after an error.
    fn on_stop(&mut self, _context: &RunContext) {}

    fn on_report(&mut self, _report: &Report, _context: &RunContext) -> Result<()> {
        Ok(())
    }
}

/// A function is a reporter that needs only the final report.
impl<F: Fn(&Report, &RunContext) -> Result<()> + Send> Reporter for F {
    fn on_report(&mut self, report: &Report, context: &RunContext) -> Result<()> {
        self(report, context)
    }
}

type ReporterFactory = fn(&RunContext) -> Box<dyn Reporter>;

const REPORTERS: &[(&str, ReporterFactory)] = &[
    ("clear-text", |_| Box::new(clear_text::print_report)),
    ("progress", |context| Box::new(ProgressReporter::new(context.host.is_terminal))),
    ("progress-append-only", |_| Box::new(ProgressReporter::new(false))),
    ("dots", |_| Box::new(dots::DotsReporter)),
    ("json", |_| Box::new(json::write_report)),
    ("html", |_| Box::new(|report: &Report, context: &RunContext| html::write_report(report, &[], context))),
    ("markdown", |_| Box::new(markdown::write_report)),
    ("sarif", |_| Box::new(sarif::write_report)),
    ("github", |_| Box::new(|report: &Report, context: &RunContext| github::publish_report(report, &[], context))),
    ("dashboard", |_| Box::new(dashboard::upload_report)),
];

pub(crate) fn list_reporter_names() -> impl Iterator<Item = &'static str> {
    REPORTERS.iter().map(|(name, _)| *name).chain(["event-recorder"])
}

/// Returns the `names` of the reporters that consume StrykerJS's events, and so run in the JavaScript host.
pub fn filter_hosted_reporters(names: &[String]) -> BTreeSet<String> {
    let is_hosted = |name: &String| REPORTERS.iter().all(|(native_name, _)| native_name != name);
    names.iter().map(|name| name.to_lowercase()).filter(is_hosted).collect()
}

/// The configured reporters, and the progress that they share.
pub struct Reporters<'a> {
    pub context: RunContext<'a>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    reporters: Vec<Box<dyn Reporter>>,
    progress: Progress,
    /// For each mutant with no verdict yet, its fraction of the total cost.
    pending_weights: HashMap<Key, f64>,
}

impl<'a> Reporters<'a> {
    pub fn new(context: RunContext<'a>, names: &[String]) -> Self {
        if context.options.file_log_level != LogLevel::Off
            && let Err(error) = context.append_to_log_file("")
        {
            context.log(LogLevel::Warn, &error.to_string());
        }
        let selected = REPORTERS.iter().filter(|(name, _)| names.iter().any(|other| other.eq_ignore_ascii_case(name)));
        let reporters = selected.map(|(_, create)| create(&context)).collect();
        Self { context, state: Mutex::new(State { reporters, ..State::default() }) }
    }

    /// `costs` has the expected cost of each mutant that is about to get a verdict.
    pub(crate) fn start(&self, costs: Vec<(Key, f64)>) {
        let (total, total_cost) = (costs.len(), costs.iter().map(|(_, cost)| cost).sum::<f64>());
        let get_weight = |cost: f64| if total_cost > 0.0 { cost / total_cost } else { 1.0 / total as f64 };
        let mut state = lock(&self.state);
        state.progress = Progress { total, ..Progress::default() };
        state.pending_weights = costs.into_iter().map(|(key, cost)| (key, get_weight(cost))).collect();
        (self.context.emit)(Event::Plan { total });
    }

    pub(crate) fn report_mutant(&self, key: Key, file: &str, mutant: &MutantResult) {
        let State { reporters, progress, pending_weights } = &mut *lock(&self.state);
        if let Some(weight) = pending_weights.remove(&key) {
            progress.tested += 1;
            progress.fraction = (progress.fraction + weight).min(1.0);
            progress.counts.add(mutant.status);
            reporters.iter_mut().for_each(|reporter| reporter.on_mutant(mutant, progress, &self.context));
        }
        (self.context.emit)(Event::Mutant { file, mutant, progress });
    }

    pub fn stop(&self) {
        lock(&self.state).reporters.iter_mut().for_each(|reporter| reporter.on_stop(&self.context));
    }

    /// Runs every reporter, and then returns the first error.
    pub fn finish(&self, report: &Report) -> Result<()> {
        let reporters = &mut lock(&self.state).reporters;
        reporters.iter_mut().map(|reporter| reporter.on_report(report, &self.context)).fold(Ok(()), Result::and)
    }

    /// Emits the verdicts of a finished report as a run would.
    pub(crate) fn replay(&self, report: &Report) {
        let mutants =
            Vec::from_iter(report.mutants_with_paths().filter(|(_, mutant)| mutant.status != Status::Pending));
        self.start(mutants.iter().map(|(_, mutant)| (Key::hash_bytes(&mutant.id), 0.0)).collect());
        mutants.into_iter().for_each(|(path, mutant)| self.report_mutant(Key::hash_bytes(&mutant.id), path, mutant));
        self.stop();
    }
}
