//! Spawns a process whose writes are reported to the monitor.

use std::io;
use std::path::PathBuf;
use std::process::Child;
use std::sync::{Arc, OnceLock};

use super::monitor::{WriteMonitor, WriterId};
use crate::platform::{self, Confinement};

/// The mechanism that reports writes to the monitor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Interceptor {
    /// A seccomp filter, backed by Landlock.
    Seccomp,
    /// A preload in each Node process, backed by Landlock where it is available.
    PreloadWithLandlock,
    /// A preload without kernel confinement, so that tests can run setuid programs.
    Preload,
}

impl Interceptor {
    pub fn select(disables_confinement: bool) -> Self {
        if disables_confinement || std::env::var_os("HOTMUT_CONTAINMENT").is_some_and(|value| value == "node") {
            return Self::Preload;
        }
        if platform::can_intercept_system_calls() { Self::Seccomp } else { Self::PreloadWithLandlock }
    }
}

/// The write permissions with which a process is spawned.
#[derive(Clone)]
pub struct SpawnPermissions {
    pub writer_id: WriterId,
    pub monitor: Arc<WriteMonitor>,
    pub interceptor: Interceptor,
    /// Whether the monitor also detects reads of the originals of mutated files. This slows every `open`.
    pub reports_reads: bool,
    pub writable_directories: Option<Vec<PathBuf>>,
}

impl SpawnPermissions {
    /// Calls `spawn` so that the new process has these permissions.
    pub fn spawn(self, spawn: impl FnOnce() -> io::Result<Child> + Send) -> io::Result<Child> {
        let Self { monitor, interceptor, reports_reads, writable_directories, .. } = self;
        let process_id = Arc::<OnceLock<u32>>::default();
        let handler = (interceptor == Interceptor::Seccomp)
            .then(|| monitor.create_handler(self.writer_id, Arc::clone(&process_id)));
        let child = platform::spawn_confined(Confinement { handler, reports_reads, writable_directories }, spawn)?;
        // The system may have reused the process id of an earlier worker.
        monitor.lock_state().assigned_writers.remove(&child.id());
        process_id.get_or_init(|| child.id());
        Ok(child)
    }
}
