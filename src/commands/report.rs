//! `hotmut report`: output from the store, with no test run.

use crate::config::LogLevel;
use crate::error::{Error, Result};
use crate::filter::ChangedLines;
use crate::incremental::InputHasher;
use crate::model::{CheckStatus, Key, Snapshot};
use crate::pipeline::{ProjectAnalysis, RunResult, SnapshotHistory, create_report, load_valid_results};
use crate::report::{Reporters, RunContext, SectionInput, Style, Summary};
use crate::store::ReportFile;

const MIGRATION_WARNING: &str = "Verdicts that an older hotmut stored are not reused, so their mutants are Pending. \
    Run \"hotmut --incremental\" to test them again. The score history is kept.";
const CHANGED_FILES_WARNING: &str = "Files have changed since the last run. \
    Verdicts that may depend on them are Pending until \"hotmut --incremental\".";

/// Reports the stored verdicts that are valid for the current files. The other mutants are `Pending`.
///
/// Only the reporters that the caller has named run. The data of `sections` is in the summary.
pub fn report(context: RunContext, style: Option<Style>, sections: &[String]) -> Result<RunResult> {
    let options = context.options;
    let mut names = options.reporters.clone();
    names.retain(|name| options.is_overridden("reporters") && !style.is_some_and(|style| style.replaces(name)));
    let reporters = Reporters::new(context, &names);
    let SnapshotHistory { store, snapshots, .. } = SnapshotHistory::open(&context)?;
    let stored = if snapshots.is_empty() { vec![read_incremental_snapshot(&context)?] } else { snapshots };
    let (snapshot, changes) = build_current_snapshot(stored, &context)?;
    let report = create_report(&snapshot, &context);
    let sections =
        SectionInput::new(&report, &snapshot, options, changes.as_ref(), &store.scores).build_sections(sections)?;
    reporters.replay(&report);
    reporters.finish(&report)?;
    style.map_or(Ok(()), |style| style.write(&report, &sections, &context))?;
    let summary = Summary { sections: sections.data, ..Summary::new(&report, &snapshot) };
    Ok(RunResult::new(report, summary, false))
}

fn read_incremental_snapshot(context: &RunContext) -> Result<Snapshot> {
    let path = context.host.dir.join(&context.options.incremental_file);
    match path.exists().then(|| ReportFile::read(&path)).transpose()? {
        Some(ReportFile::Own(snapshot, _)) => Ok(*snapshot),
        _ => Err(Error::Config(
            "There is no stored run to report on in .hotmut/state.db. Run hotmut here first.".to_owned(),
        )),
    }
}

/// Also returns the diff that is in scope.
fn build_current_snapshot(mut stored: Vec<Snapshot>, context: &RunContext) -> Result<(Snapshot, Option<ChangedLines>)> {
    let (RunContext { options, host, .. }, newest) = (*context, &stored[0]);
    let (mut request, uses_stored_mutate) = (context.request.clone(), !options.is_overridden("mutate"));
    let has_sources = newest.files.keys().any(|path| host.dir.join(path).exists());
    // The store has been copied to a directory without the project.
    if uses_stored_mutate && !request.filter.is_narrowing() && !has_sources {
        if newest.is_migrated() {
            context.log(LogLevel::Warn, MIGRATION_WARNING);
        }
        return Ok((stored.swap_remove(0), None));
    }
    if let Some(patterns) = newest.mutate.first().filter(|_| uses_stored_mutate) {
        request.mutate.clone_from(patterns);
    }
    let ProjectAnalysis { project, files, mutate, mut scope, warnings, unparsed_files, .. } =
        ProjectAnalysis::with_scope(&RunContext { request: &request, ..*context }, &stored, uses_stored_mutate)?;
    context.log_warnings(&warnings);
    let hasher = InputHasher::new(&project, &files, options, &request, host, false, &stored);
    let has_migrated_run = stored.iter().any(Snapshot::is_migrated);
    let builder = load_valid_results(&hasher, mutate, stored, &mut scope);
    let is_unchecked = |key: &Key| CheckStatus::from_records(&builder.snapshot.checks, *key) == CheckStatus::Pending;
    let is_pending = |key: &Key| builder.snapshot.get_status(*key).is_none() && scope.keys.contains(key);
    if has_migrated_run && builder.mutants.iter().any(|mutant| is_pending(&mutant.get_key())) {
        context.log(LogLevel::Warn, MIGRATION_WARNING);
    } else if !builder.is_coverage_current() || builder.snapshot.verdicts.keys().any(is_unchecked) {
        context.log(LogLevel::Warn, CHANGED_FILES_WARNING);
    }
    Ok((
        Snapshot { reported: scope.is_partial.then_some(scope.keys), unparsed_files, ..builder.snapshot },
        scope.changes,
    ))
}
