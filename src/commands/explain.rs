//! `hotmut explain`.

use serde::{Deserialize, Serialize};

use super::mutant_selection::MutantSelection;
use crate::cancellation::Cancellation;
use crate::config::RunRequest;
use crate::error::{Error, Result};
use crate::pipeline::{self, RunResult, WarmWorkerPool};
use crate::report::{Explanation, Reporters, RunContext};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub enum ExplanationFormat {
    Text,
    Json,
    /// Only the edit, as a unified diff for `git apply` in the project's directory.
    Patch,
}

/// Without a `format`, nothing is printed.
pub fn print_explanations(
    name: &str,
    takes_samples: bool,
    format: Option<ExplanationFormat>,
    context: RunContext,
    cancellation: &Cancellation,
) -> Result<RunResult> {
    if format == Some(ExplanationFormat::Patch) {
        context.print(&create_patch(name, &context)?);
        return Ok(RunResult::default());
    }
    let mutants = explain_mutants(name, takes_samples, context, cancellation, None)?;
    match format {
        Some(ExplanationFormat::Json) => context.print(&format!("{:#}\n", serde_json::json!({ "mutants": mutants }))),
        Some(_) => {
            context.print(&Vec::from_iter(mutants.iter().map(|mutant| mutant.render_details(&context))).join("\n"))
        }
        None => {}
    }
    Ok(RunResult { mutants, ..RunResult::default() })
}

/// `name` is an id or `file:line[:column]`. A mutant without a valid stored verdict is tested. Sample values are never
/// stored, so with `takes_samples` the tests always run.
pub fn explain_mutants(
    name: &str,
    takes_samples: bool,
    context: RunContext,
    cancellation: &Cancellation,
    warm_pool: Option<&WarmWorkerPool>,
) -> Result<Vec<Explanation>> {
    let selection = MutantSelection::find(name, &context)?;
    let request = RunRequest { takes_samples, audit_count: None, ..selection.request.clone() };
    let request = &if takes_samples { request.with_full_retest() } else { request };
    let measurements =
        pipeline::measure(&Reporters::new(RunContext { request, ..context }, &[]), cancellation, warm_pool)?;
    let measurements = measurements
        .ok_or_else(|| Error::Baseline("No tests were found, so the mutant cannot be explained.".to_owned()))?;
    Ok(selection.explain(&measurements, &context))
}

fn create_patch(name: &str, context: &RunContext) -> Result<String> {
    let MutantSelection { files, .. } = MutantSelection::find(name, context)?;
    let mutants =
        Vec::from_iter(files.iter().flat_map(|(file, mutants)| mutants.iter().map(move |mutant| (file, mutant))));
    let [(file, mutant)] = mutants[..] else {
        let ids = Vec::from_iter(mutants.iter().map(|(_, mutant)| mutant.id.to_string())).join(", ");
        return Err(Error::Config(format!("A patch contains one mutant. Specify one of the ids at {name}: {ids}.")));
    };
    Ok(file.create_patch(mutant))
}
