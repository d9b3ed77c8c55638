//! Locks sandbox roots, and removes those that are orphaned, expired, or over the size limit.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result};
use crate::platform::{list_directory, remove_entry};

const MAX_AGE: Duration = Duration::from_hours(7 * 24);
/// The limit for all kept roots of one user.
const MAX_TOTAL_BYTES: u64 = 2 << 30;
const RECORD_NAME: &str = "kept.json";

/// Marks a root whose run has ended and removed its transient files. A root without one may contain secrets.
#[derive(Serialize, Deserialize)]
pub struct ReleaseRecord {
    pub project_directory: PathBuf,
    pub byte_count: u64,
}

impl ReleaseRecord {
    pub fn write(&self, root: &Path) -> Result<()> {
        let path = root.join(RECORD_NAME);
        fs::write(&path, serde_json::to_vec(self).unwrap_or_default()).with_action("write", &path)
    }

    fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(root.join(RECORD_NAME)).ok()?).ok()
    }
}

fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(path)
}

/// Prevents one process from removing a root's lock file while another has opened it and not yet locked it.
fn lock_parent(root: &Path) -> io::Result<File> {
    let file = open_lock_file(&root.with_file_name("lock"))?;
    file.lock().map(|()| file)
}

/// Locks `root` until the returned file is closed, or the process exits. `None` if another run has locked it.
pub fn try_lock_root(root: &Path) -> io::Result<Option<File>> {
    let _parent_lock = lock_parent(root)?;
    let file = open_lock_file(&root.with_extension("lock"))?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        result => Ok(result.map(|()| Some(file))?),
    }
}

/// Keeps the most recently used roots in `parent` that fit in `MAX_TOTAL_BYTES`, and those that are locked.
pub fn evict_roots(parent: &Path) {
    let get_last_use = |root: &Path| root.metadata().and_then(|metadata| metadata.modified()).unwrap_or(UNIX_EPOCH);
    let paths = list_directory(parent).map(|entry| entry.path());
    let roots = paths.filter(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "lock"));
    let mut roots = Vec::from_iter(roots.map(|path| path.with_extension("")).collect::<BTreeSet<_>>());
    roots.sort_by_cached_key(|root| Reverse(get_last_use(root)));
    let mut free_bytes = MAX_TOTAL_BYTES;
    for root in roots {
        let is_recent = get_last_use(&root).elapsed().unwrap_or_default() <= MAX_AGE;
        let record = ReleaseRecord::read(&root).filter(|record| is_recent && record.project_directory.is_dir());
        match record.and_then(|record| free_bytes.checked_sub(record.byte_count)) {
            Some(remaining_bytes) => free_bytes = remaining_bytes,
            // A failed removal is retried after the next run.
            None => drop(remove_root(&root)),
        }
    }
}

fn remove_root(root: &Path) -> io::Result<()> {
    let Some(_lock) = try_lock_root(root)? else { return Ok(()) };
    remove_entry(root).map_err(io::Error::other)?;
    let _parent_lock = lock_parent(root)?;
    fs::remove_file(root.with_extension("lock"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_recent_released_roots_of_existing_projects_within_the_size_limit() {
        let parent = tempfile::tempdir().unwrap();
        let create_root = |name: &str, age_hours: u64, record: Option<(&str, u64)>| {
            let root = parent.path().join(name);
            fs::create_dir(&root).unwrap();
            if let Some((project, byte_count)) = record {
                ReleaseRecord { project_directory: parent.path().join(project), byte_count }.write(&root).unwrap();
            }
            let modified = std::time::SystemTime::now() - Duration::from_hours(age_hours);
            fs::set_times(&root, fs::FileTimes::new().set_modified(modified)).unwrap();
            root
        };
        create_root("newest", 1, Some((".", MAX_TOTAL_BYTES - 10)));
        create_root("over-the-limit", 2, Some((".", 11)));
        create_root("fitting", 3, Some((".", 10)));
        create_root("old", 8 * 24, Some((".", 0)));
        create_root("orphaned", 0, Some(("deleted", 0)));
        create_root("killed", 0, None);
        let _lock = try_lock_root(&create_root("running", 0, None)).unwrap().unwrap();
        evict_roots(parent.path());
        let names: BTreeSet<_> = list_directory(parent.path()).map(|entry| entry.file_name()).collect();
        assert_eq!(Vec::from_iter(names), ["fitting", "lock", "newest", "running", "running.lock"]);
    }
}
