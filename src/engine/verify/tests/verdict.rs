//! The combination of outcomes into a verdict, and the dependencies that it records for reuse.

use super::super::verdict::ExecutionTrace;
use super::*;
use crate::model::{ChangeCriterion, GroupResult, SwitchId};

const TIME: u64 = 100;

fn pass(is_covered: bool) -> StepOutcome {
    StepOutcome::Passed(create_pass(is_covered, Reload))
}

fn detect(status: Status, killers: &[usize]) -> StepOutcome {
    StepOutcome::Detected(create_detection(status, Fresh, killers))
}

fn fail_to_measure() -> StepOutcome {
    StepOutcome::Unmeasurable { reason: "error".to_owned(), level: Fresh }
}

/// Adds `outcomes` alternately to [`GROUP`] and [`OTHER_GROUP`].
fn add_outcomes(outcomes: impl IntoIterator<Item = StepOutcome>) -> VerdictBuilder<'static> {
    let mut builder =
        Simulation::configure(&[COVERING; 4], |setup| setup.mutant.value_probe.criterion = ChangeCriterion::Differs)
            .create_builder();
    [GROUP, OTHER_GROUP].into_iter().cycle().zip(outcomes).for_each(|(group, outcome)| builder.add(group, outcome));
    builder
}

fn decide(outcomes: impl IntoIterator<Item = StepOutcome>) -> Verdict {
    add_outcomes(outcomes).build(None, true, TIME)
}

#[test]
fn a_mutant_survives_only_a_passing_run_that_hit_its_switch() {
    assert_eq!([decide([StepOutcome::Undecided]).status, decide([pass(false)]).status], [Status::NoCoverage; 2]);
    let verdict = decide([pass(false), pass(true)]);
    assert_eq!((verdict.status, verdict.tests_completed, verdict.measured_at), (Status::Survived, 2, TIME));
}

#[test]
fn with_coverage_disabled_any_passing_run_is_enough() {
    let statuses =
        [pass(false), StepOutcome::Undecided].map(|outcome| add_outcomes([outcome]).build(None, false, 0).status);
    assert_eq!(statuses, [Status::Survived, Status::NoCoverage]);
}

#[test]
fn a_pass_has_the_highest_level_of_its_groups() {
    let verdict = decide([Fresh, Hot].map(|level| StepOutcome::Passed(create_pass(true, level))));
    assert_eq!(verdict.isolation_level, Some(Fresh));
}

#[test]
fn an_error_takes_precedence_over_a_pass_and_a_kill_over_an_error() {
    let verdict = decide([fail_to_measure(), pass(true)]);
    assert_eq!((verdict.status, verdict.reason.as_deref()), (Status::RuntimeError, Some("error")));
    let verdict = decide([fail_to_measure(), detect(Status::Killed, &[0]), detect(Status::Killed, &[3])]);
    assert_eq!(verdict.status, Status::Killed);
    assert_eq!(Vec::from_iter(verdict.list_killers()), [(OTHER_GROUP, 0usize.into()), (GROUP, 3usize.into())]);
}

#[test]
fn the_first_detection_sets_the_status() {
    let outcomes =
        [pass(true), fail_to_measure(), StepOutcome::Undecided, detect(Status::Timeout, &[]), fail_to_measure()];
    let detections = [1, 2, 4, 5].map(|count| add_outcomes(outcomes[..count].to_vec()).is_detected());
    assert_eq!(detections, [false, false, true, true]);
    let verdict = decide(outcomes.into_iter().chain([detect(Status::Killed, &[0])]));
    assert_eq!((verdict.status, verdict.reason.as_deref()), (Status::Timeout, Some("Timeout")));
    assert_eq!((verdict.get_detecting_group(), verdict.isolation_level), (Some(OTHER_GROUP), Some(Fresh)));
    assert_eq!((verdict.tests_completed, verdict.measured_at), (3, TIME));
    assert_eq!(Vec::from_iter(verdict.group_results.iter().map(|result| result.passed_count)), [1, 0, 0]);
}

#[test]
fn stored_passes_count_as_results_and_keep_their_time() {
    let stored = Verdict { measured_at: 7, ..decide([StepOutcome::Undecided, pass(true)]) };
    let verdict = add_outcomes([pass(false)]).build(Some(&stored), true, TIME);
    assert_eq!((verdict.status, verdict.tests_completed, verdict.measured_at), (Status::Survived, 2, 7));
    let verdict = add_outcomes([detect(Status::Killed, &[0])]).build(Some(&stored), true, TIME);
    assert_eq!((verdict.status, verdict.group_results.len(), verdict.measured_at), (Status::Killed, 2, TIME));
}

#[test]
fn a_verdict_from_a_source_edit_has_no_group_results() {
    let pass_edit = |is_covered| StepOutcome::Passed(create_pass(is_covered, Edit));
    let verdicts = [
        (decide([pass_edit(true)]), Status::Survived, 1),
        (decide([pass(true), pass_edit(false)]), Status::Survived, 2),
        (decide([pass(true), pass_edit(true)]), Status::Survived, 2),
        (decide([pass_edit(false)]), Status::NoCoverage, 1),
        (decide([StepOutcome::Detected(create_detection(Status::Killed, Edit, &[]))]), Status::Killed, 1),
    ];
    for (verdict, status, test_count) in verdicts {
        assert_eq!((verdict.status, verdict.tests_completed, verdict.group_results), (status, test_count, vec![]));
    }
}

#[test]
fn a_pass_is_clean_only_after_a_clean_hot_run_in_its_own_group() {
    let clean_pass = StepOutcome::CleanHotPass { entered: Vec::new() };
    let verdict = decide([StepOutcome::Undecided, clean_pass, pass(true), pass(true)]);
    assert_eq!(Vec::from_iter(verdict.group_results.iter().map(|result| result.is_clean)), [false, true]);
}

#[test]
fn a_value_change_is_recorded_only_for_a_covered_pass_of_the_probed_group() {
    let probe = |has_changed_value| StepOutcome::Probed { has_changed_value };
    let list_changes =
        |verdict: Verdict| Vec::from_iter(verdict.group_results.iter().map(|result| result.has_changed_value));
    assert_eq!(list_changes(decide([probe(Some(false)), probe(None), pass(true), pass(true)])), [Some(false), None]);
    assert_eq!(list_changes(decide([probe(Some(true)), pass(true), pass(false)])), [None, None]);
    let mut builder =
        Simulation::configure(&[COVERING], |setup| setup.mutant.value_probe.criterion = ChangeCriterion::Covered)
            .create_builder();
    builder.add(GROUP, pass(true));
    assert_eq!(list_changes(builder.build(None, true, TIME)), [Some(true)]);
}

/// The result of `outcomes` in a group of five tests. Tests 1 and 3 cover the mutant, and in the baseline each test
/// enters the function with its own number.
fn describe_result(change: fn(&mut Setup), outcomes: impl IntoIterator<Item = StepOutcome>) -> GroupResult {
    let simulation = Simulation::configure(&[UNRELATED, COVERING, UNRELATED, COVERING, UNRELATED], |setup| {
        for test in 0..5 {
            setup.group.coverage.entry(get_function_switch(test)).or_default().tests.push(test.into());
        }
        change(setup);
    });
    let mut builder = simulation.create_builder();
    outcomes.into_iter().for_each(|outcome| builder.add(GROUP, outcome));
    builder.build(None, true, TIME).group_results.remove(0)
}

fn enter_functions(numbers: &[usize]) -> Vec<SwitchId> {
    numbers.iter().copied().map(get_function_switch).collect()
}

fn list_functions(result: &GroupResult) -> Vec<usize> {
    (0..8).filter(|&number| result.entered_functions.contains(&get_function_key(number))).collect()
}

fn pass_entering(numbers: &[usize]) -> StepOutcome {
    StepOutcome::Passed(Pass { entered: enter_functions(numbers), ..create_pass(true, Reload) })
}

/// A kill in an execution of `tests` that has entered the functions 0 to 5.
fn kill_in(tests: Option<&[usize]>, killers: &[usize]) -> StepOutcome {
    let trace = ExecutionTrace { tests: tests.map(to_indices), entered: enter_functions(&[0, 1, 2, 3, 4, 5]) };
    StepOutcome::Detected(Detection { trace, is_incomplete: true, ..create_detection(Status::Killed, Reload, killers) })
}

const AFFECT_ALL_TESTS: [fn(&mut Setup); 2] =
    [|setup| setup.get_coverage_mut().is_static = true, |setup| setup.get_coverage_mut().needs_new_state = true];

#[test]
fn a_detection_requires_its_first_killer_and_the_earlier_tests_that_could_affect_it() {
    let list_required =
        |change, tests, killers| to_numbers(&describe_result(change, [kill_in(tests, killers)]).required_tests);
    assert_eq!(list_required(|_| {}, Some(&[0, 2, 3, 4]), &[3, 4]), [0, 2, 3]);
    assert_eq!(list_required(|_| {}, None, &[2]), [1, 2]);
    assert_eq!(list_required(|_| {}, Some(&[0, 3]), &[]), [0, 3]);
    assert_eq!(list_required(|_| {}, None, &[]), [1, 3]);
    assert_eq!(AFFECT_ALL_TESTS.map(|change| list_required(change, None, &[2])), [[0, 1, 2]; 2]);
}

#[test]
fn a_detection_records_the_functions_that_no_required_test_enters_in_the_baseline() {
    let result = describe_result(|_| {}, [kill_in(None, &[2])]);
    assert_eq!((list_functions(&result), result.is_incomplete), (vec![0, 3, 4, 5], true));
}

#[test]
fn a_function_that_affects_all_tests_is_never_recorded() {
    let change = |setup: &mut Setup| {
        setup.group.coverage.entry(get_function_switch(5)).or_default().is_static = true;
        setup.group.coverage.entry(get_function_switch(6)).or_default().needs_new_state = true;
    };
    assert_eq!(list_functions(&describe_result(change, [pass_entering(&[5, 6, 7])])), [7]);
}

#[test]
fn a_pass_records_the_functions_that_no_test_from_the_first_covering_one_enters_in_the_baseline() {
    let list_recorded = |change| list_functions(&describe_result(change, [pass_entering(&[0, 1, 2, 5])]));
    assert_eq!(list_recorded(|_| {}), [0, 5]);
    assert_eq!(AFFECT_ALL_TESTS.map(list_recorded), [[5]; 2]);
}

#[test]
fn a_clean_pass_records_the_functions_that_are_new_to_the_covering_tests_or_to_the_group() {
    let hot_pass = StepOutcome::CleanHotPass { entered: enter_functions(&[1, 2, 5]) };
    let result = describe_result(|_| {}, [hot_pass, pass_entering(&[0, 1, 4, 5, 6])]);
    assert_eq!(list_functions(&result), [2, 5, 6]);
}
