//! The search for the cause of a failure that the mutant does not explain.

use std::time::Duration;

use super::*;
use crate::error::Error;

fn record_unexpected_result(simulation: &mut Simulation, test: usize) -> Result<()> {
    simulation.run(|verifier, _| verifier.record_unexpected_result(Some(test.into())))
}

#[test]
fn searches_with_the_preceding_tests_when_the_count_is_a_power_of_two() {
    let mut simulation = Simulation::new(&[UNRELATED; 3]);
    for count in 1..=8 {
        record_unexpected_result(&mut simulation, 1).unwrap();
        simulation.assert_log(if [1, 2, 4, 8].contains(&count) { &["Reload control [0, 1] x3"] } else { &[] });
    }
}

#[test]
fn does_not_search_for_a_known_flaky_test_or_without_a_test() {
    let mut simulation = Simulation::new(&[UNRELATED]);
    simulation.lock_reliability().distrust_test(GROUP, 0usize.into(), true);
    record_unexpected_result(&mut simulation, 0).unwrap();
    simulation.run(|verifier, _| verifier.record_unexpected_result(None)).unwrap();
    simulation.assert_log(&[]);
    assert_eq!(simulation.get_test_reliability(0).unexpected_count, 4);
}

#[test]
fn a_search_makes_between_2_and_16_runs_within_its_time_budget() {
    for (duration_ms, expected_count) in [(1000, 2), (75, 4), (74, 5), (1, 16)] {
        let mut simulation = Simulation::new(&[UNRELATED]);
        simulation.worker.execution_duration = Duration::from_millis(duration_ms);
        record_unexpected_result(&mut simulation, 0).unwrap();
        assert_eq!(simulation.worker.execution_count, expected_count);
    }
}

#[test]
fn corrupted_state_a_damaged_sandbox_and_a_conflict_invalidate_nothing() {
    for (condition, corruption) in [(Corrupted, Some(Reload)), (Corrupted, Some(Fresh)), (Concurrent, None)] {
        let mut simulation = Simulation::new(&[&[Fails(Assertion, condition)]]);
        simulation.worker.corruption = corruption;
        record_unexpected_result(&mut simulation, 0).unwrap();
        simulation.assert_log(&[
            "Reload control [0]",
            "repair",
            "Fresh control all exclusive x3",
            "Reload control [0] exclusive x3",
        ]);
        assert_eq!(simulation.lock_reliability().epoch, 0);
    }
}

#[test]
fn a_test_that_fails_on_every_reload_moves_its_group_to_new_processes() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, UpTo(Reload))]]);
    let (verdict, _) = simulation.decide().unwrap();
    assert_eq!((verdict.status, verdict.isolation_level), (Status::Survived, Some(Fresh)));
    let test = simulation.get_test_reliability(0);
    assert_eq!(
        (simulation.get_group_reliability().minimum_level, test.unexpected_count, test.is_flaky),
        (Fresh, 3, false)
    );
}

#[test]
fn a_test_that_fails_when_waits_are_skipped_only_disables_the_skipping() {
    let mut simulation =
        Simulation::configure(&[&[Fails(Assertion, WaitsSkipped)]], |setup| setup.group.skips_waits = true);
    record_unexpected_result(&mut simulation, 0).unwrap();
    assert!(!simulation.lock_reliability().get_settings(GROUP).skips_waits);
    assert_eq!(simulation.get_group_reliability().minimum_level, Hot);
}

#[test]
fn every_test_that_fails_and_then_passes_in_new_processes_is_flaky_in_its_own_group() {
    let mut simulation = Simulation::new(&[
        &[Fails(Assertion, InExecutions(&[0, 1]))],
        UNRELATED,
        &[Fails(Assertion, InExecutions(&[2]))],
    ]);
    record_unexpected_result(&mut simulation, 0).unwrap();
    simulation.assert_log(&[
        "Reload control [0]",
        "repair",
        "Fresh control all exclusive",
        "repair",
        "Fresh control all exclusive x2",
    ]);
    assert_eq!(simulation.list_flaky_tests(), [0, 2]);
    assert!(simulation.lock_reliability().get_settings(OTHER_GROUP).flaky_tests.is_empty());
}

#[test]
fn a_test_that_failed_in_a_damaged_sandbox_is_not_flaky() {
    let mut simulation = Simulation::at_level(Fresh, &[&[Fails(Assertion, Corrupted)]]);
    simulation.worker.corruption = Some(Fresh);
    let failure = simulation.run(|verifier, _| verifier.run_control(Fresh, None)).unwrap();
    simulation.run(|verifier, _| verifier.diagnose_unmutated_failure(failure)).unwrap();
    assert_eq!(simulation.list_flaky_tests(), [0; 0]);
}

#[test]
fn a_test_that_fails_in_eight_new_processes_is_an_error_that_names_it() {
    let mut simulation = Simulation::new(&[UNRELATED, &[Fails(Assertion, FromExecution(0))]]);
    let Err(Error::Runner(message)) = record_unexpected_result(&mut simulation, 1) else { panic!("expected an error") };
    assert!(message.ends_with("\ntest 1: assertion failed"), "{message}");
    assert_eq!(simulation.worker.log.iter().filter(|line| line.starts_with("Fresh")).count(), 8);
}

#[test]
fn a_process_that_fails_twice_without_a_mutant_is_an_error() {
    let mut simulation = Simulation::at_level(Fresh, &[&[Covers, Fails(Exit(1), FromExecution(0))]]);
    assert!(matches!(simulation.verify(), Err(Error::Runner(_))));
    simulation.assert_log(&[
        "Fresh mutant all",
        "Fresh control all",
        "Fresh mutant all exclusive",
        "Fresh control all exclusive",
        "repair",
        "Fresh control all exclusive",
    ]);
}

#[test]
fn a_flaky_test_is_ignored_only_in_its_own_group() {
    let mut simulation = Simulation::new(&[KILLING, COVERING]);
    simulation.lock_reliability().distrust_test(GROUP, 0usize.into(), true);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all"]);
    assert!(simulation.verify_group(OTHER_GROUP).unwrap().is_detection());
}

#[test]
fn a_group_that_starts_to_fail_is_an_error_although_another_group_has_passed() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, FromExecution(1))]]);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all"]);
    assert!(matches!(simulation.verify_group(OTHER_GROUP), Err(Error::Runner(_))));
}

#[test]
fn a_trusted_test_that_breaks_in_new_processes_is_an_error_after_at_most_seven_kills() {
    let mut simulation = Simulation::at_level(Fresh, &[&[Covers, Fails(Assertion, FromExecution(0))]]);
    simulation.set_history(0, 9, 0);
    assert_eq!((0..8).position(|_| simulation.verify().is_err()), Some(7));
}

#[test]
fn a_mutant_whose_sandbox_damage_fails_every_control_is_unmeasurable() {
    let mut simulation = Simulation::new(&[&[Covers, Corrupts(Fresh)], &[Fails(Assertion, Corrupted)]]);
    assert_eq!(simulation.decide().unwrap().0.status, Status::RuntimeError);
    assert_eq!(simulation.list_flaky_tests(), [0; 0]);
}

/// A plain command whose only test has `behaviors`, and is known to be flaky.
fn create_flaky_command(level: IsolationLevel, behaviors: &[Behavior]) -> Simulation {
    let mut simulation = Simulation::at_level(level, &[behaviors]);
    simulation.worker.is_command = true;
    simulation.lock_reliability().distrust_test(GROUP, 0usize.into(), true);
    simulation
}

#[test]
fn one_pass_of_a_flaky_command_decides() {
    create_flaky_command(Fresh, &[Covers, Fails(Assertion, InExecutions(&[0, 1, 2, 3, 4, 5, 6, 7]))])
        .assert_verification("Passed at Fresh", &["Fresh mutant all x9"]);
}

#[test]
fn a_flaky_command_kills_after_nine_failures_if_it_can_still_pass() {
    create_flaky_command(Fresh, KILLING)
        .assert_verification("Killed at Fresh by [0]", &["Fresh mutant all x9", "Fresh control all"]);
    create_flaky_command(Fresh, &[Covers, KILLS, Fails(Assertion, InExecutions(&[9]))]).assert_verification(
        "Killed at Fresh by [0]",
        &["Fresh mutant all x9", "Fresh control all", "repair", "Fresh control all exclusive"],
    );
    assert!(create_flaky_command(Fresh, &[Covers, Fails(Assertion, FromExecution(0))]).verify().is_err());
}

#[test]
fn a_flaky_test_kills_nothing_on_a_reload_even_if_its_failure_repeats() {
    let mut simulation = create_flaky_command(Reload, &[Covers, Fails(Assertion, MutatedAt(Reload))]);
    assert!(matches!(simulation.verify(), Ok(StepOutcome::Passed(Pass { level: Fresh, .. }))));
}
