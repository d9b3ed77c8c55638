//! Decides which of a project's files the shared sandbox copies, and which it links.

use std::fs;
use std::path::{Path, PathBuf};

use super::git_ignored::GitIgnored;
use super::layout::{ExpectedEntry, Layout, NODE_MODULES};
use super::plug_n_play;
use crate::paths::resolve_path;
use crate::platform::list_directory;
use crate::project::{EntryKind, Project, is_env_file};

/// Fills the empty `layout`.
///
/// Without `links_packages`, the project's own `node_modules` is placed in its parent directory. StrykerJS, whose
/// sandbox is inside the project, resolves packages from there.
pub fn plan_sandbox(layout: &mut Layout, project: &Project, links_packages: bool) {
    layout.workspace_directory = project.root.clone();
    let ignored = GitIgnored::find(project);
    layout.transient_paths = ignored.paths;
    layout.add_ancestors(&project.root);
    layout.insert(layout.locate(&project.root), ExpectedEntry::Directory);
    let mut linked_directory: Option<PathBuf> = None;
    let mut entries = Vec::with_capacity(project.entries.len());
    for (relative, kind) in &project.entries {
        let original = project.root.join(relative);
        if linked_directory.as_ref().is_some_and(|directory| original.starts_with(directory)) {
            continue;
        }
        let location = layout.locate(&original);
        let is_env = *kind == EntryKind::File && is_env_file(relative);
        let is_ignored = || original.ancestors().any(|ancestor| layout.transient_paths.contains(ancestor));
        // An ignored env file is linked, so that a killed run leaves no copy of its secrets.
        let is_linked = ignored.large_data.contains(&original) || (is_env && is_ignored());
        layout.transient_paths.extend(is_env.then(|| original.clone()));
        match kind {
            EntryKind::File
                if plug_n_play::DATA_FILES.iter().any(|name| relative.ends_with(name))
                    && let (Ok(text), Some(from), Some(to)) =
                        (fs::read_to_string(&original), original.parent(), location.parent()) =>
            {
                let text = plug_n_play::relocate_packages(&text, from, to);
                entries.push((location, ExpectedEntry::EditedCopy(original, text)));
            }
            _ if is_linked => {
                layout.add_link(location, &original, false);
                linked_directory = Some(original);
            }
            EntryKind::File => entries.push((location, ExpectedEntry::Copy(original))),
            EntryKind::Directory => entries.push((location, ExpectedEntry::Directory)),
            EntryKind::Link => layout.add_link(location, &original, true),
            EntryKind::NodeModules if links_packages || !original.starts_with(&project.directory) => {
                layout.add_node_modules(location, &original);
            }
            EntryKind::NodeModules => {}
        }
    }
    // Building the map from sorted entries is much faster than inserting each.
    layout.entries.append(&mut entries.into_iter().collect());
    for directory in project.root.ancestors().skip(1).take_while(|path| path.starts_with(&project.outermost_package)) {
        // A project does not access dot directories such as `.ssh` through `..`.
        layout.add_child_links(directory, |entry| {
            !entry.file_name().as_encoded_bytes().starts_with(b".") || !entry.path().is_dir()
        });
        let siblings = list_directory(directory).map(|entry| entry.path());
        layout.transient_paths.extend(siblings.filter(|path| !project.root.starts_with(path)));
    }
    if let Some(parent) = project.directory.parent().filter(|_| !links_packages) {
        layout.add_node_modules(layout.locate(parent).join(NODE_MODULES), &project.directory.join(NODE_MODULES));
    }
    let git_path = project.root.join(".git");
    add_repository(layout, &git_path);
    layout.transient_paths.insert(git_path);
}

/// Lets git read the user's repository with the sandbox as its work tree.
fn add_repository(layout: &mut Layout, git_path: &Path) -> Option<()> {
    let link_repository = |layout: &mut Layout, directory: &Path| {
        layout.add_child_links(directory, |_| true);
        // Files are copied, because Git follows a link to a file and would lock the original.
        let files = list_directory(directory).map(|entry| entry.path()).filter(|path| path.is_file());
        files.for_each(|path| layout.insert(layout.locate(&path), ExpectedEntry::Copy(path)));
    };
    if git_path.is_dir() {
        link_repository(layout, git_path);
        return Some(());
    }
    // In a linked work tree or a submodule, `.git` is a file with the path of a directory inside another `.git`.
    let text = fs::read_to_string(git_path).ok()?;
    let directory = dunce::canonicalize(resolve_path(git_path.parent()?, text.strip_prefix("gitdir:")?.trim())).ok()?;
    let repository = directory.ancestors().find(|ancestor| ancestor.join("objects").is_dir())?;
    layout.add_ancestors(repository);
    link_repository(layout, repository);
    layout.add_ancestors(&directory);
    link_repository(layout, &directory);
    layout.isolated_paths.insert(repository.to_owned());
    let text = format!("gitdir: {}\n", layout.locate(&directory).display());
    layout.insert(layout.locate(git_path), ExpectedEntry::EditedCopy(git_path.to_owned(), text));
    Some(())
}
