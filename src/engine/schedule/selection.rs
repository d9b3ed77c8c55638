//! Selects the test groups that could detect a mutant.

use std::collections::HashMap;

use crate::engine::verify::decide_from_passes;
use crate::model::{CoverageIndex, EnabledMutant, GroupIndex, InputKind, Placement, Snapshot, Status, StoredResults};
use crate::model::{TestSelection, Verdict};
use crate::syntax;

pub struct TestSelector<'s> {
    snapshot: &'s Snapshot,
    coverage: &'s CoverageIndex<'s>,
    /// The baseline of every group in `snapshot` is that of the current code.
    is_coverage_current: bool,
    /// For each file, the groups that load it as a module, and those that read it as data.
    loaders: HashMap<&'s str, Vec<GroupIndex>>,
    readers: HashMap<&'s str, Vec<GroupIndex>>,
    groups_with_tests: Vec<GroupIndex>,
}

/// A mutant, with all that is known about it before it is tested.
pub struct MutantRequest<'a> {
    pub mutant: EnabledMutant<'a>,
    pub selection: TestSelection,
    pub stored: StoredResults,
}

impl<'s> TestSelector<'s> {
    pub fn new(snapshot: &'s Snapshot, coverage: &'s CoverageIndex, is_coverage_current: bool) -> Self {
        let (mut loaders, mut readers) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, group) in snapshot.groups.iter_enumerated() {
            group.modules.iter().for_each(|path| loaders.entry(path.as_str()).or_default().push(index));
            let data_inputs = group.inputs.iter().filter(|(kind, ..)| *kind == InputKind::Data);
            data_inputs.for_each(|(_, path, _)| readers.entry(path).or_default().push(index));
        }
        let groups_with_tests = snapshot.groups.indices().filter(|&group| snapshot.groups[group].has_tests()).collect();
        Self { snapshot, coverage, is_coverage_current, loaders, readers, groups_with_tests }
    }

    pub fn select(&self, &EnabledMutant { file, mutant, code_digest, .. }: &EnabledMutant) -> TestSelection {
        let (policy, coverage) = (self.snapshot.policy, self.coverage.get(mutant.key));
        let is_in_setup = self.snapshot.setup_coverage.contains(&mutant.key);
        let [loaders, readers] =
            [&self.loaders, &self.readers].map(|groups| groups.get(&*file.path).map_or(&[][..], Vec::as_slice));
        let mut groups = match mutant.placement {
            Placement::Absent if file.schemata.is_none() => self.groups_with_tests.clone(),
            // Emptying a block can undeclare a name even where the block is not entered.
            Placement::Absent | Placement::CoverageOnly { has_nonlocal_effects: true, .. } => loaders.to_vec(),
            _ => coverage.iter().map(|(group, _)| *group).collect(),
        };
        groups.extend(readers);
        // A page that is imported as text runs its scripts where no switch can be set.
        let is_page = !syntax::is_module(&file.path);
        let needs_edit = is_in_setup || policy.edits_all_mutants || (is_page && !loaders.is_empty());
        if needs_edit || !policy.trusts_coverage || (policy.runs_all_groups && !groups.is_empty()) {
            groups.clone_from(&self.groups_with_tests);
        }
        groups.sort_unstable();
        groups.dedup();
        groups.retain(|group| self.groups_with_tests.binary_search(group).is_ok());

        let is_static = is_in_setup || coverage.iter().any(|(_, record)| record.is_static);
        let is_only_static =
            is_static && coverage.iter().all(|(_, record)| record.tests.is_empty() && !record.needs_new_state);
        let verdict = if policy.ignores_static && is_only_static {
            let reason = Some("Static mutant (and \"ignoreStatic\" was enabled)".to_owned());
            Some(Verdict { reason, ..Verdict::new(Status::Ignored, code_digest) })
        } else {
            groups
                .is_empty()
                .then(|| decide_from_passes(Verdict::new(Status::Pending, code_digest), policy.trusts_coverage))
        };
        let is_covered = needs_edit
            || (is_page && !readers.is_empty())
            || !coverage.is_empty()
            || mutant.placement == Placement::Absent;
        TestSelection {
            groups,
            is_static,
            needs_edit,
            is_covered,
            verdict: verdict.filter(|_| self.is_coverage_current),
        }
    }

    /// Decides the verdict if `stored` has a pass for every selected group.
    pub fn create_request<'a>(
        &self,
        mutant: EnabledMutant<'a>,
        selection: TestSelection,
        mut stored: StoredResults,
    ) -> MutantRequest<'a> {
        if let Some(passes) = stored.passes.take_if(|passes| passes.group_results.len() == selection.groups.len()) {
            stored.verdict = Some(decide_from_passes(passes, self.snapshot.policy.trusts_coverage));
        }
        MutantRequest { mutant, selection, stored }
    }
}

impl MutantRequest<'_> {
    /// The groups that must run to decide the mutant.
    pub fn list_untested_groups(&self) -> impl Iterator<Item = GroupIndex> {
        let passes = self.stored.passes.as_ref().map_or(&[][..], |verdict| &verdict.group_results);
        let groups = self.selection.groups.iter().copied().filter(|_| self.selection.verdict.is_none());
        groups.filter(move |&group| !passes.iter().any(|pass| pass.group == group))
    }
}
