//! Which tests an execution can omit.

use super::*;

/// A file for each letter, with one test of 100 ms. The files with an uppercase name leak.
fn create_files(names: &'static str) -> TestGroup {
    let create_test = |index: usize| {
        let name = &names[index..=index];
        [InFile(name), TakesMs(100)].into_iter().chain((name != name.to_lowercase()).then_some(LeaksState)).collect()
    };
    let tests: Vec<Vec<_>> = (0..names.len()).map(create_test).collect();
    create_group(&Vec::from_iter(tests.iter().map(Vec::as_slice)))
}

fn plan_verification(group: &TestGroup, covering_tests: &[usize]) -> Option<Vec<usize>> {
    group.plan_partial_verification(&to_indices(covering_tests)).map(|part| to_numbers(&part.tests))
}

fn select_killer_file(group: &TestGroup, tests: &[usize], killer: usize, overhead_ms: f64) -> Option<Vec<usize>> {
    group.select_killer_file(&to_indices(tests), killer.into(), overhead_ms).map(|tests| to_numbers(&tests))
}

#[test]
fn a_verification_keeps_earlier_leaking_files_and_all_files_after_a_leaking_covering_one() {
    assert_eq!(plan_verification(&create_files("aBcdEf"), &[3]), Some(vec![1, 3]));
    assert_eq!(plan_verification(&create_files("abCde"), &[2]), Some(vec![2, 3, 4]));
    assert_eq!(plan_verification(&create_files("Abc"), &[0]), None);
}

#[test]
fn a_verification_runs_whole_files() {
    assert_eq!(plan_verification(&create_files("abbbc"), &[2]), Some(vec![1, 2, 3]));
}

#[test]
fn a_partial_verification_must_save_over_30_ms_and_half_a_reload() {
    let is_planned = |omitted_ms, reload_ms| {
        let group = TestGroup { reload_ms, ..create_group(&[COVERING, &[InFile("b"), TakesMs(omitted_ms)]]) };
        plan_verification(&group, &[0]).is_some()
    };
    assert_eq!([is_planned(30, 0.0), is_planned(31, 0.0)], [false, true]);
    assert_eq!([is_planned(50, 100.0), is_planned(51, 100.0)], [false, true]);
}

#[test]
fn a_leak_with_the_mutant_invalidates_a_verification_only_before_an_omitted_file() {
    let group = create_files("abcd");
    let part = group.plan_partial_verification(&to_indices(&[1, 3])).unwrap();
    assert!(part.is_valid_despite(&[]) && part.is_valid_despite(&["d".into()]));
    assert!(!part.is_valid_despite(&["b".into()]));
}

#[test]
fn the_file_of_a_killer_runs_after_the_earlier_files_that_leak() {
    assert_eq!(select_killer_file(&create_files("aBcde"), &[0, 1, 2, 3, 4], 3, 1.0), Some(vec![1, 3]));
    assert_eq!(select_killer_file(&create_files("ABc"), &[0, 1, 2], 2, 1.0), None);
    assert_eq!(select_killer_file(&create_files("abc"), &[0, 1], 2, 1.0), None);
    assert_eq!(select_killer_file(&create_files("abc"), &[0, 1], 7, 1.0), None);
}

#[test]
fn the_file_of_a_killer_runs_first_only_if_that_saves_more_than_an_unsuccessful_execution_costs() {
    let group = create_files("ab");
    assert_eq!(
        [49.0, 50.0].map(|overhead_ms| select_killer_file(&group, &[0, 1], 1, overhead_ms)),
        [Some(vec![1]), None]
    );
}

#[test]
fn a_test_is_replayed_after_the_four_nearest_writers_whose_state_can_be_restored() {
    let add_writers = |tests, test: usize| to_numbers(&create_group(tests).add_preceding_writers(test.into()));
    assert_eq!(add_writers(&[WRITER; 7], 5), [1, 2, 3, 4, 5]);
    let tests: &[&[Behavior]] =
        &[WRITER, UNRELATED, &[WritesState, HasExternalState], &[WritesState, Nondeterministic], UNRELATED];
    assert_eq!(add_writers(tests, 4), [0, 4]);
}
