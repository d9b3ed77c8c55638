//! The sections of `hotmut report --section`. Each has data for JSON, and blocks for the other styles.

mod diff;
mod matrix;
mod min_set;
mod mutants;
mod scores;
mod section;
mod tests;

use std::cell::LazyCell;

use serde_json::{Map, Value};

use super::render::block::Block;
use super::schema::Report;
use crate::config::Options;
use crate::error::{Error, Result};
use crate::filter::ChangedLines;
use crate::model::Snapshot;
use crate::store::ScoreRecord;
use SectionSource::{Input, Matrix};
use matrix::KillMatrix;
pub(super) use scores::{build_counts_table, format_date, serialize_score};
use section::Section;
pub(super) use section::{serialize_mutant, with_field};

enum SectionSource {
    Input(fn(&SectionInput) -> Section),
    Matrix(fn(&KillMatrix) -> Section),
}

/// The name, title and source of each section.
const SECTIONS: &[(&str, &str, SectionSource)] = &[
    ("summary", "Summary", Input(|input| scores::build_summary(input.report))),
    ("alive", "Undetected mutants", Input(|input| mutants::build_undetected(input.report))),
    ("killed", "Detected mutants", Input(|input| mutants::build_detected(input.report))),
    ("diff", "The diff and its mutants", Input(|input| diff::build_diff(input.report, input.snapshot, input.changes))),
    ("tc_stat", "Tests by kills", Matrix(tests::build_kill_counts)),
    ("tc_killed_no_mutants", "Tests that kill nothing", Matrix(tests::build_tests_without_kills)),
    ("tc_unique", "Mutants that only one test kills", Matrix(tests::build_unique_kills)),
    ("tc_full_overlap", "Tests with the same kills", Matrix(tests::build_overlap)),
    ("tc_min_set", "A small set of tests that keeps the score", Matrix(min_set::build_min_set)),
    ("trend", "Trend", Input(|input| scores::build_trend(input.scores))),
];

pub fn list_section_names() -> Vec<&'static str> {
    SECTIONS.iter().map(|(name, ..)| *name).collect()
}

pub struct SectionInput<'r> {
    report: &'r Report,
    snapshot: &'r Snapshot,
    options: &'r Options,
    changes: Option<&'r ChangedLines>,
    scores: &'r [ScoreRecord],
}

#[derive(Default)]
pub struct Sections {
    /// By section name. js/sections.ts describes the values.
    pub data: Map<String, Value>,
    pub blocks: Vec<Block>,
}

impl<'r> SectionInput<'r> {
    pub fn new(
        report: &'r Report,
        snapshot: &'r Snapshot,
        options: &'r Options,
        changes: Option<&'r ChangedLines>,
        scores: &'r [ScoreRecord],
    ) -> Self {
        Self { report, snapshot, options, changes, scores }
    }

    pub fn build_sections(&self, names: &[String]) -> Result<Sections> {
        let (mut sections, matrix) =
            (Sections::default(), LazyCell::new(|| KillMatrix::new(self.report, self.snapshot)));
        for name in names {
            let Some((_, title, source)) = SECTIONS.iter().find(|(known_name, ..)| known_name == name) else {
                let known_names = list_section_names().join(", ");
                return Err(Error::Config(format!("There is no section \"{name}\". Use any of: {known_names}.")));
            };
            let Section { data, blocks } = match source {
                _ if sections.data.contains_key(name) => continue,
                Input(build) => build(self),
                Matrix(build) => match &*matrix {
                    Ok(matrix) => build(matrix),
                    Err(unmeasured_count) => tests::build_placeholder(*unmeasured_count, self.snapshot, self.options),
                },
            };
            sections.data.insert(name.clone(), data);
            sections.blocks.extend([Block::Heading(title)].into_iter().chain(blocks));
        }
        Ok(sections)
    }
}
