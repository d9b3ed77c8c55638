//! Lists the mutants that an editor requests, in the format of the Mutation Server Protocol.

use serde_json::{Map, Value, json};

use crate::config::format_editor_id;
use crate::error::{Error, Result};
use crate::model::{Mutant, MutatedFile};
use crate::pipeline::find_mutants;
use crate::project::{FileSelection, Project};
use crate::report::RunContext;

/// Reads only the files of the request's targets. A file with a syntax error is omitted, because it may be being edited.
pub fn discover(context: &RunContext) -> Result<Value> {
    let RunContext { options, request, host, .. } = *context;
    let (mut project, targets) =
        (Project::scan(&host.dir, options, &request.mutate)?, request.filter.targets.clone().unwrap_or_default());
    let selection = FileSelection::from_patterns(&project, &request.mutate)?;
    project.files.retain(|path| targets.includes_file(path));
    let (mut batches, mut files, mut warnings) = (vec![project.files.clone()], Vec::new(), Vec::new());
    while let Some(batch) = batches.pop() {
        project.files = batch;
        match find_mutants(&project, &selection, context, &mut warnings) {
            // Bisects the batch to find the files that exceed a limit.
            Err(Error::Source(message)) => match project.files.split_at(project.files.len() / 2) {
                ([], _) => warnings.push(message),
                (first, second) => batches.extend([second.to_vec(), first.to_vec()]),
            },
            result => files.extend(result?.files),
        }
    }
    context.log_warnings(&warnings);
    // A file with no mutants is listed too, so that the editor removes its previous ones.
    let describe_file = |file: &MutatedFile| {
        let mutants = file.mutants.iter().filter(|mutant| targets.includes_mutant(&file.path, mutant));
        (file.path.clone(), json!({ "mutants": Vec::from_iter(mutants.map(describe_mutant)) }))
    };
    Ok(json!({ "files": files.iter().map(describe_file).collect::<Map<_, _>>() }))
}

fn describe_mutant(mutant: &Mutant) -> Value {
    let Mutant { key, location, mutator, replacement, ignore_reason, .. } = mutant;
    let mut description = json!({ "id": format_editor_id(*key), "location": location, "mutatorName": mutator, "replacement": replacement });
    if let Some(reason) = ignore_reason {
        (description["status"], description["statusReason"]) = (json!("Ignored"), json!(reason));
    }
    description
}
