//! The locked directory that contains one project's sandboxes, its runners' caches and the files of the current run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use walkdir::WalkDir;

use super::eviction::{ReleaseRecord, evict_roots, try_lock_root};
use crate::config::{CleanTempDir, Options};
use crate::error::{IoContext, Result};
use crate::parallel::lock;
use crate::platform::{self, list_directory, remove_entry};
use crate::sandbox::{containment::monitor::WriteMonitor, tree::layout::Layout};

/// Determines which files of the shared sandbox are kept after the run.
#[derive(Default)]
pub struct Retention {
    pub layout: Arc<Mutex<Layout>>,
    pub byte_count: u64,
    /// Set if the runners' caches may contain the compiled text of a git-ignored file.
    pub discards_cache: bool,
}

pub struct SandboxRoot {
    pub directory: PathBuf,
    pub run_directory: PathBuf,
    pub cache_directory: PathBuf,
    pub monitor: Arc<WriteMonitor>,
    pub retention: Mutex<Retention>,
    project_directory: PathBuf,
    project_hash: u32,
    is_disposable: bool,
    lock_file: Option<File>,
}

impl SandboxRoot {
    /// Locks the project's first root that no other run has locked. Its path is stable, which keeps caches valid.
    pub fn acquire(project_directory: &Path, options: &Options) -> Result<Self> {
        let parent = platform::ensure_private_temp_directory()?;
        let project_hash = xxhash_rust::xxh3::xxh3_64(project_directory.as_os_str().as_encoded_bytes()) as u32;
        for slot in 0.. {
            let directory = parent.join(format!("{project_hash:08x}-{slot}"));
            let Some(lock_file) = try_lock_root(&directory).with_action("lock", &directory)? else { continue };
            let (run_directory, cache_directory) = (directory.join("run"), directory.join("cache"));
            let root = Self {
                monitor: WriteMonitor::new([run_directory.clone(), cache_directory.clone()]),
                retention: Mutex::default(),
                project_directory: project_directory.to_owned(),
                is_disposable: matches!(options.clean_temp_dir, CleanTempDir::Always(_)),
                lock_file: Some(lock_file),
                directory,
                run_directory,
                cache_directory,
                project_hash,
            };
            root.remove_run_files()?;
            for path in [&root.run_directory, &root.cache_directory] {
                fs::create_dir_all(path).with_action("create", path)?;
            }
            return Ok(root);
        }
        unreachable!("there are more slots than processes")
    }

    /// The base directory of a sandbox. `index` 0 is the shared sandbox. Its name occurs in no other text, so replacing
    /// the name moves a path, in any encoding, to another sandbox. `js/worker/standalone.ts` depends on its format.
    pub fn get_sandbox_directory(&self, index: usize) -> PathBuf {
        self.directory.join(format!("sandbox{index}-{:08x}", self.project_hash))
    }

    /// Removes everything except the shared sandbox and the cache.
    fn remove_run_files(&self) -> Result<()> {
        let is_kept = |path: &PathBuf| *path == self.get_sandbox_directory(0) || *path == self.cache_directory;
        let paths = list_directory(&self.directory).map(|entry| entry.path());
        paths.filter(|path| !is_kept(path)).try_for_each(|path| remove_entry(&path))
    }

    /// Removes the transient files, then writes the record that allows the root to be kept.
    fn release(&self) -> Result<()> {
        self.remove_run_files()?;
        let Retention { layout, byte_count, discards_cache } = &*lock(&self.retention);
        let layout = lock(layout);
        // This must come first: it removes links that have replaced directories above the copies.
        layout.remove_unexpected(&self.get_sandbox_directory(0))?;
        let copies = layout.transient_paths.union(&layout.isolated_paths).map(|original| layout.locate(original));
        copies.filter(|copy| layout.find_changed_ancestor(copy) == copy).try_for_each(|copy| remove_entry(&copy))?;
        if *discards_cache {
            remove_entry(&self.cache_directory)?;
        }
        let cached = WalkDir::new(&self.cache_directory).into_iter().flatten().flat_map(|entry| entry.metadata());
        let byte_count = byte_count + cached.map(|metadata| metadata.len()).sum::<u64>();
        ReleaseRecord { project_directory: self.project_directory.clone(), byte_count }.write(&self.directory)
    }
}

impl Drop for SandboxRoot {
    fn drop(&mut self) {
        self.monitor.close();
        // A root that is not released is evicted, by this run or a later one.
        if !self.is_disposable {
            drop(self.release());
        }
        self.lock_file = None;
        self.directory.parent().into_iter().for_each(evict_roots);
    }
}
