//! What a confirmed failure is recorded as.

use super::simulator::Failure;
use super::*;

const LOOPING: &[Behavior] = &[Covers, Fails(InfiniteLoop, Mutated)];

fn detect(tests: &[&[Behavior]], finds_all_killers: bool) -> Detection {
    let mut simulation = Simulation::configure(tests, |setup| setup.finds_all_killers = finds_all_killers);
    expect_detection(simulation.verify().unwrap())
}

/// The killers and whether they are incomplete, in a run that finds all killers.
fn list_all_killers(tests: &[&[Behavior]]) -> (Vec<usize>, bool) {
    let detection = detect(tests, true);
    (to_numbers(&detection.killers), detection.is_incomplete)
}

#[test]
fn the_kind_of_failure_decides_the_status_the_reason_and_the_test_count() {
    let cases: [(Failure, _, _, _); _] = [
        (Assertion, Status::Killed, "assertion failed", 2),
        (TestTimeout, Status::Killed, "test timed out", 2),
        (Exit(1), Status::Killed, "code 1", 0),
        (InfiniteLoop, Status::Timeout, "iteration limit", 2),
        (Hang, Status::Timeout, "1.0 s", 0),
        (OutOfMemory, Status::Timeout, "memory", 0),
    ];
    for (failure, status, reason, test_count) in cases {
        let detection = detect(&[UNRELATED, &[Covers, Fails(failure, Mutated)], UNRELATED], false);
        assert_eq!((detection.status, detection.test_count, detection.is_incomplete), (status, test_count, false));
        assert!(detection.reason.contains(reason), "{failure:?}: {}", detection.reason);
    }
}

#[test]
fn a_repeatable_incomplete_run_is_unmeasurable() {
    Simulation::new(&[&[Covers, Fails(AdapterError, Mutated)]]).assert_verification(
        "Unmeasurable at Fresh: adapter failed",
        &["Reload mutant all", "Fresh mutant all", "Fresh control all", "Fresh mutant all"],
    );
}

#[test]
fn the_killers_are_complete_if_every_enabled_test_has_run() {
    assert_eq!(list_all_killers(&[KILLING, COVERING, KILLING, &[Skipped]]), (vec![0, 2], false));
    assert_eq!(list_all_killers(&[KILLING, LOOPING]), (vec![0], false));
    assert_eq!(list_all_killers(&[KILLING, LOOPING, KILLING]), (vec![0], true));
}

#[test]
fn the_killers_are_incomplete_if_a_loop_or_a_crash_leaves_none() {
    for failure in [InfiniteLoop, Hang, Exit(1)] {
        assert_eq!(list_all_killers(&[&[Covers, Fails(failure, Mutated)]]), (vec![], true));
    }
}

#[test]
fn a_group_that_does_not_load_has_no_killer_to_omit() {
    let mut simulation = Simulation::configure(&[COVERING], |setup| setup.finds_all_killers = true);
    simulation.worker.load_failure = Some((Assertion, Mutated));
    let detection = expect_detection(simulation.verify().unwrap());
    assert_eq!((detection.killers, detection.is_incomplete, detection.test_count), (vec![], false, 0));
}

#[test]
fn the_trace_is_that_of_the_last_execution_with_the_mutant() {
    let mut simulation = Simulation::new(&[WRITER, COVERING, KILLING]);
    let trace = expect_detection(simulation.verify().unwrap()).trace;
    assert_eq!((trace.tests, trace.entered), (Some(to_indices(&[0, 2])), [0, 2].map(get_function_switch).to_vec()));
    simulation.set_history(2, 3, 0);
    let trace = expect_detection(simulation.verify().unwrap()).trace;
    assert_eq!((trace.tests, trace.entered), (None, [0, 1, 2].map(get_function_switch).to_vec()));
}
