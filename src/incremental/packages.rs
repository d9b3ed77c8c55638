//! Hashes installed packages, which can change although the lock file does not.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::digest::Digest;
use crate::runner::{find_installed_package, read_manifest};

/// A package with more code than this is hashed by its name and version only.
const MAX_FILE_COUNT: usize = 200;
const MAX_BYTE_COUNT: u64 = 1 << 20;
/// Their versions are an input of every verdict, and hashing their dependencies would take longer than a whole run.
const RUNNERS: &[&str] = &["vitest", "vite", "jest", "@jest/globals", "mocha", "jasmine", "tape"];

/// The package that `specifier` names in a file of `directory`, as `<parent of node_modules>:<name>`. `None` if it is
/// not installed from a registry.
pub fn find_id(project: &Path, directory: &str, specifier: &str) -> Option<String> {
    let segment_count = if specifier.starts_with('@') { 2 } else { 1 };
    let name = specifier.split('/').take(segment_count).collect::<Vec<_>>().join("/");
    if name.contains(':') || RUNNERS.contains(&name.as_str()) {
        return None;
    }
    let has_package = |parent: &&Path| project.join(parent).join("node_modules").join(&name).exists();
    let parent = Path::new(directory).ancestors().find(has_package).map_or("".into(), Path::to_string_lossy);
    is_installed(&find_installed_package(&project.join(&*parent), &name)?).then(|| format!("{parent}:{name}"))
}

/// A workspace's own packages are links to a target outside `node_modules`. Their files are hashed as the project's.
fn is_installed(package: &Path) -> bool {
    package.iter().any(|part| part == "node_modules")
}

/// Hashes the package with an `id` from [`find_id`], and its transitive dependencies.
pub fn hash_package(project: &Path, id: &str) -> Digest {
    let (parent, name) = id.rsplit_once(':').unwrap_or(("", id));
    let mut pending = Vec::from_iter(find_installed_package(&project.join(parent), name));
    let mut visited = BTreeSet::<PathBuf>::new();
    while let Some(package) = pending.pop() {
        if is_installed(&package) && visited.insert(package.clone()) {
            let names = list_dependencies(&load_manifest(&package), &["dependencies"]);
            pending.extend(names.iter().filter_map(|name| find_installed_package(&package, name)));
        }
    }
    let mut digests: Vec<_> = visited.par_iter().map(|package| hash_content(package)).collect();
    digests.sort_unstable();
    digests.into_iter().collect()
}

/// Hashes the installed version of each dependency in the project's `package.json`.
pub fn hash_dependency_versions(project: &Path) -> Digest {
    let names = list_dependencies(&load_manifest(project), &["dependencies", "devDependencies"]);
    let get_version =
        |name| find_installed_package(project, name).map(|package| load_manifest(&package)["version"].take());
    names.par_iter().map(|name| Digest::hash_json(&get_version(name))).collect::<Vec<_>>().into_iter().collect()
}

fn load_manifest(package: &Path) -> Value {
    read_manifest(package).unwrap_or_default()
}

fn list_dependencies(manifest: &Value, fields: &[&str]) -> Vec<String> {
    let version_maps = fields.iter().filter_map(|field| manifest[field].as_object());
    version_maps.flat_map(|versions| versions.keys().cloned()).collect()
}

fn hash_content(package: &Path) -> Digest {
    let is_code = |entry: &DirEntry| {
        let extension = entry.path().extension().and_then(|extension| extension.to_str());
        entry.file_type().is_file() && matches!(extension, Some("js" | "cjs" | "mjs" | "json"))
    };
    let walk = WalkDir::new(package).min_depth(1).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != "node_modules").flatten();
    let files: Vec<_> = entries.filter(is_code).take(MAX_FILE_COUNT + 1).collect();
    let byte_count: u64 = files.iter().flat_map(DirEntry::metadata).map(|metadata| metadata.len()).sum();
    if files.len() > MAX_FILE_COUNT || byte_count > MAX_BYTE_COUNT {
        let manifest = load_manifest(package);
        return Digest::hash_json(&[&manifest["name"], &manifest["version"]]);
    }
    files.iter().map(|file| Digest::hash_bytes(std::fs::read(file.path()).unwrap_or_default())).collect()
}
