//! Finds the workspace or repository that contains a project.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::read_json;
use crate::glob::filter_paths;
use crate::paths::to_relative_path;

/// A directory with one of these files is the root of a workspace whose packages `package.json` need not list.
const WORKSPACE_FILES: [&str; 4] = ["pnpm-workspace.yaml", "lerna.json", "nx.json", "rush.json"];

pub struct Boundaries {
    pub root: PathBuf,
    pub outermost_package: PathBuf,
}

/// The root is the repository or the outermost workspace that contains `directory` and all patterns in `mutate`.
/// The search stops before the home directory, the temporary directory and the file system's root.
pub fn find_boundaries(directory: &Path, mutate: &[String]) -> Boundaries {
    let count_parents =
        |pattern: &String| pattern.split(std::path::is_separator).take_while(|segment| *segment == "..").count();
    let start = directory.ancestors().nth(mutate.iter().map(count_parents).max().unwrap_or(0)).unwrap_or(directory);
    let limits = [std::env::home_dir(), Some(std::env::temp_dir())].map(|path| dunce::canonicalize(path?).ok());
    let is_searched = |path: &&Path| path.parent().is_some() && !limits.iter().flatten().any(|limit| limit == path);
    let (mut root, mut outermost_package) = (start, start);
    for candidate in start.ancestors().take_while(is_searched) {
        let has_file = |name: &str| candidate.join(name).exists();
        let is_repository = has_file(".git");
        if is_repository || WORKSPACE_FILES.into_iter().any(has_file) || lists_package(candidate, directory) {
            (root, outermost_package) = (candidate, candidate);
        } else if has_file("package.json") {
            outermost_package = candidate;
        }
        if is_repository {
            break;
        }
    }
    Boundaries { root: root.to_owned(), outermost_package: outermost_package.to_owned() }
}

/// Whether `workspaces` in the `package.json` of `workspace` selects `directory` or one of its ancestors.
fn lists_package(workspace: &Path, directory: &Path) -> bool {
    let manifest = Value::Object(read_json(&workspace.join("package.json")).unwrap_or_default());
    let entries = manifest["workspaces"].as_array().or(manifest["workspaces"]["packages"].as_array());
    let patterns = entries.into_iter().flatten().filter_map(Value::as_str);
    let patterns: Vec<_> = patterns.map(|pattern| pattern.trim_end_matches('/').to_owned()).collect();
    let packages = directory.ancestors().take_while(|path| *path != workspace);
    let packages: Vec<_> = packages.map(|path| to_relative_path(path, workspace)).collect();
    filter_paths(&patterns, packages.iter().map(String::as_str)).is_ok_and(|selected| !selected.is_empty())
}

#[test]
fn parent_package_is_the_root_only_if_its_workspaces_include_the_project() {
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("packages/app");
    std::fs::create_dir_all(&directory).unwrap();
    let is_root = |manifest: &str| {
        std::fs::write(parent.path().join("package.json"), manifest).unwrap();
        let boundaries = find_boundaries(&directory, &[]);
        assert_eq!(boundaries.outermost_package, parent.path());
        boundaries.root == parent.path()
    };
    assert!(is_root(r#"{ "workspaces": ["./packages/*/"] }"#));
    assert!(is_root("\u{feff}{ \"workspaces\": { \"packages\": [\"packages\"] } }"));
    for manifest in ["{}", "not JSON", r#"{ "workspaces": ["tools/*"] }"#, r#"{ "workspaces": ["*/*", "!*/app"] }"#] {
        assert!(!is_root(manifest), "{manifest}");
    }
}
