//! The options of instrumentation.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Deserialize;

use crate::model::Key;
use crate::syntax::FlowSpan;

#[derive(Debug, Clone, Default)]
pub struct InstrumentOptions {
    /// Names of the mutators whose mutants are ignored.
    pub excluded_mutations: Vec<String>,
    /// Globs for the names of calls whose mutants are ignored. A leading `!` negates a glob.
    pub ignore_calls: Vec<String>,
    /// Enables the `angular` ignorer.
    pub ignores_angular_options: bool,
    /// The nodes that Ignore plugins selected, by file path and in source order.
    pub ignored_nodes: HashMap<String, Vec<IgnoredNode>>,
    /// The Flow syntax in each file that has any, by file path.
    pub flow_spans: HashMap<String, Vec<FlowSpan>>,
    /// Names of the constants that Angular's compiler evaluates because another file imports them.
    pub angular_constants: HashSet<String>,
    /// The mutants that get no switch, because a compiler needs their code as written.
    pub edited_mutants: BTreeSet<Key>,
    /// The module that schemata load in a process that hotmut did not start. If `None`, they activate no mutant there.
    pub standalone_runtime: Option<String>,
    /// The files whose schemata can record the value of every switched expression, and the variables that it reads.
    pub sampled_files: HashSet<String>,
}

/// A node for which an Ignore plugin returned a reason. `start` and `end` are byte offsets.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IgnoredNode {
    pub start: u32,
    pub end: u32,
    /// Distinguishes a statement without a semicolon from its expression, which has the same offsets.
    pub is_statement: bool,
    pub reason: String,
}
