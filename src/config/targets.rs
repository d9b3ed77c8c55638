//! The part of a project that an editor or an agent requests, in the terms of the Mutation Server Protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::{Error, IoContext, Result};
use crate::model::{Location, Mutant, Position};
use crate::paths::{normalize_path, to_relative_path};

/// With neither field, it selects the whole project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    files: Option<Vec<FileRange>>,
    /// By file path. It takes precedence over `files`.
    mutants: Option<BTreeMap<String, FileMutants>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct FileRange {
    /// The path of a file or a directory, not a pattern.
    path: String,
    range: Option<Location>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct FileMutants {
    mutants: BTreeSet<MutantReference>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct MutantReference {
    id: String,
}

/// A mutant's id for editors. Unlike the sequential id, it is independent of the request and of edits elsewhere.
pub fn format_editor_id(key: Digest) -> String {
    serde_json::json!(key).to_string()
}

impl Targets {
    /// Selects each mutant by the path of its file and its key.
    pub fn from_keys<'m>(mutants: impl IntoIterator<Item = (&'m str, Digest)>) -> Self {
        let mut files = BTreeMap::<_, FileMutants>::new();
        for (path, key) in mutants {
            files.entry(path.to_owned()).or_default().mutants.insert(MutantReference { id: format_editor_id(key) });
        }
        Self { files: None, mutants: Some(files) }
    }

    /// Parses paths such as `src`, `a.js:3` and `a.js:3-9`. Each must exist in `directory` after resolving symlinks.
    pub fn from_project_paths(paths: &[String], directory: &Path) -> Result<Self> {
        let directory = dunce::canonicalize(directory).with_action("open", directory)?;
        let parse = |text: &String| {
            let (path, range) = split_line_range(text).unzip();
            let path = directory.join(path.unwrap_or(text));
            // The nearest existing ancestor decides, so the error does not reveal which external files exist.
            let ancestor = path.ancestors().find_map(|ancestor| dunce::canonicalize(ancestor).ok());
            let problem = match dunce::canonicalize(&path) {
                _ if !ancestor.is_some_and(|ancestor| ancestor.starts_with(&directory)) => {
                    "is outside the project. Specify a path inside it"
                }
                Err(_) => "does not exist in the project. Specify a file or a directory, not a pattern",
                Ok(_) if range.is_some_and(|range| range.start.line == 0 || range.start > range.end) => {
                    "has no lines. They count from 1, as in src/a.js:10-20"
                }
                Ok(real_path) => return Ok(FileRange { path: to_relative_path(&real_path, &directory), range }),
            };
            Err(Error::Config(format!("\"{text}\" {problem}.")))
        };
        Ok(Self { files: Some(paths.iter().map(parse).collect::<Result<_>>()?), mutants: None })
    }

    /// Makes each path canonical and relative to the project's `directory`.
    pub fn normalize_paths(mut self, directory: &Path) -> Self {
        let canonicalize = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let convert = |path: &str| {
            normalize_path(&to_relative_path(&canonicalize(&directory.join(path)), &canonicalize(directory)))
        };
        self.files.iter_mut().flatten().for_each(|file| file.path = convert(&file.path));
        self.mutants = self.mutants.map(|files| files.into_iter().map(|(path, file)| (convert(&path), file)).collect());
        self
    }

    pub fn includes_file(&self, path: &str) -> bool {
        self.mutants.as_ref().map_or_else(|| self.has_range(path, |_| true), |files| files.contains_key(path))
    }

    pub fn includes_mutant(&self, path: &str, mutant: &Mutant) -> bool {
        let Some(files) = &self.mutants else { return self.has_range(path, |range| range.contains(&mutant.location)) };
        files.get(path).is_some_and(|file| file.mutants.contains(&MutantReference { id: format_editor_id(mutant.key) }))
    }

    fn has_range(&self, path: &str, predicate: impl Fn(&Location) -> bool) -> bool {
        let matches =
            |file: &FileRange| Path::new(path).starts_with(&file.path) && file.range.as_ref().is_none_or(&predicate);
        self.files.as_ref().is_none_or(|files| files.iter().any(matches))
    }
}

fn split_line_range(text: &str) -> Option<(&str, Location)> {
    let (path, lines) = text.rsplit_once(':')?;
    let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
    let parse_position = |line: &str, column| Some(Position { line: line.parse().ok()?, column });
    Some((path, Location { start: parse_position(first, 1)?, end: parse_position(last, u32::MAX)? }))
}

#[test]
fn rejects_paths_outside_the_project() {
    let root = tempfile::tempdir().unwrap();
    let (root, directory) = (root.path(), root.path().join("app"));
    for path in ["app/src/[id].js", "app-2/b.js"] {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        std::fs::write(root.join(path), "").unwrap();
    }
    crate::platform::symlink(root.join("app-2"), directory.join("out")).unwrap();
    crate::platform::symlink(directory.join("src"), directory.join("in")).unwrap();
    let parse = |path: &str| Targets::from_project_paths(&[path.replace('~', &root.to_string_lossy())], &directory);
    for path in [".", "src/", "in", "src/[id].js:3-4", "../app/src", "~/app/src/[id].js:3"] {
        assert!(parse(path).unwrap().includes_file("src/[id].js"), "{path}");
    }
    let assert_rejected = |problem: &str, paths: &[&str]| {
        paths.iter().for_each(|path| assert!(parse(path).unwrap_err().to_string().contains(problem), "{path}"));
    };
    assert_rejected(
        "outside",
        &["..", "../app-2/b.js:1", "../none", "../**/*.js", "~/app-2", "~/*", "out", "out/b.js", "out/.."],
    );
    assert_rejected("does not exist", &["src/*.js", "{src,../app-2}", "!src", "--help", "none/../../app-2"]);
    assert_rejected("no lines", &["src/[id].js:0", "src/[id].js:4-3"]);
}

#[test]
fn matches_a_path_as_a_file_or_a_directory_but_not_as_a_pattern() {
    let includes = |target: &str, path| {
        let targets: Targets = serde_json::from_value(serde_json::json!({ "files": [{ "path": target }] })).unwrap();
        targets.normalize_paths(Path::new("/no/project")).includes_file(path)
    };
    for target in ["src/[id].js", "./src/", "src", "/no/project/src/[id].js", "/no/project/", "./"] {
        assert!(includes(target, "src/[id].js"), "{target}");
    }
    for target in ["src/[id].js", "src/i", "sr", "src/*", "/no/src/"] {
        assert!(!includes(target, "src/i.js"), "{target}");
    }
}
