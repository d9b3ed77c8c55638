//! Compares the verdicts of a round with those of the previous one.
//!
//! Ids and lines shift with every edit, so a mutant is matched by its line in a diff, or else by its code.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::commands::mutant_summary::MutantSummary;
use crate::model::Status;
use crate::report::Report;

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct VerdictChanges {
    /// Detected mutants that were undetected.
    pub killed: Vec<MutantSummary>,
    /// Undetected mutants that were detected or did not exist. In the first round, all undetected mutants.
    pub new_survivors: Vec<MutantSummary>,
    /// Mutants that changed from NoCoverage to Survived.
    pub reached: Vec<MutantSummary>,
    /// The number of undetected mutants that were removed, or excluded from the score.
    pub gone: usize,
}

impl VerdictChanges {
    pub fn is_empty(&self) -> bool {
        self.killed.len() + self.new_survivors.len() + self.reached.len() + self.gone == 0
    }
}

#[derive(Default)]
pub struct RoundVerdicts {
    sources: BTreeMap<String, String>,
    /// Each has its last status other than Pending.
    mutants: Vec<MutantSummary>,
}

impl RoundVerdicts {
    pub fn new(report: &Report) -> Self {
        let sources = report.files.iter().map(|(path, file)| (path.clone(), file.source.clone())).collect();
        Self { sources, mutants: MutantSummary::list_matching(report, |_| true) }
    }

    /// Returns the changes since `previous`. A Pending mutant inherits its previous status.
    pub fn update_from(&mut self, previous: &Self) -> VerdictChanges {
        let gone = previous.mutants.iter().filter(|mutant| mutant.status.is_undetected()).count();
        let (mut changes, matches) = (VerdictChanges { gone, ..Default::default() }, self.match_mutants(previous));
        for (mutant, previous_index) in self.mutants.iter_mut().zip(matches) {
            let old = previous_index.map_or(Status::Pending, |index| previous.mutants[index].status);
            if mutant.status == Status::Pending {
                mutant.status = old;
            }
            let new = mutant.status;
            changes.gone -= usize::from(old.is_undetected() && (new.is_detected() || new.is_undetected()));
            match (old, new) {
                (Status::NoCoverage, Status::Survived) => changes.reached.push(mutant.clone()),
                _ if old.is_undetected() && new.is_detected() => changes.killed.push(mutant.clone()),
                _ if !old.is_undetected() && new.is_undetected() => changes.new_survivors.push(mutant.clone()),
                _ => {}
            }
        }
        changes
    }

    /// Returns the index of each mutant in `previous`.
    fn match_mutants(&self, previous: &Self) -> Vec<Option<usize>> {
        let map_file =
            |(path, source): (&String, &String)| Some((path.clone(), map_lines(source, self.sources.get(path)?)));
        let line_maps: HashMap<_, _> = previous.sources.iter().filter_map(map_file).collect();
        let get_location_key = |mutant: &MutantSummary, line| {
            (mutant.file.clone(), line, mutant.column, mutant.mutator.clone(), mutant.replacement.clone())
        };
        let get_previous_key = |mutant: &MutantSummary| {
            get_location_key(mutant, line_maps.get(&mutant.file).and_then(|lines| lines.get(&mutant.line).copied()))
        };
        let get_code_key = |mutant: &MutantSummary| {
            let normalize = |code: &str| code.replace([' ', '(', ')', '"', '\'', ';', ','], "");
            // A file that exists in only one of the rounds may have been renamed.
            let file = line_maps.contains_key(&mutant.file).then(|| mutant.file.clone());
            (file, normalize(&mutant.original), normalize(&mutant.replacement))
        };
        let mut matches = vec![None; self.mutants.len()];
        self.add_matches(previous, &mut matches, get_previous_key, |mutant| {
            get_location_key(mutant, Some(mutant.line))
        });
        self.add_matches(previous, &mut matches, get_code_key, get_code_key);
        matches
    }

    /// Matches each unmatched mutant with the first unmatched one in `previous` that has the same key.
    fn add_matches<K: Hash + Eq>(
        &self,
        previous: &Self,
        matches: &mut [Option<usize>],
        get_previous_key: impl Fn(&MutantSummary) -> K,
        get_key: impl Fn(&MutantSummary) -> K,
    ) {
        let mut is_matched = vec![false; previous.mutants.len()];
        matches.iter().flatten().for_each(|&index| is_matched[index] = true);
        let mut candidates = HashMap::<_, VecDeque<_>>::new();
        for (index, mutant) in previous.mutants.iter().enumerate().filter(|&(index, _)| !is_matched[index]) {
            candidates.entry(get_previous_key(mutant)).or_default().push_back(index);
        }
        for (mutant, index) in self.mutants.iter().zip(matches).filter(|(_, index)| index.is_none()) {
            *index = candidates.get_mut(&get_key(mutant)).and_then(VecDeque::pop_front);
        }
    }
}

/// Maps the number of each unchanged line in `old` to its number in `new`.
fn map_lines(old: &str, new: &str) -> HashMap<u32, u32> {
    let diff = capture_diff_slices(Algorithm::Patience, &Vec::from_iter(old.lines()), &Vec::from_iter(new.lines()));
    let unchanged = diff.iter().filter(|operation| matches!(operation, DiffOp::Equal { .. }));
    let index_pairs = unchanged.flat_map(|operation| operation.old_range().zip(operation.new_range()));
    index_pairs.map(|(old, new)| (old as u32 + 1, new as u32 + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    /// Each line has one mutant, of the code after its last colon.
    fn create_round(file: &str, lines: &[(&str, Status)]) -> RoundVerdicts {
        let mutant = |(&(text, status), line): (&(&str, Status), u32)| MutantSummary {
            id: line.to_string(),
            file: file.into(),
            line,
            column: 1,
            mutator: String::new(),
            original: text.rsplit(':').next().unwrap().into(),
            replacement: "true".into(),
            status,
            reason: None,
        };
        let source = lines.iter().map(|(text, _)| format!("{text}\n")).collect();
        RoundVerdicts { sources: [(file.into(), source)].into(), mutants: lines.iter().zip(1..).map(mutant).collect() }
    }

    /// Returns the lines of `killed`, `new_survivors` and `reached`, and `gone`.
    fn get_changes(old: &RoundVerdicts, new: &mut RoundVerdicts) -> ([Vec<u32>; 3], usize) {
        let VerdictChanges { killed, new_survivors, reached, gone } = new.update_from(old);
        ([killed, new_survivors, reached].map(|mutants| mutants.iter().map(|mutant| mutant.line).collect()), gone)
    }

    #[test]
    fn classifies_each_status_change() {
        let old =
            create_round("a", &[("a", Survived), ("b", Killed), ("c", NoCoverage), ("d", Survived), ("e", Survived)]);
        let mut new =
            create_round("a", &[("a", Timeout), ("b", NoCoverage), ("c", Survived), ("d", Ignored), ("e", Survived)]);
        assert_eq!(get_changes(&old, &mut new), ([vec![1], vec![2], vec![3]], 1));
    }

    #[test]
    fn matches_a_mutant_after_identical_code_is_inserted_before_it() {
        let old = create_round("a", &[("f: x", Survived), ("g: x", Killed)]);
        let mut new = create_round("a", &[("new: x", Killed), ("f: x", Survived), ("g: x", Killed)]);
        assert!(new.update_from(&old).is_empty());
    }

    #[test]
    fn ignores_formatting_and_file_renames() {
        let old = create_round("a", &[("x > 'y'", Survived), ("z", Survived)]);
        for file in ["a", "b"] {
            let mut new = create_round(file, &[("(x>\"y\")", Survived), ("w", Survived)]);
            assert_eq!(get_changes(&old, &mut new), ([vec![], vec![2], vec![]], 1));
        }
    }

    #[test]
    fn compares_with_the_last_status_other_than_pending() {
        let mut between = create_round("a", &[("a", Pending), ("b", Pending)]);
        assert!(between.update_from(&create_round("a", &[("a", Survived), ("b", Survived)])).is_empty());
        let mut new = create_round("a", &[("a", Killed), ("b", Survived)]);
        assert_eq!(get_changes(&between, &mut new), ([vec![1], vec![], vec![]], 0));
    }
}
