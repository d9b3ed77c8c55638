//! Replaces shared links with private copies, so that a blocked write can be retried.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layout::{ExpectedEntry, Layout, NODE_MODULES, is_in_node_modules, is_in_tool_cache};
use crate::syntax::is_module;

/// A directory above either limit is not copied entirely. Only the path to the written entry is.
const MAX_COPIED_BYTES: u64 = 64 << 20;
const MAX_COPIED_ENTRIES: usize = 5000;

fn is_small(directory: &Path) -> bool {
    let mut byte_count = 0;
    let entries = WalkDir::new(directory).into_iter().filter_entry(|entry| entry.file_name() != NODE_MODULES).flatten();
    entries.enumerate().all(|(index, entry)| {
        byte_count += entry.metadata().map_or(0, |metadata| metadata.len());
        index < MAX_COPIED_ENTRIES && byte_count <= MAX_COPIED_BYTES
    })
}

/// A package cannot be isolated alone, because the other packages would still import the original.
fn is_package(path: &Path) -> bool {
    let is_code = |entry: walkdir::DirEntry| is_module(&entry.path().to_string_lossy());
    is_in_node_modules(path) && !is_in_tool_cache(path) && WalkDir::new(path).into_iter().flatten().any(is_code)
}

impl Layout {
    /// Copies the target of the innermost shared link that contains the original `path`. Returns whether it did.
    pub fn isolate_link_target(&mut self, path: &Path) -> bool {
        let is_in_workspace = |path: &Path| path.starts_with(&self.workspace_directory);
        let contains_path =
            |target: &&Path| path.starts_with(target) && is_in_workspace(target) == is_in_workspace(path);
        let target = self.list_shared_links().map(|(_, target)| target).filter(contains_path).max().map(Path::to_owned);
        let target = target.filter(|target| !self.isolated_paths.contains(target) && !is_package(target));
        target.inspect(|target| self.isolate_path(target, path, true)).is_some()
    }

    /// Adds the original `subtree` with a copy of `path` in it. Without `may_copy_all`, its other children are linked.
    pub fn isolate_path(&mut self, subtree: &Path, path: &Path, may_copy_all: bool) {
        self.add_ancestors(subtree);
        let ancestors: Vec<_> = path.ancestors().take_while(|ancestor| ancestor.starts_with(subtree)).collect();
        for ancestor in ancestors.into_iter().rev() {
            let Ok(metadata) = ancestor.symlink_metadata() else { break };
            if !metadata.is_dir() || ((may_copy_all || ancestor != subtree) && is_small(ancestor)) {
                self.add_copy(ancestor, false);
                break;
            }
            self.add_child_links(ancestor, |_| true);
        }
        self.isolated_paths.insert(subtree.to_owned());
        self.redirect_links();
    }

    /// Copies every package that the sandbox can resolve. Returns whether any was still shared.
    pub fn isolate_packages(&mut self) -> bool {
        let (mut copied, isolated_count) = (BTreeSet::<PathBuf>::new(), self.isolated_paths.len());
        loop {
            let is_package_link = |location: &Path| is_in_node_modules(location) && !is_in_tool_cache(location);
            let links = self.list_shared_links().filter(|(location, _)| is_package_link(location));
            let targets: BTreeSet<_> = links.map(|(_, target)| target.to_owned()).collect();
            let copied_count = copied.len();
            for target in targets {
                if !target.ancestors().any(|ancestor| copied.contains(ancestor)) {
                    self.add_ancestors(&target);
                    self.add_copy(&target, true);
                    self.isolated_paths.insert(target.clone());
                    copied.insert(target);
                }
            }
            self.redirect_links();
            if copied.len() == copied_count {
                return self.isolated_paths.len() > isolated_count;
            }
        }
    }

    fn add_copy(&mut self, original: &Path, copies_packages: bool) {
        // A link can point to a directory that contains the workspace or the sandbox roots.
        let roots_directory = self.base_directory.ancestors().nth(2).unwrap_or(&self.base_directory);
        let excluded = [self.workspace_directory.clone(), roots_directory.to_owned()];
        let walk = WalkDir::new(original).follow_root_links(false).into_iter();
        let mut walk = walk.filter_entry(|entry| !excluded.iter().any(|path| path == entry.path()));
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (path, file_type) = (entry.path(), entry.file_type());
            let location = self.locate(path);
            if file_type.is_dir() && entry.file_name() == NODE_MODULES && !copies_packages {
                walk.skip_current_dir();
                self.add_node_modules(location, path);
            } else if file_type.is_dir() {
                self.insert(location, ExpectedEntry::Directory);
            } else if file_type.is_file() {
                self.insert(location, ExpectedEntry::Copy(path.to_owned()));
            } else {
                self.add_link(location, path, file_type.is_symlink());
            }
        }
    }

    /// Points each link to an isolated original at its copy.
    fn redirect_links(&mut self) {
        let is_isolated = |target: &Path| target.ancestors().any(|ancestor| self.isolated_paths.contains(ancestor));
        let links = self.list_shared_links().filter(|(_, target)| is_isolated(target));
        let links = links.map(|(location, target)| (location.to_owned(), self.locate(target)));
        let redirected: Vec<_> = links.filter(|(location, copy)| location != copy).collect();
        self.entries.extend(redirected.into_iter().map(|(location, copy)| (location, ExpectedEntry::Link(copy))));
    }
}
