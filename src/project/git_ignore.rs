//! Applies the project's git ignore rules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{EntryKind, Project};

/// Parents come first. A `node_modules` is omitted unless it is in an ignored directory.
pub fn list_ignored_entries(project: &Project) -> Vec<(PathBuf, EntryKind)> {
    let read_rules = |directory: &Path, file: &Path| {
        let mut builder = GitignoreBuilder::new(directory);
        builder.add(file);
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    };
    let root = &project.root;
    let rule_files: HashSet<_> =
        project.entries.iter().map(|(path, _)| path.as_path()).filter(|path| path.ends_with(".gitignore")).collect();
    // From the lowest precedence to the highest.
    let mut rules = vec![
        GitignoreBuilder::new(root).build_global().0,
        read_rules(root, &root.join(".git/info/exclude")),
        read_rules(root, &root.join(".gitignore")),
    ];
    let mut entries: Vec<(PathBuf, EntryKind)> = Vec::new();
    let mut ignored_directory: Option<&Path> = None;
    for (relative, kind) in &project.entries {
        let path = root.join(relative);
        if ignored_directory.is_some_and(|directory| relative.starts_with(directory)) {
            entries.push((path, *kind));
            continue;
        }
        rules.retain(|rules| !rules.is_empty() && path.starts_with(rules.path()));
        let is_directory = *kind == EntryKind::Directory;
        let mut matches = rules.iter().rev().map(|rules| rules.matched(&path, is_directory));
        let decision = matches.find(|decision| !decision.is_none());
        if *kind != EntryKind::NodeModules && decision.is_some_and(|decision| decision.is_ignore()) {
            ignored_directory = Some(relative);
            entries.push((path, *kind));
        } else if is_directory && rule_files.contains(relative.join(".gitignore").as_path()) {
            rules.push(read_rules(&path, &path.join(".gitignore")));
        }
    }
    entries
}
