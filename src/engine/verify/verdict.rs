//! Combines the outcomes of a mutant's steps into its verdict.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU32;

use super::{ExecutionOutcome, ExecutionResult};
use crate::model::{EnabledMutant, GroupIndex, GroupResult, IsolationLevel, Key, Status, Suite, SwitchId, SwitchKeys};
use crate::model::{TestGroup, TestIndex, Verdict};

/// The result of testing one mutant with one test group.
#[derive(Debug, Clone, PartialEq)]
pub enum StepOutcome {
    /// A hot run has found no kill.
    Undecided,
    /// The same, and all covering tests have run and changed no state.
    CleanHotPass {
        entered: Vec<SwitchId>,
    },
    /// The whole group has passed on new state.
    Passed(Pass),
    Detected(Detection),
    Unmeasurable {
        reason: String,
        level: IsolationLevel,
    },
    /// A value probe has measured whether the mutant changes a value.
    Probed {
        has_changed_value: Option<bool>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pass {
    pub test_count: NonZeroU32,
    pub is_covered: bool,
    pub level: IsolationLevel,
    pub entered: Vec<SwitchId>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Detection {
    /// `Killed` or `Timeout`.
    pub status: Status,
    pub reason: String,
    pub test_count: u32,
    pub level: IsolationLevel,
    /// Empty if no test is to blame, as when the group does not load.
    pub killers: Vec<TestIndex>,
    /// As in [`GroupResult`].
    pub is_incomplete: bool,
    pub trace: ExecutionTrace,
}

/// What ran in an execution that detected the mutant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExecutionTrace {
    /// `None` stands for all tests.
    pub tests: Option<Vec<TestIndex>>,
    pub entered: Vec<SwitchId>,
}

pub struct VerdictBuilder<'a> {
    mutant: EnabledMutant<'a>,
    suite: &'a Suite,
    switch_keys: &'a SwitchKeys,
    /// Its status is `Pending` while every group has passed.
    verdict: Verdict,
    is_covered: bool,
    clean_hot_passes: HashMap<GroupIndex, Vec<SwitchId>>,
    value_changes: HashMap<GroupIndex, bool>,
}

/// Completes a `verdict` whose results are passes of every group that could detect the mutant.
pub fn decide_from_passes(verdict: Verdict, trusts_coverage: bool) -> Verdict {
    let is_covered = verdict.group_results.iter().any(|result| result.is_covered);
    let tests_completed = verdict.group_results.iter().map(|result| result.passed_count).sum();
    Verdict {
        status: decide_undetected(tests_completed, is_covered, trusts_coverage),
        reason: None,
        tests_completed,
        ..verdict
    }
}

/// A mutant has survived only if tests have passed and, unless coverage is disabled, have hit its switch.
fn decide_undetected(passed_count: u32, is_covered: bool, trusts_coverage: bool) -> Status {
    if passed_count > 0 && (is_covered || !trusts_coverage) { Status::Survived } else { Status::NoCoverage }
}

impl StepOutcome {
    pub fn is_detection(&self) -> bool {
        matches!(self, Self::Detected(_))
    }
}

impl ExecutionTrace {
    pub(super) fn new(result: &ExecutionResult, level: IsolationLevel, tests: Option<&[TestIndex]>) -> Self {
        let mut tests = tests.map(<[_]>::to_vec);
        // The tests after a non-terminating one do not run. A hot run selects no skipped test, so the count is exact.
        if let (
            ExecutionOutcome::IterationLimitExceeded { test_count: count @ 1.., .. },
            Some(tests),
            IsolationLevel::Hot,
        ) = (&result.outcome, &mut tests, level)
        {
            tests.truncate(*count as usize);
        }
        Self { tests, entered: result.entered.clone() }
    }
}

impl<'a> VerdictBuilder<'a> {
    pub fn new(mutant: EnabledMutant<'a>, suite: &'a Suite, switch_keys: &'a SwitchKeys) -> Self {
        let (verdict, (is_covered, clean_hot_passes, value_changes)) =
            (Verdict::new(Status::Pending, mutant.code_digest), Default::default());
        Self { mutant, suite, switch_keys, verdict, is_covered, clean_hot_passes, value_changes }
    }

    pub fn is_detected(&self) -> bool {
        self.verdict.status.is_detected()
    }

    /// The first detection sets the status. It takes precedence over an error, and an error over a pass.
    pub fn add(&mut self, group: GroupIndex, outcome: StepOutcome) {
        match outcome {
            StepOutcome::Undecided => {}
            StepOutcome::CleanHotPass { entered } => drop(self.clean_hot_passes.insert(group, entered)),
            StepOutcome::Probed { has_changed_value } => {
                self.value_changes.extend(has_changed_value.map(|value| (group, value)))
            }
            StepOutcome::Unmeasurable { reason, level } => self.set_status(Status::RuntimeError, reason, level),
            StepOutcome::Passed(pass) => {
                self.verdict.group_results.push(self.describe_pass(group, &pass));
                self.verdict.tests_completed += pass.test_count.get();
                self.verdict.isolation_level = self.verdict.isolation_level.max(Some(pass.level));
                self.is_covered |= pass.is_covered;
            }
            StepOutcome::Detected(detection) => {
                self.verdict.group_results.push(self.describe_detection(group, &detection));
                self.verdict.tests_completed += detection.test_count;
                self.set_status(detection.status, detection.reason, detection.level);
            }
        }
    }

    fn set_status(&mut self, status: Status, reason: String, level: IsolationLevel) {
        if !self.is_detected() {
            (self.verdict.status, self.verdict.reason, self.verdict.isolation_level) =
                (status, Some(reason), Some(level));
        }
    }

    /// `stored_passes` are the valid results of the groups that have not run. `time` is the current time.
    pub fn build(self, stored_passes: Option<&Verdict>, trusts_coverage: bool, time: u64) -> Verdict {
        let mut verdict = Verdict { measured_at: time, ..self.verdict };
        let is_undetected = verdict.status == Status::Pending;
        if verdict.isolation_level == Some(IsolationLevel::Edit) {
            if is_undetected {
                verdict.status = decide_undetected(verdict.tests_completed, self.is_covered, trusts_coverage);
            }
            return Verdict { group_results: Vec::new(), ..verdict };
        }
        for result in verdict.group_results.iter_mut().filter(|result| result.is_covered) {
            let measured = self.value_changes.get(&result.group).copied();
            result.has_changed_value = measured.or(self.mutant.infer_value_change(&self.suite[result.group]));
        }
        verdict.group_results.extend(stored_passes.iter().flat_map(|stored| stored.group_results.clone()));
        if !is_undetected {
            return verdict;
        }
        // The verdict is as old as its oldest result.
        let measured_at = stored_passes.map_or(time, |stored| stored.measured_at);
        decide_from_passes(Verdict { measured_at, ..verdict }, trusts_coverage)
    }

    /// The covering tests, if no other test can depend on the mutant.
    fn get_covering_tests(&self, group: &'a TestGroup) -> Option<&'a [TestIndex]> {
        let coverage = self.mutant.get_coverage(group)?;
        (!coverage.is_static && !coverage.needs_new_state).then_some(&coverage.tests)
    }

    fn describe_pass(&self, index: GroupIndex, pass: &Pass) -> GroupResult {
        let (group, covering) = (&self.suite[index], self.get_covering_tests(&self.suite[index]));
        let clean_pass = self.clean_hot_passes.get(&index).zip(covering);
        let functions = match clean_pass {
            Some((entered, covering)) => {
                &self.list_unexpected_functions(group, entered, |test| covering.binary_search(test).is_ok())
                    | &self.list_unexpected_functions(group, &pass.entered, |_| true)
            }
            // State that the mutant changes can affect every test from the first covering one on.
            None => self.list_unexpected_functions(group, &pass.entered, |test| {
                covering.is_none_or(|covering| Some(test) >= covering.first())
            }),
        };
        GroupResult {
            passed_count: pass.test_count.get(),
            is_covered: pass.is_covered,
            is_clean: clean_pass.is_some(),
            entered_functions: functions.into_iter().collect(),
            ..GroupResult::new(index)
        }
    }

    fn describe_detection(&self, index: GroupIndex, detection: &Detection) -> GroupResult {
        let (group, covering) = (&self.suite[index], self.get_covering_tests(&self.suite[index]));
        let is_required = |test: &TestIndex| match (detection.killers.first(), &detection.trace.tests) {
            (Some(killer), _) if test >= killer => test == killer,
            (_, Some(executed)) => executed.contains(test),
            (_, None) => covering.is_none_or(|covering| covering.binary_search(test).is_ok()),
        };
        let required_tests: Vec<_> = group.tests.indices().filter(is_required).collect();
        let functions = self.list_unexpected_functions(group, &detection.trace.entered, |test| {
            required_tests.binary_search(test).is_ok()
        });
        GroupResult {
            killers: detection.killers.clone(),
            is_incomplete: detection.is_incomplete,
            entered_functions: functions.into_iter().collect(),
            required_tests,
            ..GroupResult::new(index)
        }
    }

    /// The functions among `entered` that no relevant test enters in the baseline. The others need not be stored,
    /// since a change to one of them invalidates that test.
    fn list_unexpected_functions(
        &self,
        group: &TestGroup,
        entered: &[SwitchId],
        is_relevant: impl Fn(&TestIndex) -> bool,
    ) -> BTreeSet<Key> {
        let is_expected = |switch: &SwitchId| {
            let coverage = group.coverage.get(switch);
            coverage.is_some_and(|coverage| {
                coverage.is_static || coverage.needs_new_state || coverage.tests.iter().any(&is_relevant)
            })
        };
        let unexpected = entered.iter().filter(|switch| !is_expected(switch));
        unexpected.flat_map(|&switch| self.switch_keys.get_functions(switch)).copied().collect()
    }
}
