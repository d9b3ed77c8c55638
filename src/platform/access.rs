//! The operations that an interceptor reports before a process performs them.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    /// Opens a file for reading.
    Read,
    /// Opens a file for writing, and creates it if it is missing.
    Write,
    /// Changes the content or the attributes of an existing file.
    Modify,
    /// Changes the attributes of a directory entry, or makes it the source of a hard link.
    ModifyEntry,
    /// Creates a directory entry, and fails if it exists.
    Create,
    /// Creates or overwrites a directory entry.
    Replace,
    Remove,
    /// Binds a fixed network port. It has no path.
    BindPort,
    /// Starts a process or loads an addon whose writes the interceptor cannot observe. It has no path.
    Unobserved,
}

impl Operation {
    /// Whether the operation acts on the target of a symbolic link instead of the link.
    pub fn follows_links(self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Modify)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Access {
    pub operation: Operation,
    /// Absolute. Its symbolic links are not resolved.
    #[serde(default)]
    pub path: PathBuf,
}

/// Takes a thread id and an access, and returns whether the access is allowed.
pub type AccessHandler = Box<dyn Fn(u32, &Access) -> bool + Send>;

/// The restrictions that the kernel enforces on a new process and all of its descendants.
#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux enforces it"))]
pub struct Confinement {
    /// Called before each write.
    pub handler: Option<AccessHandler>,
    /// Whether `handler` is also called for each file that is opened for reading.
    pub reports_reads: bool,
    /// If set, every write outside these directories fails.
    pub writable_directories: Option<Vec<PathBuf>>,
}
