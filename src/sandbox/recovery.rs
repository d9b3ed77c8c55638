//! Changes a sandbox after a process was blocked from writing an original, or has loaded one, so that it can retry.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::instance::Sandbox;
use super::tree::layout::{is_in_node_modules, is_in_tool_cache};
use crate::error::Result;
use crate::parallel::lock;

impl Sandbox {
    /// The `paths` that are originals of mutated files.
    pub fn filter_originals<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> BTreeSet<PathBuf> {
        let state = self.get_monitor().lock_state();
        paths.filter(|path| state.policy.originals.contains(*path)).map(Path::to_owned).collect()
    }

    /// Isolates the paths that a build or a global setup was blocked from writing. Returns whether it must be repeated.
    pub fn isolate_setup_writes(&self, has_failed: bool) -> Result<bool> {
        // A tool that succeeds without its cache produces the same output.
        let is_required = |path: &PathBuf| has_failed || !is_in_tool_cache(path);
        self.isolate_paths(&self.take_blocked_setup_writes().into_iter().filter(is_required).collect())
    }

    /// The paths that a build, a global setup or the reference run was blocked from writing since the last call.
    pub fn take_blocked_setup_writes(&self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.get_monitor().lock_state().writers[self.setup_writer_id].log).blocked_paths
    }

    /// Applies the first remaining strategy that redirects tests from the originals at `paths` to copies. Returns
    /// whether there was one. If so, running processes still use the old paths, and must be restarted.
    pub fn isolate_paths(&self, paths: &BTreeSet<PathBuf>) -> Result<bool> {
        if paths.is_empty() || self.is_in_place() {
            return Ok(false);
        }
        let is_any_in = |directory: &Path| paths.iter().any(|path| path.starts_with(directory));
        let is_in_workspace = is_any_in(&self.context.workspace_directory);
        let is_in_root = is_any_in(&self.context.root.directory);
        let is_in_package = paths.iter().any(|path| is_in_node_modules(path));
        let has_changed = paths.iter().filter(|path| lock(&self.layout).isolate_link_target(path)).count() > 0
            || (is_in_workspace && !is_in_package && self.relocate_workspace_variables(|_| true))
            || ((is_in_workspace || is_in_root) && !is_in_package && self.relocate_files())
            || ((is_in_workspace || is_in_package) && lock(&self.layout).isolate_packages())
            || (!is_in_root && lock(&self.layout).relocate_outside_variables(paths, &mut lock(&self.variables)));
        if has_changed {
            self.protect_link_targets();
            self.reset()?;
        }
        Ok(has_changed)
    }
}
