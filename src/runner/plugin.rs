//! Serializes mutants in the format of StrykerJS's plugin API.

use std::path::Path;

use serde_json::{Value, json};

use crate::model::{Mutant, MutatedFile, Placement};
use crate::project::serialize_plugin_location;
use crate::sandbox::Sandbox;

pub fn serialize_plugin_mutant(file: &MutatedFile, mutant: &Mutant, project_directory: &Path) -> Value {
    json!({
        "id": mutant.id.to_string(),
        "fileName": project_directory.join(&file.path),
        "location": serialize_plugin_location(mutant.location),
        "mutatorName": mutant.mutator,
        "replacement": mutant.replacement,
    })
}

/// Lists the mutants in the schemata with their switch indexes, for `js/worker/node/stryker-runtime.ts`.
pub fn serialize_plugin_mutant_table(files: &[MutatedFile], project_directory: &Path, sandbox: &Sandbox) -> Value {
    let serialize = |file: &MutatedFile, mutant: &Mutant| {
        Some(json!({
            "fileKey": file.key,
            "switchIndex": mutant.placement.switch_index()?,
            "variant": if let Placement::Switch { variant, .. } = mutant.placement { variant } else { 0 },
            "isDiverging": mutant.alters_loop_termination,
            "sandboxFileName": sandbox.resolve_path(&file.path),
            "mutant": serialize_plugin_mutant(file, mutant, project_directory),
        }))
    };
    files.iter().flat_map(|file| file.mutants.iter().filter_map(move |mutant| serialize(file, mutant))).collect()
}
