//! Selects the mutants that a run tests and reports.

mod changed_tests;
mod diff;
mod git;

use std::collections::{BTreeSet, HashSet};

use crate::config::MutantFilter;
use crate::error::Result;
use crate::model::{Key, Mutant, MutatedFile, Snapshot};
use crate::project::{FileSelection, Project};
use crate::syntax;
pub use diff::{ChangedLines, FileChanges};
pub use git::{get_clean_head, list_base_commits};

pub struct MutantScope {
    pub keys: BTreeSet<Key>,
    /// Some mutants are excluded, or a diff or shard could have excluded some.
    pub is_partial: bool,
    /// The mutants that are excluded only because their lines are unchanged.
    unchanged_keys: HashSet<Key>,
    /// The changes for `since`, or else those in `diff`.
    pub changes: Option<ChangedLines>,
    /// Only `since` adds the mutants that changed tests cover.
    follows_changed_tests: bool,
}

impl MutantScope {
    /// `selection` is that of the run's `mutate`. `files` may contain mutants outside it.
    pub fn new(
        project: &Project,
        filter: &MutantFilter,
        selection: &FileSelection,
        files: &[MutatedFile],
    ) -> Result<Self> {
        let since_changes = filter.since.as_deref().map(|base| git::get_changes_since(project, base)).transpose()?;
        let diff_changes = filter.diff.as_deref().map(|diff| ChangedLines::parse(diff, project, None)).transpose()?;
        let changes = since_changes.or(diff_changes);
        let is_selected = |(file, mutant): &(&MutatedFile, &Mutant)| {
            selection.contains(&file.path, mutant.location)
                && filter.targets.as_ref().is_none_or(|targets| targets.includes_mutant(&file.path, mutant))
                && (filter.mutators.is_empty()
                    || filter.mutators.iter().any(|name| name.eq_ignore_ascii_case(mutant.mutator)))
        };
        let mutants = files.iter().flat_map(|file| file.mutants.iter().map(move |mutant| (file, mutant)));
        let (enabled, ignored): (Vec<_>, Vec<_>) =
            mutants.clone().filter(is_selected).partition(|(_, mutant)| mutant.ignore_reason.is_none());
        let (mut keys, mut unchanged_keys) = (BTreeSet::new(), HashSet::new());
        for (index, (file, mutant)) in enabled.into_iter().chain(ignored).enumerate() {
            // Adjacent mutants have similar costs, so round-robin assignment balances the shards.
            if filter.shard.is_none_or(|shard| shard.contains(index)) {
                match changes.as_ref().is_none_or(|changes| changes.has_added_line(&file.path, mutant.location)) {
                    true => keys.insert(mutant.key),
                    false => unchanged_keys.insert(mutant.key),
                };
            }
        }
        let is_partial = changes.is_some() || keys.len() < mutants.count() || filter.shard.is_some();
        Ok(Self { keys, is_partial, unchanged_keys, changes, follows_changed_tests: filter.since.is_some() })
    }

    /// Whether a changed file could contain tests, which would add mutants to the scope.
    pub fn can_expand(&self) -> bool {
        let mut paths = self.changes.iter().flat_map(|changes| changes.files.keys());
        self.follows_changed_tests && paths.any(|path| syntax::get_source_type(path).is_some())
    }

    pub fn is_file_changed(&self, path: &str) -> bool {
        self.follows_changed_tests && self.changes.as_ref().is_some_and(|changes| changes.files.contains_key(path))
    }

    /// Adds the mutants that changed tests cover.
    pub fn expand_for_changed_tests(&mut self, snapshot: &Snapshot, get_text: impl Fn(&str) -> String) {
        let Some(changes) = self.changes.as_ref().filter(|_| self.follows_changed_tests) else { return };
        for group in &snapshot.groups {
            let changed_tests = changed_tests::find_changed_tests(group, changes, &get_text);
            for coverage in &group.coverage {
                if coverage.tests.iter().any(|test| changed_tests.contains(test)) {
                    self.keys.extend(coverage.keys.iter().filter(|key| self.unchanged_keys.contains(key)));
                }
            }
        }
    }
}
