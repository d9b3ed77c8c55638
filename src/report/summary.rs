//! The score of a run, and statistics on how its verdicts were measured.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::pluralize;
use super::schema::Report;
use crate::model::IsolationLevel::{self, Edit, Fresh, Hot, Reload};
use crate::model::{Audit, Changes, Counts, Snapshot, Status, Timings};

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// From 0 to 100. There is none if no mutant is detected or undetected.
    pub score: Option<f64>,
    /// Some mutants are `Pending`, and the score is that of the others.
    pub partial: bool,
    /// The files that have a syntax error. If there are any, the score is incomplete: it lacks their mutants.
    pub unparsed_files: Vec<String>,
    pub counts: Counts,
    /// The number of verdicts at each isolation level.
    #[serde(rename = "lanes")]
    #[cfg_attr(test, ts(type = "Record<Lane, number>"))]
    pub isolation_levels: BTreeMap<IsolationLevel, usize>,
    pub tests_per_mutant: f64,
    pub audit: Audit,
    /// The names of the tests that fail intermittently with no mutant active.
    pub flaky_tests: Vec<String>,
    /// The number of results that an incremental run has reused.
    pub reused: usize,
    /// Relative to the run whose results an incremental run reuses.
    pub changes: Option<Changes>,
    /// A line for each stored verdict that appeared valid, but differed when it was tested again.
    pub changed_verdicts: Vec<String>,
    /// Only with the option `timings`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub timings: Option<Timings>,
    /// The data of the sections that were requested from `report`, by name. js/types.ts adds their type.
    #[serde(skip_serializing_if = "Map::is_empty")]
    #[cfg_attr(test, ts(skip))]
    pub sections: Map<String, Value>,
}

impl Summary {
    pub(crate) fn new(report: &Report, snapshot: &Snapshot) -> Self {
        let counts = report.count_statuses();
        let count_verdicts = |level| report.mutants().filter(|mutant| mutant.isolation_level == Some(level)).count();
        let isolation_levels = BTreeMap::from([Hot, Reload, Fresh, Edit].map(|level| (level, count_verdicts(level))));
        let test_count: u64 = report.mutants().filter_map(|mutant| mutant.tests_completed).map(u64::from).sum();
        Self {
            score: counts.get_score(),
            partial: counts.get(Status::Pending) > 0,
            unparsed_files: snapshot.unparsed_files.iter().cloned().collect(),
            tests_per_mutant: test_count as f64 / isolation_levels.values().sum::<usize>().max(1) as f64,
            flaky_tests: snapshot.tests().filter(|test| test.is_flaky).map(|test| test.name.clone()).collect(),
            counts,
            isolation_levels,
            ..Self::default()
        }
    }

    /// `None` if every file was parsed.
    pub(crate) fn describe_unparsed_files(&self) -> Option<String> {
        let (count, paths) = (self.unparsed_files.len(), self.unparsed_files.join(", "));
        let hint = "Fix the syntax, or exclude such files from \"mutate\".";
        (count > 0).then(|| {
            format!("The score is incomplete: {} cannot be parsed ({paths}). {hint}", pluralize(count, "file"))
        })
    }
}
