//! The controls and repeats that a failure needs.

use super::*;

/// The numbers of controls and of repeats for the failure of `behaviors`, in a test with this history.
fn count_checks(level: IsolationLevel, behaviors: &[Behavior], kill_count: u32, unexpected_count: u32) -> [usize; 2] {
    let mut simulation = Simulation::at_level(level, &[behaviors]);
    simulation.set_history(0, kill_count, unexpected_count);
    assert!(simulation.decide().unwrap().0.status.is_detected());
    let checks = &simulation.worker.log[1..];
    let control_count = checks.iter().filter(|line| line.contains("control")).count();
    [control_count, checks.len() - control_count]
}

#[test]
fn a_hot_failure_is_always_repeated() {
    assert_eq!([0, 3, 9].map(|kill_count| count_checks(Hot, KILLING, kill_count, 0)), [[1, 1]; 3]);
}

#[test]
fn a_failure_on_new_state_is_not_repeated_after_three_kills() {
    for level in [Reload, Fresh] {
        assert_eq!([0, 2, 3].map(|kill_count| count_checks(level, KILLING, kill_count, 0)), [[1, 1], [1, 1], [1, 0]]);
    }
}

#[test]
fn only_new_processes_share_one_control_among_eight_kills() {
    let control_counts = [7, 8, 9, 15, 16, 17].map(|kill_count| count_checks(Fresh, KILLING, kill_count, 0)[0]);
    assert_eq!(control_counts, [1, 1, 0, 0, 1, 0]);
    assert_eq!(count_checks(Reload, KILLING, 9, 0), [1, 0]);
}

#[test]
fn each_unexpected_result_adds_a_control_and_a_repeat_up_to_four() {
    let counts = [1, 2, 3, 10].map(|unexpected_count| count_checks(Fresh, KILLING, 9, unexpected_count));
    assert_eq!(counts, [[2, 2], [3, 3], [4, 4], [4, 4]]);
}

#[test]
fn a_test_timeout_is_repeated_only_after_an_unexpected_result() {
    let behaviors = &[Covers, Fails(TestTimeout, Mutated)];
    assert_eq!([0, 1].map(|unexpected_count| count_checks(Hot, behaviors, 0, unexpected_count)), [[1, 0], [2, 2]]);
}

#[test]
fn a_process_failure_is_repeated_only_if_it_has_not_occurred_at_a_lower_level() {
    let tests: &[&[Behavior]] = &[&[Covers, Fails(Hang, Mutated)]];
    Simulation::at_level(Reload, tests)
        .assert_verification("Timeout at Fresh by []", &["Reload mutant all", "Fresh mutant all", "Fresh control all"]);
    Simulation::at_level(Fresh, tests)
        .assert_verification("Timeout at Fresh by []", &["Fresh mutant all", "Fresh control all", "Fresh mutant all"]);
}

#[test]
fn an_infinite_loop_is_repeated_only_if_the_hot_run_omitted_a_writer() {
    const LOOPING: &[Behavior] = &[Covers, Fails(InfiniteLoop, Mutated)];
    Simulation::new(&[WRITER, LOOPING])
        .assert_hot_run("Timeout at Hot by []", &["Hot mutant [1]", "Hot control [0, 1]", "Hot low-limit [0, 1]"]);
    Simulation::new(&[&[Covers, WritesState], LOOPING])
        .assert_hot_run("Timeout at Hot by []", &["Hot mutant [0, 1]", "Hot control [0, 1]"]);
    Simulation::new(&[WRITER, LOOPING])
        .assert_verification("Timeout at Reload by []", &["Reload mutant all", "Reload control all"]);
}

#[test]
fn a_repeat_must_fail_in_the_same_way() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(InfiniteLoop, InExecutions(&[2])), KILLS]]);
    assert_eq!(simulation.run_hot().unwrap(), StepOutcome::Undecided);
    assert_eq!(simulation.get_test_reliability(0).kill_count, 0);
}

#[test]
fn after_its_first_kill_a_hot_test_is_its_own_control() {
    let mut simulation = Simulation::new(&[WRITER, KILLING]);
    simulation.assert_hot_run("Killed at Hot by [1]", &["Hot mutant [1]", "Hot control [0, 1]", "Hot mutant [0, 1]"]);
    simulation.assert_hot_run("Killed at Hot by [1]", &["Hot mutant [1]", "Hot control [1]", "Hot mutant [0, 1]"]);
    assert_eq!(simulation.get_test_reliability(1).kill_count, 2);
    simulation.assert_verification(
        "Killed at Reload by [1]",
        &["Reload mutant all", "Reload control [0, 1]", "Reload mutant [0, 1]"],
    );
}

#[test]
fn a_test_that_has_failed_alone_keeps_its_writers_in_the_control() {
    let mut simulation = Simulation::new(&[WRITER, &[Covers, KILLS, Fails(Assertion, Without(0))]]);
    simulation.set_history(1, 1, 0);
    simulation.assert_hot_run(
        "Killed at Hot by [1]",
        &["Hot mutant [1]", "Hot control [1]", "Hot control [0, 1]", "Hot mutant [0, 1]"],
    );
    simulation.assert_hot_run("Killed at Hot by [1]", &["Hot mutant [1]", "Hot control [0, 1]", "Hot mutant [0, 1]"]);
}

#[test]
fn an_exclusive_verifier_trusts_no_test() {
    let mut simulation = Simulation::at_level(Fresh, &[KILLING]);
    simulation.set_history(0, 9, 0);
    assert!(simulation.run(|verifier, mutant| verifier.exclusively().verify(mutant)).unwrap().is_detection());
    simulation.assert_log(&["Fresh mutant all exclusive", "Fresh control all exclusive", "Fresh mutant all exclusive"]);
}
