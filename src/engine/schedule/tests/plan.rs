//! The order and the cost of a mutant's steps.

use super::*;
use crate::model::{
    ChangeCriterion, ComparisonKind, IsolationLevel, StoredResults, Suite, SwitchId, Test, TestGroup, TestSelection,
};

/// A mutant that needs no value probe, and that all `groups` are selected for.
struct Case {
    file: MutatedFile,
    groups: Vec<TestGroup>,
    killing_group: Option<GroupIndex>,
    needs_edit: bool,
    finds_all_killers: bool,
    can_probe_values: bool,
    takes_samples: bool,
}

/// A hot group with one test, which covers the switch with `switch_index`.
fn create_group(duration_ms: f64, switch_index: u32) -> TestGroup {
    let mut group =
        TestGroup { isolation_level: IsolationLevel::Hot, reload_ms: 50.0, startup_ms: 500.0, ..Default::default() };
    let test = group.tests.push(Test { duration_ms, ..Test::default() });
    group.coverage.entry(SwitchId { file: 0usize.into(), index: switch_index }).or_default().tests.push(test);
    group
}

/// Plans for hot groups that cover the mutant and have these durations, after `change`.
fn create_plan(durations_ms: &[f64], change: impl FnOnce(&mut Case)) -> ExecutionPlan {
    let mut case = Case {
        file: create_file(),
        groups: durations_ms.iter().map(|&duration_ms| create_group(duration_ms, 0)).collect(),
        killing_group: None,
        needs_edit: false,
        finds_all_killers: false,
        can_probe_values: true,
        takes_samples: false,
    };
    let probe = &mut case.file.mutants[0].value_probe;
    (probe.criterion, probe.comparison) = (ChangeCriterion::Covered, Some(ComparisonKind::Value));
    change(&mut case);
    let Case { file, groups, killing_group, needs_edit, finds_all_killers, can_probe_values, takes_samples } = case;
    let mut suite = Suite::new(groups.len());
    groups.into_iter().enumerate().for_each(|(index, group)| suite.insert(index.into(), group));
    let request = MutantRequest {
        mutant: get_mutant(&file),
        selection: TestSelection {
            groups: suite.iter().map(|(index, _)| index).collect(),
            needs_edit,
            ..Default::default()
        },
        stored: StoredResults { killing_group, ..StoredResults::default() },
    };
    let planner = Planner { suite: &suite, finds_all_killers, can_probe_values, takes_samples };
    planner.plan_all([&request].into_iter()).remove(0)
}

/// `H`, `V` or `P` for a hot run, a verification or a value probe, followed by the group.
fn describe_steps(durations_ms: &[f64], change: impl FnOnce(&mut Case)) -> String {
    let describe_step = |Step { group, kind }| match kind {
        StepKind::HotRun => format!("H{group}"),
        StepKind::Verification => format!("V{group}"),
        StepKind::ValueProbe => format!("P{group}"),
    };
    Vec::from_iter(create_plan(durations_ms, change).steps.into_iter().map(describe_step)).join(" ")
}

#[test]
fn hot_runs_precede_verifications_and_fast_tests_precede_slow_ones() {
    assert_eq!(describe_steps(&[30.0, 10.0, 20.0], |_| {}), "H1 H2 H0 V1 V2 V0");
    assert_eq!(describe_steps(&[20.0, 30.0], |case| _ = case.groups[1].tests.push(Test::default())), "H1 H0 V1 V0");
}

#[test]
fn a_group_without_a_hot_run_is_verified_first() {
    assert_eq!(describe_steps(&[1.0, 2.0], |case| case.groups[1].isolation_level = IsolationLevel::Reload), "H0 V1 V0");
    assert_eq!(describe_steps(&[1.0, 2.0], |case| case.finds_all_killers = true), "V0 V1");
}

#[test]
fn the_first_group_is_the_previous_killer_or_is_named_after_the_file_or_covers_nearby_code() {
    let describe = |killing_group: Option<usize>, test_file: &str, switch_index| {
        describe_steps(&[], |case| {
            case.groups =
                vec![create_group(1.0, 9), create_group(2.0, switch_index), create_group(3.0, 9), create_group(4.0, 9)];
            case.groups[2].spec.files.push(test_file.into());
            case.killing_group = killing_group.map(GroupIndex::new);
        })
    };
    assert_eq!(describe(Some(3), "test/Parser.test.js", 2), "V3 V0 V1 V2");
    assert_eq!(describe(None, "test/Parser.test.js", 2), "V2 V0 V1 V3");
    assert_eq!(describe(None, "test/other.test.js", 2), "V1 V0 V2 V3");
    assert_eq!(describe(None, "test/other.test.js", 3), "V0 V1 V2 V3");
}

#[test]
fn hot_groups_are_probed_while_they_are_loaded_and_other_covering_groups_last() {
    let steps = describe_steps(&[1.0, 2.0, 3.0], |case| {
        case.file.mutants[0].value_probe.criterion = ChangeCriterion::Differs;
        case.groups[2].isolation_level = IsolationLevel::Reload;
        case.groups.push(create_group(4.0, 9));
    });
    assert_eq!(steps, "H0 H1 P1 P0 V2 V3 V0 V1 P2");
}

#[test]
fn a_probe_for_samples_needs_a_worker_and_a_switch_that_records_values() {
    let changes: [fn(&mut Case); _] =
        [|_| {}, |case| case.can_probe_values = false, |case| case.file.mutants[0].value_probe.comparison = None];
    let steps = changes.map(|change| describe_steps(&[1.0], |case| (case.takes_samples = true, change(case)).1));
    assert_eq!(steps, ["H0 P0 V0", "H0 V0", "H0 V0"]);
}

#[test]
fn a_source_edit_has_no_steps_and_costs_a_new_process_for_each_group() {
    let changes: [fn(&mut Case); _] =
        [|case| case.needs_edit = true, |case| case.file.mutants[0].placement = COVERAGE_ONLY];
    for change in changes {
        let plan = create_plan(&[20.0, 10.0], change);
        assert_eq!((plan.is_edit(), plan.groups, plan.cost_ms), (true, [1, 0].map(GroupIndex::new).to_vec(), 1130.0));
    }
}

#[test]
fn each_step_counts_a_third_of_the_one_before_down_to_15_percent_and_a_probe_not_at_all() {
    let plan = create_plan(&[10.0, 16.0], |case| case.takes_samples = true);
    assert!((plan.cost_ms - (6.0 + 9.0 / 3.0 + (60.0 + 66.0) * 0.15)).abs() < 1e-9, "{}", plan.cost_ms);
}
