//! Hashes the inputs of checks, to determine which stored results are valid.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::import_graph::ImportGraph;
use crate::digest::Digest;
use crate::incremental::{InputHasher, SnapshotBuilder};
use crate::model::{CheckRecord, CheckerRecord, EnabledMutant, InputKind, Key, ProgramRecord};

pub struct InputHashes {
    pub program_hash: Digest,
    /// For each mutated file, the hash of the file and its dependencies.
    file_hashes: HashMap<String, Digest>,
}

impl InputHashes {
    pub fn new(hasher: &InputHasher, program: &ProgramRecord) -> Self {
        let hash_content = |path: &str| hasher.hash_input(InputKind::Data, path).chain_bytes(path);
        let module_hashes: HashMap<_, _> = (program.files.par_iter())
            .map(|(path, module)| (path.as_str(), hash_content(path).chain_digest(Digest::hash_json(module))))
            .collect();
        let common_hash = program.settings_hash.chain_digest(hasher.hash_input(InputKind::Configs, ""));
        let graph = ImportGraph::new(program);
        let hash_file = |path: &str| {
            let dependencies = graph.list_dependencies(path).into_iter().filter_map(|path| module_hashes.get(path));
            common_hash.chain_digest(hash_content(path)).chain_digest(dependencies.copied().collect())
        };
        let modules_hash = program.files.keys().map(|path| module_hashes[path.as_str()]).collect();
        Self {
            // The file names are included because a new file could become part of the program.
            program_hash: common_hash.chain_digest(modules_hash).chain_digest(hasher.hash_script_paths(&[])),
            file_hashes: hasher.files.par_iter().map(|file| (file.path.clone(), hash_file(&file.path))).collect(),
        }
    }

    pub fn hash_inputs(&self, EnabledMutant { file, mutant, .. }: &EnabledMutant, depends_on_program: bool) -> Digest {
        let hash = Digest::hash_json(&(&mutant.span, &mutant.edit)).chain_digest(self.file_hashes[&file.path]);
        if depends_on_program { hash.chain_digest(self.program_hash) } else { hash }
    }

    /// Returns the first valid result in `records` for each of `mutants` that has one.
    pub fn find_valid_results<'m, 'r>(
        &self,
        mutants: impl Iterator<Item = &'m EnabledMutant<'m>>,
        records: impl Iterator<Item = &'r CheckerRecord> + Clone,
    ) -> BTreeMap<Key, CheckRecord> {
        let find_result = |mutant: &EnabledMutant| {
            let is_valid =
                |result: &&CheckRecord| result.input_hash.matches(self.hash_inputs(mutant, result.depends_on_program));
            let result = records.clone().filter_map(|record| record.results.get(&mutant.get_key())).find(is_valid)?;
            Some((mutant.get_key(), result.clone()))
        };
        mutants.filter_map(find_result).collect()
    }
}

/// Returns the newest run's records with the valid stored results. It starts no checker, and uses the stored program.
pub fn load_valid_checks(builder: &SnapshotBuilder) -> Vec<CheckerRecord> {
    let runs: Vec<_> = builder.list_previous_checks().collect();
    let validate_record = |newest: &CheckerRecord| {
        let records = runs.iter().copied().flatten().filter(|record| record.name == newest.name);
        let hashes = InputHashes::new(builder.hasher, &newest.program);
        CheckerRecord { results: hashes.find_valid_results(builder.mutants.iter(), records), ..newest.clone() }
    };
    runs.first().copied().into_iter().flatten().map(validate_record).collect()
}
