//! The search for a kill among the loaded tests.

use super::*;

#[test]
fn runs_the_covering_tests_and_confirms_a_failure_with_its_test_alone() {
    Simulation::new(&[UNRELATED, COVERING, KILLING, COVERING])
        .assert_hot_run("Killed at Hot by [2]", &["Hot mutant [1, 2, 3]", "Hot control [2]", "Hot mutant [2]"]);
}

#[test]
fn a_pass_is_clean_only_if_all_covering_tests_ran_and_changed_no_state() {
    let outcome = Simulation::new(&[WRITER, COVERING]).assert_hot_run("CleanHotPass", &["Hot mutant [1]"]);
    assert_eq!(outcome, StepOutcome::CleanHotPass { entered: vec![get_function_switch(1)] });
    Simulation::new(&[&[Covers, WritesState]]).assert_hot_run("Undecided", &["Hot mutant [0]"]);
    Simulation::new(&[COVERING, &[Covers, Nondeterministic, KILLS]]).assert_hot_run("Undecided", &["Hot mutant [0]"]);
}

#[test]
fn runs_nothing_without_coverage_or_after_a_demotion() {
    Simulation::new(&[UNRELATED]).assert_hot_run("Undecided", &[]);
    let mut simulation = Simulation::new(&[KILLING]);
    simulation.lock_reliability().demote_group(GROUP, Reload, false);
    simulation.assert_hot_run("Undecided", &[]);
}

#[test]
fn a_failure_that_an_omitted_writer_prevents_is_no_kill() {
    let mut simulation = Simulation::new(&[WRITER, &[Covers, Fails(Assertion, MutatedWithout(0))]]);
    simulation.assert_hot_run(
        "Undecided",
        &["Hot mutant [1]", "Hot control [0, 1]", "Hot mutant [0, 1]", "Reload control [0, 1] x3", "invalidate"],
    );
    assert_eq!(simulation.get_test_reliability(1).unexpected_count, 1);
}

#[test]
fn a_test_that_times_out_without_an_omitted_writer_kills_nothing() {
    Simulation::new(&[WRITER, &[Covers, Fails(TestTimeout, Without(0))]])
        .assert_hot_run("Undecided", &["Hot mutant [1]", "Hot control [1]", "Reload control [0, 1] x3", "invalidate"]);
}

#[test]
fn a_failure_from_state_that_survives_restoration_is_no_kill() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, Corrupted)]]);
    simulation.worker.corruption = Some(Hot);
    simulation
        .assert_hot_run("Undecided", &["Hot mutant [0]", "Hot control [0]", "Reload control [0] x3", "invalidate"]);
    simulation.assert_hot_run("CleanHotPass", &["Hot mutant [0]"]);
}

#[test]
fn a_failed_control_counts_against_its_own_failed_test_if_it_has_one() {
    for (failure, expected_counts) in [(Assertion, [1, 0]), (Hang, [0, 1])] {
        let mut simulation = Simulation::new(&[&[WritesState, Fails(failure, UpTo(Hot))], KILLING]);
        assert_eq!(simulation.run_hot().unwrap(), StepOutcome::Undecided);
        assert_eq!([0, 1].map(|test| simulation.get_test_reliability(test).unexpected_count), expected_counts);
    }
}

#[test]
fn ignores_a_test_after_three_unexpected_results() {
    let mut simulation = Simulation::new(&[KILLING]);
    simulation.set_history(0, 0, 3);
    simulation.assert_hot_run("Undecided", &["Hot mutant [0]", "invalidate"]);
    simulation.set_history(0, 0, 2);
    assert!(simulation.run_hot().unwrap().is_detection());
}

#[test]
fn an_incomplete_run_decides_nothing() {
    Simulation::new(&[&[Covers, Fails(AdapterError, Mutated)]])
        .assert_hot_run("Undecided", &["Hot mutant [0]", "invalidate"]);
}

#[test]
fn a_process_failure_is_decided_in_a_new_process() {
    Simulation::new(&[&[Covers, Fails(Hang, Mutated)]])
        .assert_hot_run("Timeout at Fresh by []", &["Hot mutant [0]", "Fresh mutant all", "Fresh control all"]);
    Simulation::new(&[&[Covers, Fails(Exit(1), MutatedAt(Hot))]])
        .assert_hot_run("Undecided", &["Hot mutant [0]", "Fresh mutant all"]);
}

#[test]
fn an_infinite_loop_belongs_to_the_last_test_that_ran() {
    let outcome = Simulation::new(&[COVERING, &[Covers, Fails(InfiniteLoop, Mutated)], COVERING])
        .assert_hot_run("Timeout at Hot by []", &["Hot mutant [0, 1, 2]", "Hot control [1]"]);
    assert_eq!(expect_detection(outcome).trace.tests, Some(to_indices(&[0, 1])));
}

#[test]
fn the_file_of_the_previous_killer_runs_first() {
    let mut simulation = Simulation::new(&[COVERING, &[InFile("b"), Covers, KILLS]]);
    simulation.assert_hot_run("Killed at Hot by [1]", &["Hot mutant [0, 1]", "Hot control [1]", "Hot mutant [1]"]);
    simulation.assert_hot_run("Killed at Hot by [1]", &["Hot mutant [1]", "Hot control [1]", "Hot mutant [1]"]);
}

#[test]
fn all_covering_tests_run_if_the_likely_killers_pass() {
    let mut simulation = Simulation::new(&[KILLING, &[InFile("b"), Covers]]);
    simulation.suggest_killer(1);
    simulation.assert_hot_run(
        "Killed at Hot by [0]",
        &["Hot mutant [1]", "Hot mutant [0, 1]", "Hot control [0]", "Hot mutant [0]"],
    );
}

#[test]
fn the_likely_killer_is_that_of_the_nearest_switch_in_the_same_file_and_group() {
    let mut cache = KillingTestCache::default();
    for (switch_index, killer) in [(2, 0usize), (10, 1), (20, 2), (30, 3)] {
        cache.insert(GROUP, get_switch(switch_index), killer.into());
    }
    let killers = [0, 10, 14, 16, 99].map(|index| cache.find_nearest(GROUP, get_switch(index)).unwrap().index());
    assert_eq!(killers, [0, 1, 1, 2, 3]);
    assert_eq!(cache.find_nearest(OTHER_GROUP, get_switch(10)), None);
    assert_eq!(cache.find_nearest(GROUP, crate::model::SwitchId { file: 1usize.into(), index: 10 }), None);
}
