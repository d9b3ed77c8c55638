//! The results of the checkers. They are stored with the verdicts, and are invalidated independently of them.

use std::collections::BTreeMap;

use super::{Key, is_default};
use crate::digest::Digest;

record! {
    #[derive(Default)]
    pub struct CheckerRecord {
        pub name: String,
        /// Empty for a plugin.
        pub program: ProgramRecord,
        /// The hash of the whole program, if it is known to compile.
        pub verified_hash: Digest,
        pub results: BTreeMap<Key, CheckRecord>,
    }

    #[derive(Default)]
    pub struct ProgramRecord {
        /// The hash of the compiler version, its options and the libraries.
        pub settings_hash: Digest,
        /// Excludes libraries.
        pub files: BTreeMap<String, ModuleRecord>,
    }

    pub struct ModuleRecord {
        /// The TypeScript projects that check the file.
        pub project_indexes: Vec<u32>,
        pub imports: Vec<String>,
        /// Other files can use its declarations without importing it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub is_global: bool,
    }

    pub struct CheckRecord {
        /// The checker's message, if it rejected the mutant.
        #[serde(default, skip_serializing_if = "is_default")]
        pub reason: Option<String>,
        /// The inputs are the whole program, and not only the mutant's file and its dependencies.
        #[serde(default, skip_serializing_if = "is_default")]
        pub depends_on_program: bool,
        /// The hash of the edit and of all inputs of the result.
        pub input_hash: Digest,
    }
}

/// The combined result of all checkers for one mutant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckStatus<'r> {
    Passed,
    Rejected(&'r str),
    Pending,
}

impl<'r> CheckStatus<'r> {
    /// A checker's result applies only if the mutant passed all preceding checkers.
    pub fn from_records(records: &'r [CheckerRecord], key: Key) -> Self {
        let get_status_unless_passed = |record: &'r CheckerRecord| match record.results.get(&key) {
            Some(result) => result.reason.as_deref().map(Self::Rejected),
            None => Some(Self::Pending),
        };
        records.iter().find_map(get_status_unless_passed).unwrap_or(Self::Passed)
    }

    pub fn is_rejected(self) -> bool {
        matches!(self, Self::Rejected(_))
    }
}
