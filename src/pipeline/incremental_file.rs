//! `incrementalFile`: StrykerJS's report, with the snapshot that hotmut needs to reuse it.

use super::SnapshotHistory;
use crate::config::{LogLevel, Persistence, RunRequest};
use crate::error::Result;
use crate::model::{Snapshot, Status};
use crate::report::{Report, RunContext};
use crate::store::{EmbeddedSnapshot, ImportedKills, ReportFile};

pub fn is_incremental_file_used(request: &RunRequest) -> bool {
    request.is_incremental && request.persistence == Persistence::Full
}

/// Adds the file's snapshot and imported kills to `history`.
pub fn read_incremental_file(context: &RunContext, history: &mut SnapshotHistory) -> Result<()> {
    let (name, snapshots) = (&context.options.incremental_file, &mut history.snapshots);
    let path = context.host.dir.join(name);
    let fallback =
        if snapshots.iter().all(Snapshot::is_migrated) { "Testing every mutant." } else { "Using the store alone." };
    match path.exists().then(|| ReportFile::read(&path)).transpose()? {
        Some(ReportFile::Own(snapshot, kills)) => {
            history.store.imported_kills.extend(kills);
            if !snapshots.contains(&snapshot) {
                snapshots.push(*snapshot);
            }
        }
        Some(ReportFile::Foreign(kills)) => {
            let message = format!("{name} has no reusable results, so it only says which tests to try first.");
            context.log(LogLevel::Info, &format!("{message} {fallback}"));
            history.store.imported_kills.extend(kills);
        }
        Some(ReportFile::Invalid(reason)) => {
            context.log(LogLevel::Warn, &format!("Cannot reuse {name}: {reason}. {fallback}"))
        }
        None if snapshots.is_empty() => {
            context.log(LogLevel::Info, &format!("There is no earlier run to reuse. {fallback}"))
        }
        None => {}
    }
    Ok(())
}

pub fn write_incremental_file(snapshot: &Snapshot, imported_kills: &ImportedKills, context: &RunContext) -> Result<()> {
    let mut report = Report::from_snapshot(snapshot, None, context.options, &context.host.dir);
    // StrykerJS would reuse `Pending` as if it were a verdict.
    report.files.values_mut().for_each(|file| file.mutants.retain(|mutant| mutant.status != Status::Pending));
    report.embedded_snapshot = Some(EmbeddedSnapshot::with_imported_kills(snapshot, imported_kills.clone()));
    let text = serde_json::to_vec_pretty(&report).expect("a report has only strings for keys");
    context.write_report(&context.options.incremental_file, "incremental", &text)
}
