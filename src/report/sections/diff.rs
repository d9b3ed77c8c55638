//! The section `diff`: the changed lines of the mutated files, each with the mutants that it puts in scope.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::section::{Section, serialize_mutant};
use crate::filter::{ChangedLines, FileChanges};
use crate::model::{Counts, Snapshot};
use crate::report::excerpt::Excerpt;
use crate::report::render::block::{Block, Line, LineKind};
use crate::report::{MutantResult, Report, pluralize};
use crate::syntax::LineIndex;

const CONTEXT_LINES: u32 = 2;

type MutantsByLine<'r> = BTreeMap<u32, Vec<&'r MutantResult>>;

pub fn build_diff(report: &Report, snapshot: &Snapshot, changes: Option<&ChangedLines>) -> Section {
    let Some(changes) = changes else {
        let text = "No diff is in scope. Add --since with a git ref, or --diff-from-stdin.";
        return Section::new(Value::Null, text.into(), []);
    };
    let (mut data, mut listings, mut counts) = (Vec::new(), Vec::new(), Counts::default());
    for (path, edit) in &changes.files {
        let Some(file) = snapshot.files.get(path) else { continue };
        let mut mutants_by_line = MutantsByLine::new();
        for mutant in report.files.get(path).iter().flat_map(|file| &file.mutants) {
            if let Some(&line) = edit.added_lines.range(mutant.location.start.line..=mutant.location.end.line).next() {
                mutants_by_line.entry(line).or_default().push(mutant);
                counts.add(mutant.status);
            }
        }
        let (line_data, lines) = build_listing(path, &file.source, edit, &mutants_by_line);
        data.push(json!({ "file": path, "lines": line_data }));
        listings.push(Some(Block::Listing(path.clone(), lines)));
    }
    let (mutants, files) = (pluralize(counts.count_all(), "mutant"), pluralize(data.len(), "mutated file"));
    let text = format!("{mutants} on the changed lines of {files}. {}", counts.format_score_line());
    Section::new(data.into(), text, listings)
}

fn build_listing(
    path: &str,
    source: &str,
    edit: &FileChanges,
    mutants_by_line: &MutantsByLine,
) -> (Vec<Value>, Vec<Line>) {
    let (texts, line_index) = (Vec::from_iter(source.trim_start_matches('\u{feff}').lines()), LineIndex::new(source));
    let get_context_start = |line: u32| line.saturating_sub(CONTEXT_LINES).max(1);
    let near_added = edit.added_lines.iter().flat_map(|&line| get_context_start(line)..=line + CONTEXT_LINES);
    let near_removed = edit.removed_lines.keys().flat_map(|&line| get_context_start(line)..line + CONTEXT_LINES);
    let numbers = BTreeSet::from_iter(near_added.chain(near_removed).filter(|&line| line as usize <= texts.len() + 1));
    let (mut data, mut lines) = (Vec::new(), Vec::new());
    for &number in &numbers {
        if !lines.is_empty() && !numbers.contains(&(number - 1)) {
            lines.push(Line { kind: LineKind::Annotation, number: None, text: "…".into() });
        }
        for text in edit.removed_lines.get(&number).into_iter().flatten() {
            data.push(json!({ "sign": "-", "text": text }));
            lines.push(Line { kind: LineKind::Removed, number: None, text: text.clone() });
        }
        let Some(&text) = texts.get(number as usize - 1) else { continue };
        let mutants = mutants_by_line.get(&number).into_iter().flatten();
        let (sign, kind) =
            if edit.added_lines.contains(&number) { ("+", LineKind::Added) } else { (" ", LineKind::Unchanged) };
        let mutant_data: Value = mutants.clone().map(|mutant| serialize_mutant(path, mutant)).collect();
        data.push(json!({ "sign": sign, "number": number, "text": text, "mutants": mutant_data }));
        lines.push(Line { kind, number: Some(number), text: text.to_owned() });
        for mutant @ MutantResult { id, status, .. } in mutants {
            let [original, replacement] = Excerpt::new(mutant, source, &line_index).format_inline();
            let kind = if status.is_undetected() { LineKind::UndetectedMutant } else { LineKind::Annotation };
            let text = format!("^ {status:?} (id {id}): {original} → {replacement}");
            lines.push(Line { kind, number: None, text });
        }
    }
    (data, lines)
}
