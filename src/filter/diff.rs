//! Parses a unified diff, and verifies that it matches the files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{DiffOptions, Hunk, Line};

use crate::error::{Error, Result};
use crate::model::Location;
use crate::project::Project;
use crate::syntax;

#[derive(Debug, Default)]
pub struct ChangedLines {
    /// By path, relative to the project directory.
    pub files: BTreeMap<String, FileChanges>,
}

/// Line numbers refer to the new file.
#[derive(Debug, Default)]
pub struct FileChanges {
    /// The new or modified lines.
    pub added_lines: BTreeSet<u32>,
    /// The lines that follow a hunk which consists only of deletions.
    pub deletion_points: BTreeSet<u32>,
    /// The text of the removed lines, by the line that follows them.
    pub removed_lines: BTreeMap<u32, Vec<String>>,
}

/// The part of a diff for one mutable file.
struct FileDiff<'p> {
    /// The file's path with each possible prefix removed, most likely first.
    candidate_paths: Vec<&'p str>,
    hunks: &'p [Hunk<'p, str>],
}

impl ChangedLines {
    /// With `git_root`, `diff` is git's current output for that directory, so it is not verified.
    pub fn parse(diff: &str, project: &Project, git_root: Option<&Path>) -> Result<Self> {
        // A Windows shell can add a byte order mark and carriage returns.
        let diff = diff.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if diff.trim().is_empty() {
            return Ok(Self::default());
        }
        let patches = parse_patches(&diff)?;
        let files: Vec<_> = patches.iter().filter_map(FileDiff::from_patch).collect();
        // Paths are relative to the repository root, unless the diff was made with `--relative` or by another tool.
        let root = git_root.or_else(|| project.directory.ancestors().find(|directory| directory.join(".git").exists()));
        let bases: Vec<_> = root.into_iter().chain(project.directory.ancestors()).collect();
        let resolve_path = |file: &FileDiff, base: &Path| {
            let mut paths = file.candidate_paths.iter().map(|path| base.join(path));
            paths.find(|path| git_root.is_some() || matches_file(file.hunks, path))
        };
        let paths_by_base = bases.iter().map(|base| files.iter().map(|file| resolve_path(file, base)).collect());
        let count_unresolved = |paths: &Vec<Option<PathBuf>>| paths.iter().filter(|path| path.is_none()).count();
        let mut changes = Self::default();
        for (file, path) in files.iter().zip(paths_by_base.min_by_key(count_unresolved).unwrap_or_default()) {
            let path = path.ok_or_else(|| file.create_mismatch_error(&bases, project))?;
            changes.files.insert(project.get_relative_path(&path), FileChanges::from_hunks(file.hunks));
        }
        Ok(changes)
    }

    pub fn has_added_line(&self, path: &str, Location { start, end }: Location) -> bool {
        self.files.get(path).is_some_and(|file| file.added_lines.range(start.line..=end.line).next().is_some())
    }
}

fn parse_patches(diff: &str) -> Result<Vec<FilePatch<'_, str>>> {
    // `git format-patch` appends a signature with git's version, which would be parsed as a removed line.
    let is_version = |text: &str| text.starts_with(|character: char| character.is_ascii_digit());
    let signature_offset = diff.rfind("\n-- \n").filter(|&offset| is_version(&diff[offset + 5..]));
    let diff = signature_offset.map_or(diff, |offset| &diff[..=offset]);
    let is_git_diff = diff.lines().any(|line| line.starts_with("diff --git "));
    let patches = PatchSet::parse(diff, if is_git_diff { ParseOptions::gitdiff() } else { ParseOptions::unidiff() });
    let create_error = |cause: &dyn Display| {
        Error::Config(format!("Cannot read the diff: {cause}. Pass the output of \"git diff --no-color\"."))
    };
    let patches = patches.collect::<Result<Vec<_>, _>>().map_err(|cause| create_error(&cause))?;
    // The parser skips text that it does not recognize, which would silently reduce the scope.
    let hunks = patches.iter().filter_map(|file| file.patch().as_text()).flat_map(|patch| patch.hunks());
    if diff.lines().filter(|line| is_likely_hunk_header(line)).count() > hunks.count() {
        return Err(create_error(&"a hunk is malformed, or has no file header"));
    }
    Ok(patches)
}

impl<'p> FileDiff<'p> {
    /// Returns `None` if the file is deleted, is not mutable, or has no hunks.
    fn from_patch(patch: &'p FilePatch<'p, str>) -> Option<Self> {
        let (path, prefix_lengths) = match patch.operation() {
            FileOperation::Delete(_) => return None,
            FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => (to, &[0][..]),
            FileOperation::Modify { original, modified } if original == modified => (modified, &[0, 1][..]),
            FileOperation::Create(path) | FileOperation::Modify { modified: path, .. } => (path, &[1, 0, 2, 3][..]),
        };
        let (path, hunks) = (path.trim_end(), patch.patch().as_text()?.hunks());
        let paths = prefix_lengths.iter().filter_map(|&length| path.splitn(length + 1, '/').nth(length));
        (syntax::is_mutable(path) && !hunks.is_empty()).then(|| Self { candidate_paths: paths.collect(), hunks })
    }

    fn create_mismatch_error(&self, bases: &[&Path], project: &Project) -> Error {
        let mut paths = self.candidate_paths.iter().flat_map(|path| bases.iter().map(move |base| base.join(path)));
        let cause = match paths.find(|path| path.is_file()) {
            Some(path) => format!("{} has different content", project.get_relative_path(&path)),
            None => format!("{} does not exist", self.candidate_paths[0]),
        };
        Error::Config(format!("The diff does not match the files: {cause}. Create it from the current files."))
    }
}

fn is_likely_hunk_header(line: &str) -> bool {
    let mut words = line.split_whitespace();
    !line.starts_with([' ', '+', '-'])
        && words.next().is_some_and(|word| word.ends_with("@@"))
        && words.next().is_some()
}

/// Returns each line of `hunks` that is in the new file: its number, its text and whether it is added.
fn list_new_lines<'h>(hunks: &'h [Hunk<str>]) -> impl Iterator<Item = (u32, &'h str, bool)> {
    hunks.iter().flat_map(|hunk| {
        let lines = hunk.lines().iter().filter_map(|line| match *line {
            Line::Context(text) => Some((text, false)),
            Line::Insert(text) => Some((text, true)),
            Line::Delete(_) => None,
        });
        (hunk.new_range().start() as u32..).zip(lines).map(|(number, (text, is_added))| (number, text, is_added))
    })
}

fn matches_file(hunks: &[Hunk<str>], path: &Path) -> bool {
    let Ok(text) = std::fs::read(path).map(String::from_utf8_lossy_owned) else { return false };
    let trim_line: fn(&str) -> &str = |line| line.trim_start_matches('\u{feff}').trim_end();
    let lines: Vec<_> = text.lines().map(trim_line).collect();
    list_new_lines(hunks)
        .all(|(number, text, _)| lines.get((number as usize).wrapping_sub(1)) == Some(&trim_line(text)))
}

impl FileChanges {
    /// Ignores a difference in line endings.
    pub fn from_texts(old_text: &str, new_text: &str) -> Self {
        let [old_text, new_text] = [old_text, new_text].map(|text| text.replace("\r\n", "\n"));
        Self::from_hunks(DiffOptions::new().set_context_len(0).create_patch(&old_text, &new_text).hunks())
    }

    fn from_hunks(hunks: &[Hunk<str>]) -> Self {
        let mut changes = Self::default();
        for hunk in hunks {
            // An empty range starts at the line before the deletion.
            let is_deletion = hunk.new_range().is_empty();
            let mut number = hunk.new_range().start() as u32 + u32::from(is_deletion);
            changes.deletion_points.extend(is_deletion.then_some(number));
            for line in hunk.lines() {
                match line {
                    Line::Delete(text) => {
                        changes.removed_lines.entry(number).or_default().push(text.trim_end().to_owned())
                    }
                    Line::Insert(_) => drop(changes.added_lines.insert(number)),
                    Line::Context(_) => {}
                }
                number += u32::from(!matches!(line, Line::Delete(_)));
            }
        }
        changes
    }
}

#[test]
fn numbers_the_changed_lines_as_in_the_new_file() {
    let diff = "--- a/a.js\n+++ b/a.js\n@@ -1,3 +1,4 @@\n a\n-b\n+c\n+d\n e\n@@ -8 +8,0 @@\n-f\n-- \n2.50.0\n";
    let patches = parse_patches(diff).unwrap();
    let file = FileDiff::from_patch(&patches[0]).unwrap();
    let changes = FileChanges::from_hunks(file.hunks);
    assert_eq!(file.candidate_paths, ["a.js", "b/a.js"]);
    assert_eq!((changes.added_lines, changes.deletion_points), ([2, 3].into(), [9].into()));
    assert_eq!(changes.removed_lines, [(2, vec!["b".to_owned()]), (9, vec!["f".to_owned()])].into());
}
