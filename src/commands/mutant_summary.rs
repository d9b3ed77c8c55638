//! The short description of a mutant that watch mode and the MCP server output.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Position, Status};
use crate::report::{MutantResult, Report, abbreviate_pair, join_lines, truncate_text};
use crate::syntax::LineIndex;

const MAX_CODE_LENGTH: usize = 120;
const MAX_REASON_LENGTH: usize = 360;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", optional_fields))]
#[schemars(inline)]
pub struct MutantSummary {
    pub id: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub mutator: String,
    /// The original code, on one line and truncated.
    pub original: String,
    /// The mutated code, on one line and truncated.
    pub replacement: String,
    #[schemars(with = "String")]
    pub status: Status,
    /// The reason for the status, if it was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl MutantSummary {
    pub(crate) fn with_status(self, status: Status, reason: Option<&str>) -> Self {
        Self { status, reason: reason.map(|reason| truncate_text(&join_lines(reason), MAX_REASON_LENGTH)), ..self }
    }

    /// Summarizes the mutants of `report` that match `predicate`, file by file.
    pub fn list_matching(report: &Report, predicate: impl Fn(&MutantResult) -> bool) -> Vec<Self> {
        let mut summaries = Vec::new();
        for (path, file) in report.files.iter().filter(|(_, file)| file.mutants.iter().any(&predicate)) {
            let lines = LineIndex::new(&file.source);
            for mutant in file.mutants.iter().filter(|mutant| predicate(mutant)) {
                let [_, code, _] = lines.split_around(&file.source, mutant.location);
                let [original, replacement] = abbreviate_pair([code, &mutant.replacement], MAX_CODE_LENGTH);
                let (id, file, mutator) = (mutant.id.clone(), path.clone(), mutant.mutator_name.clone());
                let (Position { line, column }, status) = (mutant.location.start, mutant.status);
                let summary = Self { id, file, line, column, mutator, original, replacement, status, reason: None };
                summaries.push(summary.with_status(status, mutant.status_reason.as_deref()));
            }
        }
        summaries
    }
}
