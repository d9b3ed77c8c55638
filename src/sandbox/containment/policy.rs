//! Decides whether a process may perform a write, and logs the paths that it changed or was blocked from.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::grants::Grants;
use super::resolved_access::ResolvedAccess;
use crate::platform::Operation;

/// The kind of code that a process runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A build, a global setup, or a worker that has loaded no test.
    Setup,
    /// Tests, in a process that has never had a mutant active.
    Unmutated,
    Mutated,
}

/// The accesses by the processes of one [`Writer`].
#[derive(Default)]
pub struct WriteLog {
    /// The paths that they wrote in the writer's own directories.
    pub changed_paths: BTreeSet<PathBuf>,
    pub blocked_paths: BTreeSet<PathBuf>,
    /// The entries that they created outside the sandbox.
    pub outside_outputs: BTreeSet<PathBuf>,
    /// They changed a preexisting file outside the sandbox. One of `outside_outputs` may be its only backup.
    pub has_changed_user_file: bool,
    /// The originals of mutated files that were opened.
    pub opened_originals: BTreeSet<PathBuf>,
    /// They bound a fixed port or wrote outside the sandbox, so concurrent executions could conflict.
    pub uses_shared_resource: bool,
    /// They started a process or loaded an addon whose writes are not in `changed_paths`.
    pub is_incomplete: bool,
}

impl WriteLog {
    pub fn append(&mut self, mut other: Self) {
        self.changed_paths.append(&mut other.changed_paths);
        self.blocked_paths.append(&mut other.blocked_paths);
        self.outside_outputs.append(&mut other.outside_outputs);
        self.opened_originals.append(&mut other.opened_originals);
        self.has_changed_user_file |= other.has_changed_user_file;
        self.uses_shared_resource |= other.uses_shared_resource;
        self.is_incomplete |= other.is_incomplete;
    }
}

/// The processes that share one set of permissions.
pub struct Writer {
    pub role: Role,
    /// The directory of the sandbox that they may change. With `None`, they run in the shared sandbox, read-only.
    pub writable_sandbox: Option<PathBuf>,
    /// The parent of their temporary directory.
    pub worker_directory: Option<PathBuf>,
    pub log: WriteLog,
}

/// Identifies a write across retries. The name of a new entry may be random, so it is not part of the key.
pub fn get_write_key(path: &Path, exists: bool) -> PathBuf {
    if exists { path.to_owned() } else { path.with_file_name("*") }
}

#[derive(Default)]
pub struct WritePolicy {
    /// The sandboxes, the workspace and every target of a shared link. Writes there are blocked for every role.
    pub protected_paths: HashSet<PathBuf>,
    /// The paths in the workspace that environment variables contain, such as a log. Unmutated tests may write them.
    pub variable_paths: HashSet<PathBuf>,
    /// The user's files that have mutants.
    pub originals: HashSet<PathBuf>,
    /// The file name of each of `originals`.
    pub original_names: HashSet<OsString>,
    /// The keys of writes that are blocked but not logged, because unmutated tests pass without them.
    pub optional_writes: HashSet<PathBuf>,
    pub grants: Grants,
    /// For `inPlace`: nothing is blocked.
    pub is_permissive: bool,
}

impl WritePolicy {
    pub fn may_be_original(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.original_names.contains(name))
    }

    /// Returns whether `writer` may perform `access`, and records the access in `writer.log`.
    pub fn authorize(&mut self, writer: &mut Writer, access: &ResolvedAccess) -> bool {
        let (path, log) = (&access.path, &mut writer.log);
        match access.operation {
            Operation::Read => log.opened_originals.extend(self.originals.get(path).cloned()),
            Operation::BindPort => log.uses_shared_resource = true,
            Operation::Unobserved => {
                log.is_incomplete = true;
                return writer.writable_sandbox.is_some();
            }
            _ if writer.writable_sandbox.iter().chain(&writer.worker_directory).any(|own| path.starts_with(own)) => {
                log.changed_paths.extend((writer.role != Role::Setup).then(|| path.clone()));
            }
            _ if self.is_permissive => log.uses_shared_resource = true,
            _ if self.authorize_outside(writer.role, access) => {
                log.uses_shared_resource = true;
                log.has_changed_user_file |= self.grants.is_preexisting(path);
                let is_output = access.existing_type.is_none() && !self.variable_paths.contains(path);
                log.outside_outputs.extend((is_output && writer.role != Role::Setup).then(|| path.clone()));
            }
            _ => {
                let is_optional = self.optional_writes.contains(&get_write_key(path, access.existing_type.is_some()));
                log.blocked_paths.extend((!is_optional && !access.is_forbidden_by_system()).then(|| path.clone()));
                return false;
            }
        }
        true
    }

    fn authorize_outside(&mut self, role: Role, access: &ResolvedAccess) -> bool {
        let ResolvedAccess { operation, path, existing_type } = access;
        if path.ancestors().any(|ancestor| self.protected_paths.contains(ancestor)) {
            return role != Role::Mutated && *operation == Operation::Write && self.variable_paths.contains(path);
        }
        let moves_directory = matches!(operation, Operation::Remove | Operation::Replace)
            && existing_type.is_some_and(|file_type| file_type.is_dir());
        if moves_directory && self.protected_paths.iter().any(|protected| protected.starts_with(path)) {
            return false;
        }
        match role {
            Role::Setup => self.grants.record_setup_write(path, existing_type.is_some()),
            Role::Unmutated => self.grants.record_test_write(path, existing_type.is_some()),
            Role::Mutated => return self.grants.authorize_mutant_write(path, existing_type.is_some(), moves_directory),
        }
        true
    }
}
