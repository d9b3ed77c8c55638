//! Which tests of a group an execution can omit. State is assumed to pass between test files only where the worker
//! has observed a leak.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::model::{Test, TestGroup, TestIndex};

/// A verification of the whole group rests on fewer assumptions, so a partial one must save this much.
const MIN_SAVING_MS: f64 = 30.0;
/// How many of the preceding tests that write state are replayed before a test that runs on its own.
const MAX_REPLAYED_WRITERS: usize = 4;

type TestFiles<'g> = HashSet<&'g Option<PathBuf>>;

/// The tests that represent a whole group in a verification.
pub struct PartialVerification<'g> {
    pub tests: Vec<TestIndex>,
    /// The files that cover the mutant and precede an omitted test.
    preceding_files: TestFiles<'g>,
}

impl PartialVerification<'_> {
    /// Whether no omitted test could have detected the mutant through the state that `leaking_files` changed.
    pub fn is_valid_despite(&self, leaking_files: &[PathBuf]) -> bool {
        !leaking_files.iter().any(|file| self.preceding_files.contains(&Some(file.clone())))
    }
}

impl TestGroup {
    /// Selects the files of `covering_tests`, the earlier files that leak, and all files after a covering one that
    /// leaks. `None` if that saves too little.
    pub(super) fn plan_partial_verification(&self, covering_tests: &[TestIndex]) -> Option<PartialVerification<'_>> {
        let covering_files: TestFiles = self.select_tests(Some(covering_tests)).map(|test| &test.info.file).collect();
        let precedes_leak = |test: &&Test| !(test.leaks_state && covering_files.contains(&test.info.file));
        let affected_files = self.tests.iter().skip_while(precedes_leak).map(|test| &test.info.file);
        let tests = self.add_leaking_files(&affected_files.chain(covering_files.iter().copied()).collect());
        let last_omitted = self.tests.indices().rfind(|test| tests.binary_search(test).is_err())?;
        let earlier_files = self.tests[..last_omitted].iter().map(|test| &test.info.file);
        let preceding_files = earlier_files.filter(|file| covering_files.contains(file)).collect();
        // The search for leaks costs about half a load.
        let saving_ms = self.get_duration_ms(None) - self.get_duration_ms(Some(&tests));
        (saving_ms > MIN_SAVING_MS.max(self.reload_ms / 2.0)).then_some(PartialVerification { tests, preceding_files })
    }

    /// Those of `tests` that are needed to run the file of `killer` first. `None` unless the omitted tests take longer
    /// than an unsuccessful execution, which costs `overhead_ms` besides its tests.
    pub(super) fn select_killer_file(
        &self,
        tests: &[TestIndex],
        killer: TestIndex,
        overhead_ms: f64,
    ) -> Option<Vec<TestIndex>> {
        let file = &self.tests.get(killer)?.info.file;
        let last = tests.iter().rposition(|&test| self.tests[test].info.file == *file)?;
        let required = self.add_leaking_files(&TestFiles::from([file]));
        let (selected, omitted): (Vec<_>, Vec<_>) =
            tests[..=last].iter().partition(|test| required.binary_search(test).is_ok());
        let expected_cost_ms = overhead_ms + self.get_duration_ms(Some(&selected)) / 2.0;
        (self.get_duration_ms(Some(&omitted)) > expected_cost_ms).then_some(selected)
    }

    /// The tests of `files`, and of the leaking files before the last of them.
    fn add_leaking_files(&self, files: &TestFiles) -> Vec<TestIndex> {
        let last = self.tests.rposition(|test| files.contains(&test.info.file));
        let mut tests = self.list_tests(|test| test.leaks_state || files.contains(&test.info.file));
        tests.retain(|&test| Some(test) <= last);
        tests
    }

    /// `test`, after the nearest preceding tests that write state. Those with external state would need a reload.
    pub(super) fn add_preceding_writers(&self, test: TestIndex) -> Vec<TestIndex> {
        let is_replayable = |test: &Test| test.writes_state && !test.has_external_state && !test.is_nondeterministic;
        let preceding = self.tests.iter_enumerated().take(test.index()).rev();
        let writers = preceding.filter(|(_, test)| is_replayable(test)).take(MAX_REPLAYED_WRITERS);
        let mut tests: Vec<_> = [test].into_iter().chain(writers.map(|(index, _)| index)).collect();
        tests.reverse();
        tests
    }

    pub(super) fn filter_deterministic_tests(&self, tests: &[TestIndex]) -> Vec<TestIndex> {
        tests.iter().copied().filter(|&test| !self.tests[test].is_nondeterministic).collect()
    }
}
