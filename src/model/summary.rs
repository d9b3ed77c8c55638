//! Results of a run other than its verdicts.

use serde::Serialize;

#[derive(Debug, Default, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Audit {
    /// The number of verdicts that were checked in a new process.
    pub fresh: usize,
    /// How many of those differed. The mutants of their test groups were tested again with more isolation.
    pub corrected: usize,
    /// The number of verdicts that were checked by a source edit.
    pub edited: usize,
    /// A line for each of those that the plain test command contradicts.
    pub disagreements: Vec<String>,
}

/// How the mutants and tests differ from those of the previous run.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    pub mutants_added: usize,
    pub mutants_removed: usize,
    pub tests_added: usize,
    pub tests_removed: usize,
    pub tests_changed: usize,
}

/// One evaluation of a mutated expression, as text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct ValueSample {
    /// There is none outside the tests, such as while modules load.
    pub test: Option<String>,
    /// The variables that the expression reads, or the arguments of a function or a pattern.
    pub inputs: String,
    pub original: String,
    /// The mutant's value, unless it produced none, such as when it throws.
    pub mutant: Option<String>,
    pub differs: bool,
}
