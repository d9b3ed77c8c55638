//! The undetected mutants with their surrounding code, and their order of priority.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::excerpt::Excerpt;
use super::schema::{FileResult, MutantResult, Report};
use crate::digest::Digest;
use crate::instrument::find_named_functions;
use crate::model::{Cause, Position, Status};
use crate::syntax::LineIndex;

/// These often change a message or a setting, which tests rarely assert on.
const LITERAL_MUTATORS: &[&str] = &["StringLiteral", "Regex", "ObjectLiteral", "ArrayDeclaration"];
/// A function is ranked by this many lines, or a long table of strings would outrank all logic.
const RANKED_LINE_COUNT: usize = 3;

pub struct UndetectedMutant<'r> {
    pub path: &'r str,
    pub result: &'r MutantResult,
    pub excerpt: Excerpt<'r>,
    /// Of the innermost named function that contains the mutant.
    pub function_name: Option<String>,
    function_start: Option<Position>,
    /// Stable while the function name and the mutant's line are unchanged, even if they move within the file.
    /// It is stored and appears in SARIF, so the algorithm must not change.
    pub fingerprint: Digest,
    /// It is a NoCoverage mutant nested in another, and so adds no information.
    pub is_redundant: bool,
}

impl Report {
    /// In source order.
    pub(super) fn list_undetected(&self) -> Vec<UndetectedMutant<'_>> {
        self.files.par_iter().flat_map_iter(|(path, file)| list_in_file(path, file)).collect()
    }
}

fn list_in_file<'r>(path: &'r str, file: &'r FileResult) -> Vec<UndetectedMutant<'r>> {
    let mut results: Vec<_> = file.mutants.iter().filter(|result| result.status.is_undetected()).collect();
    if results.is_empty() {
        return Vec::new();
    }
    results.sort_by_key(|result| result.location.start);
    let line_index = LineIndex::new(&file.source);
    let mut functions = find_named_functions(path, &file.source).into_iter().peekable();
    let (mut function_stack, mut duplicate_counts, mut uncovered_end) = (Vec::new(), HashMap::<_, u32>::new(), None);
    let describe_mutant = |result: &'r MutantResult| {
        let start = result.location.start;
        function_stack.extend(std::iter::from_fn(|| functions.next_if(|(location, _)| location.start <= start)));
        while function_stack.pop_if(|(location, _)| location.end <= start).is_some() {}
        let function = function_stack.iter().rfind(|(location, _)| location.contains(&result.location));
        let (function_start, function_name) = function.map(|(location, name)| (location.start, name.clone())).unzip();
        let excerpt = Excerpt::new(result, &file.source, &line_index);
        let digest = Digest::hash_bytes(path)
            .chain_bytes(function_name.as_deref().unwrap_or(""))
            .chain_digest(excerpt.hash_first_lines());
        let duplicate_index = duplicate_counts.entry(digest).and_modify(|count| *count += 1).or_default();
        let fingerprint = digest.chain_bytes(duplicate_index.to_le_bytes());
        let end = (result.status == Status::NoCoverage).then_some(result.location.end);
        let is_redundant = end.is_some() && end <= uncovered_end;
        uncovered_end = uncovered_end.max(end);
        UndetectedMutant { path, result, excerpt, function_name, function_start, fingerprint, is_redundant }
    };
    results.into_iter().map(describe_mutant).collect()
}

impl UndetectedMutant<'_> {
    /// A missing assertion ranks highest: it is the quickest to add, and reveals a test that does not check the code.
    fn get_priority(&self) -> u32 {
        let priority = match self.result.cause {
            _ if self.is_redundant => 0,
            Some(Cause::NotCovered) => 1,
            Some(Cause::ValueUnnoticed) => 3,
            _ => 2,
        };
        if LITERAL_MUTATORS.contains(&self.result.mutator_name.as_str()) { priority } else { 2 * priority }
    }

    pub fn format_location(&self) -> String {
        self.result.format_location(self.path)
    }

    pub fn get_cause_label(&self) -> &'static str {
        match self.result.cause {
            Some(Cause::NotCovered) => "not covered",
            Some(Cause::NoValueChanged) => "needs a new input",
            Some(Cause::ValueUnnoticed) => "needs a better assertion",
            None => "no test fails",
        }
    }

    /// Describes the edit and the next step. `quote` formats inline code.
    pub fn format_message(&self, quote: impl Fn(&str) -> String) -> String {
        let [original, replacement] = self.excerpt.format_inline().map(|code| quote(&code));
        let reason = self.result.status_reason.as_ref().map_or(String::new(), |reason| format!(" {reason}"));
        let command = quote(&format!("hotmut explain {}", self.result.id));
        format!("No test fails when {original} becomes {replacement}.{reason} For more, run {command}.")
    }
}

pub type MutantList<'r> = Vec<&'r UndetectedMutant<'r>>;

/// Sorts both the groups and the mutants in each by descending priority.
///
/// One test often kills all mutants on a line, so only the best of each line is ranked, and the others come last.
pub fn group_by_function<'r>(mutants: impl IntoIterator<Item = &'r UndetectedMutant<'r>>) -> Vec<MutantList<'r>> {
    let mut mutants = Vec::from_iter(mutants);
    let get_function = |mutant: &UndetectedMutant<'r>| (mutant.path, mutant.function_start);
    mutants.sort_by_key(|mutant| (get_function(mutant), Reverse(mutant.get_priority())));
    let rank_group = |group: &[&'r UndetectedMutant<'r>]| {
        let mut lines = HashSet::new();
        let (best, rest): (MutantList, MutantList) =
            group.iter().partition(|mutant| lines.insert(mutant.result.location.start.line));
        let sum_priorities = |count| best.iter().take(count).map(|mutant| mutant.get_priority()).sum::<u32>();
        ([RANKED_LINE_COUNT, usize::MAX].map(sum_priorities), [best, rest].concat())
    };
    let groups = mutants.chunk_by(|left, right| get_function(left) == get_function(right));
    let mut groups: Vec<_> = groups.map(rank_group).collect();
    groups.sort_by_key(|(rank, _)| Reverse(*rank));
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Returns the first mutant of every function, then the second of each, and so on.
pub fn rank_mutants<'r>(mutants: impl IntoIterator<Item = &'r UndetectedMutant<'r>>) -> MutantList<'r> {
    let groups = group_by_function(mutants).into_iter();
    let mut ranked: Vec<_> = groups.flat_map(|group| group.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(index, _)| *index);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

#[cfg(test)]
mod tests {
    use super::super::fixture::create_survived_report;
    use super::*;

    #[test]
    fn groups_by_named_function_and_ranks_logic_above_strings() {
        let source =
            "const greet = () => { log('a');\nlog('b') };\nfunction sum(l) { return l.map((n) => n\n+ 1) }\nx = 'c'";
        let mut report = create_survived_report("a.js", source, &["StringLiteral", "ArithmeticOperator"]);
        let list_groups = |report: &Report| {
            let describe =
                |group: &MutantList| format!("{} {}", group[0].function_name.as_deref().unwrap_or("top"), group.len());
            group_by_function(&report.list_undetected()).iter().map(describe).collect::<Vec<_>>()
        };
        assert_eq!(list_groups(&report), ["greet 2", "sum 1", "top 1"]);
        report.files.values_mut().for_each(|file| file.mutants[2].cause = Some(Cause::ValueUnnoticed));
        assert_eq!(list_groups(&report), ["sum 1", "greet 2", "top 1"]);
    }

    #[test]
    fn keeps_a_fingerprint_when_other_lines_change() {
        let list_fingerprints = |source: &str| {
            let report = create_survived_report("a.js", source, &["ArithmeticOperator"]);
            report.list_undetected().iter().map(|mutant| mutant.fingerprint).collect::<Vec<_>>()
        };
        let before = list_fingerprints("function f() {\nx = a + b;\nx = a + b;\n}");
        let after = "\u{feff}function g() {\r\nx = a + b;\r\n}\r\nfunction f() {\r\ny = c * d;\r\n  x = a+b;\r\n}";
        let are_kept: Vec<_> = list_fingerprints(after).iter().map(|digest| before.contains(digest)).collect();
        assert_ne!(before[0], before[1]);
        assert_eq!(are_kept, [false, false, true]);
    }
}
