use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::model::{Status, Verdict};
use crate::store::{ReportFile, Store};

/// It has three scores, a snapshot of `src/math.js`, and a newer one of `src/text.js` with one kill in its journal.
const INTERRUPTED: &str = "1-interrupted.db";

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("__test__/formats").join(name)
}

struct TestProject(TempDir);

impl TestProject {
    fn new(fixture_name: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        std::fs::create_dir(project.0.path().join(".hotmut")).unwrap();
        std::fs::copy(get_fixture_path(fixture_name), project.get_store_path()).unwrap();
        project
    }

    fn get_store_path(&self) -> PathBuf {
        self.0.path().join(".hotmut/state.db")
    }

    fn read_bytes(&self) -> Vec<u8> {
        std::fs::read(self.get_store_path()).unwrap()
    }

    fn connect(&self) -> Connection {
        Connection::open(self.get_store_path()).unwrap()
    }

    fn open_store(&self) -> Store {
        let (store, warning) = Store::open(self.0.path()).unwrap();
        assert_eq!(warning, None);
        store
    }

    fn read_history(&self) -> Value {
        json!([self.open_store().scores, Store::read_run_summaries(self.0.path())])
    }

    fn save_empty_snapshot(&self) {
        self.open_store().save(&create_empty_snapshot(), &[], false).unwrap();
    }

    fn append_entry(&self, snapshot_id: i64, entry: &Value) {
        let (json, checksum) = encode(entry);
        self.connect().execute("INSERT INTO journal VALUES (?, ?, ?)", params![snapshot_id, json, checksum]).unwrap();
    }
}

fn create_empty_snapshot() -> Snapshot {
    Snapshot { salt: Digest::hash_bytes("salt"), ..Snapshot::default() }
}

fn count_kills(kills: &ImportedKills, test_name: &str) -> usize {
    kills.iter().filter(|kill| kill.test_name_digest == ImportedKill::hash_test_name(test_name)).count()
}

#[test]
fn reads_kills_from_snapshots_and_journals_without_modifying_the_file() {
    let project = TestProject::new(INTERRUPTED);
    let store = project.open_store();
    assert_eq!(["adds", "is adult", "greets"].map(|name| count_kills(&store.imported_kills, name)), [2, 3, 1]);
    let paths: Vec<_> = store.snapshots.iter().flat_map(|(_, snapshot)| snapshot.files.keys()).collect();
    assert_eq!(paths, ["src/text.js", "src/math.js"]);
    assert!(store.snapshots.iter().all(|(_, snapshot)| snapshot.is_migrated() && snapshot.verdicts.is_empty()));
    assert_eq!((store.scores.len(), Store::read_run_summaries(project.0.path()).len()), (3, 3));
    drop(store);
    assert!(project.read_bytes() == std::fs::read(get_fixture_path(INTERRUPTED)).unwrap());
}

#[test]
fn applies_each_kind_of_journal_entry() {
    for (entry, expected_count) in [
        (json!({ "withdrawn": 632_727_946_344_607_u64 }), 4),
        (json!({ "disputed": 632_727_946_344_607_u64 }), 4),
        (json!({ "used": [null, { "data": { "a.txt": 1 } }] }), 5),
        (json!({ "flaky": [0, 1, 1_799_075_700_999_u64] }), 2),
        (json!("discarded"), 0),
    ] {
        let project = TestProject::new("1.db");
        project.append_entry(2, &entry);
        assert_eq!(project.open_store().imported_kills.len(), expected_count, "{entry}");
    }
}

#[test]
fn the_first_write_keeps_the_history_the_snapshots_and_the_kills() {
    for name in ["1.db", INTERRUPTED] {
        let project = TestProject::new(name);
        let (expected, expected_history) = (project.open_store(), project.read_history());
        project.save_empty_snapshot();
        let store = project.open_store();
        assert_eq!(crate::store::schema::read_format(&project.connect()), Ok(crate::store::FORMAT));
        assert_eq!(project.read_history(), expected_history);
        assert_eq!((&store.snapshots[1..], &store.imported_kills), (&expected.snapshots[..], &expected.imported_kills));
    }
}

#[test]
fn leaves_no_failure_message_or_test_name_in_the_file() {
    let project = TestProject::new(INTERRUPTED);
    // Deleted rows of several sizes leave text in the unused space of pages that are still in use.
    let connection = project.connect();
    connection.pragma_update(None, "secure_delete", "OFF").unwrap();
    for (table, count) in [("scores", 20), ("milestones", 300), ("snapshots", 5000)] {
        let row = encode(&"hunter2 ".repeat(count));
        connection.execute(&format!("INSERT INTO {table} (json, checksum) VALUES (?, ?)"), row).unwrap();
        connection.execute(&format!("DELETE FROM {table} WHERE json LIKE '\"hunter2%'"), []).unwrap();
    }
    let list_secrets = || {
        let text = String::from_utf8_lossy_owned(project.read_bytes());
        ["hunter2", "AssertionError", "is adult"].map(|secret| text.contains(secret))
    };
    assert_eq!(list_secrets(), [true; 3]);
    project.save_empty_snapshot();
    assert_eq!(list_secrets(), [false; 3]);
}

#[test]
fn a_kill_is_kept_until_all_of_its_mutants_have_a_status() {
    let project = TestProject::new(INTERRUPTED);
    let mut snapshot = Snapshot { salt: Digest::hash_bytes("salt"), ..project.open_store().snapshots[1].1.clone() };
    let keys: Vec<_> = snapshot.mutants().map(|mutant| mutant.key).collect();
    // Mutants 3 and 4 share a kill. The kill in `src/text.js` has no mutant in this snapshot.
    for (decided_count, is_whole, expected_count) in
        [(0, false, 6), (4, false, 3), (5, false, 2), (5, true, 1), (7, true, 0)]
    {
        snapshot.verdicts =
            keys[..decided_count].iter().map(|&key| (key, Verdict::new(Status::Killed, Digest::UNKNOWN))).collect();
        project.open_store().save(&snapshot, &[], is_whole).unwrap();
        assert_eq!(project.open_store().imported_kills.len(), expected_count, "{decided_count} decided");
    }
}

#[test]
fn a_failed_migration_changes_nothing() {
    let project = TestProject::new(INTERRUPTED);
    // The conflict arises after the old tables have been dropped.
    project.connect().execute_batch("CREATE TABLE imported_kills (json)").unwrap();
    let expected_bytes = project.read_bytes();
    assert!(project.open_store().save(&create_empty_snapshot(), &[], false).is_err());
    assert!(project.read_bytes() == expected_bytes);
}

#[test]
fn concurrent_runs_migrate_once() {
    let project = TestProject::new(INTERRUPTED);
    let (expected_history, stores) = (project.read_history(), [(); 4].map(|()| project.open_store()));
    std::thread::scope(|scope| {
        for mut store in stores {
            scope.spawn(move || store.save(&create_empty_snapshot(), &[store.snapshots[0].0], false).unwrap());
        }
    });
    let store = project.open_store();
    assert_eq!((store.snapshots.len(), store.imported_kills.len()), (1 + 4, 6));
    assert_eq!(project.read_history(), expected_history);
}

#[test]
fn an_older_hotmut_cannot_write_to_a_migrated_store() {
    let project = TestProject::new("1.db");
    project.save_empty_snapshot();
    // One statement from each of its transactions.
    for statement in [
        "CREATE TABLE IF NOT EXISTS journal (snapshot, json, checksum)",
        "DELETE FROM journal WHERE snapshot NOT IN (SELECT id FROM snapshots)",
        "INSERT INTO journal VALUES (1, '', '')",
        "INSERT INTO milestones VALUES ('', '')",
    ] {
        assert!(project.connect().execute_batch(statement).is_err(), "{statement}");
    }
}

#[test]
fn reads_incremental_files_and_shard_reports() {
    for (name, expected_count) in [("1.json", 5), ("1-shard.json", 4)] {
        let Ok(ReportFile::Own(snapshot, kills)) = ReportFile::read(&get_fixture_path(name)) else { panic!("{name}") };
        assert!(snapshot.is_migrated() && snapshot.verdicts.is_empty());
        assert_eq!((snapshot.mutants().count(), kills.len()), (7, expected_count), "{name}");
    }
}
