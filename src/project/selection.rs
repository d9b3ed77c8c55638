//! Applies the globs, exclusions and ranges of the `mutate` option.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::files::Project;
use crate::config::Options;
use crate::error::{Error, IoContext, Result};
use crate::glob::Glob;
use crate::model::{Location, Position, SourceFile};

const RANGE_REQUIRES_FILE: &str = "a range requires a file path, not a glob or a directory";

/// The files that `mutate` selects.
#[derive(Clone, Default)]
pub struct FileSelection {
    /// The selected ranges by path. `None` selects the whole file.
    files: HashMap<String, Option<Vec<Location>>>,
    unmatched_patterns: Vec<String>,
}

impl FileSelection {
    /// If `patterns` are the default and match no file, the sources are inferred.
    pub fn from_patterns(project: &Project, patterns: &[String]) -> Result<Self> {
        if !Self::needs_inference(project, patterns) {
            return Self::match_patterns(project, patterns);
        }
        Ok(Self { files: project.infer_sources().into_iter().map(|path| (path, None)).collect(), ..Self::default() })
    }

    pub fn needs_inference(project: &Project, patterns: &[String]) -> bool {
        patterns == Options::default().mutate
            && Self::match_patterns(project, patterns).is_ok_and(|selection| selection.files.is_empty())
    }

    fn match_patterns(project: &Project, patterns: &[String]) -> Result<Self> {
        let mut selection = Self::default();
        for pattern in patterns {
            let (text, range) = split_range(pattern.trim_prefix('!'), |path| project.find_file(path).is_some())?;
            let is_negated = pattern.starts_with('!');
            let files = project.find_matching_files(text, is_negated)?;
            if range.is_some() && files.len() > 1 {
                return Err(create_range_error(pattern, RANGE_REQUIRES_FILE));
            }
            selection.unmatched_patterns.extend((files.is_empty() && !is_negated).then(|| pattern.clone()));
            for file in files {
                match is_negated {
                    true => _ = selection.files.remove(&file),
                    false => _ = selection.add_file(file, range.map(|range| vec![range])),
                }
            }
        }
        Ok(selection)
    }

    /// Fails if the selection is empty. Adds a warning for each of the user's `patterns` that matches no file.
    pub fn validate(self, patterns: &[String], warnings: &mut Vec<String>) -> Result<Self> {
        let is_default = patterns == Options::default().mutate;
        if self.files.is_empty() {
            let cause = match is_default {
                true => {
                    "There is no file to mutate in src or lib, and the project tests or publishes no other".to_owned()
                }
                false => format!("No file to mutate matches {}", patterns.join(", ")),
            };
            return Err(Error::Config(format!("{cause}. Name the source files with \"mutate\" or --mutate.")));
        }
        let unmatched = self.unmatched_patterns.iter().filter(|_| !is_default);
        warnings.extend(unmatched.map(|pattern| format!("The pattern \"{pattern}\" in \"mutate\" matches no file.")));
        Ok(self)
    }

    /// Returns whether `other` added a file or a range.
    pub fn merge(&mut self, other: Self) -> bool {
        other.files.into_iter().fold(false, |has_changed, (path, ranges)| self.add_file(path, ranges) || has_changed)
    }

    fn add_file(&mut self, path: String, new_ranges: Option<Vec<Location>>) -> bool {
        match (self.files.entry(path).or_insert(Some(Vec::new())), new_ranges) {
            (None, _) => false,
            (ranges, None) => ranges.take().is_some(),
            (Some(ranges), Some(mut new_ranges)) => {
                new_ranges.retain(|new_range| !ranges.iter().any(|range| range.contains(new_range)));
                ranges.extend(&new_ranges);
                !new_ranges.is_empty()
            }
        }
    }

    pub fn contains_file(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn contains(&self, path: &str, location: Location) -> bool {
        let Some(ranges) = self.files.get(path) else { return false };
        ranges.as_ref().is_none_or(|ranges| ranges.iter().any(|range| range.contains(&location)))
    }

    /// Reads the selected files, in the order of `project.files`.
    pub fn read_sources(&self, project: &Project) -> Result<Vec<SourceFile>> {
        let read_source = |(path, ranges): (&String, &Option<Vec<Location>>)| {
            let bytes = std::fs::read(project.directory.join(path)).with_action("read", Path::new(path))?;
            // Node also replaces invalid UTF-8 when it reads a source file.
            Ok(SourceFile { path: path.clone(), text: String::from_utf8_lossy_owned(bytes), ranges: ranges.clone() })
        };
        let selected = project.files.par_iter().filter_map(|path| Some((path, self.files.get(path)?)));
        let mut sources: Vec<_> = selected.map(read_source).collect::<Result<_>>()?;
        // The default patterns include markup files, which have nothing to mutate unless they contain a script.
        let is_markup = |path: &str| path.ends_with(".html") || path.ends_with(".vue");
        sources.retain(|source| !is_markup(&source.path) || source.text.contains("<script"));
        Ok(sources)
    }
}

/// StrykerJS's `fileDescriptions`: each file by its absolute path, with the parts that `mutate` selects.
pub fn describe_files(options: &Options, mutate: &[String], directory: &Path) -> Result<Map<String, Value>> {
    let project = Project::scan(directory, options, mutate)?;
    let selected = FileSelection::from_patterns(&project, mutate)?.read_sources(&project)?.into_iter().map(|file| {
        (
            file.path,
            file.ranges.map_or(json!(true), |ranges| ranges.into_iter().map(serialize_plugin_location).collect()),
        )
    });
    let describe = |(path, mutate)| (project.directory.join(path).display().to_string(), json!({ "mutate": mutate }));
    Ok(project.files.iter().map(|path| (path.clone(), json!(false))).chain(selected).map(describe).collect())
}

/// In StrykerJS's plugin API, lines and columns are zero-based.
pub fn serialize_plugin_location(Location { start, end }: Location) -> Value {
    let convert = |position: Position| json!({ "line": position.line - 1, "column": position.column - 1 });
    json!({ "start": convert(start), "end": convert(end) })
}

/// Splits `file:line[:column]-line[:column]` into the file and the range. The columns in `pattern` are zero-based.
/// `file:line` is the range of that line.
fn split_range(pattern: &str, is_file: impl Fn(&str) -> bool) -> Result<(&str, Option<Location>)> {
    let parse_position = |text: &str, default_column: u32| {
        let (line, column) = match text.split_once(':') {
            Some((line, column)) => (line, column.parse::<u32>().ok()?.saturating_add(1)),
            None => (text, default_column),
        };
        Some(Position { line: line.parse().ok()?, column })
    };
    let parts = pattern.match_indices(':').find_map(|(index, _)| {
        let range = &pattern[index + 1..];
        let (start, end) = range.split_once('-').or(range.parse::<u32>().ok().map(|_| (range, range)))?;
        Some((&pattern[..index], Location { start: parse_position(start, 1)?, end: parse_position(end, u32::MAX)? }))
    });
    let reason = match parts {
        None => return Ok((pattern, None)),
        Some(_) if is_file(pattern) => return Ok((pattern, None)),
        Some((file, _)) if Glob::has_wildcards(file) && !is_file(file) => RANGE_REQUIRES_FILE,
        Some((_, range)) if range.start.line == 0 => "line numbers start at 1",
        Some((_, range)) if range.start.line > range.end.line => "its start line is greater than its end line",
        Some((file, range)) => return Ok((file, Some(range))),
    };
    Err(create_range_error(pattern, reason))
}

fn create_range_error(pattern: &str, reason: &str) -> Error {
    Error::Config(format!("The range \"{pattern}\" in \"mutate\" is not valid: {reason}."))
}

#[test]
fn splits_a_pattern_into_file_and_range() {
    let range = Location { start: Position { line: 2, column: 5 }, end: Position { line: 3, column: u32::MAX } };
    assert_eq!(split_range("a.js:2:4-3", |_| false).unwrap(), ("a.js", Some(range)));
    assert_eq!(split_range("c:/a-b.js", |_| false).unwrap(), ("c:/a-b.js", None));
    assert_eq!(split_range("@(a).js:2:4-3", |path| path == "@(a).js").unwrap(), ("@(a).js", Some(range)));
    assert_eq!(split_range("a.js:7", |_| false).unwrap(), split_range("a.js:7-7", |_| false).unwrap());
}

#[test]
fn rejects_invalid_ranges() {
    assert!(["*.js:1-2", "a.js:0-2", "a.js:3-2"].iter().all(|pattern| split_range(pattern, |_| false).is_err()));
}
