//! Type-checks many mutants in one compiler pass, each in its own copy of a region.

use std::ops::Range;

use oxc_span::Span;
use serde::Deserialize;
use serde_json::{Value, json};

use super::diagnostic::{Diagnostic, format_diagnostics};
use super::regions::{ANONYMOUS_KEY, CopyRegion, NAME_PLACEHOLDER, RegionKind};
use crate::model::{Mutant, MutatedFile, Position};
use crate::syntax::LineIndex;

/// The code of the error that the compiler reports for a property named [`ANONYMOUS_KEY`].
const COMPUTED_PROPERTY_NAME_ERROR: u32 = 1166;

/// The compiler's response for one batch.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BatchResult {
    /// If false, `errors` are syntax errors and `types` is empty.
    is_parsed: bool,
    errors: Vec<Diagnostic>,
    types: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum CopyOutcome {
    /// Contains the compiler's messages if the mutant does not compile.
    Decided(Option<String>),
    /// The mutant can affect code outside the region.
    Inconclusive,
    /// A syntax error in another copy aborted the pass.
    Unchecked,
}

struct RegionCopy<'a> {
    region: &'a CopyRegion,
    /// `None` for the unmutated control, with which the subsequent copies are compared.
    mutant: Option<&'a Mutant>,
    name: String,
    range: Range<u32>,
    /// The offset at which the copied source follows the prefix.
    source_start: u32,
    /// The node whose type the compiler is to print.
    type_query: Option<Span>,
}

/// The source of a file with copies inserted.
pub struct BatchSource<'a> {
    file: &'a MutatedFile,
    text: String,
    copies: Vec<RegionCopy<'a>>,
}

impl<'a> BatchSource<'a> {
    /// `mutants` must be grouped by region, and the regions sorted by insertion offset.
    pub fn new(file: &'a MutatedFile, mutants: &[(&'a CopyRegion, &'a Mutant)]) -> Self {
        let (mut batch, mut cursor) = (Self { file, text: String::new(), copies: Vec::new() }, 0);
        for group in mutants.chunk_by(|first, second| std::ptr::eq(first.0, second.0)) {
            let (region, first) = group[0];
            batch.text += &file.source[std::mem::replace(&mut cursor, region.insertion_offset as usize)..cursor];
            let queries_type = group.iter().any(|(_, mutant)| !region.has_fixed_type(mutant));
            // Scripts share the global scope, so the names must be unique across files.
            batch.add_copy(region, None, format!("hotmutControl{}_", first.id), queries_type);
            for &(_, mutant) in group {
                let name = format!("hotmutCopy{}_", mutant.id);
                batch.add_copy(region, Some(mutant), name, !region.has_fixed_type(mutant));
            }
        }
        batch.text += &file.source[cursor..];
        batch
    }

    fn add_copy(&mut self, region: &'a CopyRegion, mutant: Option<&'a Mutant>, name: String, queries_type: bool) {
        let (source, start, end) =
            (&self.file.source, region.copied_span.start as usize, region.copied_span.end as usize);
        let mut append = |text: &str| {
            self.text += text;
            Span::new((self.text.len() - text.len()) as u32, self.text.len() as u32)
        };
        append(";\n");
        let prefix = append(&region.prefix.replace(NAME_PLACEHOLDER, &name));
        let (replaced, edit) = mutant.map_or((end..end, ""), |mutant| (mutant.span.clone(), &mutant.edit));
        let mut query =
            prefix.merge(append(&[&source[start..replaced.start], edit, &source[replaced.end..end]].concat()));
        if region.kind == RegionKind::Variable && queries_type {
            append(";");
            query = append(&name);
        }
        let (range, type_query) = (prefix.start..append(";\n").end, queries_type.then_some(query));
        self.copies.push(RegionCopy { region, mutant, name, range, source_start: prefix.end, type_query });
    }

    pub fn to_request(&self) -> Value {
        let lines = LineIndex::new(&self.text);
        let queries: Vec<_> =
            self.copies.iter().filter_map(|copy| Some(lines.get_location(copy.type_query?))).collect();
        json!({ "path": self.file.path, "text": self.text, "typeQueries": queries })
    }

    /// Returns one outcome for each mutant, in the order of the mutants.
    pub fn get_outcomes(&self, BatchResult { is_parsed, errors, types }: BatchResult) -> Vec<CopyOutcome> {
        let lines = LineIndex::new(&self.text);
        let (mut errors_by_copy, mut has_outside_errors) = (vec![Vec::new(); self.copies.len()], false);
        for error in errors {
            let precedes_error = |offset| lines.get_position(offset).line <= error.position.line;
            let index = self.copies.partition_point(|copy| precedes_error(copy.range.end));
            let is_in_file = error.file.as_ref() == Some(&self.file.path);
            match self.copies.get(index).filter(|copy| is_in_file && precedes_error(copy.range.start)) {
                Some(_) if error.code == COMPUTED_PROPERTY_NAME_ERROR => {}
                Some(_) => errors_by_copy[index].push(error),
                None => has_outside_errors = true,
            }
        }
        let has_invalid_mutant =
            self.copies.iter().zip(&errors_by_copy).any(|(copy, errors)| copy.mutant.is_some() && !errors.is_empty());
        let (mut types, mut control_type, mut outcomes) = (types.into_iter(), None, Vec::new());
        for (copy, errors) in self.copies.iter().zip(errors_by_copy) {
            let copy_type = copy.type_query.and_then(|_| types.next()).map(|text| self.restore_name(copy, &text));
            if copy.mutant.is_none() {
                control_type = errors.is_empty().then_some(copy_type);
                continue;
            }
            // A constant whose value is a condition narrows types wherever it is tested.
            let is_boolean = copy_type.as_ref().is_some_and(|text| text.starts_with("boolean"));
            let can_narrow = copy.region.kind == RegionKind::Variable && is_boolean;
            let keeps_type = copy.type_query.is_none() || (control_type.as_ref() == Some(&copy_type) && !can_narrow);
            outcomes.push(match () {
                () if !is_parsed && errors.is_empty() && has_invalid_mutant => CopyOutcome::Unchecked,
                () if !is_parsed || has_outside_errors || control_type.is_none() => CopyOutcome::Inconclusive,
                () if errors.is_empty() && keeps_type => CopyOutcome::Decided(None),
                // A recursive reference in a copy resolves to the original, which has the unmutated type.
                () if errors.is_empty() || (!keeps_type && self.is_recursive(copy.region)) => CopyOutcome::Inconclusive,
                () => CopyOutcome::Decided(Some(self.format_errors(copy, errors, &lines))),
            });
        }
        outcomes
    }

    fn is_recursive(&self, region: &CopyRegion) -> bool {
        let [name, source] = [region.name, region.copied_span].map(|span| span.source_text(&self.file.source));
        !name.is_empty() && source.contains(name)
    }

    fn restore_name(&self, copy: &RegionCopy, text: &str) -> String {
        let name = copy.region.name.source_text(&self.file.source);
        text.replace(&copy.name, name).replace(ANONYMOUS_KEY, name)
    }

    /// Formats `errors` as the compiler would report them for the real edit.
    fn format_errors(&self, copy: &RegionCopy, mut errors: Vec<Diagnostic>, batch_lines: &LineIndex) -> String {
        let (region, start) = (copy.region, batch_lines.get_position(copy.source_start));
        let before_region = self.file.source[..region.copied_span.start as usize].trim_start_matches('\u{feff}');
        let (lines, bom_length) =
            (LineIndex::new(before_region), region.copied_span.start - before_region.len() as u32);
        let [name, origin] = [region.name, region.copied_span].map(|span| lines.get_position(span.start - bom_length));
        for error in &mut errors {
            error.text = self.restore_name(copy, &error.text);
            error.position = match error.position {
                position if position < start => name,
                Position { line, column } if line == start.line => {
                    Position { column: column - start.column + origin.column, ..origin }
                }
                Position { line, column } => Position { line: line - start.line + origin.line, column },
            };
        }
        format_diagnostics(&errors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checker::regions::RegionIndex;

    /// The outcomes of the three mutants, whose copies are on lines 4, 6 and 8 after the control on line 2.
    fn get_outcomes(is_parsed: bool, error_lines: &[u32], types: &[&str]) -> Vec<CopyOutcome> {
        let file = crate::instrument::tests::instrument_text("a.ts", "function f() { return 'a' + 'b' + 'c' }\nlet b;");
        let regions = RegionIndex::new(&file).unwrap();
        let mutants = file.mutants.iter().filter(|mutant| mutant.mutator == "StringLiteral");
        let batch = BatchSource::new(
            &file,
            &mutants.map(|mutant| (regions.find_for_mutant(mutant)[0], mutant)).collect::<Vec<_>>(),
        );
        let error = |&line: &u32| {
            let copied = batch.text.lines().nth(line as usize - 1).unwrap();
            let position = Position { line, column: copied.find("return").unwrap_or(0) as u32 + 1 };
            Diagnostic { file: Some("a.ts".into()), position, code: 1, text: "No.".into() }
        };
        let types = types.iter().map(ToString::to_string).collect();
        batch.get_outcomes(BatchResult { is_parsed, errors: error_lines.iter().map(error).collect(), types })
    }

    #[test]
    fn decides_a_mutant_unless_its_copy_compiles_with_a_different_type() {
        let rejected = CopyOutcome::Decided(Some("a.ts(1,16): error TS1: No.".into()));
        assert_eq!(
            get_outcomes(true, &[6], &["T", "T", "T", "U"]),
            [CopyOutcome::Decided(None), rejected, CopyOutcome::Inconclusive]
        );
    }

    #[test]
    fn decides_nothing_after_an_error_in_the_control_or_outside_the_copies() {
        for line in [1, 2, 10] {
            assert!(
                get_outcomes(true, &[line, 4], &["T"; 4]).iter().all(|outcome| *outcome == CopyOutcome::Inconclusive),
                "line {line}"
            );
        }
    }

    #[test]
    fn retries_the_other_mutants_when_a_copy_does_not_parse() {
        assert_eq!(
            get_outcomes(false, &[6], &[]),
            [CopyOutcome::Unchecked, CopyOutcome::Inconclusive, CopyOutcome::Unchecked]
        );
        assert!(get_outcomes(false, &[10], &[]).iter().all(|outcome| *outcome == CopyOutcome::Inconclusive));
    }
}
