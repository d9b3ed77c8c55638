//! Orders the steps of one mutant, and estimates their cost.

use std::collections::HashMap;
use std::path::Path;

use super::{MutantRequest, Step, StepKind};
use crate::model::{ChangeCriterion, EnabledMutant, GroupIndex, Suite, SwitchId, TestGroup};

pub struct ExecutionPlan {
    pub groups: Vec<GroupIndex>,
    /// Empty if no switch can activate the mutant, so that `groups` run on a source edit.
    pub steps: Vec<Step>,
    /// The expected time to a verdict.
    pub cost_ms: f64,
}

pub struct Planner<'s> {
    pub suite: &'s Suite,
    pub finds_all_killers: bool,
    /// The tests run in a worker, which can record the values at a switch.
    pub can_probe_values: bool,
    pub takes_samples: bool,
}

impl ExecutionPlan {
    pub fn is_edit(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Planner<'_> {
    pub fn plan_all<'r>(&self, requests: impl Iterator<Item = &'r MutantRequest<'r>>) -> Vec<ExecutionPlan> {
        let durations_ms = self.suite.iter().map(|(index, group)| (index, group.get_duration_ms(None))).collect();
        requests.map(|request| self.plan(request, &durations_ms)).collect()
    }

    fn plan(&self, request: &MutantRequest, durations_ms: &HashMap<GroupIndex, f64>) -> ExecutionPlan {
        let (suite, mutant) = (self.suite, &request.mutant);
        let mut groups: Vec<_> = request.list_untested_groups().collect();
        // Groups with fast tests come first: most mutants are killed early, so the slow groups get few.
        let get_mean_ms = |group: GroupIndex| durations_ms[&group] / suite[group].tests.len() as f64;
        groups.sort_by(|&a, &b| get_mean_ms(a).total_cmp(&get_mean_ms(b)));
        let get_reload_cost_ms = |group: GroupIndex| suite[group].reload_ms + durations_ms[&group];
        if request.selection.needs_edit || !mutant.is_switchable() {
            let cost_ms = groups.iter().map(|&group| get_reload_cost_ms(group) + suite[group].startup_ms).sum();
            return ExecutionPlan { groups, steps: Vec::new(), cost_ms };
        }
        let steps = self.order_steps(mutant, groups.clone(), request.stored.killing_group);
        let get_step_ms = |step: &Step| match mutant.get_coverage(&suite[step.group]) {
            Some(coverage) if step.kind == StepKind::HotRun => {
                1.0 + suite[step.group].get_duration_ms(Some(&coverage.tests)) / 2.0
            }
            _ => get_reload_cost_ms(step.group),
        };
        // Each step is assumed to detect two of three mutants.
        let deciding_steps = steps.iter().filter(|step| step.kind != StepKind::ValueProbe);
        let cost_ms =
            (0..).zip(deciding_steps).map(|(index, step)| get_step_ms(step) * 3f64.powi(-index).max(0.15)).sum();
        ExecutionPlan { groups, steps, cost_ms }
    }

    /// All hot runs precede the verifications. Among each, the group that is most likely to kill comes first.
    fn order_steps(
        &self,
        mutant: &EnabledMutant,
        mut groups: Vec<GroupIndex>,
        killing_group: Option<GroupIndex>,
    ) -> Vec<Step> {
        let suite = self.suite;
        let rank = |group: GroupIndex| {
            (
                Some(group) != killing_group,
                !is_named_after(&suite[group], mutant),
                !covers_nearby_code(&suite[group], mutant),
            )
        };
        let likeliest = (0..groups.len()).min_by_key(|&index| rank(groups[index]));
        groups[..=likeliest.unwrap_or(0)].rotate_right(1);
        let (hot, cold): (Vec<_>, Vec<_>) =
            groups.iter().partition(|&&group| !self.finds_all_killers && mutant.can_run_hot(&suite[group]));
        let to_step = |kind| move |&group: &GroupIndex| Step { group, kind };
        // A group that has had no hot run is more likely to kill.
        let verifications = cold.iter().chain(&hot).map(to_step(StepKind::Verification));
        let is_probed =
            |group: &&GroupIndex| self.needs_probe(mutant) && mutant.get_coverage(&suite[**group]).is_some();
        // A mutant that passes its hot runs nearly always survives, so it is probed while its groups are loaded.
        let hot_probes = hot.iter().rev().filter(is_probed).map(to_step(StepKind::ValueProbe));
        let cold_probes = cold.iter().filter(is_probed).map(to_step(StepKind::ValueProbe));
        hot.iter().map(to_step(StepKind::HotRun)).chain(hot_probes).chain(verifications).chain(cold_probes).collect()
    }

    fn needs_probe(&self, mutant: &EnabledMutant) -> bool {
        let probe = mutant.mutant.value_probe;
        let is_known_from_baseline =
            matches!(probe.criterion, ChangeCriterion::Covered | ChangeCriterion::SwitchCovered(_));
        self.can_probe_values && probe.comparison.is_some() && (!is_known_from_baseline || self.takes_samples)
    }
}

/// As `parser.test.ts` is named after `parser.ts`.
fn is_named_after(group: &TestGroup, mutant: &EnabledMutant) -> bool {
    let get_stem = |path: &Path| path.file_prefix().map(std::ffi::OsStr::to_ascii_lowercase);
    group.spec.files.iter().any(|test_file| get_stem(test_file) == get_stem(Path::new(&mutant.file.path)))
}

/// Whether tests cover the mutant or the code that follows it, such as the body of a function that it defines.
fn covers_nearby_code(group: &TestGroup, mutant: &EnabledMutant) -> bool {
    let Some(switch) = mutant.get_switch() else { return false };
    let mut nearby =
        (switch.index..switch.index + 3).filter_map(|index| group.coverage.get(&SwitchId { index, ..switch }));
    nearby.any(|coverage| !coverage.tests.is_empty())
}
