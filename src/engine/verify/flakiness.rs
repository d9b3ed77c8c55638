//! Finds the cause of a failure that the mutant does not explain: corrupted state, a conflict with another worker,
//! a flaky test or a broken runner.

use std::time::Duration;

use super::{ExecutionOutcome, ExecutionResult, Verifier};
use crate::error::{Error, Result};
use crate::model::IsolationLevel::{self, Fresh};
use crate::model::TestIndex;
use crate::terminal::sanitize_name;

/// A search for an unmutated failure ends after this time, once it has made its minimum number of runs.
const SEARCH_BUDGET: Duration = Duration::from_millis(300);
/// A test that fails in this many consecutive new processes is broken, and not flaky.
pub const BROKEN_TEST_FAILURE_COUNT: usize = 8;

impl Verifier<'_> {
    /// Counts a failure of `test` that was not confirmed. The cause is searched for when the count is a power of two.
    pub fn record_unexpected_result(&mut self, test: Option<TestIndex>) -> Result<()> {
        let Some(test) = test else { return Ok(()) };
        self.lock_reliability().get_test_mut(self.group_index, test).unexpected_count += 1;
        let (reliability, level) = (self.get_test_reliability(test), self.get_verification_level());
        if reliability.is_flaky || !reliability.unexpected_count.is_power_of_two() {
            return Ok(());
        }
        // Most searches end here, so the other workers continue meanwhile.
        let prefix: Vec<_> = (0..=test.index()).map(TestIndex::new).collect();
        if self.find_unmutated_failure(level, Some(&prefix), 2..16)?.is_none() {
            return Ok(());
        }
        let mut verifier = self.exclusively();
        verifier.executor.repair_sandbox()?;
        if let Some(failure) = verifier.find_unmutated_failure(Fresh, None, 3..8)? {
            return verifier.diagnose_unmutated_failure(failure);
        }
        // New processes pass. If a reload fails in a process that has had no mutant, no reload is reliable.
        if verifier.find_unmutated_failure(level, Some(&prefix), 2..16)?.is_some() {
            let mut reliability = self.lock_reliability();
            if !reliability.disable_wait_skipping(self.group_index) {
                reliability.demote_group(self.group_index, Fresh, false);
                reliability.distrust_test(self.group_index, test, false);
            }
        }
        Ok(())
    }

    /// Makes at least `run_counts.start` and at most `run_counts.end` controls, and returns the first that fails.
    fn find_unmutated_failure(
        &mut self,
        level: IsolationLevel,
        tests: Option<&[TestIndex]>,
        run_counts: std::ops::Range<usize>,
    ) -> Result<Option<ExecutionResult>> {
        let mut elapsed = Duration::ZERO;
        for run_count in 1..=run_counts.end {
            let control = self.run_control(level, tests)?;
            elapsed += control.duration;
            if !control.is_pass() {
                return Ok(Some(control));
            }
            if run_count >= run_counts.start && elapsed >= SEARCH_BUDGET {
                break;
            }
        }
        Ok(None)
    }

    /// `failure` is an exclusive control in a new process. If the group can still pass, the tests that failed are
    /// marked as flaky. Otherwise the run ends with an error.
    pub(super) fn diagnose_unmutated_failure(&mut self, mut failure: ExecutionResult) -> Result<()> {
        let was_sandbox_damaged = self.executor.repair_sandbox()?;
        let mut failed_tests = Vec::from_iter(failure.get_first_failed_test().filter(|_| !was_sandbox_damaged));
        let is_test_failure = matches!(failure.outcome, ExecutionOutcome::Failed { .. });
        for _ in 1..if is_test_failure { BROKEN_TEST_FAILURE_COUNT } else { 2 } {
            let control = self.run_control(Fresh, None)?;
            if control.is_pass() {
                let mut reliability = self.lock_reliability();
                failed_tests.into_iter().for_each(|test| reliability.distrust_test(self.group_index, test, true));
                return Ok(());
            }
            failed_tests.extend(control.get_first_failed_test());
            failure = control;
        }
        let test = failure.get_first_failed_test().and_then(|test| self.group.tests.get(test));
        Err(Error::Runner(format!(
            "The tests passed at first, but now fail with no mutant active, in new processes too. \
             No score is given. Look for a service, file or limit outside the project that they depend on.\n{}{}",
            test.map_or(String::new(), |test| format!("{}: ", sanitize_name(&test.info.name))),
            failure.describe()
        )))
    }
}
