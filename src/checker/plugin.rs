//! Runs a Checker plugin that was written for StrykerJS.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::input_hashes::InputHashes;
use super::process::CheckerProcess;
use super::session::{Checker, CheckerSession};
use crate::error::Result;
use crate::model::{EnabledMutant, ProgramRecord};
use crate::parallel::map_in_parallel;
use crate::project::describe_files;
use crate::runner::serialize_plugin_mutant;

const INVALID_RESULTS_MESSAGE: &str =
    "Its \"check\" must return an object with a result for each mutant id, as required since StrykerJS 6.";

/// Handled by `js/checker/plugin.ts`, which passes the values to the plugin.
#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum PluginRequest {
    Open { name: String, context: Value },
    GroupMutants { mutants: Value },
    CheckMutants { mutants: Value },
}

#[derive(Deserialize)]
#[serde(tag = "status", rename_all = "camelCase")]
enum PluginResult {
    Passed,
    CompileError { reason: Option<String> },
}

pub struct PluginChecker<'a> {
    session: CheckerSession<'a>,
    processes: Vec<CheckerProcess<'a, PluginRequest>>,
    hashes: InputHashes,
}

impl<'a> PluginChecker<'a> {
    pub fn open(session: CheckerSession<'a>) -> Result<Self> {
        let (options, directory) = (session.checks.context.options, &session.checks.hasher.project.directory);
        let files = describe_files(options, &session.checks.context.request.mutate, directory)?;
        let context = json!({ "dir": directory, "options": options, "fileDescriptions": files });
        let request = PluginRequest::Open { name: session.name.to_owned(), context };
        let processes = CheckerProcess::create_pool(session, options.get_worker_count().div_ceil(2), &request);
        Ok(Self { session, processes, hashes: session.load_results(ProgramRecord::default()) })
    }
}

impl Checker for PluginChecker<'_> {
    fn check_mutants(&mut self, mutants: &[EnabledMutant]) -> Result<()> {
        let Self { session, processes, hashes } = self;
        let directory = &session.checks.hasher.project.directory;
        let serialize = |mutants: &[EnabledMutant]| {
            mutants.iter().map(|mutant| serialize_plugin_mutant(mutant.file, mutant.mutant, directory)).collect()
        };
        let groups: Vec<Vec<String>> =
            processes[0].call(&PluginRequest::GroupMutants { mutants: serialize(mutants) })?;
        let mut ungrouped: HashMap<_, _> =
            mutants.iter().map(|&mutant| (mutant.mutant.id.to_string(), mutant)).collect();
        let groups: Vec<Vec<_>> =
            groups.iter().map(|ids| ids.iter().filter_map(|id| ungrouped.remove(id)).collect()).collect();
        if let Some(id) = ungrouped.keys().min() {
            return Err(processes[0].create_error(&format!("Its \"group\" omitted mutant {id}.")));
        }
        map_in_parallel(processes, &groups, |process, group| {
            let response = process.call(&PluginRequest::CheckMutants { mutants: serialize(group) })?;
            let mut results: HashMap<String, PluginResult> =
                serde_json::from_value(response).map_err(|_| process.create_error(INVALID_RESULTS_MESSAGE))?;
            for mutant in group {
                let id = mutant.mutant.id.to_string();
                let reason = match results.remove(&id) {
                    Some(PluginResult::Passed) => None,
                    Some(PluginResult::CompileError { reason }) => Some(reason.unwrap_or_default()),
                    None => return Err(process.create_error(&format!("It returned no result for mutant {id}."))),
                };
                session.record_result(hashes, mutant, reason, false);
            }
            Ok(())
        })
        .map(drop)
    }
}
