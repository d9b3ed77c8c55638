//! All data on one mutant that helps to write a test for it.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::schema::{MutantResult, Report, TestId};
use crate::config::Options;
use crate::fingerprint::TestLocator;
use crate::instrument::find_named_functions;
use crate::model::{Cause, CoverageIndex, Key, Location, Mutant, MutatedFile, Snapshot, Status, ValueSample};
use crate::syntax::LineIndex;

const CONTEXT_LINES: u32 = 5;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub id: String,
    pub file: String,
    pub location: Location,
    /// The innermost named function that contains the mutant.
    pub function: Option<String>,
    pub mutator: String,
    pub original: String,
    pub replacement: String,
    pub status: Status,
    pub status_reason: Option<String>,
    pub cause: Option<Cause>,
    /// The test files that cover the mutant outside their tests, such as while modules load.
    pub loaded_by: Vec<String>,
    /// The tests that cover the mutant.
    pub tests: Vec<TestLocation>,
    /// If `tests` is empty, the tests that cover the nearest enclosing code.
    pub nearest_tests: Vec<TestLocation>,
    pub killed_by: Vec<TestLocation>,
    /// Evaluations of the mutated expression. Empty unless they were requested and could be recorded.
    pub values: Vec<ValueSample>,
    /// For `git apply`.
    pub patch: String,
    /// The mutant's lines and those around them, with their numbers.
    #[serde(skip)]
    pub(super) source_lines: Vec<(u32, String)>,
    #[serde(skip)]
    pub(super) mutated_lines: String,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", rename = "PlacedTest"))]
pub struct TestLocation {
    pub name: String,
    pub file: String,
    pub line: Option<u32>,
}

impl Explanation {
    pub(crate) fn for_mutants(
        file: &MutatedFile,
        mutants: &[Mutant],
        snapshot: &Snapshot,
        samples: &HashMap<Key, Vec<ValueSample>>,
        options: &Options,
        root: &Path,
    ) -> Vec<Self> {
        let records = snapshot.files.get(&file.path).map_or(&[][..], |file| &file.mutants);
        let keys = records.iter().map(|record| record.key);
        let report = Report::with_pending_coverage(snapshot, Some(&keys.clone().collect()), options, root);
        let results: HashMap<_, _> = keys.zip(report.mutants()).collect();
        let (tests, coverage_index) = (Vec::from_iter(snapshot.tests()), CoverageIndex::new(snapshot));
        let (line_index, functions) = (LineIndex::new(&file.source), find_named_functions(&file.path, &file.source));
        // Each test file is parsed at most once, when one of its tests is first located.
        let mut locators = HashMap::new();
        let mut locate_tests = |ids: Option<&[TestId]>| {
            let locate_test = |&TestId(index): &TestId| {
                let (name, path) = (&tests[index].name, &tests[index].file);
                let source = snapshot.test_sources.get(path).map_or("", String::as_str);
                let line = locators.entry(path).or_insert_with(|| TestLocator::new(path, source)).find_line(name);
                TestLocation { name: name.clone(), file: path.clone(), line }
            };
            ids.unwrap_or_default().iter().map(locate_test).collect()
        };
        let explain_mutant = |mutant: &Mutant| {
            let result =
                results.get(&mutant.key).copied().cloned().unwrap_or_else(|| MutantResult::from_untested(mutant));
            let location = mutant.location;
            let is_covered = |result: &MutantResult| result.covered_by.as_ref().is_some_and(|ids| !ids.is_empty());
            let enclosing = report.mutants().filter(|other| other.location.contains(&location) && is_covered(other));
            let nearest = enclosing.max_by_key(|other| other.location.start).filter(|_| !is_covered(&result));
            let [before, original, after] = line_index.split_around(&file.source, location);
            let line_range = location.start.line.saturating_sub(CONTEXT_LINES)..=location.end.line + CONTEXT_LINES;
            let source_lines = (1..).zip(file.source.lines()).filter(|(number, _)| line_range.contains(number));
            let static_coverages = coverage_index.get(mutant.key).iter().filter(|(_, coverage)| coverage.is_static);
            Self {
                id: mutant.id.to_string(),
                file: file.path.clone(),
                location,
                function: functions.iter().rfind(|(range, _)| range.contains(&location)).map(|(_, name)| name.clone()),
                mutator: mutant.mutator.to_owned(),
                original: original.to_owned(),
                replacement: mutant.replacement.clone(),
                status: result.status,
                cause: result.cause,
                loaded_by: static_coverages.flat_map(|&(group, _)| snapshot.groups[group].list_paths()).collect(),
                tests: locate_tests(result.covered_by.as_deref()),
                nearest_tests: locate_tests(nearest.and_then(|other| other.covered_by.as_deref())),
                killed_by: locate_tests(result.killed_by.as_deref()),
                status_reason: result.status_reason,
                values: samples.get(&mutant.key).cloned().unwrap_or_default(),
                patch: file.create_patch(mutant),
                source_lines: source_lines.map(|(number, text)| (number, text.to_owned())).collect(),
                mutated_lines: [before, &mutant.edit, after].concat(),
            }
        };
        mutants.iter().map(explain_mutant).collect()
    }
}
