//! Finds the tests that a diff changes.

use std::collections::HashSet;

use super::diff::{ChangedLines, FileChanges};
use crate::fingerprint::TestFileFingerprint;
use crate::model::{GroupRecord, TestIndex};
use crate::syntax::{self, LineIndex};

pub fn find_changed_tests(
    group: &GroupRecord,
    changes: &ChangedLines,
    get_text: impl Fn(&str) -> String,
) -> HashSet<TestIndex> {
    // The command runner does not report its test files.
    if group.files.is_empty() && changes.files.keys().any(|path| is_likely_test_file(path)) {
        return group.tests.indices().collect();
    }
    let mut changed_tests = HashSet::new();
    for (path, file_changes) in group.files.iter().filter_map(|file| changes.files.get_key_value(&file.path)) {
        let titles = find_changed_titles(path, &get_text(path), file_changes);
        for (index, test) in group.tests.iter_enumerated().filter(|(_, test)| test.file == *path) {
            let is_changed = titles.as_ref().is_none_or(|titles| titles.iter().any(|title| test.name.ends_with(title)));
            changed_tests.extend(is_changed.then_some(index));
        }
    }
    changed_tests
}

fn is_likely_test_file(path: &str) -> bool {
    let mut words = path.split(|character: char| !character.is_alphanumeric());
    syntax::get_source_type(path).is_some() && words.any(|word| matches!(word, "test" | "tests" | "spec" | "specs"))
}

/// Returns the titles of the changed tests, or `None` if code outside the tests has changed.
fn find_changed_titles(path: &str, text: &str, changes: &FileChanges) -> Option<Vec<String>> {
    let (lines, fingerprint) = (LineIndex::new(text), TestFileFingerprint::compute(path, text));
    let locations = fingerprint.tests.iter().map(|test| lines.get_location(test.span));
    let test_ranges: Vec<_> = locations.map(|location| location.start.line..=location.end.line).collect();
    let is_code = |line: &str| !line.is_empty() && !line.starts_with("//");
    let added_code =
        (1..).zip(text.lines()).filter(|(number, line)| changes.added_lines.contains(number) && is_code(line.trim()));
    let mut changed_lines = added_code.map(|(number, _)| number).chain(changes.deletion_points.iter().copied());
    if !changed_lines.all(|number| test_ranges.iter().any(|range| range.contains(&number))) {
        return None;
    }
    let changed_tests = fingerprint.tests.iter().zip(test_ranges).filter(|(_, range)| {
        changes.added_lines.range(range.clone()).chain(changes.deletion_points.range(range.clone())).next().is_some()
    });
    Some(changed_tests.map(|(test, _)| test.title.clone()).collect())
}

#[test]
fn returns_the_changed_titles_unless_shared_code_has_changed() {
    let text = "const a = 1;\n// Comment\ntest('first', () => {\n  a;\n});\n\ntest('second', () => {\n  a;\n});\n";
    let find_titles = |added: &[u32], deletion_points: &[u32]| {
        let [added, deletion_points] = [added, deletion_points].map(|lines| lines.iter().copied().collect());
        let titles = find_changed_titles(
            "a.test.js",
            text,
            &FileChanges { added_lines: added, deletion_points, ..FileChanges::default() },
        );
        titles.map(|titles| titles.join(" "))
    };
    assert_eq!(find_titles(&[2, 4, 6], &[]).as_deref(), Some("first"));
    assert_eq!(find_titles(&[], &[8]).as_deref(), Some("second"));
    assert_eq!(find_titles(&[1, 4], &[]), None);
    assert_eq!(find_titles(&[], &[2]), None);
}
