//! The mutants that a run can test, and the keys that their switches stand for.

use std::collections::HashMap;

use super::{
    ChangeCriterion, FileIndex, IsolationLevel, Key, Mutant, MutantIndex, MutatedFile, Placement, SwitchCoverage,
    SwitchId, TestGroup,
};
use crate::digest::Digest;

/// A mutant that is not ignored.
#[derive(Clone, Copy)]
pub struct EnabledMutant<'a> {
    pub index: MutantIndex,
    pub file_index: FileIndex,
    pub file: &'a MutatedFile,
    pub mutant: &'a Mutant,
    /// The digest of its function, and of the functions that its switch contains a copy of.
    pub code_digest: Digest,
}

impl EnabledMutant<'_> {
    pub fn get_key(&self) -> Key {
        self.mutant.key
    }

    /// Identifies the mutant in messages.
    pub fn get_name(&self) -> String {
        let Mutant { id, mutator, location, .. } = self.mutant;
        format!("{}:{}:{} {mutator} (id {id})", self.file.path, location.start.line, location.start.column)
    }

    /// Whether the schemata can activate it.
    pub fn is_switchable(&self) -> bool {
        matches!(self.mutant.placement, Placement::Switch { .. })
    }

    pub fn get_switch(&self) -> Option<SwitchId> {
        Some(SwitchId { file: self.file_index, index: self.mutant.placement.switch_index()? })
    }

    pub fn get_coverage<'g>(&self, group: &'g TestGroup) -> Option<&'g SwitchCoverage> {
        group.coverage.get(&self.get_switch()?)
    }

    /// Whether it changes a value in a `group` that covers it. `None` if that takes a value probe.
    pub fn infer_value_change(&self, group: &TestGroup) -> Option<bool> {
        match self.mutant.value_probe.criterion {
            ChangeCriterion::Covered => Some(true),
            ChangeCriterion::SwitchCovered(index) => {
                Some(group.coverage.contains_key(&SwitchId { file: self.file_index, index }))
            }
            _ => None,
        }
    }

    /// Whether `group` covers it only in tests whose state the worker can restore.
    pub fn can_run_hot(&self, group: &TestGroup) -> bool {
        let is_restorable = |coverage: &SwitchCoverage| {
            let tests = || group.select_tests(Some(&coverage.tests));
            !coverage.is_static
                && !coverage.needs_new_state
                && !tests().any(|test| test.has_external_state || test.uses_shared_resource)
                && tests().any(|test| !test.is_nondeterministic)
        };
        group.isolation_level == IsolationLevel::Hot
            && !group.read_files.contains(&self.file_index)
            && self.get_coverage(group).is_some_and(is_restorable)
    }
}

/// Translates switches, which are numbered anew in each run, to keys, which are stored.
#[derive(Default)]
pub struct SwitchKeys {
    /// The functions that count as entered when a switch is hit. `None` stands for the load of the file.
    functions: HashMap<(FileIndex, Option<u32>), Vec<Key>>,
    mutants: HashMap<SwitchId, Vec<Key>>,
}

impl SwitchKeys {
    pub fn new(files: &[MutatedFile]) -> Self {
        let mut keys = Self::default();
        for (file_index, file) in (0..).map(FileIndex::new).zip(files) {
            let mut entry_switches: Vec<Option<u32>> = Vec::new();
            for function in &file.functions {
                let switch =
                    function.switch_index.or(entry_switches.get(function.parent_index as usize).copied().flatten());
                keys.functions.entry((file_index, switch)).or_default().push(function.key);
                entry_switches.push(switch);
            }
            for mutant in &file.mutants {
                let Some(index) = mutant.placement.switch_index() else { continue };
                keys.mutants.entry(SwitchId { file: file_index, index }).or_default().push(mutant.key);
            }
        }
        keys
    }

    /// The functions that count as entered when `file` is loaded.
    pub fn get_load_functions(&self, file: FileIndex) -> &[Key] {
        &self.functions[&(file, None)]
    }

    pub fn get_functions(&self, switch: SwitchId) -> &[Key] {
        self.functions.get(&(switch.file, Some(switch.index))).map_or(&[], Vec::as_slice)
    }

    pub fn get_functions_and_mutants(&self, switch: SwitchId) -> impl Iterator<Item = &Key> {
        self.get_functions(switch).iter().chain(self.mutants.get(&switch).into_iter().flatten())
    }
}
