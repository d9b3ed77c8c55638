//! Mutants and the files that contain them.

use std::ops::Range;

use oxc_span::Span;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// A 1-based line and column. Columns count UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A range of positions. `end` is exclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Location {
    pub start: Position,
    pub end: Position,
}

impl Location {
    pub fn contains(&self, other: &Location) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(&self, other: &Location) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

/// How the schemata record a mutant's coverage and activate it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// A mutant switch activates it.
    Switch {
        switch_index: u32,
        /// 1-based.
        variant: u32,
    },
    /// No switch is equivalent to the edit, but one records the coverage of the edited code.
    CoverageOnly {
        switch_index: u32,
        /// The edit also affects code outside its span, for example by removing a declaration.
        has_nonlocal_effects: bool,
    },
    /// The schemata do not represent it.
    Absent,
}

impl Placement {
    pub fn switch_index(self) -> Option<u32> {
        match self {
            Self::Switch { switch_index, .. } | Self::CoverageOnly { switch_index, .. } => Some(switch_index),
            Self::Absent => None,
        }
    }
}

/// How to determine whether a mutant changed a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ValueProbeSpec {
    pub criterion: ChangeCriterion,
    /// `None` if the mutant's switch records no value.
    pub comparison: Option<ComparisonKind>,
    /// The mutant can add or skip side effects, so equal values do not imply equal behavior.
    pub may_change_side_effects: bool,
}

/// The condition under which a mutant has changed a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ChangeCriterion {
    /// The mutant is covered. It removes statements, or its value never equals the original's.
    #[default]
    Covered,
    /// The baseline covered the switch with this index, such as the body of the function that the mutant empties.
    SwitchCovered(u32),
    /// The function that the mutant empties is called.
    Called,
    /// The original's value differs from this constant.
    DiffersFrom(bool),
    /// The mutant's value differs from the original's.
    Differs,
}

/// The aspect of an expression's value that a value probe compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ComparisonKind {
    /// Truthiness.
    Truth,
    Value,
    /// The matches of a regular expression.
    Matches,
    /// The return values of a function.
    Calls,
}

#[derive(Debug, Clone)]
pub struct Mutant {
    /// Sequential over all files, as in StrykerJS.
    pub id: u32,
    /// Unaffected by reformatting and by edits to other functions.
    pub key: Digest,
    /// The index of the enclosing function in [`MutatedFile::functions`].
    pub function_index: u32,
    /// The source that the mutant's switch duplicates. Functions in the duplicate record no coverage.
    pub copied_span: Span,
    pub mutator: &'static str,
    pub location: Location,
    /// The new node as reports show it.
    pub replacement: String,
    /// `None` if the mutant is to be tested.
    pub ignore_reason: Option<String>,
    pub placement: Placement,
    pub(crate) value_probe: ValueProbeSpec,
    /// It mutates the update or the test of a loop that has no other exit, so a long run is non-terminating.
    pub alters_loop_termination: bool,
    /// The byte range that `edit` replaces.
    pub span: Range<usize>,
    /// The replacement source text, with any parentheses that preserve its grouping.
    pub edit: String,
}

/// The body of a function, or the top level of a file.
#[derive(Debug, Clone, Default)]
pub struct SourceFunction {
    /// Derived from the names of the function and its enclosing functions.
    pub key: Digest,
    pub parent_index: u32,
    pub body: Span,
    /// The switch that records entry. If `None`, the function counts as covered whenever its parent is.
    pub switch_index: Option<u32>,
}

/// A file to mutate.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// Relative to the project, with `/` separators. The extension selects the grammar.
    pub path: String,
    pub text: String,
    /// Only nodes that are contained in one of these ranges are mutated. `None` selects the whole file.
    pub ranges: Option<Vec<Location>>,
}

/// A source file with its mutants.
#[derive(Debug, Clone)]
pub struct MutatedFile {
    /// Relative to the project, with `/` separators.
    pub path: String,
    pub source: String,
    pub mutants: Vec<Mutant>,
    /// In pre-order, starting with the top level.
    pub functions: Vec<SourceFunction>,
    /// Identifies the file in its schemata and in worker messages.
    pub key: String,
    /// The source with all mutant switches. `None` if it has no switch.
    pub schemata: Option<String>,
}

impl MutatedFile {
    /// The edit of `mutant` as a unified diff.
    pub fn create_patch(&self, mutant: &Mutant) -> String {
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("a/{}", self.path)).set_modified_filename(format!("b/{}", self.path));
        options.create_patch(&self.source, &self.apply_edit(mutant)).to_string()
    }

    /// The source with the edit of `mutant` applied.
    pub fn apply_edit(&self, mutant: &Mutant) -> String {
        [&self.source[..mutant.span.start], &mutant.edit, &self.source[mutant.span.end..]].concat()
    }
}
