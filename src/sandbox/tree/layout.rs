//! The entries that a sandbox is expected to contain.
//!
//! Each original has its full path below the sandbox's base directory, so `..` resolves as it does in the project. A
//! *shared link* is a symbolic link to an original. It uses no disk space, and writes through it are blocked.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::paths::resolve_path;
use crate::platform::{CAN_LINK_FILES, list_directory};

pub const NODE_MODULES: &str = "node_modules";
/// The directories in `node_modules` that contain the caches of several tools, and no package.
const TOOL_CACHES: [&str; 2] = [".cache", ".vite"];
/// Runners rebuild these, and store absolute paths in them. Each sandbox has its own, which are kept between runs.
const RUNNER_CACHES: [&str; 6] = [
    ".angular",
    "node_modules/.experimental-vitest-cache",
    "node_modules/.vite-temp",
    "node_modules/.vite/vitest",
    "node_modules/.vitest",
    "node_modules/.vitest-cache",
];

pub fn is_runner_cache(path: &Path) -> bool {
    RUNNER_CACHES.iter().any(|cache| path.ends_with(cache))
}

pub fn is_in_node_modules(path: &Path) -> bool {
    path.iter().any(|name| name == NODE_MODULES)
}

pub fn is_in_tool_cache(path: &Path) -> bool {
    let is_tool_cache = |path: &Path| TOOL_CACHES.iter().any(|name| path.ends_with(Path::new(NODE_MODULES).join(name)));
    path.ancestors().any(is_tool_cache)
}

/// The entries of `map` whose keys are at or below `subtree`.
pub fn list_subtree<'m, T>(
    map: &'m BTreeMap<PathBuf, T>,
    subtree: &Path,
) -> impl Iterator<Item = (&'m PathBuf, &'m T)> {
    map.range(subtree.to_owned()..).take_while(move |(path, _)| path.starts_with(subtree))
}

#[derive(Debug, Clone, PartialEq)]
pub enum ExpectedEntry {
    Directory,
    Copy(PathBuf),
    /// A file with the mode of the original at this path, and this text.
    EditedCopy(PathBuf, String),
    Link(PathBuf),
}

#[derive(Default)]
pub struct Layout {
    pub base_directory: PathBuf,
    /// The original of the outermost directory of the initial copy.
    pub workspace_directory: PathBuf,
    /// By *location*, which is a path in the sandbox.
    pub entries: BTreeMap<PathBuf, ExpectedEntry>,
    /// The originals outside the initial copy that have been added to it.
    pub isolated_paths: BTreeSet<PathBuf>,
    /// The originals that may contain secrets, whose copies must be removed after the run.
    pub transient_paths: BTreeSet<PathBuf>,
    /// The index of each `RewrittenFile`, by its location. Synchronization keeps the content of these files.
    pub rewritten_indexes: BTreeMap<PathBuf, usize>,
}

impl Layout {
    pub fn get_name(&self) -> String {
        self.base_directory.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn locate(&self, original: &Path) -> PathBuf {
        let mut location = self.base_directory.clone();
        location.extend(original.components().filter(|component| matches!(component, Component::Normal(_))));
        location
    }

    /// The layout of a clone at `base_directory` of this sandbox's content on disk, including the output of a build.
    pub fn plan_clone(&self, base_directory: PathBuf) -> Self {
        let rebase = |path: &Path| {
            path.strip_prefix(&self.base_directory).map_or(path.to_owned(), |suffix| base_directory.join(suffix))
        };
        let plan_entry = |entry: walkdir::DirEntry| {
            let (location, file_type) = (rebase(entry.path()), entry.file_type());
            match entry.into_path() {
                _ if file_type.is_dir() => (location, ExpectedEntry::Directory),
                path if file_type.is_file() => (location, ExpectedEntry::Copy(path)),
                path if let Ok(target) = fs::read_link(&path) => {
                    (location, ExpectedEntry::Link(rebase(dunce::simplified(&target))))
                }
                // A socket or a pipe is linked, because its server uses the one in this sandbox.
                path => (location, ExpectedEntry::Link(path)),
            }
        };
        let entries = WalkDir::new(&self.base_directory).into_iter().flatten().map(plan_entry).collect();
        let (workspace_directory, isolated_paths) = (self.workspace_directory.clone(), self.isolated_paths.clone());
        Self { base_directory, workspace_directory, entries, isolated_paths, ..Self::default() }
    }

    fn is_shared(&self, link_target: &Path) -> bool {
        link_target.is_absolute() && !link_target.starts_with(&self.base_directory)
    }

    /// The location and the target of each shared link.
    pub fn list_shared_links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.entries.iter().filter_map(|(location, entry)| match entry {
            ExpectedEntry::Link(target) if self.is_shared(target) => Some((location.as_path(), target.as_path())),
            _ => None,
        })
    }

    /// Sets an entry, unless `location` already has one that is not a shared link.
    pub fn insert(&mut self, location: PathBuf, entry: ExpectedEntry) {
        let is_replaceable = |existing: &_| matches!(existing, ExpectedEntry::Link(target) if self.is_shared(target));
        if self.entries.get(&location).is_none_or(is_replaceable) {
            self.entries.insert(location, entry);
        }
    }

    /// Adds a link to `original`, or the equivalent link if `original` is one itself.
    pub fn add_link(&mut self, location: PathBuf, original: &Path, is_symlink: bool) {
        let target = if is_symlink { self.translate_link(&location, original) } else { original.to_owned() };
        let needs_copy = !CAN_LINK_FILES && self.is_shared(&target) && target.is_file();
        self.insert(location, if needs_copy { ExpectedEntry::Copy(target) } else { ExpectedEntry::Link(target) });
    }

    /// A link into the workspace, such as that of a workspace package, must point to the mutated code.
    fn translate_link(&self, location: &Path, link: &Path) -> PathBuf {
        let text = fs::read_link(link).unwrap_or_default();
        let lexical_target = resolve_path(link.parent().unwrap_or(link), &text.to_string_lossy());
        let target = dunce::canonicalize(link).unwrap_or_else(|_| lexical_target.clone());
        if !target.strip_prefix(&self.workspace_directory).is_ok_and(|suffix| !is_in_node_modules(suffix)) {
            return target;
        }
        let keeps_text = text.is_relative() && lexical_target == target && location == self.locate(link);
        if keeps_text && CAN_LINK_FILES { text } else { self.locate(&target) }
    }

    /// Adds a directory with a link for each entry of `original` that `is_included` accepts.
    pub fn add_child_links(&mut self, original: &Path, is_included: impl Fn(&fs::DirEntry) -> bool) {
        self.insert(self.locate(original), ExpectedEntry::Directory);
        for entry in list_directory(original).filter(is_included) {
            let is_symlink = entry.file_type().is_ok_and(|file_type| file_type.is_symlink());
            match entry.path() {
                path if entry.file_name() == NODE_MODULES => self.add_node_modules(self.locate(&path), &path),
                path => self.add_link(self.locate(&path), &path, is_symlink),
            }
        }
    }

    /// Adds a `node_modules` as a directory of links, so that new entries in it stay in the sandbox.
    pub fn add_node_modules(&mut self, location: PathBuf, original: &Path) {
        let Ok(directory) = dunce::canonicalize(original) else { return };
        self.insert(location.clone(), ExpectedEntry::Directory);
        for entry in list_directory(&directory) {
            let (name, Ok(file_type)) = (entry.file_name(), entry.file_type()) else { continue };
            let is_nested = |name: &str| name.starts_with('@') || name == ".bin" || TOOL_CACHES.contains(&name);
            match location.join(&name) {
                child if is_runner_cache(&child) => {}
                child if is_nested(&name.to_string_lossy()) => self.add_node_modules(child, &entry.path()),
                child => self.add_link(child, &entry.path(), file_type.is_symlink()),
            }
        }
    }

    /// Adds the directories above `original`, and the packages that Node resolves from them.
    pub fn add_ancestors(&mut self, original: &Path) {
        for ancestor in original.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            let location = self.locate(ancestor);
            match self.entries.get(&location) {
                Some(ExpectedEntry::Link(_)) => self.add_child_links(ancestor, |_| true),
                Some(_) => {}
                None => {
                    self.insert(location.clone(), ExpectedEntry::Directory);
                    self.add_node_modules(location.join(NODE_MODULES), &ancestor.join(NODE_MODULES));
                }
            }
        }
    }
}
