//! A mutant's edit, truncated for output with limited space.

use super::schema::MutantResult;
use crate::digest::Digest;
use crate::syntax::LineIndex;

// Lengths are in characters.
pub const MAX_INLINE_LENGTH: usize = 50;
const MAX_LINE_LENGTH: usize = 160;
/// How much of the common prefix is shown before the first difference.
const COMMON_PREFIX_LENGTH: usize = 20;
/// Stored fingerprints depend on this value.
const HASHED_CONTEXT_LENGTH: usize = 160;
const MAX_DIFF_LINES: usize = 4;

pub struct Excerpt<'r> {
    /// From the start of the mutant's first line.
    before: &'r str,
    original: &'r str,
    replacement: &'r str,
    /// To the end of its last line.
    after: &'r str,
}

impl<'r> Excerpt<'r> {
    pub fn new(mutant: &'r MutantResult, source: &'r str, line_index: &LineIndex) -> Self {
        let [before, original, after] = line_index.split_around(source, mutant.location);
        Self { before, original, replacement: &mutant.replacement, after }
    }

    /// Returns the original and the replacement, each on one short line.
    pub fn format_inline(&self) -> [String; 2] {
        abbreviate_pair([self.original, self.replacement], MAX_INLINE_LENGTH)
    }

    /// Returns all affected lines, each with `-` or `+`.
    pub fn format_full_diff(&self) -> Vec<(char, String)> {
        let [old, new] = [self.original, self.replacement].map(|code| [self.before, code, self.after].concat());
        old.lines().map(|line| ('-', line.to_owned())).chain(new.lines().map(|line| ('+', line.to_owned()))).collect()
    }

    /// Returns at most `MAX_DIFF_LINES` truncated lines of each side, each with `-` or `+`.
    pub fn format_short_diff(&self) -> Vec<(char, String)> {
        let indent = &self.before[..self.before.len() - self.before.trim_start().len()];
        let (before, after) =
            (take_last(self.before, 2 * MAX_LINE_LENGTH), take_first(self.after, 2 * MAX_LINE_LENGTH));
        let [mut old, mut new]: [Vec<_>; 2] = [self.original, self.replacement].map(|code| {
            let text = [before, code, after].concat();
            text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line).to_owned()).collect()
        });
        if let (Some(old), Some(new)) = (old.first_mut(), new.first_mut()) {
            [*old, *new] = truncate_at_difference([std::mem::take(old), std::mem::take(new)], MAX_LINE_LENGTH);
        }
        let truncate_side = |(sign, mut lines): (char, Vec<String>)| {
            if lines.len() > MAX_DIFF_LINES {
                let note = format!("… {} more lines", lines.len() - (MAX_DIFF_LINES - 1));
                lines.splice(MAX_DIFF_LINES - 1.., [note]);
            }
            lines.into_iter().map(move |line| (sign, truncate_text(&line, MAX_LINE_LENGTH)))
        };
        [('-', old), ('+', new)].into_iter().flat_map(truncate_side).collect()
    }

    /// Hashes the first line of each side, ignoring whitespace.
    pub fn hash_first_lines(&self) -> Digest {
        let after = if self.original.contains('\n') { "" } else { take_first(self.after, HASHED_CONTEXT_LENGTH) };
        let is_space = |character: char| character.is_whitespace() || character == '\u{feff}';
        let parts = [take_last(self.before, HASHED_CONTEXT_LENGTH), self.original, self.replacement, after];
        parts
            .into_iter()
            .map(|part| Digest::hash_bytes(part.split('\n').next().unwrap_or("").replace(is_space, "")))
            .collect()
    }
}

/// Puts each text on one line of about `max_length` characters that includes their first difference.
pub fn abbreviate_pair(texts: [&str; 2], max_length: usize) -> [String; 2] {
    truncate_at_difference(texts.map(join_lines), max_length)
}

pub fn join_lines(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(str::trim);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

pub fn truncate_text(text: &str, max_length: usize) -> String {
    let prefix = take_first(text, max_length);
    if prefix.len() < text.len() { format!("{prefix}…") } else { text.to_owned() }
}

fn take_first(text: &str, length: usize) -> &str {
    text.char_indices().nth(length).map_or(text, |(offset, _)| &text[..offset])
}

fn take_last(text: &str, length: usize) -> &str {
    text.char_indices().nth_back(length - 1).map_or(text, |(offset, _)| &text[offset..])
}

fn truncate_at_difference(texts: [String; 2], max_length: usize) -> [String; 2] {
    let common_length = texts[0].chars().zip(texts[1].chars()).take_while(|(left, right)| left == right).count();
    let is_too_long = texts.iter().any(|text| text.chars().count() > max_length);
    let skips_prefix = is_too_long && common_length + COMMON_PREFIX_LENGTH > max_length;
    let skipped_length = if skips_prefix { common_length - COMMON_PREFIX_LENGTH } else { 0 };
    texts.map(|text| {
        let rest = &text[take_first(&text, skipped_length).len()..];
        truncate_text(&format!("{}{rest}", if skipped_length > 0 { "…" } else { "" }), max_length)
    })
}

#[test]
fn truncates_a_long_edit_around_the_first_difference() {
    let (original, replacement) = (format!("{} && b", "é".repeat(300)), format!("{} || b", "é".repeat(300)));
    let excerpt = Excerpt { before: "  x = ", original: &original, replacement: &replacement, after: ";\r\n" };
    assert_eq!(excerpt.format_inline(), ["&&", "||"].map(|operator| format!("…{} {operator} b", "é".repeat(19))));
    assert_eq!(excerpt.format_short_diff()[1], ('+', format!("…{} || b;", "é".repeat(19))));
    let block =
        Excerpt { before: "  f() ", original: "{\n    a;\n    b;\n    c;\n  }", replacement: "{}", after: "\n" };
    let lines: Vec<_> = block.format_short_diff().iter().map(|(sign, text)| format!("{sign}{text}")).collect();
    assert_eq!(lines, ["-f() {", "-  a;", "-  b;", "-… 2 more lines", "+f() {}"]);
}
