//! Backups for `inPlace`. They outlive a killed run, and the next run restores them.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::{Error, IoContext, Result};
use crate::platform::with_write_permission;

const BACKUP_DIRECTORY: &str = ".hotmut/backup";
/// Receives the files that are overwritten when the backups of a killed run are restored.
const REPLACED_DIRECTORY: &str = ".hotmut/replaced";
/// Lists the path of each backup. A backup's file name is its index in that list.
const MANIFEST_NAME: &str = "list.json";

/// Copies of the files that a run rewrites. Dropping the value restores them.
pub struct Backups {
    project_directory: PathBuf,
    _lock_file: File,
}

impl Backups {
    pub fn create(project_directory: &Path, paths: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let directory = project_directory.join(BACKUP_DIRECTORY);
        fs::create_dir_all(&directory).with_action("create", &directory)?;
        crate::project::create_state_directory(project_directory)?;
        let backups =
            Self { project_directory: project_directory.into(), _lock_file: lock_project(project_directory)? };
        let flush = |path: &Path| with_write_permission(path, || File::options().write(true).open(path)?.sync_all());
        let mut manifest = Vec::new();
        for (index, path) in paths.enumerate() {
            let backup = directory.join(index.to_string());
            fs::copy(&path, &backup).and_then(|_| flush(&backup)).with_action("back up", &path)?;
            manifest.push(pathdiff::diff_paths(path, project_directory));
        }
        // The manifest appears atomically, after every backup is complete and before any file is rewritten.
        let draft = directory.join("draft");
        fs::write(&draft, json!(manifest).to_string()).and_then(|()| flush(&draft)).with_action("write", &draft)?;
        fs::rename(&draft, directory.join(MANIFEST_NAME)).with_action("write", &directory).map(|()| backups)
    }
}

impl Drop for Backups {
    fn drop(&mut self) {
        // On failure the backups remain, and the next run reports the error.
        let _ = restore_files(&self.project_directory, false);
    }
}

/// Restores the files that a killed `inPlace` run left rewritten. Returns a message for each.
pub fn restore_backups(project_directory: &Path) -> Result<Vec<String>> {
    if !project_directory.join(BACKUP_DIRECTORY).exists() {
        return Ok(Vec::new());
    }
    lock_project(project_directory).and_then(|_lock_file| restore_files(project_directory, true))
}

fn lock_project(project_directory: &Path) -> Result<File> {
    const LOCKED: &str = "Another hotmut run is rewriting this project's files (\"inPlace\"). Wait for it to finish.";
    let path = project_directory.join(".hotmut/in-place.lock");
    let file = File::create(&path).with_action("create", &path)?;
    file.try_lock().map(|()| file).map_err(|_| Error::Config(LOCKED.into()))
}

/// With `saves_replaced`, each file is saved before it is overwritten, because the user may have edited it.
fn restore_files(project_directory: &Path, saves_replaced: bool) -> Result<Vec<String>> {
    let directory = project_directory.join(BACKUP_DIRECTORY);
    let manifest_path = directory.join(MANIFEST_NAME);
    let manifest: Vec<String> = match fs::read(&manifest_path) {
        // The run ended before it had rewritten any file.
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        content => serde_json::from_slice(&content.with_action("read", &manifest_path)?).map_err(|cause| {
            Error::Sandbox(format!(
                "An interrupted \"inPlace\" run may have left source files instrumented. They cannot be restored, because \
                 {BACKUP_DIRECTORY}/{MANIFEST_NAME}, which lists their paths, is damaged ({cause}). Restore them from \
                 version control or from the numbered copies in {BACKUP_DIRECTORY}, then delete that directory."
            ))
        })?,
    };
    let mut messages = Vec::new();
    for (index, name) in manifest.iter().enumerate() {
        let (backup, path) = (directory.join(index.to_string()), project_directory.join(name));
        let content = fs::read(&path).ok();
        if content == Some(fs::read(&backup).with_action("read", &backup)?) {
            continue;
        }
        if let Some(content) = content.filter(|_| saves_replaced) {
            let saved_path = format!("{REPLACED_DIRECTORY}/{}", name.replace(['/', '\\'], "-"));
            fs::create_dir_all(project_directory.join(REPLACED_DIRECTORY))
                .and_then(|()| fs::write(project_directory.join(&saved_path), content))
                .with_action("write", saved_path.as_ref())?;
            messages
                .push(format!("Restored {name} after an interrupted run. The replaced content is in {saved_path}."));
        }
        let parent = path.parent().unwrap_or(project_directory);
        fs::create_dir_all(parent).and_then(|()| fs::copy(&backup, &path)).with_action("restore", &path)?;
    }
    fs::remove_dir_all(&directory).with_action("remove", &directory).map(|()| messages)
}

#[test]
fn restores_on_drop_and_saves_the_replaced_content_after_a_killed_run() {
    let project = tempfile::tempdir().unwrap();
    let (directory, path) = (project.path(), project.path().join("a.js"));
    let rewrite_file = || {
        let backups = Backups::create(directory, [path.clone()].into_iter()).unwrap();
        fs::write(&path, "rewritten").map(|()| backups).unwrap()
    };
    fs::write(&path, "original").unwrap();
    let backups = rewrite_file();
    assert!(restore_backups(directory).unwrap_err().to_string().starts_with("Another hotmut run"));
    drop(backups);
    assert_eq!(fs::read_to_string(&path).unwrap(), "original");
    // A killed run releases its lock and does not drop its backups.
    std::mem::ManuallyDrop::new(rewrite_file())._lock_file.unlock().unwrap();
    assert_eq!(restore_backups(directory).unwrap().len(), 1);
    assert_eq!(fs::read_to_string(&path).unwrap(), "original");
    assert_eq!(fs::read_to_string(directory.join(".hotmut/replaced/a.js")).unwrap(), "rewritten");
}

#[test]
fn keeps_the_backups_if_their_manifest_is_damaged() {
    let project = tempfile::tempdir().unwrap();
    let directory = project.path().join(BACKUP_DIRECTORY);
    fs::create_dir_all(&directory).unwrap();
    fs::write(directory.join("0"), "original").unwrap();
    fs::write(directory.join(MANIFEST_NAME), "[\"a.j").unwrap();
    let message = restore_backups(project.path()).unwrap_err().to_string();
    assert!(message.contains("list.json, which lists their paths, is damaged"), "{message}");
    assert!(message.contains("then delete that directory") && !message.contains("permissions"), "{message}");
    assert_eq!(fs::read_to_string(directory.join("0")).unwrap(), "original");
}
