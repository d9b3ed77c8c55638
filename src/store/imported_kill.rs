//! Kills from an older hotmut or another tool. They cannot be reused, and only say which test to run first.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::model::{Position, Snapshot};

pub type ImportedKills = BTreeSet<ImportedKill>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportedKill {
    file: String,
    start: Position,
    mutator: String,
    /// A digest, because the name has not been redacted and may contain a secret.
    pub test_name_digest: Digest,
}

impl ImportedKill {
    pub(super) fn new(file: &str, start: Position, mutator: &str, test_name: &str) -> Self {
        let (file, mutator) = (file.to_owned(), mutator.to_owned());
        Self { file, start, mutator, test_name_digest: Self::hash_test_name(test_name) }
    }

    pub fn hash_test_name(name: &str) -> Digest {
        // Versions of Vitest join the parts of a name differently.
        Digest::hash_bytes(name.replace(" > ", " "))
    }

    /// The file, start position and mutator. The kill applies to every mutant that has all three.
    pub fn get_target(&self) -> (&str, Position, &str) {
        (&self.file, self.start, &self.mutator)
    }
}

/// Removes and returns the `kills` whose mutants all have a status in `snapshot`. A kill with no mutant there is
/// obsolete only if `snapshot` `is_whole`.
pub(super) fn extract_obsolete(kills: &mut ImportedKills, snapshot: &Snapshot, is_whole: bool) -> Vec<ImportedKill> {
    if kills.is_empty() {
        return Vec::new();
    }
    let mut is_decided = BTreeMap::new();
    for (path, file) in &snapshot.files {
        for mutant in &file.mutants {
            let target = (path.as_str(), mutant.location.start, mutant.mutator.as_str());
            *is_decided.entry(target).or_insert(true) &=
                mutant.ignored.is_some() || snapshot.get_status(mutant.key).is_some();
        }
    }
    kills.extract_if(.., |kill| is_decided.get(&kill.get_target()).copied().unwrap_or(is_whole)).collect()
}
