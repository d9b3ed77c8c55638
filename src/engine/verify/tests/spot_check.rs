//! The audit of a verdict in a new process.

use super::*;

/// Decides the mutant and checks the verdict. Returns its status and whether the check agrees, and logs only the check.
fn decide_and_check(simulation: &mut Simulation) -> (Status, bool) {
    let (verdict, epoch) = simulation.decide().unwrap();
    simulation.take_log();
    let agrees = simulation.run(|verifier, mutant| verifier.spot_check(mutant, &verdict)).unwrap();
    assert_eq!(simulation.lock_reliability().is_stale(&verdict, epoch, &[GROUP]), !agrees);
    (verdict.status, agrees)
}

#[test]
fn a_correct_verdict_takes_one_execution() {
    for (behaviors, status) in [(KILLING, Status::Killed), (COVERING, Status::Survived)] {
        let mut simulation = Simulation::new(&[behaviors]);
        assert_eq!(decide_and_check(&mut simulation), (status, true));
        simulation.assert_log(&["Fresh spot-check all"]);
    }
}

#[test]
fn a_disagreement_counts_only_if_a_verification_repeats_it() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, InExecutions(&[2]))]]);
    assert_eq!(decide_and_check(&mut simulation), (Status::Survived, true));
    simulation.assert_log(&["Fresh spot-check all", "Fresh mutant all"]);
}

#[test]
fn a_wrong_hot_kill_moves_the_group_to_reloads_and_is_corrected() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, MutatedAt(Hot))]]);
    assert_eq!(decide_and_check(&mut simulation), (Status::Killed, false));
    assert_eq!(simulation.get_group_reliability().minimum_level, Reload);
    assert_eq!(decide_and_check(&mut simulation), (Status::Survived, true));
}

#[test]
fn a_wrong_pass_on_a_reload_moves_the_group_to_new_processes_and_is_corrected() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, MutatedAt(Fresh))]]);
    assert_eq!(decide_and_check(&mut simulation), (Status::Survived, false));
    assert_eq!(simulation.get_group_reliability().minimum_level, Fresh);
    assert_eq!(decide_and_check(&mut simulation), (Status::Killed, true));
}

#[test]
fn a_group_that_has_skipped_waits_stops_that_before_it_is_demoted() {
    let tests: &[&[Behavior]] = &[&[Covers, Fails(Assertion, MutatedAt(Hot))]];
    let mut simulation = Simulation::configure(tests, |setup| setup.group.skips_waits = true);
    for expected_level in [Hot, Reload] {
        assert_eq!(decide_and_check(&mut simulation), (Status::Killed, false));
        assert_eq!(simulation.get_group_reliability().minimum_level, expected_level);
    }
}
