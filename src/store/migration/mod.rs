//! Converts format 1 to the current format. No other module knows format 1.
//!
//! Scores and run summaries are kept unchanged. Format 1's verdicts came from an engine with known faults, and its keys
//! and digests match none of the current ones. So a snapshot keeps only its scope, sources and mutants, and its kills
//! become [`ImportedKill`]s. Failure messages, test names and the digests of variables may reveal secrets, and are dropped.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, Result, Transaction, params};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::schema::{CREATE_TABLES, Contents, encode, insert_records, read_snapshots, read_table};
use super::{ImportedKill, ImportedKills, RunSummaryRecord};
use crate::digest::Digest;
use crate::model::{FileRecord, Key, MutantRecord, Snapshot};

pub const FORMAT: u32 = 1;

// Format 1's records, with only the fields that are converted. The current types are used where the JSON is the same,
// which the fixtures in `__test__/formats` verify.

#[derive(Deserialize)]
pub struct SnapshotV1 {
    mutate: BTreeSet<Vec<String>>,
    reported: Option<BTreeSet<Key>>,
    files: BTreeMap<String, FileV1>,
    #[serde(rename = "units")]
    groups: Vec<GroupV1>,
    verdicts: BTreeMap<Key, VerdictV1>,
}

#[derive(Deserialize)]
struct FileV1 {
    source: String,
    mutants: Vec<MutantRecord>,
}

#[derive(Deserialize)]
struct GroupV1 {
    tests: Vec<TestV1>,
}

#[derive(Deserialize)]
struct TestV1 {
    name: String,
}

#[derive(Deserialize)]
struct VerdictV1 {
    #[serde(rename = "evidence")]
    group_results: Vec<GroupResultV1>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupResultV1 {
    #[serde(rename = "unit")]
    group: usize,
    killers: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum JournalEntryV1 {
    Verdict(Key, VerdictV1),
    Withdrawn(Key),
    Disputed(Key),
    Used(IgnoredAny, IgnoredAny),
    Flaky(usize, usize, IgnoredAny),
    Discarded,
}

impl SnapshotV1 {
    fn apply(&mut self, entry: JournalEntryV1) {
        match entry {
            JournalEntryV1::Verdict(key, verdict) => _ = self.verdicts.insert(key, verdict),
            JournalEntryV1::Withdrawn(key) | JournalEntryV1::Disputed(key) => _ = self.verdicts.remove(&key),
            JournalEntryV1::Used(..) => {}
            JournalEntryV1::Flaky(group, test, _) => {
                let results = self.verdicts.values_mut().flat_map(|verdict| &mut verdict.group_results);
                for result in results.filter(|result| result.group == group) {
                    result.killers.retain(|&killer| killer != test);
                }
            }
            JournalEntryV1::Discarded => self.verdicts.clear(),
        }
    }

    fn find_killer_name(&self, key: Key) -> Option<&str> {
        let get_name =
            |result: &GroupResultV1| Some(&*self.groups.get(result.group)?.tests.get(*result.killers.first()?)?.name);
        self.verdicts.get(&key)?.group_results.iter().find_map(get_name)
    }

    /// Adds its kills to `kills`.
    pub fn convert(self, kills: &mut ImportedKills) -> Snapshot {
        for (path, file) in &self.files {
            for MutantRecord { key, location, mutator, .. } in &file.mutants {
                kills.extend(
                    self.find_killer_name(*key).map(|name| ImportedKill::new(path, location.start, mutator, name)),
                );
            }
        }
        let convert_file =
            |(path, FileV1 { source, mutants })| (path, FileRecord { source, functions: BTreeMap::new(), mutants });
        let files = self.files.into_iter().map(convert_file).collect();
        Snapshot { mutate: self.mutate, reported: self.reported, files, salt: Digest::UNKNOWN, ..Snapshot::default() }
    }
}

impl Snapshot {
    /// Whether it was converted from an older format, and so has no results and no valid keys. A run always sets a salt.
    pub fn is_migrated(&self) -> bool {
        self.salt == Digest::UNKNOWN
    }
}

/// Converts in memory, without modifying the file.
pub fn read_contents(connection: &Connection) -> Result<Contents> {
    let mut imported_kills = ImportedKills::new();
    let snapshots = read_snapshots(connection, "journal", SnapshotV1::apply)?;
    let snapshots = snapshots.into_iter().map(|(id, snapshot)| (id, snapshot.convert(&mut imported_kills))).collect();
    Ok(Contents { snapshots, scores: read_table(connection, "scores")?, imported_kills })
}

/// The earliest stores have no such table.
pub fn read_run_summaries(connection: &Connection) -> Result<Vec<RunSummaryRecord>> {
    if connection.table_exists(None, "milestones")? { read_table(connection, "milestones") } else { Ok(Vec::new()) }
}

/// Replaces the tables. Snapshots keep their ids, which a concurrent run may have read.
pub fn migrate(transaction: &Transaction) -> Result<()> {
    let Contents { snapshots, scores, imported_kills } = read_contents(transaction)?;
    // As in any other read of this table, a damaged row does not prevent the run.
    let run_summaries = read_run_summaries(transaction).unwrap_or_default();
    // The unused space of any page may contain a deleted failure message, so every page is freed and overwritten.
    transaction.pragma_update(None, "secure_delete", "ON")?;
    transaction.execute_batch(
        "DROP TABLE snapshots; DROP TABLE journal; DROP TABLE scores; DROP TABLE IF EXISTS milestones;",
    )?;
    transaction.execute_batch(CREATE_TABLES)?;
    // An older hotmut that is still running would create its table `journal` again, and then write format 1 records.
    // An index with that name makes its transaction fail.
    transaction.execute_batch("CREATE INDEX journal ON journal_entries (snapshot)")?;
    for (id, snapshot) in &snapshots {
        let (json, checksum) = encode(snapshot);
        transaction.execute("INSERT INTO snapshots VALUES (?, ?, ?)", params![id, json, checksum])?;
    }
    insert_records(transaction, "scores", scores)?;
    insert_records(transaction, "run_summaries", run_summaries)?;
    insert_records(transaction, "imported_kills", imported_kills)
}
