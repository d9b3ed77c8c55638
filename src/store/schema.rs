//! The tables of the store, and the encoding of their rows.

use rusqlite::types::Type;
use rusqlite::{Connection, Result, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ImportedKills;
use crate::digest::Digest;
use crate::model::{Counts, Snapshot};

pub const CREATE_TABLES: &str = "
    CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT NOT NULL, checksum TEXT NOT NULL);
    CREATE TABLE journal_entries (snapshot INTEGER NOT NULL, json TEXT NOT NULL, checksum TEXT NOT NULL);
    CREATE TABLE scores (json TEXT NOT NULL, checksum TEXT NOT NULL);
    CREATE TABLE run_summaries (json TEXT NOT NULL, checksum TEXT NOT NULL);
    CREATE TABLE imported_kills (json TEXT NOT NULL UNIQUE, checksum TEXT NOT NULL);";

/// The result of a run of the whole project.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScoreRecord {
    /// RFC 3339, in UTC.
    pub date: String,
    pub counts: Counts,
}

/// A run of the whole project that later runs can be compared with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunSummaryRecord {
    pub score: ScoreRecord,
    /// `None` if the files were not those of a commit.
    pub commit: Option<String>,
    /// The fingerprints of the undetected mutants.
    pub undetected: Vec<Digest>,
}

/// What a run reads from the store.
#[derive(Default)]
pub struct Contents {
    /// With their ids, the newest first.
    pub snapshots: Vec<(i64, Snapshot)>,
    /// The oldest first.
    pub scores: Vec<ScoreRecord>,
    pub imported_kills: ImportedKills,
}

impl Contents {
    pub fn read(connection: &Connection) -> Result<Self> {
        Ok(Self {
            snapshots: read_snapshots(connection, "journal_entries", Snapshot::apply)?,
            scores: read_table(connection, "scores")?,
            imported_kills: read_table(connection, "imported_kills")?,
        })
    }
}

pub fn read_format(connection: &Connection) -> Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// The snapshots with their ids, the newest first, each with its entries in `journal_table` applied.
pub fn read_snapshots<S: DeserializeOwned, Entry: DeserializeOwned>(
    connection: &Connection,
    journal_table: &str,
    apply: fn(&mut S, Entry),
) -> Result<Vec<(i64, S)>> {
    let mut journal =
        connection.prepare(&format!("SELECT json, checksum FROM {journal_table} WHERE snapshot = ? ORDER BY rowid"))?;
    let read_snapshot = |row: &Row| {
        let (id, mut snapshot) = (row.get(2)?, decode(row)?);
        journal.query_map([id], decode)?.try_for_each(|entry| entry.map(|entry| apply(&mut snapshot, entry)))?;
        Ok((id, snapshot))
    };
    connection
        .prepare("SELECT json, checksum, id FROM snapshots ORDER BY id DESC")?
        .query_map([], read_snapshot)?
        .collect()
}

/// In insertion order.
pub fn read_table<T: DeserializeOwned, C: FromIterator<T>>(connection: &Connection, table: &str) -> Result<C> {
    connection.prepare(&format!("SELECT json, checksum FROM {table} ORDER BY rowid"))?.query_map([], decode)?.collect()
}

/// Skips a record that a unique column already contains.
pub fn insert_records<T: Serialize>(
    connection: &Connection,
    table: &str,
    records: impl IntoIterator<Item = T>,
) -> Result<()> {
    let mut statement = connection.prepare(&format!("INSERT OR IGNORE INTO {table} (json, checksum) VALUES (?, ?)"))?;
    records.into_iter().try_for_each(|record| statement.execute(encode(&record)).map(drop))
}

/// The JSON and its checksum. SQLite detects damage to its own structures, but not to the values.
pub fn encode(record: &impl Serialize) -> (String, String) {
    let json = serde_json::to_string(record).expect("the records have only string and number keys");
    let checksum = compute_checksum(&json);
    (json, checksum)
}

fn compute_checksum(json: &str) -> String {
    serde_json::json!(Digest::hash_bytes(json)).to_string()
}

fn decode<T: DeserializeOwned>(row: &Row) -> Result<T> {
    let create_error = |cause| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, cause);
    let json = row.get_ref(0)?.as_str()?;
    if compute_checksum(json) != row.get_ref(1)?.as_str()? {
        return Err(create_error("checksum mismatch".into()));
    }
    serde_json::from_str(json).map_err(|cause| create_error(cause.into()))
}
