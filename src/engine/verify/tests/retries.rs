//! The settings of an execution, and its repetition when the machine may have caused a failure.

use super::*;

fn run_control(simulation: &mut Simulation, level: IsolationLevel, tests: &[usize]) -> ExecutionResult {
    simulation.run(|verifier, _| verifier.run_control(level, Some(&to_indices(tests)))).unwrap()
}

#[test]
fn a_failure_is_repeated_when_a_shortage_of_ports_has_ended() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(Assertion, ShortOfPorts)]]);
    simulation.worker.is_short_of_ports = true;
    simulation.assert_hot_run("CleanHotPass", &["Hot mutant [0]", "invalidate", "Hot mutant [0]"]);
}

#[test]
fn a_pass_does_not_wait_for_ports() {
    let mut simulation = Simulation::new(&[COVERING]);
    simulation.worker.is_short_of_ports = true;
    simulation.assert_hot_run("CleanHotPass", &["Hot mutant [0]"]);
}

#[test]
fn a_port_conflict_makes_the_group_exclusive_and_ends_its_hot_runs() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(PortInUse, Concurrent)]]);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all", "Reload mutant all exclusive"]);
    simulation.assert_hot_run("Undecided", &[]);
    simulation.assert_verification("Passed at Reload", &["Reload mutant all exclusive"]);
}

#[test]
fn a_port_conflict_in_an_exclusive_verifier_is_an_ordinary_failure() {
    let mut simulation = Simulation::new(&[&[Fails(PortInUse, FromExecution(0))]]);
    assert!(!simulation.run(|verifier, _| verifier.exclusively().run_control(Hot, None)).unwrap().is_pass());
    simulation.assert_log(&["Hot control all exclusive"]);
    assert_eq!(simulation.get_group_reliability().minimum_level, Hot);
}

#[test]
fn a_test_timeout_under_load_is_repeated_exclusively_with_a_higher_multiplier() {
    let mut simulation = Simulation::new(&[&[Covers, Fails(TestTimeout, MultiplierBelow(3.0))]]);
    simulation.worker.load_multiplier = Some(3.0);
    simulation.assert_hot_run("CleanHotPass", &["Hot mutant [0]", "invalidate", "Hot mutant [0] exclusive"]);
    simulation.assert_hot_run("CleanHotPass", &["Hot mutant [0]"]);
}

#[test]
fn load_is_ignored_unless_a_test_timed_out_and_the_multiplier_grows_by_over_a_tenth() {
    let measure = |failure, load_multiplier| {
        let tests: &[&[Behavior]] = &[&[Fails(failure, FromExecution(0))]];
        let mut simulation = Simulation::configure(tests, |setup| setup.group.timeout_multiplier = 2.0);
        simulation.worker.load_multiplier = load_multiplier;
        run_control(&mut simulation, Hot, &[0]);
        (simulation.worker.execution_count, simulation.get_group_reliability().timeout_multiplier)
    };
    assert_eq!(measure(TestTimeout, Some(2.3)), (2, 2.3));
    assert_eq!(
        [measure(TestTimeout, Some(2.2)), measure(TestTimeout, None), measure(Assertion, Some(9.0))],
        [(1, 2.0); 3]
    );
}

#[test]
fn a_test_that_uses_a_shared_resource_runs_exclusively() {
    let mut simulation = Simulation::new(&[UNRELATED, &[UsesSharedResource]]);
    run_control(&mut simulation, Hot, &[0]);
    run_control(&mut simulation, Hot, &[1]);
    simulation.assert_log(&["Hot control [0]", "Hot control [1] exclusive"]);
}

#[test]
fn waits_are_skipped_only_below_a_new_process_and_where_the_baseline_allows_it() {
    for (skips_waits, level, expected) in
        [(true, Hot, true), (true, Reload, true), (true, Fresh, false), (false, Hot, false)]
    {
        let mut simulation = Simulation::configure(&[UNRELATED], |setup| setup.group.skips_waits = skips_waits);
        assert_eq!(run_control(&mut simulation, level, &[0]).has_skipped_waits, expected);
        assert_eq!(simulation.get_group_reliability().has_skipped_waits, expected);
    }
}
