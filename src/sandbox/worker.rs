//! One worker's use of the sandboxes: where it runs, what it may write, and what it has changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::containment::monitor::WriterId;
use super::containment::policy::{Role, WriteLog, Writer, get_write_key};
use super::containment::spawn::{Interceptor, SpawnPermissions};
use super::instance::Sandbox;
use crate::error::{IoContext, Result};
use crate::platform::{list_directory, remove_entry, reset_directory_permissions};

pub struct WorkerSandbox {
    shared: Arc<Sandbox>,
    private: Option<Arc<Sandbox>>,
    worker_index: usize,
    writer_id: WriterId,
    /// The parent of `temp_directory`.
    worker_directory: PathBuf,
    /// The directory that the worker's tests see as the system's temporary directory.
    pub temp_directory: PathBuf,
    /// Its `changed_paths` are those since the last restore.
    log: WriteLog,
}

impl WorkerSandbox {
    /// The name prefixes of the caches that compilers keep in the temporary directory. A restore keeps these entries.
    pub const TEMP_CACHE_PREFIXES: [&str; 5] = ["tsx-", "jest_", "node-compile-cache", "v8-compile-cache", ".babel"];

    pub fn new(shared: &Arc<Sandbox>, worker_index: usize) -> Result<Self> {
        let worker_directory = shared.context.root.directory.join(format!("w{worker_index}"));
        let temp_directory = worker_directory.join("t");
        remove_entry(&worker_directory)?;
        fs::create_dir_all(&temp_directory).with_action("create", &temp_directory)?;
        let writable = shared.is_in_place().then(|| shared.writable_directory.clone());
        let writer_id = shared.get_monitor().add_writer(Role::Unmutated, writable, Some(worker_directory.clone()));
        let (shared, log) = (Arc::clone(shared), WriteLog::default());
        Ok(Self { shared, private: None, worker_index, writer_id, worker_directory, temp_directory, log })
    }

    /// The sandbox in which the worker's processes run.
    pub fn get_sandbox(&self) -> &Arc<Sandbox> {
        self.private.as_ref().unwrap_or(&self.shared)
    }

    fn with_writer<T>(&self, access: impl FnOnce(&mut Writer) -> T) -> T {
        access(&mut self.shared.get_monitor().lock_state().writers[self.writer_id])
    }

    fn is_mutated(&self) -> bool {
        self.with_writer(|writer| writer.role == Role::Mutated)
    }

    fn can_write_sandbox(&self) -> bool {
        self.private.is_some() || self.shared.is_in_place()
    }

    /// Moves to a private sandbox, unless the current one is writable. Returns whether it moved.
    pub fn move_to_private_sandbox(&mut self) -> Result<bool> {
        if self.can_write_sandbox() {
            return Ok(false);
        }
        let private = self.shared.create_clone(self.worker_index)?;
        self.with_writer(|writer| writer.writable_sandbox = Some(private.writable_directory.clone()));
        self.private = Some(private);
        Ok(true)
    }

    /// Moves to the shared sandbox, so that the next private sandbox is a new clone of it.
    pub fn move_to_shared_sandbox(&mut self) -> Result<()> {
        // The next clone reuses the directory, and compares its files only by size and time.
        self.restore_files()?;
        self.private = None;
        self.with_writer(|writer| writer.writable_sandbox = None);
        Ok(())
    }

    /// Call before a process runs tests. After its first mutant, it may write only where unmutated tests have.
    pub fn set_mutated(&mut self, is_mutated: bool) {
        self.with_writer(|writer| writer.role = if is_mutated { Role::Mutated } else { Role::Unmutated });
        self.update_log().blocked_paths.clear();
    }

    /// Gives this worker's permissions to a process that was spawned with the setup permissions.
    pub fn adopt_process(&self, process_id: u32) -> WriterId {
        self.shared.get_monitor().lock_state().assigned_writers.insert(process_id, self.writer_id);
        self.writer_id
    }

    /// The directories to which Landlock restricts a process that runs a mutant. `None` if Landlock is disabled.
    pub fn list_writable_directories(&self) -> Option<Vec<PathBuf>> {
        (self.shared.get_interceptor() != Interceptor::Preload).then(|| {
            let mut directories = vec![self.worker_directory.clone()];
            directories.extend(self.private.iter().map(|sandbox| sandbox.base_directory.clone()));
            directories.extend_from_slice(&self.shared.get_monitor().unrestricted_directories);
            directories.extend(self.shared.get_monitor().lock_state().policy.grants.list_directories());
            directories
        })
    }

    /// Call before a test command runs instead of a worker process. If the command's writes cannot be observed, it
    /// needs a private sandbox. Returns whether the worker moved to one.
    pub fn prepare_command(&mut self, is_mutated: bool) -> Result<bool> {
        self.set_mutated(is_mutated);
        self.log.is_incomplete |= self.shared.get_interceptor() != Interceptor::Seccomp;
        if self.log.is_incomplete { self.move_to_private_sandbox() } else { Ok(false) }
    }

    pub fn get_command_permissions(&self) -> SpawnPermissions {
        let reports_reads = !self.is_mutated();
        let writable_directories = self.is_mutated().then(|| self.list_writable_directories()).flatten();
        SpawnPermissions {
            writer_id: self.writer_id,
            reports_reads,
            writable_directories,
            ..self.shared.get_setup_permissions()
        }
    }

    /// Moves the monitor's new records to `self.log`, and returns it.
    fn update_log(&mut self) -> &mut WriteLog {
        let recorded = self.with_writer(|writer| std::mem::take(&mut writer.log));
        if recorded.is_incomplete && !self.can_write_sandbox() {
            self.log.blocked_paths.insert(self.shared.base_directory.clone());
        }
        self.log.append(recorded);
        &mut self.log
    }

    /// Call after each test execution. Returns a path to which a write was blocked since [`Self::set_mutated`].
    pub fn finish_execution(&mut self) -> Option<PathBuf> {
        let blocked_path = self.update_log().blocked_paths.first().cloned();
        // The outputs of unmutated tests outside the sandbox are kept, as in the user's own test run.
        if blocked_path.is_none() && !self.is_mutated() {
            self.log.outside_outputs.clear();
        }
        blocked_path
    }

    /// Call after the blocked processes have been killed. `has_passed` is true if no test failed. Returns whether a
    /// retry can have a different result.
    pub fn resolve_blocked_writes(&mut self, has_passed: bool) -> Result<bool> {
        let blocked_paths = std::mem::take(&mut self.log.blocked_paths);
        let has_moved = self.move_to_private_sandbox()?;
        let is_resolved = |path: &PathBuf| has_moved && path.starts_with(&self.shared.base_directory);
        let (resolved, unresolved): (BTreeSet<_>, _) = blocked_paths.into_iter().partition(is_resolved);
        self.remove_outside_outputs();
        self.restore_files()?;
        let has_changed = self.get_sandbox().isolate_paths(&unresolved)? || !resolved.is_empty();
        let is_optional = !has_changed && has_passed && !self.is_mutated();
        if is_optional {
            let keys = unresolved.iter().map(|path| get_write_key(path, path.symlink_metadata().is_ok()));
            self.shared.get_monitor().lock_state().policy.optional_writes.extend(keys);
        }
        Ok(has_changed || is_optional)
    }

    /// Whether the worker's sandbox is known to differ from a clean one.
    pub fn has_changed_sandbox(&self) -> bool {
        self.log.changed_paths.iter().any(|path| path.starts_with(&self.get_sandbox().writable_directory))
    }

    /// Whether the worker's processes have bound a fixed port or written outside the sandbox since the last call.
    pub fn take_shared_resource_use(&mut self) -> bool {
        std::mem::take(&mut self.update_log().uses_shared_resource)
    }

    /// The originals of mutated files that the worker's processes have opened since the last call.
    pub fn take_opened_originals(&mut self) -> BTreeSet<PathBuf> {
        std::mem::take(&mut self.update_log().opened_originals)
    }

    /// Undoes the changes to the worker's sandbox and temporary directory. Returns whether that may have invalidated
    /// the working directory of its processes.
    pub fn restore_files(&mut self) -> Result<bool> {
        self.remove_mutant_outputs();
        let (temp_paths, mut changed_paths): (BTreeSet<_>, _) = std::mem::take(&mut self.log.changed_paths)
            .into_iter()
            .partition(|path| path.starts_with(&self.worker_directory));
        if !temp_paths.is_empty() || self.log.is_incomplete {
            self.clean_temp_directory()?;
        }
        let sandbox = self.get_sandbox();
        changed_paths.extend(self.log.is_incomplete.then(|| sandbox.base_directory.clone()));
        Ok(self.can_write_sandbox() && !changed_paths.is_empty() && sandbox.restore_paths(&changed_paths)?)
    }

    fn remove_mutant_outputs(&mut self) {
        self.update_log();
        if self.is_mutated() {
            self.remove_outside_outputs();
        }
    }

    /// Removes the entries that the worker's processes created outside the sandbox, which a failed test leaves behind.
    fn remove_outside_outputs(&mut self) {
        let outputs = std::mem::take(&mut self.log.outside_outputs);
        // An ancestor of an output may have been replaced with a link.
        let is_canonical = |parent: &Path| dunce::canonicalize(parent).is_ok_and(|real_path| real_path == parent);
        if !std::mem::take(&mut self.log.has_changed_user_file) {
            let removable = outputs.iter().filter(|path| path.parent().is_some_and(is_canonical));
            removable.for_each(|path| drop(remove_entry(path)));
        }
    }

    fn clean_temp_directory(&self) -> Result<()> {
        let is_cache = |name: &[u8]| Self::TEMP_CACHE_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
        for directory in [&self.worker_directory, &self.temp_directory] {
            // A test may have replaced the directory with another type of entry, or made it read-only.
            if !directory.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                remove_entry(directory)?;
                fs::create_dir(directory).with_action("create", directory)?;
            }
            reset_directory_permissions(directory).with_action("change the mode of", directory)?;
            list_directory(directory)
                .filter(|entry| entry.path() != self.temp_directory && !is_cache(entry.file_name().as_encoded_bytes()))
                .try_for_each(|entry| remove_entry(&entry.path()))?;
        }
        Ok(())
    }

    /// Writes the original sources to a writable sandbox. `edit` is the path of one source, and its replacement text.
    pub fn write_uninstrumented_sources(&mut self, edit: Option<(&str, &str)>) -> Result<()> {
        self.move_to_private_sandbox()?;
        self.restore_files()?;
        self.get_sandbox().write_sources(&self.get_sandbox().workspace_directory, |file| {
            edit.filter(|(path, _)| *path == file.path).map_or(&file.original, |(_, text)| text)
        })
    }

    /// Writes the instrumented sources again.
    pub fn write_schemata(&self) -> Result<()> {
        self.get_sandbox().write_schemata(&self.get_sandbox().workspace_directory)
    }
}

impl Drop for WorkerSandbox {
    fn drop(&mut self) {
        self.remove_mutant_outputs();
    }
}
