//! Lists a project's files, and those of the workspace that contains it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::file_names::is_event_file;
use super::workspace::{Boundaries, find_boundaries};
use crate::config::Options;
use crate::error::{IoContext, Result};
use crate::glob::Glob;
use crate::paths::{normalize_path, to_relative_path};

/// File names that are ignored in any directory, unless a negated ignore pattern matches them.
const IGNORED_NAMES: &[&str] = &[".angular", ".git", ".hotmut", ".next", ".nuxt", ".svelte-kit", "stryker.log"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Directory,
    Link,
    /// A `node_modules` directory or link, whose contents are not listed.
    NodeModules,
}

pub struct Project {
    /// The directory in which hotmut was started.
    pub directory: PathBuf,
    /// The workspace or repository that contains the project. A sandbox is a copy of it.
    pub root: PathBuf,
    /// `root`, or an enclosing package whose workspaces exclude it. The project may access its files through `..`.
    pub outermost_package: PathBuf,
    /// All entries under `root`, relative to it. A directory precedes its contents.
    pub entries: Vec<(PathBuf, EntryKind)>,
    /// The regular files, relative to `directory` and with `/` as the separator.
    pub files: Vec<String>,
    pub scanned_at: SystemTime,
}

/// One element of `ignorePatterns`.
struct IgnoreRule {
    glob: Glob,
    is_anchored: bool,
    is_negated: bool,
}

impl Project {
    pub fn scan(directory: &Path, options: &Options, mutate: &[String]) -> Result<Self> {
        let directory = dunce::canonicalize(directory).with_action("open", directory)?;
        let Boundaries { root, outermost_package } = find_boundaries(&directory, mutate);
        let rules = options.ignore_patterns.iter().map(|text| IgnoreRule::parse(text)).collect::<Result<Vec<_>>>()?;
        let has_negated_rule = rules.iter().any(|rule| rule.is_negated);
        let output_paths = list_output_paths(&directory, options);
        let event_directory = directory.join(normalize_path(&options.event_reporter.base_dir));
        let (mut entries, mut files, scanned_at) = (Vec::new(), Vec::new(), SystemTime::now());
        // Whether the current ancestor at each depth is ignored. An entry inherits the value of its parent.
        let mut ignored_by_depth = vec![false];
        let mut walker = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = walker.next() {
            // The tests run as the same user, so they cannot read an unreadable entry either.
            let Ok(entry) = entry else { continue };
            let Some(kind) = classify_entry(&entry) else { continue };
            let (path, name, depth) = (entry.path(), entry.file_name().to_string_lossy(), entry.depth());
            let relative_path = to_relative_path(path, &directory);
            let contains_project = directory.starts_with(path);
            let is_outside_project = !contains_project && !path.starts_with(&directory);
            let is_ignored_by_default = IGNORED_NAMES.contains(&&*name)
                || name.ends_with(".tsbuildinfo")
                || output_paths.iter().any(|output_path| output_path == path)
                || (is_event_file(&name) && path.parent() == Some(&event_directory))
                || (is_outside_project && kind == EntryKind::Directory && path.join("CACHEDIR.TAG").exists());
            let rule = rules.iter().rfind(|rule| rule.is_match(&relative_path, &name));
            ignored_by_depth.truncate(depth);
            let is_ignored = rule.map_or(is_ignored_by_default || ignored_by_depth[depth - 1], |rule| !rule.is_negated);
            let is_ignored = is_ignored && kind != EntryKind::NodeModules && !contains_project;
            ignored_by_depth.push(is_ignored);
            let is_pruned =
                kind == EntryKind::NodeModules || (is_ignored && (is_ignored_by_default || !has_negated_rule));
            if is_pruned && entry.file_type().is_dir() {
                walker.skip_current_dir();
            }
            if !is_ignored || (kind == EntryKind::Directory && !is_pruned) {
                entries.push((path.strip_prefix(&root).unwrap_or(path).to_owned(), kind));
                files.extend((kind == EntryKind::File).then_some(relative_path));
            }
        }
        Ok(Self { directory, root, outermost_package, entries, files, scanned_at })
    }

    /// Returns `path` relative to `directory`, with `/` as the separator.
    pub fn get_relative_path(&self, path: &Path) -> String {
        to_relative_path(path, &self.directory)
    }
}

/// The reports and temporary directories that hotmut writes for the project in `directory`.
fn list_output_paths(directory: &Path, options: &Options) -> Vec<PathBuf> {
    let paths = [
        &options.temp_dir_name,
        &options.html_reporter.file_name,
        &options.json_reporter.file_name,
        &options.get_report_path("md"),
        &options.get_report_path("sarif"),
        &options.incremental_file,
    ];
    paths.iter().map(|path| directory.join(path)).chain(crate::platform::ensure_private_temp_directory().ok()).collect()
}

fn classify_entry(entry: &DirEntry) -> Option<EntryKind> {
    match entry.file_type() {
        file_type if entry.file_name() == "node_modules" && !file_type.is_file() => Some(EntryKind::NodeModules),
        file_type if file_type.is_symlink() => Some(EntryKind::Link),
        file_type if file_type.is_dir() => Some(EntryKind::Directory),
        file_type => file_type.is_file().then_some(EntryKind::File),
    }
}

impl IgnoreRule {
    fn parse(text: &str) -> Result<Self> {
        let pattern = text.trim_prefix('!');
        let glob = Glob::new_permissive(pattern.trim_matches('/'))?;
        Ok(Self { glob, is_anchored: pattern.starts_with('/'), is_negated: text.starts_with('!') })
    }

    /// `path` is relative to the project. A rule does not apply outside of the project.
    fn is_match(&self, path: &str, file_name: &str) -> bool {
        !path.starts_with("..") && (self.glob.is_match(path) || (!self.is_anchored && self.glob.is_match(file_name)))
    }
}

#[test]
fn last_matching_ignore_pattern_takes_precedence() {
    let directory = tempfile::tempdir().unwrap();
    for path in ["a.js", "Docs/x.md", "Docs/keep.md", "src/docs/y.md", "src/b.js", ".git/HEAD", "node_modules/m/i.js"] {
        std::fs::create_dir_all(directory.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(directory.path().join(path), "").unwrap();
    }
    let list_files = |patterns: &[&str]| {
        let ignore_patterns = patterns.iter().map(ToString::to_string).collect();
        Project::scan(directory.path(), &Options { ignore_patterns, ..Options::default() }, &[]).unwrap().files
    };
    assert_eq!(list_files(&["docs"]), ["a.js", "src/b.js"]);
    assert_eq!(list_files(&["/docs", "!keep.md"]), ["Docs/keep.md", "a.js", "src/b.js", "src/docs/y.md"]);
    assert_eq!(list_files(&["**", "!src/*.js"]), ["src/b.js"]);
}
