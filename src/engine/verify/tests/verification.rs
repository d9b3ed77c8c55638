//! Runs on new state, and the choice of their isolation level.

use std::time::Duration;

use super::simulator::TIME_LIMIT;
use super::*;

/// A test in another file, which is worth omitting.
const SLOW: &[Behavior] = &[InFile("b"), TakesMs(100)];

fn verify_hot(setup: &mut Setup) {
    setup.group.verifies_hot = true;
}

fn make_static(setup: &mut Setup) {
    setup.get_coverage_mut().is_static = true;
}

#[test]
fn runs_all_tests_at_the_lowest_level_that_gives_new_state() {
    let outcome =
        Simulation::new(&[COVERING, UNRELATED]).assert_verification("Passed at Reload", &["Reload mutant all"]);
    let StepOutcome::Passed(pass) = outcome else { unreachable!() };
    assert_eq!((pass.test_count.get(), pass.entered), (2, [0, 1].map(get_function_switch).to_vec()));
    let changes: [fn(&mut Setup); _] = [
        |setup| setup.group.isolation_level = Fresh,
        |setup| setup.group.loads_once = true,
        |setup| setup.group.runs_once = true,
    ];
    for change in changes {
        Simulation::configure(&[COVERING], change).assert_verification("Passed at Fresh", &["Fresh mutant all"]);
    }
}

#[test]
fn a_reload_that_misses_a_covered_switch_is_repeated_in_a_new_process() {
    let mut simulation = Simulation::new(&[COVERING]);
    simulation.worker.cached_module_level = Some(Reload);
    simulation.assert_verification("Passed at Fresh", &["Reload mutant all", "Fresh mutant all"]);
    Simulation::new(&[UNRELATED]).assert_verification("Passed at Reload, not covered", &["Reload mutant all"]);
}

#[test]
fn a_hot_verification_counts_only_if_it_passes_and_hits_the_switch() {
    Simulation::configure(&[COVERING], verify_hot).assert_verification("Passed at Hot", &["Hot mutant all"]);
    let mut simulation = Simulation::configure(&[COVERING], verify_hot);
    simulation.worker.cached_module_level = Some(Hot);
    simulation.assert_verification("Passed at Reload", &["Hot mutant all", "Reload mutant all"]);
    for failure in [Assertion, InfiniteLoop, Hang, PortInUse] {
        let mut simulation = Simulation::configure(&[COVERING, &[Fails(failure, UpTo(Hot))]], verify_hot);
        assert!(matches!(simulation.verify(), Ok(StepOutcome::Passed(Pass { level: Reload, .. }))), "{failure:?}");
    }
}

#[test]
fn a_static_mutant_and_a_demoted_group_are_not_verified_hot() {
    Simulation::configure(&[COVERING], |setup| (verify_hot(setup), make_static(setup)).0)
        .assert_verification("Passed at Reload", &["Reload mutant all"]);
    let mut simulation = Simulation::configure(&[COVERING], verify_hot);
    simulation.lock_reliability().demote_group(GROUP, Reload, false);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all"]);
}

#[test]
fn a_partial_verification_omits_the_files_that_the_mutant_cannot_affect() {
    Simulation::new(&[COVERING, SLOW]).assert_verification("Passed at Reload", &["Reload partial [0]"]);
    Simulation::configure(&[COVERING, SLOW], verify_hot).assert_verification("Passed at Hot", &["Hot partial [0]"]);
}

#[test]
fn a_partial_verification_is_discarded_if_leaks_occur_or_are_unknown_or_the_switch_is_missed() {
    let expected_log = ["Reload partial [0]", "Reload mutant all"];
    Simulation::new(&[&[Covers, Corrupts(Hot)], SLOW]).assert_verification("Passed at Reload", &expected_log);
    let mut simulation = Simulation::new(&[COVERING, SLOW]);
    simulation.worker.is_command = true;
    simulation.assert_verification("Passed at Reload", &expected_log);
    let mut simulation = Simulation::configure(&[COVERING, SLOW], verify_hot);
    simulation.worker.cached_module_level = Some(Hot);
    simulation.assert_verification("Passed at Reload", &["Hot partial [0]", "Hot mutant all", "Reload mutant all"]);
}

#[test]
fn the_likely_killers_of_a_static_mutant_run_first_and_can_only_detect_it() {
    let mut simulation = Simulation::configure(&[SLOW, KILLING], make_static);
    simulation.suggest_killer(1);
    simulation.assert_verification(
        "Killed at Reload by [1]",
        &["Reload mutant [1]", "Reload control [1]", "Reload mutant [1]"],
    );
    let mut simulation = Simulation::configure(&[SLOW, COVERING], make_static);
    simulation.suggest_killer(1);
    simulation.assert_verification("Passed at Reload", &["Reload mutant [1]", "Reload mutant all"]);
}

#[test]
fn likely_killers_do_not_run_first_in_a_new_process_or_if_all_killers_are_needed() {
    let mut simulation = Simulation::at_level(Fresh, &[SLOW, COVERING]);
    simulation.suggest_killer(1);
    simulation.assert_verification("Passed at Fresh", &["Fresh mutant all"]);
    let mut simulation = Simulation::configure(&[SLOW, COVERING], |setup| {
        make_static(setup);
        setup.finds_all_killers = true;
    });
    simulation.suggest_killer(1);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all"]);
}

#[test]
fn a_hot_group_that_runs_once_reloads_its_deterministic_tests_before_a_new_process() {
    let create_simulation = |level, finds_all_killers| {
        Simulation::configure(&[COVERING, &[Nondeterministic]], |setup| {
            make_static(setup);
            (setup.group.runs_once, setup.group.isolation_level) = (true, level);
            setup.finds_all_killers = finds_all_killers;
        })
    };
    create_simulation(Hot, false).assert_verification("Passed at Fresh", &["Reload mutant [0]", "Fresh mutant all"]);
    create_simulation(Hot, true).assert_verification("Passed at Fresh", &["Fresh mutant all"]);
    create_simulation(Reload, false).assert_verification("Passed at Fresh", &["Fresh mutant all"]);
}

#[test]
fn the_control_of_one_reliable_test_is_that_test_and_its_writers() {
    Simulation::new(&[WRITER, UNRELATED, KILLING]).assert_verification(
        "Killed at Reload by [2]",
        &["Reload mutant all", "Reload control [0, 2]", "Reload mutant [0, 2]"],
    );
}

#[test]
fn the_control_of_several_failures_or_of_an_unreliable_test_is_the_whole_group() {
    Simulation::configure(&[KILLING, KILLING], |setup| setup.finds_all_killers = true).assert_verification(
        "Killed at Reload by [0, 1]",
        &["Reload mutant all", "Reload control all", "Reload mutant all"],
    );
    let mut simulation = Simulation::new(&[KILLING]);
    simulation.set_history(0, 0, 1);
    simulation.verify().unwrap();
    assert!(simulation.take_log().iter().all(|line| line.ends_with("all")));
}

#[test]
fn the_control_of_a_load_failure_is_the_first_enabled_test() {
    let mut simulation = Simulation::new(&[&[Skipped], COVERING, COVERING]);
    simulation.worker.load_failure = Some((Assertion, Mutated));
    simulation.assert_verification("Killed at Reload by []", &["Reload mutant all", "Reload control [1]"]);
}

#[test]
fn the_control_of_a_failure_after_the_tests_is_the_whole_group() {
    let mut simulation = Simulation::new(&[COVERING, COVERING]);
    simulation.worker.teardown_failure = Some((Assertion, Mutated));
    simulation.assert_verification(
        "Killed at Reload by []",
        &["Reload mutant all", "Reload control all", "Reload mutant all"],
    );
}

#[test]
fn a_test_with_an_unobserved_dependency_is_confirmed_with_the_whole_group() {
    let mut simulation = Simulation::new(&[UNRELATED, &[Covers, KILLS, Fails(Assertion, Without(0))]]);
    let whole_checks = ["Reload control all", "Reload mutant all"].repeat(2);
    simulation.assert_verification(
        "Killed at Reload by [1]",
        &[&["Reload mutant all", "Reload control [1]", "Reload control [0, 1] x3"], &whole_checks[..]].concat(),
    );
}

#[test]
fn an_unconfirmed_failure_of_the_likely_killers_is_left_to_the_whole_group() {
    let mut simulation = Simulation::configure(&[SLOW, &[Covers, Fails(Assertion, Without(0))]], make_static);
    simulation.suggest_killer(1);
    simulation
        .assert_verification("Passed at Reload", &["Reload mutant [1]", "Reload control [1]", "Reload mutant all"]);
}

#[test]
fn an_unconfirmed_failure_on_a_reload_is_decided_in_a_new_process() {
    Simulation::new(&[&[Covers, Fails(InfiniteLoop, UpTo(Reload))]])
        .assert_verification("Passed at Fresh", &["Reload mutant all", "Reload control all", "Fresh mutant all"]);
}

#[test]
fn an_unconfirmed_failure_in_a_new_process_is_retried_exclusively() {
    Simulation::at_level(Fresh, &[&[Covers, Fails(Hang, Concurrent)]]).assert_verification(
        "Passed at Fresh",
        &["Fresh mutant all", "Fresh control all", "Fresh mutant all exclusive"],
    );
}

#[test]
fn a_mutant_without_a_repeatable_result_is_unmeasurable_after_twelve_attempts() {
    // An attempt is a hang, a control and a repeat that passes.
    const FIRST_EXECUTIONS: &[usize] = &[0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33];
    let behaviors = [Covers, Fails(Hang, InExecutions(FIRST_EXECUTIONS))];
    let mut simulation = Simulation::at_level(Fresh, &[&behaviors]);
    let StepOutcome::Unmeasurable { reason, level: Fresh } = simulation.verify().unwrap() else { panic!() };
    assert_eq!((reason.contains("12 attempts"), simulation.worker.execution_count), (true, 36));
}

#[test]
fn a_hang_counts_only_if_the_control_takes_at_most_half_of_the_limit() {
    let decide = |control_duration| {
        let mut simulation = Simulation::at_level(Fresh, &[&[Covers, Fails(Hang, MutatedWithMultiplierBelow(4.0))]]);
        simulation.worker.execution_duration = control_duration;
        (simulation.decide().unwrap().0.status, simulation.get_group_reliability().timeout_multiplier)
    };
    assert_eq!(decide(TIME_LIMIT / 2), (Status::Timeout, 1.0));
    assert_eq!(decide(TIME_LIMIT / 2 + Duration::from_millis(1)), (Status::Survived, 4.0));
}

#[test]
fn an_early_exit_with_code_0_is_decided_by_a_source_edit() {
    for (accepts_early_exit, expected_outcome) in [(true, "Passed at Edit"), (false, "Killed at Edit by []")] {
        let mut simulation = Simulation::new(&[&[Covers, Fails(Exit(0), Mutated)]]);
        simulation.worker.accepts_early_exit = accepts_early_exit;
        simulation.assert_verification(
            expected_outcome,
            &["Reload mutant all", "Fresh mutant all", "Fresh control all", "edit"],
        );
    }
}
