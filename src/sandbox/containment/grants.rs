//! The paths outside the sandbox that unmutated tests have written, and that mutants may therefore write too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Grants {
    /// Entries that this run has created. Their descendants are writable too.
    created_paths: BTreeSet<PathBuf>,
    /// Entries that existed before the run. Their descendants are not writable.
    changed_paths: BTreeSet<PathBuf>,
    /// Directories in which the tests create entries. The entries' names may differ between runs, as with `mkdtemp`.
    output_directories: BTreeSet<PathBuf>,
}

impl Grants {
    fn is_created(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.created_paths.contains(ancestor))
    }

    fn is_in_output_directory(&self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| self.output_directories.contains(parent))
    }

    /// Whether `path` is at or below one of `changed_paths`.
    pub fn is_preexisting(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.changed_paths.contains(ancestor))
    }

    /// Records a write by a runner's main process, as in a global setup. Only the entries that it creates are granted.
    pub fn record_setup_write(&mut self, path: &Path, exists: bool) {
        if !exists && !self.is_created(path) {
            self.created_paths.insert(path.to_owned());
        }
    }

    /// Records a write by unmutated tests.
    pub fn record_test_write(&mut self, path: &Path, exists: bool) {
        let is_inside_created = path.parent().is_some_and(|parent| self.is_created(parent));
        if exists && !self.is_created(path) {
            self.changed_paths.insert(path.to_owned());
        } else if !is_inside_created {
            self.created_paths.insert(path.to_owned());
            self.output_directories.extend(path.parent().map(Path::to_owned));
        }
    }

    /// Returns whether a mutant may write `path`, and records the write if it creates an entry.
    pub fn authorize_mutant_write(&mut self, path: &Path, exists: bool, removes_directory: bool) -> bool {
        // Removing or moving a preexisting directory would also remove the user's files in it.
        if self.is_created(path) || (self.changed_paths.contains(path) && !removes_directory) {
            return true;
        }
        let is_new_output = !exists && self.is_in_output_directory(path);
        if is_new_output {
            self.created_paths.insert(path.to_owned());
        }
        is_new_output
    }

    /// Directories that together contain every granted path.
    pub fn list_directories(&self) -> BTreeSet<PathBuf> {
        let parents = self.changed_paths.iter().filter_map(|path| path.parent());
        let created = self.created_paths.iter().map(PathBuf::as_path).filter(|path| !self.is_in_output_directory(path));
        parents.chain(created).map(Path::to_owned).chain(self.output_directories.iter().cloned()).collect()
    }
}
