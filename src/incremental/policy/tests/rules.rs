//! One test for each condition under which a stored result is reused.

use super::*;
use crate::model::Placement;
use Status::{Ignored, Killed, NoCoverage, RuntimeError, Survived};

#[test]
fn a_verdict_from_the_baseline_is_reused_only_if_the_baseline_decided_the_same_before() {
    let find_status = |status, level| {
        let case = Case::new(&["a"]).add_run(&["a"], status, &[]);
        case.modify(|case| case.get_stored_mut().isolation_level = level).find_status()
    };
    assert_eq!(find_status(NoCoverage, None), Some(NoCoverage));
    assert_eq!([find_status(Ignored, None), find_status(NoCoverage, Some(IsolationLevel::Reload))], [None; 2]);
}

#[test]
fn a_kill_is_valid_until_its_code_its_test_or_an_entered_function_changes() {
    let function = Digest::hash_bytes("function");
    let kill = GroupResult { entered_functions: vec![function], ..create_kill(1, &[0]) };
    let create_case = |groups| Case::new(groups).add_run(&["a", "r"], Killed, std::slice::from_ref(&kill));
    assert_eq!(create_case(&["s", "br"]).find_verdict().unwrap().group_results[0].killers, [TestIndex::new(1)]);
    assert_eq!(create_case(&["a", "r"]).modify(|case| case.is_coverage_current = false).find_status(), Some(Killed));
    let invalid_cases = [
        create_case(&["a", "s"]),
        create_case(&["a", "r"]).modify(|case| case.code_digest = Digest::hash_bytes("other")),
        create_case(&["a", "r"]).modify(|case| case.previous[0].is_valid = false),
        create_case(&["a", "r"]).modify(|case| _ = case.previous[0].changed_functions.insert(function)),
    ];
    for case in invalid_cases {
        assert_eq!((case.find_status(), case.list_untested_groups()), (None, vec![1]));
        assert_eq!(case.create_request().stored.killing_group, Some(GroupIndex::new(1)));
    }
}

/// Whether a reused kill in the groups `r` and `a` has all killers. `None` if it is not reused.
fn has_all_killers(groups: &[&str], had_all_killers: bool, finds_all_killers: bool) -> Option<bool> {
    let mut case = Case::new(groups).add_run(&["r", "a"], Killed, &[create_kill(0, &[0])]);
    case.get_stored_mut().has_all_killers = had_all_killers;
    case.current.policy.finds_all_killers = finds_all_killers;
    case.find_verdict().map(|verdict| verdict.has_all_killers)
}

#[test]
fn a_run_that_finds_all_killers_reuses_only_a_complete_list() {
    assert_eq!([&["r", "a"], &["r", "ab"]].map(|groups| has_all_killers(groups, true, true)), [Some(true); 2]);
    assert_eq!([&["rs", "a"], &["r", "s"]].map(|groups| has_all_killers(groups, true, true)), [None; 2]);
    assert_eq!(has_all_killers(&["r", "a"], false, true), None);
}

#[test]
fn another_run_keeps_a_list_of_killers_complete_only_if_no_test_has_changed() {
    assert_eq!(has_all_killers(&["r", "a"], true, false), Some(true));
    assert_eq!(has_all_killers(&["rs", "a"], true, false), Some(false));
    assert_eq!(has_all_killers(&["r", "a", "s"], true, false), Some(false));
    assert_eq!(has_all_killers(&["r", "a"], false, false), Some(false));
}

/// The mutant has survived two groups `ra`.
fn create_survived_case(groups: &[&str]) -> Case {
    Case::new(groups).add_run(&["ra", "ra"], Survived, &[create_pass(0), create_pass(1)])
}

#[test]
fn a_survived_verdict_is_valid_if_every_covering_group_has_a_valid_pass() {
    let verdict = create_survived_case(&["ra", "rab"]).find_verdict().unwrap();
    assert_eq!((verdict.status, verdict.tests_completed, verdict.measured_at), (Survived, 4, STORED_TIME));
    assert_eq!(create_survived_case(&["ra", "a"]).find_verdict().unwrap().group_results, [create_pass(0)]);
}

#[test]
fn only_the_groups_with_a_new_covering_test_run_again() {
    let case = create_survived_case(&["ra", "ras", "t"]);
    assert_eq!((case.find_status(), case.list_untested_groups()), (None, vec![1, 2]));
    let stored = case.create_request().stored;
    assert_eq!((stored.passes.unwrap().measured_at, stored.killing_group), (STORED_TIME, None));
}

#[test]
fn no_pass_is_valid_without_current_coverage() {
    let case = create_survived_case(&["ra", "ra"]).modify(|case| case.is_coverage_current = false);
    assert_eq!((case.find_verdict(), case.create_request().stored.passes), (None, None));
}

#[test]
fn a_source_edit_runs_all_groups_unless_all_passes_are_valid() {
    let changes: [fn(&mut Case); _] = [
        |case| {
            case.file.mutants[0].placement = Placement::CoverageOnly { switch_index: 0, has_nonlocal_effects: false }
        },
        |case| case.current.policy.edits_all_mutants = true,
    ];
    for change in changes {
        assert_eq!(create_survived_case(&["ra", "ras", "t"]).modify(change).list_untested_groups(), [0, 1, 2]);
        assert_eq!(create_survived_case(&["ra", "ra"]).modify(change).find_status(), Some(Survived));
    }
}

#[test]
fn the_passes_decide_if_the_killing_test_was_removed() {
    let create_case = |groups| Case::new(groups).add_run(&["r", "s"], Killed, &[create_pass(0), create_kill(1, &[0])]);
    let case = create_case(&["r", "a"]).modify(|case| case.get_stored_mut().reason = Some("failed".to_owned()));
    assert_eq!(case.find_verdict().map(|verdict| (verdict.status, verdict.reason)), Some((Survived, None)));
    let case = create_case(&["r", "t"]);
    assert_eq!((case.find_status(), case.list_untested_groups()), (None, vec![1]));
}

#[test]
fn an_incomplete_list_of_killers_leaves_only_its_passes_valid() {
    let mut case = Case::new(&["r", "s", "t"]).add_run(&["r", "s"], Killed, &[create_pass(0), create_kill(1, &[0])]);
    case.get_stored_mut().has_all_killers = true;
    case.current.policy.finds_all_killers = true;
    assert_eq!(case.list_untested_groups(), [1, 2]);
}

#[test]
fn a_pass_gets_the_current_index_of_its_group() {
    let case = Case::new(&["a", "r"]).add_run(&["r"], Survived, &[create_pass(0)]).modify(|case| case.group_offset = 1);
    assert_eq!(case.find_verdict().unwrap().group_results, [create_pass(1)]);
}

#[test]
fn passes_that_did_not_hit_the_switch_are_no_coverage_unless_coverage_is_disabled() {
    let case = Case::new(&["r"]).add_run(&["r"], Survived, &[GroupResult { is_covered: false, ..create_pass(0) }]);
    assert_eq!(case.find_status(), Some(NoCoverage));
    assert_eq!(case.modify(|case| case.current.policy.trusts_coverage = false).find_status(), Some(Survived));
}

#[test]
fn an_unmeasurable_mutant_is_tested_again_although_all_passes_are_valid() {
    let case = Case::new(&["r"]).add_run(&["r"], RuntimeError, &[create_pass(0)]);
    assert_eq!((case.find_status(), case.list_untested_groups()), (None, vec![0]));
}

#[test]
fn a_verdict_from_a_source_edit_is_valid_only_if_nothing_has_changed() {
    let create_case = |groups| {
        let mut case = Case::new(groups).add_run(&["r"], Killed, &[]);
        let code_digest = case.code_digest.chain_digest(case.project_digest);
        let stored = case.get_stored_mut();
        (stored.isolation_level, stored.code_digest) = (Some(IsolationLevel::Edit), code_digest);
        case
    };
    assert_eq!(create_case(&["r"]).find_status(), Some(Killed));
    let changed_project = create_case(&["r"]).modify(|case| case.project_digest = Digest::hash_bytes("other"));
    assert_eq!(
        [create_case(&["ra"]), create_case(&["r", "a"]), changed_project].map(|case| case.find_status()),
        [None; 3]
    );
}

#[test]
fn the_newest_run_with_complete_results_decides() {
    let add_kill = |case: Case| case.add_run(&["r", "s"], Killed, &[create_kill(1, &[0])]);
    let add_passes = |case: Case| case.add_run(&["r", "s"], Survived, &[create_pass(0), create_pass(1)]);
    let create_case = || Case::new(&["r", "s"]);
    assert_eq!(add_passes(add_kill(create_case())).find_status(), Some(Killed));
    assert_eq!(add_kill(add_passes(create_case())).find_status(), Some(Survived));
    let create_partial_case = || create_case().add_run(&["r"], Survived, &[create_pass(0)]);
    assert_eq!(add_kill(create_partial_case()).find_status(), Some(Killed));
    assert_eq!(add_passes(create_partial_case()).find_status(), Some(Survived));
}

#[test]
fn without_complete_results_the_newest_valid_passes_are_used() {
    let case = Case::new(&["r", "s"])
        .add_run(&["t"], Survived, &[create_pass(0)])
        .add_run(&["a", "s"], Survived, &[create_pass(1)])
        .add_run(&["r"], Survived, &[create_pass(0)]);
    assert_eq!(case.list_untested_groups(), [0]);
}
