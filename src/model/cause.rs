//! Why a mutant is undetected.

use serde::Serialize;

use super::{IsolationLevel, MutantRecord, Status, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    #[serde(rename = "neverReached")]
    NotCovered,
    /// With the tests' inputs, the mutated expression had the same values as the original.
    NoValueChanged,
    /// It had a different value, or it removed code that the tests execute.
    ValueUnnoticed,
}

impl Cause {
    /// Returns `None` unless the mutant is undetected and its cause was measured.
    pub(crate) fn from_verdict(verdict: &Verdict) -> Option<Self> {
        let covering = || verdict.group_results.iter().filter(|result| result.is_covered);
        match verdict.status {
            Status::NoCoverage => Some(Self::NotCovered),
            // A source edit has no instrumentation that records coverage or values.
            status if status != Status::Survived || verdict.isolation_level == Some(IsolationLevel::Edit) => None,
            _ if covering().next().is_none() => Some(Self::NotCovered),
            _ if covering().any(|result| result.has_changed_value == Some(true)) => Some(Self::ValueUnnoticed),
            _ => covering().all(|result| result.has_changed_value == Some(false)).then_some(Self::NoValueChanged),
        }
    }

    /// Says what was measured, and what kind of test would detect `mutant`.
    pub(crate) fn describe(self, mutant: &MutantRecord) -> &'static str {
        let is_statement =
            mutant.mutator == "ConditionalExpression" && !["true", "false"].contains(&&*mutant.replacement);
        match (self, mutant.mutator.as_str()) {
            (Self::NotCovered, _) => "Not covered: no test runs this code. A new test is needed.",
            (Self::NoValueChanged, "ArrowFunction") => {
                "Covered, but it never changed a value: the function was not called. A new input is needed."
            }
            (Self::NoValueChanged, _) => "Covered, but it never changed a value. A new input is needed.",
            (_, name) if is_statement || ["ArrowFunction", "BlockStatement", "CallExpression"].contains(&name) => {
                "It removed code that the tests run, and no assertion failed. A better assertion is needed."
            }
            (_, "ArrayDeclaration" | "ObjectLiteral" | "StringLiteral") => {
                "It changed a value, and no assertion failed. A better assertion is needed, or an input that uses the value."
            }
            _ => "It changed a value, and no assertion failed. A better assertion is needed.",
        }
    }
}
