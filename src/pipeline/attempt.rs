//! One attempt at a run. If the switches keep it from measuring the tests, the next attempt has fewer of them.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::bisection::{find_incompatible_mutants, list_keys};
use super::run::MutationRun;
use super::{
    Measurements, ProjectAnalysis, RunnerSelector, ScannedProject, SelectedRunner, SnapshotHistory, SnapshotWriter,
    WarmWorkerPool, history, incremental_file, with_sandbox,
};
use crate::cancellation::StopCondition;
use crate::checker::CheckCoordinator;
use crate::config::{LogLevel, Options, RunRequest};
use crate::engine::{ExecutionContext, check_tests};
use crate::error::{Error, Result};
use crate::incremental::{InputHasher, SnapshotBuilder};
use crate::model::{Key, MutatedFile, Snapshot, Stopwatch};
use crate::project::{FileSelection, Project};
use crate::report::{Reporters, RunContext, pluralize};

/// Switches may fail only in combination, which bisection does not find. All mutants are edited after this many attempts.
const MAX_BISECTION_COUNT: u32 = 2;

pub struct Attempt<'a> {
    pub reporters: &'a Reporters<'a>,
    pub stop: StopCondition<'a>,
    pub stopwatch: &'a Stopwatch,
    pub warm_pool: Option<&'a WarmWorkerPool>,
    /// The caller's, with the mutants that earlier attempts have found to need a source edit.
    pub request: RunRequest,
    pub selected: Option<SelectedRunner>,
    /// The number of earlier attempts.
    pub count: u32,
}

impl Attempt<'_> {
    /// Continues if another attempt is needed.
    pub fn measure(&mut self) -> Result<ControlFlow<Option<Measurements>>> {
        let (reporters, stop, request) = (self.reporters, self.stop, &self.request.clone());
        let (context, options) = (&RunContext { request, ..reporters.context }, reporters.context.options);
        let history = self.open_history()?;
        let scanned = ScannedProject::new(context)?;
        if self.count == 0 {
            let selector = RunnerSelector { project: &scanned.0, context, stop };
            self.selected = match selector.observe_sources(request.reuses_verdicts()) {
                // The run goes on to report that it has no verdict.
                Err(Error::MaxRuntimeExceeded) => None,
                result => result?,
            };
        }
        let ProjectAnalysis { project, files, mutate, scope, warnings, is_whole, unparsed_files, edited_mutants } =
            ProjectAnalysis::for_run(scanned, context, &history.snapshots)?;
        if self.count == 0 {
            context.log_warnings(&warnings);
            context.log(LogLevel::Info, &describe_mutants(&project, &files, request));
        }
        let hasher = InputHasher::new(&project, &files, options, request, context.host, true, &history.snapshots);
        let is_contained = |snapshot: &Snapshot| history::is_covered(&project, &snapshot.mutate, &mutate);
        // The files of the previous runs count as the project's, unless the config file itself has dropped them.
        let is_whole = is_whole && (!options.is_overridden("mutate") || history.snapshots.iter().all(is_contained));
        let superseded = history.list_superseded(|snapshot| is_whole || is_contained(snapshot));
        let mut builder = SnapshotBuilder::new(&hasher, mutate.clone(), history.snapshots);
        builder.snapshot.edited_mutants.clone_from(&edited_mutants);
        builder.snapshot.unparsed_files = unparsed_files;
        let checks = CheckCoordinator::new(&builder, &reporters.context, stop);
        let writer = SnapshotWriter::new(history.store, superseded, is_whole, &reporters.context);
        let run = MutationRun::new(builder, scope, writer, &checks, reporters, stop)?;
        let error = match run.execute(&mut self.selected, self.warm_pool.take(), self.stopwatch) {
            Ok(measurements) => return Ok(ControlFlow::Break(measurements)),
            Err(error) => error,
        };
        let selected = self.selected.as_ref().filter(|_| files.iter().any(|file| file.schemata.is_some()));
        let (keys, cause) = match (&error, selected) {
            (Error::InvalidResults(disagreement), Some(selected)) if selected.runner.matches_reference => {
                (list_keys(&files), format!("the switches do not reach the tests: {disagreement}"))
            }
            (Error::TestsFailed(output), Some(selected)) => {
                let mut selection = FileSelection::default();
                for patterns in &mutate {
                    selection.merge(FileSelection::from_patterns(&project, patterns)?);
                }
                let mut run_trial = |keys| self.run_trial(&project, &selection, selected, keys);
                if !run_trial(list_keys(&files))? {
                    return Err(error);
                }
                context.log(LogLevel::Info, "The tests fail only on instrumented code. Searching for the cause.");
                context.log(LogLevel::Debug, output);
                let keys = match self.count < MAX_BISECTION_COUNT {
                    true => find_incompatible_mutants(&files, output, &mut run_trial)?,
                    false => BTreeSet::new(),
                };
                let keys = if keys.is_empty() { list_keys(&files) } else { keys };
                (keys, "the tests need that code as it is written".to_owned())
            }
            _ => return Err(error),
        };
        context.log(LogLevel::Warn, &describe_edits(&files, &keys, &cause));
        self.request.edited_mutants.extend(keys.into_iter().chain(edited_mutants));
        self.count += 1;
        Ok(ControlFlow::Continue(()))
    }

    fn open_history(&self) -> Result<SnapshotHistory> {
        let context = &self.reporters.context;
        let mut history = SnapshotHistory::open(context)?;
        if incremental_file::is_incremental_file_used(context.request) {
            incremental_file::read_incremental_file(context, &mut history)?;
        }
        if history.snapshots.first().is_some_and(Snapshot::is_migrated) && self.count == 0 {
            let message = "The stored verdicts are from an older hotmut, so they only say which tests to try first. \
                           The score history is kept.";
            context.log(LogLevel::Info, message);
        }
        Ok(history)
    }

    /// Whether the unmutated tests pass if `edited_mutants` have no switch.
    fn run_trial(
        &self,
        project: &Project,
        selection: &FileSelection,
        selected: &SelectedRunner,
        edited_mutants: BTreeSet<Key>,
    ) -> Result<bool> {
        let request = &RunRequest { edited_mutants, ..self.request.clone() };
        let context = &RunContext { request, ..self.reporters.context };
        let files = super::find_mutants(project, selection, context, &mut Vec::new())?.files;
        let check = |context: ExecutionContext| check_tests(context, &files);
        match with_sandbox(project, &files, selected, context, self.stop, &Stopwatch::start(), check) {
            Err(Error::TestsFailed(_)) => Ok(false),
            result => result.map(|()| true),
        }
    }
}

fn describe_mutants(project: &Project, files: &[MutatedFile], request: &RunRequest) -> String {
    let mutant_count = pluralize(files.iter().map(|file| file.mutants.len()).sum(), "mutant");
    let source = match request.mutate == Options::default().mutate {
        true if FileSelection::needs_inference(project, &request.mutate) => "the modules that are tested or published",
        true => "by the default patterns for src and lib",
        false => "by \"mutate\"",
    };
    format!("Found {mutant_count} in {} ({source}).", pluralize(files.len(), "file"))
}

fn describe_edits(files: &[MutatedFile], keys: &BTreeSet<Key>, cause: &str) -> String {
    let affected = files.iter().filter(|file| file.mutants.iter().any(|mutant| keys.contains(&mutant.key)));
    let location = match &Vec::from_iter(affected)[..] {
        [file] => file.path.clone(),
        files => pluralize(files.len(), "file"),
    };
    format!(
        "Testing {} in {location} by source edit, which is slower, because {cause}.",
        pluralize(keys.len(), "mutant")
    )
}
