//! Which tests kill which mutants, and which of those results are unknown.

use std::collections::HashMap;
use std::ops::Range;

use oxc_index::IndexVec;
use serde_json::{Value, json};

use crate::model::{
    CoverageIndex, CoverageRecord, GroupIndex, IsolationLevel, Key, Snapshot, Status, TestRecord, Verdict,
};
use crate::report::render::block::Cell;
use crate::report::{MutantResult, Report, TestId, pluralize};

/// A test's index is its id in the report. A mutant's index is its position in `mutants`.
pub struct KillMatrix<'r> {
    file_count: usize,
    pub tests: Vec<TestColumn<'r>>,
    /// Only the detected mutants.
    pub mutants: Vec<MutantRow<'r>>,
}

pub struct TestColumn<'r> {
    record: &'r TestRecord,
    pub kills: Vec<usize>,
    /// The mutants that it may kill: the run ended before this test, or did not name the failed test.
    pub possible_kills: Vec<usize>,
    pub covered_count: usize,
}

pub struct MutantRow<'r> {
    pub path: &'r str,
    pub result: &'r MutantResult,
    pub killers: Vec<usize>,
    /// For each detection that lacks the results of some tests, those tests.
    pub possible_killers: Vec<Vec<usize>>,
    /// The tests of each group that fails to load, which is a kill for none of them.
    pub load_failures: Vec<Range<usize>>,
}

impl TestColumn<'_> {
    /// A skipped test does not run, and the failure of a flaky test proves nothing.
    pub fn is_eligible(&self) -> bool {
        !self.record.is_skipped && !self.record.is_flaky
    }
}

impl MutantRow<'_> {
    pub fn get_unique_killer(&self) -> Option<usize> {
        let is_complete = self.load_failures.is_empty() && self.possible_killers.iter().all(Vec::is_empty);
        (is_complete && self.killers.len() == 1).then(|| self.killers[0])
    }
}

impl<'r> KillMatrix<'r> {
    /// The error is the number of mutants that are untested, or were tested only up to their first kill.
    pub fn new(report: &'r Report, snapshot: &'r Snapshot) -> Result<Self, usize> {
        let keys: HashMap<_, _> = snapshot.mutants().map(|mutant| (mutant.id.to_string(), mutant.key)).collect();
        let to_column = |record| TestColumn { record, kills: Vec::new(), possible_kills: Vec::new(), covered_count: 0 };
        let tests = snapshot.tests().map(to_column).collect();
        let mut matrix = Self { file_count: report.files.len(), tests, mutants: Vec::new() };
        let first_ids = snapshot.list_first_test_ids();
        let builder = RowBuilder { snapshot, coverage_index: CoverageIndex::new(snapshot), first_ids };
        let mut unmeasured_count = 0;
        for (path, mutant) in report.mutants_with_paths() {
            let key = keys[&mutant.id];
            if mutant.status.is_detected() || mutant.status.is_undetected() {
                for &(group, coverage) in builder.coverage_index.get(key) {
                    let columns = &mut matrix.tests[builder.get_test_range(group)];
                    coverage.tests.iter().for_each(|test| columns[test.index()].covered_count += 1);
                }
            }
            match snapshot.verdicts.get(&key).filter(|_| mutant.status.is_detected()) {
                // The plain test command of the edit level never names a test, with or without `disableBail`.
                Some(verdict) if verdict.has_all_killers || verdict.isolation_level == Some(IsolationLevel::Edit) => {
                    matrix.add_row(builder.build_row(path, mutant, key, verdict))
                }
                Some(_) => unmeasured_count += 1,
                None => unmeasured_count += usize::from(mutant.status == Status::Pending),
            }
        }
        if unmeasured_count == 0 { Ok(matrix) } else { Err(unmeasured_count) }
    }

    fn add_row(&mut self, mut row: MutantRow<'r>) {
        for tests in row.possible_killers.iter_mut().chain([&mut row.killers]) {
            tests.retain(|&test| self.tests[test].is_eligible());
        }
        row.killers.sort_unstable();
        row.killers.dedup();
        let index = self.mutants.len();
        row.killers.iter().for_each(|&test| self.tests[test].kills.push(index));
        row.possible_killers.iter().flatten().for_each(|&test| self.tests[test].possible_kills.push(index));
        self.mutants.push(row);
    }

    pub fn list_eligible_tests(&self) -> impl Iterator<Item = usize> {
        (0..self.tests.len()).filter(|&test| self.tests[test].is_eligible())
    }

    pub fn list_mutant_ids(&self, mutants: &[usize]) -> Vec<&str> {
        mutants.iter().map(|&mutant| self.mutants[mutant].result.id.as_str()).collect()
    }

    pub fn serialize_test(&self, test: usize) -> Value {
        let record = self.tests[test].record;
        json!({ "id": TestId(test), "file": record.file, "name": record.name })
    }

    /// Returns cells for `numbers`, and for the file and the name of `test`.
    pub fn build_cells(&self, numbers: &[impl ToString], test: usize) -> Vec<Cell> {
        let TestRecord { file, name, .. } = self.tests[test].record;
        let numbers = numbers.iter().map(|number| Cell::Number(number.to_string()));
        numbers.chain([file.clone(), name.clone()].map(Cell::Code)).collect()
    }

    /// Says which mutants and tests the matrix includes.
    pub fn describe_scope(&self) -> String {
        let (mutants, files) = (pluralize(self.mutants.len(), "detected mutant"), pluralize(self.file_count, "file"));
        let mut text = format!("This is based on the {mutants} of {files}, and ignores whatever else a test checks.");
        if let count @ 1.. = self.mutants.iter().filter(|mutant| mutant.killers.is_empty()).count() {
            text += &format!(" No killing test is known for {count}, such as after a load failure or a crash.");
        }
        if let count @ 1.. = self.tests.iter().filter(|test| test.record.is_flaky).count() {
            text += &format!(" It excludes {}.", pluralize(count, "flaky test"));
        }
        text
    }
}

struct RowBuilder<'r> {
    snapshot: &'r Snapshot,
    coverage_index: CoverageIndex<'r>,
    first_ids: IndexVec<GroupIndex, usize>,
}

impl RowBuilder<'_> {
    fn get_test_range(&self, group: GroupIndex) -> Range<usize> {
        self.first_ids[group]..self.first_ids[group] + self.snapshot.groups[group].tests.len()
    }

    fn list_affected_tests(&self, group: GroupIndex, coverage: Option<&CoverageRecord>) -> Vec<usize> {
        match coverage.filter(|coverage| !coverage.affects_all_tests()) {
            Some(coverage) => coverage.tests.iter().map(|test| self.first_ids[group] + test.index()).collect(),
            None => self.get_test_range(group).collect(),
        }
    }

    fn build_row<'r>(&self, path: &'r str, result: &'r MutantResult, key: Key, verdict: &Verdict) -> MutantRow<'r> {
        let (mut killers, mut possible_killers, mut load_failures) = (Vec::new(), Vec::new(), Vec::new());
        if verdict.isolation_level == Some(IsolationLevel::Edit) {
            let list_tests = |&(group, coverage)| self.list_affected_tests(group, Some(coverage));
            possible_killers.push(match self.coverage_index.get(key) {
                [] => (0..self.snapshot.tests().count()).collect(),
                coverages => coverages.iter().flat_map(list_tests).collect(),
            });
        }
        for detection in verdict.group_results.iter().filter(|result| result.is_detection()) {
            let (group, coverage) = (detection.group, self.coverage_index.get_in_group(key, detection.group));
            let mut failed: Vec<_> =
                detection.killers.iter().map(|test| self.first_ids[group] + test.index()).collect();
            failed.sort_unstable();
            if failed.is_empty() && !detection.is_incomplete && coverage.is_none_or(CoverageRecord::affects_all_tests) {
                load_failures.push(self.get_test_range(group));
            } else if detection.is_incomplete || failed.is_empty() {
                // The tests before the first failure have passed.
                let has_no_result = |test: &usize| Some(test) > failed.first() && failed.binary_search(test).is_err();
                let affected_tests = self.list_affected_tests(group, coverage);
                possible_killers.push(affected_tests.into_iter().filter(has_no_result).collect());
            }
            killers.extend(failed);
        }
        MutantRow { path, result, killers, possible_killers, load_failures }
    }
}
