//! The idle processes, and the resources for starting more. They borrow nothing, so they can be kept between runs.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use crate::error::{Error, Result};
use crate::platform::ProcessGroups;
use crate::process::{Connection, IpcServer, kill_by_variable};

/// Names the run's directory of shared files, and identifies every process of the run.
pub const RUN_DIRECTORY_VARIABLE: &str = "HOTMUT_RUN_DIR";

pub struct WorkerPool {
    /// The process that will discover the test groups.
    pub first_process: Mutex<Option<Connection>>,
    /// The workers that have not loaded any tests.
    pub idle_workers: Mutex<Vec<Connection>>,
    pub server: IpcServer,
    pub next_spawn_id: AtomicU64,
    pub process_groups: ProcessGroups,
    run_directory: PathBuf,
}

impl WorkerPool {
    pub fn new(run_directory: &Path) -> Result<Self> {
        let to_error = |cause| Error::Runner(format!("Cannot start a process: {cause}."));
        Ok(Self {
            process_groups: ProcessGroups::new().map_err(to_error)?,
            server: IpcServer::open(&run_directory.join("s"))?,
            first_process: Mutex::default(),
            idle_workers: Mutex::default(),
            next_spawn_id: AtomicU64::new(0),
            run_directory: run_directory.to_owned(),
        })
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        kill_by_variable(&format!("{RUN_DIRECTORY_VARIABLE}={}", self.run_directory.display()));
    }
}
