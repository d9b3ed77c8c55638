//! A stored snapshot, and which of its inputs have changed.

use std::collections::{BTreeMap, HashSet};

use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::hasher::InputHasher;
use super::renames::Renames;
use crate::digest::Digest;
use crate::model::{FileRecord, GroupIndex, GroupRecord, InputKind, Inputs, Key, Snapshot, TestIndex};

pub struct PreviousSnapshot {
    /// With the current file names.
    pub snapshot: Snapshot,
    /// The inputs of every verdict are unchanged.
    pub is_valid: bool,
    pub changed_functions: HashSet<Key>,
    pub groups: IndexVec<GroupIndex, PreviousGroup>,
}

#[derive(Default)]
pub struct PreviousGroup {
    /// The inputs that all of its tests share are unchanged.
    pub is_valid: bool,
    /// For each test, whether it enters a function or imports a file that has changed.
    pub changed_tests: IndexVec<TestIndex, bool>,
    /// A new baseline would produce the same record.
    pub is_current: bool,
}

struct InputValidator<'a> {
    hasher: &'a InputHasher<'a>,
    renames: Renames,
    /// Of the stored snapshot.
    salt: Digest,
}

impl PreviousSnapshot {
    /// `files` are the current ones.
    pub fn new(mut snapshot: Snapshot, hasher: &InputHasher, files: &BTreeMap<String, FileRecord>) -> Self {
        let validator = InputValidator { hasher, renames: Renames::find(&snapshot, hasher), salt: snapshot.salt };
        if !validator.renames.is_empty() {
            validator.renames.apply(&mut snapshot);
        }
        let mut changed_functions = HashSet::new();
        for (path, FileRecord { functions, .. }) in &snapshot.files {
            let is_unchanged = |key: &Key| match files.get(path).filter(|file| !file.functions.is_empty()) {
                Some(current) => current.functions.get(key).is_some_and(|digest| digest.matches(functions[key])),
                None => snapshot.scripts.get(path).is_some_and(|digest| digest.matches(hasher.get_script(path).syntax)),
            };
            changed_functions.extend(functions.keys().filter(|key| !is_unchanged(key)));
        }
        let is_valid = validator.refresh_inputs(&mut snapshot.common_inputs)
            && !snapshot.setup_coverage.iter().any(|key| changed_functions.contains(key));
        let outdated_paths = list_files_with_outdated_coverage(&snapshot, hasher, &changed_functions);
        let groups = snapshot.groups.raw.par_iter_mut().map(|group| match is_valid {
            true => validator.validate_group(group, &changed_functions, &outdated_paths),
            false => PreviousGroup::default(),
        });
        Self { groups: IndexVec::from_vec(groups.collect()), snapshot, is_valid, changed_functions }
    }
}

/// The files whose coverage a new baseline would record differently: only one of the two runs instruments them, or an
/// unchanged function has a new mutant.
fn list_files_with_outdated_coverage(
    snapshot: &Snapshot,
    hasher: &InputHasher,
    changed: &HashSet<Key>,
) -> HashSet<String> {
    let was_instrumented = |path: &str| snapshot.files.get(path).is_some_and(|file| !file.functions.is_empty());
    let stored_keys: HashSet<_> =
        snapshot.mutants().filter(|mutant| mutant.ignored.is_none()).map(|mutant| mutant.key).collect();
    let with_new_mutants = hasher.files.iter().filter(|file| {
        let is_stored = |key| snapshot.files.get(&file.path).is_some_and(|stored| stored.functions.contains_key(key));
        let added =
            file.mutants.iter().filter(|mutant| mutant.ignore_reason.is_none() && !stored_keys.contains(&mutant.key));
        added
            .map(|mutant| &file.functions[mutant.function_index as usize].key)
            .any(|key| is_stored(key) && !changed.contains(key))
    });
    let paths = hasher.files.iter().map(|file| &file.path).chain(snapshot.files.keys());
    let differing = paths.filter(|path| was_instrumented(path) != hasher.is_instrumented(path));
    with_new_mutants.map(|file| &file.path).chain(differing).cloned().collect()
}

impl InputValidator<'_> {
    /// Returns whether `inputs` are unchanged. If so, updates them to the current paths and salt.
    fn refresh_inputs(&self, inputs: &mut Inputs) -> bool {
        let stored = Vec::from_iter(inputs.iter()).into_par_iter();
        let refreshed: Option<Vec<_>> =
            stored.map(|(kind, name, digest)| self.refresh_input(kind, name, digest)).collect();
        refreshed.map(|entries| *inputs = entries.into_iter().collect()).is_some()
    }

    /// The input with its current name and digest, or `None` if it has changed.
    fn refresh_input(&self, kind: InputKind, name: &str, stored: Digest) -> Option<(InputKind, String, Digest)> {
        if !self.hasher.may_run_tests && (kind.is_machine_specific() || kind == InputKind::Settings) {
            return Some((kind, name.to_owned(), stored));
        }
        let follows_renames = matches!(kind, InputKind::Syntax | InputKind::Imports | InputKind::VariablesIn);
        let name = if follows_renames { self.renames.get_new_path(name) } else { name };
        let [comparable, current] =
            [self.salt, self.hasher.salt].map(|salt| self.hasher.get_stored_digest(kind, name, salt));
        let has_only_renamed_imports = || {
            kind == InputKind::Imports
                && !self.renames.is_empty()
                && self.hasher.hash_imports(name, &self.renames).matches(stored)
        };
        (comparable.matches(stored) || has_only_renamed_imports()).then(|| (kind, name.to_owned(), current))
    }

    fn validate_group(
        &self,
        group: &mut GroupRecord,
        changed: &HashSet<Key>,
        outdated_paths: &HashSet<String>,
    ) -> PreviousGroup {
        let mut is_valid = self.refresh_inputs(&mut group.inputs);
        let mut changed_tests = index_vec![false; group.tests.len()];
        for record in group.coverage.iter().filter(|record| record.keys.iter().any(|key| changed.contains(key))) {
            is_valid &= !record.affects_all_tests();
            record.tests.iter().for_each(|&test| changed_tests[test] = true);
        }
        let is_renamed = |path: &String| self.renames.get_old_path(path) != path;
        let mut is_current = !group.modules.iter().any(|path| outdated_paths.contains(path) || is_renamed(path));
        for file in &mut group.files {
            is_current &= file.syntax.matches(self.hasher.get_script(&file.path).syntax) && !is_renamed(&file.path);
            match self.refresh_input(InputKind::Imports, self.renames.get_old_path(&file.path), file.imports) {
                Some((.., current)) => file.imports = current,
                None => {
                    is_valid &= file.effects.is_none();
                    let tests = group.tests.iter().zip(&mut changed_tests);
                    tests.for_each(|(test, is_changed)| *is_changed |= test.file == file.path);
                    is_current = false;
                }
            }
        }
        is_current &= is_valid && !changed_tests.raw.contains(&true);
        PreviousGroup { is_valid, changed_tests, is_current }
    }
}
