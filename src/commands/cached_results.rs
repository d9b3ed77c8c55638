//! The verdicts that an incremental run would start from.

use std::collections::HashMap;

use crate::error::Result;
use crate::incremental::InputHasher;
use crate::model::{Key, Snapshot};
use crate::pipeline::{ProjectAnalysis, ScannedProject, SnapshotHistory, load_valid_results};
use crate::report::{Report, RunContext, Summary};

pub struct CachedResults {
    /// Of the scope, with the ids that the run would assign.
    pub report: Report,
    pub summary: Summary,
    /// By those ids.
    pub keys: HashMap<String, Key>,
}

impl CachedResults {
    /// Unlike `hotmut report`, it detects a change of the options or the environment.
    pub fn read(context: &RunContext) -> Result<Self> {
        let (RunContext { options, request, host, .. }, stored) = (*context, SnapshotHistory::open(context)?.snapshots);
        let ProjectAnalysis { project, files, mutate, mut scope, unparsed_files, .. } =
            ProjectAnalysis::for_run(ScannedProject::new(context)?, context, &stored)?;
        let hasher = InputHasher::new(&project, &files, options, request, host, true, &stored);
        let snapshot = Snapshot { unparsed_files, ..load_valid_results(&hasher, mutate, stored, &mut scope).snapshot };
        let report = Report::from_snapshot(&snapshot, Some(&scope.keys), options, &project.directory);
        let keys = snapshot.mutants().map(|mutant| (mutant.id.to_string(), mutant.key)).collect();
        Ok(Self { summary: Summary::new(&report, &snapshot), report, keys })
    }
}
