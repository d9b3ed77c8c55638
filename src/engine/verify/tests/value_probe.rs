//! The measurement of whether a passing mutant changes a value.

use super::*;
use crate::model::{ChangeCriterion, ComparisonKind, ValueSample};

const UNCHANGED: &[Behavior] = &[Covers, Evaluates(&[5], &[5])];
const CHANGED: &[Behavior] = &[Covers, Evaluates(&[5], &[6])];

/// A simulation whose mutant has changed a value if that differs from the original's, unless `change` says otherwise.
fn configure_probe(tests: &[&[Behavior]], change: impl FnOnce(&mut Setup)) -> Simulation {
    Simulation::configure(tests, |setup| {
        let probe = &mut setup.mutant.value_probe;
        (probe.criterion, probe.comparison, probe.may_change_side_effects) =
            (ChangeCriterion::Differs, Some(ComparisonKind::Value), false);
        change(setup);
    })
}

fn create_probe(tests: &[&[Behavior]]) -> Simulation {
    configure_probe(tests, |_| {})
}

impl Simulation {
    fn probe(&mut self) -> Option<bool> {
        self.run(|verifier, mutant| verifier.probe_value_change(mutant, false)).unwrap()
    }

    #[track_caller]
    fn assert_probe(&mut self, expected_change: Option<bool>, expected_log: &[&str]) {
        let change = self.probe();
        self.assert_log(expected_log);
        assert_eq!(change, expected_change);
    }

    /// Each sample as its test, its inputs, the original's value, `==` or `!=`, and the mutant's value.
    fn list_samples(&mut self) -> Vec<String> {
        let mut samples = Vec::new();
        self.run(|verifier, mutant| verifier.take_samples(mutant, &mut samples)).unwrap();
        let describe = |ValueSample { test, inputs, original, mutant, differs }| {
            let (operator, mutant) = (if differs { "!=" } else { "==" }, mutant.unwrap_or("none".to_owned()));
            format!("{}, {inputs}: {original} {operator} {mutant}", test.unwrap())
        };
        samples.into_iter().map(describe).collect()
    }
}

#[test]
fn runs_nothing_if_the_baseline_decides_or_nothing_can_be_recorded() {
    configure_probe(&[UNCHANGED], |setup| setup.mutant.value_probe.criterion = ChangeCriterion::Covered)
        .assert_probe(Some(true), &[]);
    configure_probe(&[CHANGED], |setup| setup.mutant.value_probe.criterion = ChangeCriterion::SwitchCovered(7))
        .assert_probe(Some(false), &[]);
    configure_probe(&[CHANGED], |setup| setup.mutant.value_probe.comparison = None).assert_probe(None, &[]);
    create_probe(&[UNRELATED]).assert_probe(None, &[]);
}

#[test]
fn the_values_of_the_original_are_recorded_once_for_a_switch() {
    let mut simulation = create_probe(&[UNRELATED, UNCHANGED]);
    simulation.assert_probe(Some(false), &["Hot original-values [1]", "Hot mutant-values [1]"]);
    simulation.assert_probe(Some(false), &["Hot mutant-values [1]"]);
}

#[test]
fn the_first_difference_at_a_switch_counts_only_if_the_original_is_deterministic() {
    let expected_log = ["Hot original-values [0]", "Hot mutant-values [0]", "Hot original-values [0]"];
    let mut simulation = create_probe(&[CHANGED]);
    simulation.assert_probe(Some(true), &expected_log);
    simulation.assert_probe(Some(true), &["Hot mutant-values [0]"]);
    let mut simulation = create_probe(&[UNCHANGED]);
    simulation.worker.has_random_values = true;
    simulation.assert_probe(None, &expected_log);
}

#[test]
fn equal_values_count_only_if_the_recording_is_exhaustive() {
    let create_cases = |test: &[Behavior]| {
        let external = &[test, &[HasExternalState]].concat();
        let mut partial = create_probe(&[test]);
        partial.worker.has_partial_values = true;
        [
            partial,
            create_probe(&[test, &[Covers, Nondeterministic]]),
            configure_probe(&[test], |setup| setup.mutant.value_probe.may_change_side_effects = true),
            configure_probe(&[external], |setup| setup.get_coverage_mut().needs_new_state = true),
        ]
    };
    assert_eq!(create_cases(UNCHANGED).map(|mut simulation| simulation.probe()), [None; 4]);
    assert_eq!(create_cases(CHANGED).map(|mut simulation| simulation.probe()), [Some(true); 4]);
    assert_eq!(create_probe(&[&[UNCHANGED, &[HasExternalState]].concat()]).probe(), Some(false));
    assert_eq!(
        configure_probe(&[UNCHANGED], |setup| setup.get_coverage_mut().needs_new_state = true).probe(),
        Some(false)
    );
}

#[test]
fn a_constant_is_compared_with_the_original_alone() {
    let cases: [(&[i32], _); _] = [(&[1, 1], false), (&[], false), (&[0], true), (&[1, 0], true)];
    for (values, expected_change) in cases {
        configure_probe(&[&[Covers, Evaluates(values, &[])]], |setup| {
            setup.mutant.value_probe.criterion = ChangeCriterion::DiffersFrom(true)
        })
        .assert_probe(Some(expected_change), &["Hot original-values [0]"]);
    }
}

#[test]
fn an_emptied_function_has_changed_a_value_if_it_is_called() {
    let cases: [(&[i32], _, _); _] =
        [(&[0], false, Some(true)), (&[0], true, Some(true)), (&[], false, Some(false)), (&[], true, None)];
    for (calls, may_move_effects, expected_change) in cases {
        let mut simulation = configure_probe(&[&[Covers, Evaluates(&[], calls)]], |setup| {
            (setup.mutant.value_probe.criterion, setup.mutant.value_probe.may_change_side_effects) =
                (ChangeCriterion::Called, may_move_effects);
        });
        simulation.assert_probe(expected_change, &["Hot mutant-values [0]"]);
    }
}

#[test]
fn a_recording_that_fails_or_misses_the_switch_measures_nothing() {
    create_probe(&[&[CHANGED, &[KILLS]].concat()])
        .assert_probe(None, &["Hot original-values [0]", "Hot mutant-values [0]", "invalidate"]);
    create_probe(&[COVERING]).assert_probe(None, &["Hot original-values [0]"]);
}

#[test]
fn a_new_process_is_used_only_if_it_is_allowed() {
    let mut simulation = configure_probe(&[UNCHANGED], |setup| setup.group.isolation_level = Fresh);
    simulation.assert_probe(None, &[]);
    assert_eq!(simulation.run(|verifier, mutant| verifier.probe_value_change(mutant, true)).unwrap(), Some(false));
    simulation.assert_log(&["Fresh original-values [0]", "Fresh mutant-values [0]"]);
    assert_eq!(configure_probe(&[UNCHANGED], |setup| setup.group.runs_once = true).probe(), Some(false));
}

#[test]
fn a_demoted_group_is_probed_on_a_reload() {
    let mut simulation = create_probe(&[UNCHANGED]);
    simulation.lock_reliability().demote_group(GROUP, Reload, false);
    simulation.assert_probe(Some(false), &["Reload original-values [0]", "Reload mutant-values [0]"]);
}

#[test]
fn all_tests_are_recorded_for_a_static_switch_and_for_a_cached_function_or_pattern() {
    let cases = [
        (true, false, ComparisonKind::Value, "Reload original-values all"),
        (false, true, ComparisonKind::Calls, "Reload original-values all"),
        (false, true, ComparisonKind::Matches, "Reload original-values all"),
        (false, true, ComparisonKind::Value, "Reload original-values [0]"),
        (false, false, ComparisonKind::Calls, "Hot original-values [0]"),
    ];
    for (is_static, needs_new_state, comparison, expected_line) in cases {
        let mut simulation = configure_probe(&[UNCHANGED, UNRELATED], |setup| {
            setup.mutant.value_probe.comparison = Some(comparison);
            let coverage = setup.get_coverage_mut();
            (coverage.is_static, coverage.needs_new_state) = (is_static, needs_new_state);
        });
        simulation.probe();
        assert_eq!(simulation.take_log()[0], expected_line);
    }
}

#[test]
fn the_remaining_tests_are_recorded_only_if_a_prefix_shows_no_change() {
    let slow_changed = &[CHANGED, &[TakesMs(100)]].concat();
    let list_executions =
        |tests| ["original", "mutant", "original"].map(|subject| format!("Hot {subject}-values {tests}"));
    let mut simulation = create_probe(&[CHANGED, slow_changed]);
    assert_eq!((simulation.probe(), simulation.take_log()), (Some(true), list_executions("[0]").to_vec()));
    let mut simulation = create_probe(&[UNCHANGED, slow_changed]);
    let expected_log = [&list_executions("[0]")[..2], &list_executions("[0, 1]")].concat();
    assert_eq!((simulation.probe(), simulation.take_log()), (Some(true), expected_log));
}

#[test]
fn the_prefix_takes_6_percent_of_the_time_and_must_save_10_ms_more_than_it_costs() {
    let cases: [(_, &[u32], _); _] = [
        (Hot, &[1, 5, 94], "Hot original-values [0, 1]"),
        (Hot, &[1, 4, 1, 94], "Hot original-values [0, 1, 2]"),
        (Hot, &[20, 30], "Hot original-values [0, 1]"),
        (Hot, &[20, 31], "Hot original-values [0]"),
        (Reload, &[20, 35], "Reload original-values [0, 1]"),
        (Reload, &[20, 36], "Reload original-values [0]"),
    ];
    for (level, durations_ms, expected_line) in cases {
        let tests = Vec::from_iter(durations_ms.iter().map(|&duration_ms| [Covers, TakesMs(duration_ms)]));
        let mut simulation = configure_probe(&Vec::from_iter(tests.iter().map(|test| &test[..])), |setup| {
            (setup.group.isolation_level, setup.group.reload_ms) = (level, 5.0);
        });
        simulation.probe();
        assert_eq!(simulation.take_log()[0], expected_line, "{durations_ms:?}");
    }
}

#[test]
fn the_prefix_of_all_tests_has_no_skipped_test() {
    let mut simulation =
        configure_probe(&[&[Skipped], UNCHANGED, &[TakesMs(100)]], |setup| setup.get_coverage_mut().is_static = true);
    simulation.probe();
    assert_eq!(simulation.take_log()[0], "Reload original-values [1]");
}

#[test]
fn the_samples_of_a_test_end_at_its_first_difference() {
    let samples = create_probe(&[&[Covers, Evaluates(&[5, 6, 7], &[5, 0, 0])], &[Covers, Evaluates(&[8, 9], &[8])]])
        .list_samples();
    assert_eq!(
        samples,
        ["test 0, i = 0: 5 == 5", "test 0, i = 1: 6 != 0", "test 1, i = 0: 8 == 8", "test 1, i = 1: 9 != none"]
    );
}

#[test]
fn at_most_three_distinct_samples_differ_and_three_do_not() {
    let samples = create_probe(&[UNCHANGED, &[Covers, Evaluates(&[5; 5], &[5; 5])], CHANGED, CHANGED]).list_samples();
    assert_eq!(
        samples,
        ["test 0, i = 0: 5 == 5", "test 1, i = 1: 5 == 5", "test 1, i = 2: 5 == 5", "test 2, i = 0: 5 != 6"]
    );
}

#[test]
fn a_mutant_that_fails_has_no_samples() {
    assert!(create_probe(&[&[CHANGED, &[KILLS]].concat()]).list_samples().is_empty());
}
