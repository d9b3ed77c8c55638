//! The SQLite file. A run saves its snapshot once the baseline has passed, and then a journal of changes to it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};

use super::imported_kill::extract_obsolete;
use super::schema::{CREATE_TABLES, Contents, encode, insert_records, read_format, read_table};
use super::{FORMAT, ImportedKills, RunSummaryRecord, ScoreRecord, create_newer_format_error, migration};
use crate::error::{Error, IoContext, Result};
use crate::model::{JournalEntry, Snapshot};
use crate::project::create_state_directory;

const STORE_PATH: &str = ".hotmut/state.db";

/// Keeps the last two, and the last of each of 50 commits.
const DELETE_OLD_RUN_SUMMARIES: &str = "
    DELETE FROM run_summaries WHERE rowid NOT IN (SELECT rowid FROM run_summaries ORDER BY rowid DESC LIMIT 2) AND rowid NOT IN
    (SELECT max(rowid) AS id FROM run_summaries WHERE json ->> 'commit' NOTNULL GROUP BY json ->> 'commit' ORDER BY id DESC LIMIT 50)";

pub struct Store {
    path: PathBuf,
    /// With their ids, the newest first.
    pub snapshots: Vec<(i64, Snapshot)>,
    /// The oldest first.
    pub scores: Vec<ScoreRecord>,
    /// Each is saved with the snapshots until its mutants have a status.
    pub imported_kills: ImportedKills,
    /// `None` until the first write, so that reading neither creates nor migrates the file.
    connection: Option<Connection>,
    /// The id of the snapshot that this run has saved.
    saved_id: Option<i64>,
}

enum LoadError {
    /// With the cause.
    Damaged(String),
    Other(Error),
}

impl Store {
    /// Reads a project's store, if it has one. A damaged file is renamed, and a warning about that is returned.
    pub fn open(project_directory: &Path) -> Result<(Self, Option<String>)> {
        let path = &project_directory.join(STORE_PATH);
        let cause = match path.exists().then(|| load(path)).transpose() {
            Ok(contents) => return Ok((Self::new(path, contents.unwrap_or_default()), None)),
            Err(LoadError::Other(error)) => return Err(error),
            Err(LoadError::Damaged(cause)) => cause,
        };
        let timestamp = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "");
        let name = format!("state.db.damaged-{timestamp}");
        std::fs::rename(path, path.with_file_name(&name)).with_action("rename the damaged", path)?;
        let warning =
            format!("The store is damaged ({cause}). It is set aside as .hotmut/{name}, and nothing in it is reused.");
        Ok((Self::new(path, Contents::default()), Some(warning)))
    }

    /// Reads the newest snapshot of the store at `path`, and never modifies the file.
    pub fn read_newest_snapshot(path: &Path) -> Result<Option<Snapshot>> {
        match load(path) {
            Ok(contents) => Ok(contents.snapshots.into_iter().next().map(|(_, snapshot)| snapshot)),
            Err(LoadError::Other(error)) => Err(error),
            Err(LoadError::Damaged(cause)) => {
                Err(Error::Config(format!("{} is damaged ({cause}). Run that shard again.", path.display())))
            }
        }
    }

    /// The oldest first. A missing or damaged store has none.
    pub fn read_run_summaries(project_directory: &Path) -> Vec<RunSummaryRecord> {
        let read = |mut connection: Connection| {
            let transaction = connection.transaction()?;
            match read_format(&transaction)? {
                migration::FORMAT => migration::read_run_summaries(&transaction),
                _ => read_table(&transaction, "run_summaries"),
            }
        };
        let path = project_directory.join(STORE_PATH);
        connect(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).and_then(read).unwrap_or_default()
    }

    fn new(path: &Path, Contents { snapshots, scores, imported_kills }: Contents) -> Self {
        Self { path: path.to_owned(), snapshots, scores, imported_kills, connection: None, saved_id: None }
    }

    /// Replaces this run's saved snapshot and the `superseded` ones. `is_whole` if it has all mutants of the project.
    pub fn save(&mut self, snapshot: &Snapshot, superseded: &[i64], is_whole: bool) -> Result<()> {
        let obsolete_kills = extract_obsolete(&mut self.imported_kills, snapshot, is_whole);
        let (row, saved_id, kills) = (encode(snapshot), self.saved_id, self.imported_kills.clone());
        self.saved_id = Some(self.write(true, |connection| {
            let transaction = connection.transaction()?;
            for id in superseded.iter().chain(&saved_id) {
                transaction.execute("DELETE FROM snapshots WHERE id = ?", [id])?;
            }
            transaction.execute("DELETE FROM journal_entries WHERE snapshot NOT IN (SELECT id FROM snapshots)", [])?;
            for kill in &obsolete_kills {
                transaction.prepare_cached("DELETE FROM imported_kills WHERE json = ?")?.execute([encode(kill).0])?;
            }
            insert_records(&transaction, "imported_kills", kills)?;
            transaction.execute("INSERT INTO snapshots (json, checksum) VALUES (?, ?)", row)?;
            let id = transaction.last_insert_rowid();
            transaction.commit().map(|()| id)
        })?);
        Ok(())
    }

    pub fn has_saved(&self) -> bool {
        self.saved_id.is_some()
    }

    /// Once this returns, `entry` persists even after `kill -9`.
    pub fn append(&mut self, entry: &JournalEntry) -> Result<()> {
        let ((json, checksum), saved_id) = (encode(entry), self.saved_id);
        self.write(false, |connection| {
            let mut statement = connection.prepare_cached("INSERT INTO journal_entries VALUES (?, ?, ?)")?;
            statement.execute(params![saved_id, json, checksum]).map(drop)
        })
    }

    /// Also adds its score to the history.
    pub fn add_run_summary(&mut self, summary: &RunSummaryRecord) -> Result<()> {
        self.write(true, |connection| {
            let transaction = connection.transaction()?;
            insert_records(&transaction, "scores", [&summary.score])?;
            insert_records(&transaction, "run_summaries", [summary])?;
            transaction.execute(DELETE_OLD_RUN_SUMMARIES, [])?;
            transaction.commit()
        })
    }

    /// Unless `is_durable`, it does not wait for the disk, which would take longer than most verdicts do.
    fn write<T>(&mut self, is_durable: bool, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let path = &self.path;
        let to_error =
            |error: rusqlite::Error| Error::Io { action: "write", path: path.clone(), cause: error.to_string() };
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => {
                path.ancestors().nth(2).map(create_state_directory).transpose()?;
                let mut connection = connect(path, OpenFlags::default()).map_err(to_error)?;
                match initialize(&mut connection).map_err(to_error)? {
                    format if format > FORMAT => return Err(create_newer_format_error(path, format)),
                    _ => none.insert(connection),
                }
            }
        };
        let result = connection.pragma_update(None, "synchronous", u8::from(is_durable));
        result.and_then(|()| work(connection)).map_err(to_error)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // This removes the empty rollback journal.
        _ = self.connection.as_ref().map(|connection| connection.pragma_update(None, "journal_mode", "DELETE"));
    }
}

fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, flags - OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(Duration::from_secs(60)).map(|()| connection)
}

fn load(path: &Path) -> Result<Contents, LoadError> {
    let classify = |error: rusqlite::Error| match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
            LoadError::Damaged(error.to_string())
        }
        Some(_) => LoadError::Other(Error::Io { action: "read", path: path.to_owned(), cause: error.to_string() }),
    };
    let mut connection = connect(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE).map_err(classify)?;
    let transaction = connection.transaction().map_err(classify)?;
    let format = read_format(&transaction).map_err(classify)?;
    if format > FORMAT {
        return Err(LoadError::Other(create_newer_format_error(path, format)));
    }
    let check: String = transaction.pragma_query_value(None, "quick_check", |row| row.get(0)).map_err(classify)?;
    match format {
        _ if check != "ok" => Err(LoadError::Damaged(check.lines().last().unwrap_or_default().to_owned())),
        // Another run has created the file, but not yet its tables.
        0 if transaction.pragma_query_value(None, "schema_version", |row| row.get(0)) == Ok(0) => {
            Ok(Contents::default())
        }
        migration::FORMAT => migration::read_contents(&transaction).map_err(classify),
        _ => Contents::read(&transaction).map_err(classify),
    }
}

/// Prepares `connection` for writing, and creates or migrates the tables. Returns the format that the file had.
fn initialize(connection: &mut Connection) -> rusqlite::Result<u32> {
    // A power failure must not interrupt a migration, whereas a new file has nothing to lose.
    connection.execute_batch(match read_format(connection)? {
        0 => "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;",
        _ => "PRAGMA synchronous = FULL;",
    })?;
    // Unlike a write-ahead log, a rollback journal leaves the main file complete, so that it can be copied.
    connection.pragma_update(None, "journal_mode", "TRUNCATE")?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    let transaction = connection.transaction()?;
    // Another run may have created or migrated the tables before this one got the lock.
    let format = read_format(&transaction)?;
    match format {
        0 => transaction.execute_batch(CREATE_TABLES)?,
        migration::FORMAT => migration::migrate(&transaction)?,
        _ => {}
    }
    if format < FORMAT {
        transaction.pragma_update(None, "user_version", FORMAT)?;
    }
    transaction.commit()?;
    connection.pragma_update(None, "secure_delete", "FAST").map(|()| format)
}
