//! The order in which mutants and tests run.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::requests::MutantRequests;
use crate::config::{LogLevel, read_json};
use crate::error::{Error, Result};
use crate::incremental::InputHasher;
use crate::model::{EnabledMutant, GroupIndex, MutantIndex, Snapshot, TestIndex};
use crate::paths::normalize_path;
use crate::report::RunContext;
use crate::store::{ImportedKill, ImportedKills};

/// Within a batch, kills are decided before passes. Small batches keep a partial score fair, and cost more loads.
const BATCH_SIZE_PER_WORKER: usize = 24;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "file-prio", default)]
    priority_files: Vec<String>,
}

pub struct Priorities {
    /// The rank of each file that is tested before the others.
    ranks: HashMap<String, usize>,
    batch_size: usize,
}

impl Priorities {
    pub fn new(hasher: &InputHasher, context: &RunContext) -> Result<Self> {
        let (project, mut ranks) = (hasher.project, HashMap::new());
        if let Some(name) = &context.options.metadata {
            let Metadata { priority_files } = serde_json::from_value(read_json(&project.directory.join(name))?.into())
                .map_err(|cause| Error::Config(format!("\"file-prio\" in {name} must be a list of paths: {cause}.")))?;
            for path in priority_files {
                let path = normalize_path(&project.get_relative_path(&project.directory.join(path)));
                if hasher.get_mutated_file(&path).is_none() {
                    context.log(LogLevel::Warn, &format!("{name} gives priority to {path}, which is not mutated."));
                }
                let rank = ranks.len();
                ranks.entry(path).or_insert(rank);
            }
        }
        let has_budget = context.request.max_runtime.is_some() || context.request.max_alive.is_some();
        let batch_size =
            if has_budget { BATCH_SIZE_PER_WORKER * context.options.get_worker_count() } else { usize::MAX };
        Ok(Self { ranks, batch_size })
    }

    pub fn create_batches(&self, mut mutants: Vec<MutantIndex>, requests: &MutantRequests) -> Vec<Vec<MutantIndex>> {
        let get_rank =
            |&mutant: &MutantIndex| self.ranks.get(&requests[mutant].mutant.file.path).copied().unwrap_or(usize::MAX);
        mutants.sort_by_key(get_rank);
        let ranks = mutants.chunk_by(|a, b| get_rank(a) == get_rank(b));
        ranks.flat_map(|mutants| mutants.chunks(self.batch_size)).map(Vec::from).collect()
    }
}

/// Matches `kills` with the current mutants by location, and with the current tests by name.
pub fn match_imported_kills(
    kills: &ImportedKills,
    requests: &MutantRequests,
    snapshot: &Snapshot,
) -> Vec<(MutantIndex, GroupIndex, TestIndex)> {
    if kills.is_empty() {
        return Vec::new();
    }
    let mut tests = HashMap::new();
    for (group, record) in snapshot.groups.iter_enumerated() {
        let digests = record.tests.iter().map(|test| ImportedKill::hash_test_name(&test.name));
        tests.extend(digests.zip(record.tests.indices().map(|test| (group, test))));
    }
    let killers: BTreeMap<_, _> =
        kills.iter().filter_map(|kill| Some((kill.get_target(), *tests.get(&kill.test_name_digest)?))).collect();
    let find_killer = |EnabledMutant { index, file, mutant, .. }| {
        let &(group, test) = killers.get(&(file.path.as_str(), mutant.location.start, mutant.mutator))?;
        Some((index, group, test))
    };
    requests.iter().map(|request| request.mutant).filter_map(find_killer).collect()
}
