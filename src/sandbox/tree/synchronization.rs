//! Makes a sandbox on disk match its layout, changing only the entries that differ.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes, FileType};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{ExpectedEntry, Layout, is_runner_cache, list_subtree};
use crate::error::{IoContext, Result};
use crate::platform::{self, remove_entry};

/// The result of [`Layout::create_entries`].
#[derive(Default)]
pub struct CopySummary {
    pub has_copied: bool,
    /// The size of all copies, including those that were up to date.
    pub byte_count: u64,
}

impl Layout {
    /// The path to synchronize after `path` has changed: its outermost ancestor that is not an expected directory, or
    /// else `path`. The entries below a link are the user's own files, and must not be changed.
    pub fn find_changed_ancestor<'p>(&self, path: &'p Path) -> &'p Path {
        let is_intact = |ancestor: &Path| {
            self.entries.get(ancestor) == Some(&ExpectedEntry::Directory)
                && ancestor.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
        };
        let ancestors: Vec<_> =
            path.ancestors().take_while(|ancestor| ancestor.starts_with(&self.base_directory)).collect();
        ancestors.into_iter().rev().find(|ancestor| !is_intact(ancestor)).unwrap_or(path)
    }

    /// Undoes the changes at and below `path`, except to the content of rewritten files.
    pub fn synchronize(&self, path: &Path) -> Result<CopySummary> {
        self.remove_unexpected(path).and_then(|()| self.create_entries(path))
    }

    /// Undoes the writes to `paths`. Returns the paths that were synchronized.
    pub fn restore_paths<'p>(&self, paths: &'p BTreeSet<PathBuf>) -> Result<Vec<&'p Path>> {
        let mut restored = Vec::<&Path>::new();
        for path in paths {
            let changed = self.find_changed_ancestor(path);
            let is_below_restored = restored.last().is_some_and(|last| changed.starts_with(last));
            // A file that was written can have the same size and modification time as before.
            let is_file = changed.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
            if is_file {
                remove_entry(changed)?;
            }
            if is_file || !is_below_restored {
                self.synchronize(changed)?;
            }
            restored.extend((!is_below_restored).then_some(changed));
        }
        Ok(restored)
    }

    /// Removes the unexpected entries at and below `path`.
    pub fn remove_unexpected(&self, path: &Path) -> Result<()> {
        path.symlink_metadata().map_or(Ok(()), |metadata| self.prune_entry(path, metadata.file_type()))
    }

    fn prune_entry(&self, path: &Path, file_type: FileType) -> Result<()> {
        let is_expected = match self.entries.get(path) {
            Some(ExpectedEntry::Directory) => file_type.is_dir(),
            Some(ExpectedEntry::Copy(_) | ExpectedEntry::EditedCopy(..)) => file_type.is_file(),
            Some(ExpectedEntry::Link(target)) => {
                fs::read_link(path).is_ok_and(|actual| dunce::simplified(&actual) == target)
            }
            None if file_type.is_dir() && is_runner_cache(path) => return Ok(()),
            None => false,
        };
        if !is_expected {
            return remove_entry(path);
        }
        if !file_type.is_dir() {
            return Ok(());
        }
        platform::reset_directory_permissions(path).with_action("change the mode of", path)?;
        let children: Vec<_> = fs::read_dir(path).with_action("read", path)?.flatten().collect();
        children.par_iter().try_for_each(|child| {
            child.file_type().map_or(Ok(()), |file_type| self.prune_entry(&child.path(), file_type))
        })
    }

    /// Creates or updates the expected entries at and below `subtree`. An existing rewritten file is not
    /// updated. Call [`Self::remove_unexpected`] first.
    pub fn create_entries(&self, subtree: &Path) -> Result<CopySummary> {
        let (directories, others): (Vec<_>, Vec<_>) =
            list_subtree(&self.entries, subtree).partition(|(_, entry)| **entry == ExpectedEntry::Directory);
        directories.iter().try_for_each(|(path, _)| fs::create_dir_all(path).with_action("create", path))?;
        let create_entry = |&(path, entry): &(&PathBuf, &ExpectedEntry)| {
            let is_rewritten = || self.rewritten_indexes.contains_key(path);
            match entry {
                ExpectedEntry::Copy(_) | ExpectedEntry::EditedCopy(..) if is_rewritten() && path.exists() => {}
                ExpectedEntry::Copy(original) => return copy_if_changed(original, path),
                ExpectedEntry::EditedCopy(_, text) if path.exists() => write_if_changed(path, text)?,
                ExpectedEntry::EditedCopy(original, text) => {
                    copy_if_changed(original, path).and_then(|_| write_if_changed(path, text))?
                }
                ExpectedEntry::Link(target) if !path.is_symlink() => {
                    platform::symlink(target, path).with_action("create", path)?
                }
                _ => {}
            }
            Ok(CopySummary::default())
        };
        others.par_iter().map(create_entry).try_reduce(CopySummary::default, |left, right| {
            let byte_count = left.byte_count + right.byte_count;
            Ok(CopySummary { has_copied: left.has_copied || right.has_copied, byte_count })
        })
    }
}

/// An unchanged file keeps its modification time, so its entries in the runners' caches stay valid.
pub fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    platform::with_write_permission(path, || fs::write(path, text)).with_action("write", path)
}

/// `fs::copy` creates a reflink if the file system supports it.
fn copy_if_changed(original: &Path, copy: &Path) -> Result<CopySummary> {
    // A missing or unreadable original is skipped, because the tests could not read it either.
    let Ok(expected) = fs::metadata(original) else { return Ok(CopySummary::default()) };
    let summarize = |has_copied| CopySummary { has_copied, byte_count: expected.len() };
    if let Ok(actual) = fs::symlink_metadata(copy) {
        let is_equal = actual.len() == expected.len()
            && actual.modified().ok() == expected.modified().ok()
            && actual.permissions() == expected.permissions();
        if is_equal && !platform::has_changed_after(original, copy) {
            return Ok(summarize(false));
        }
        remove_entry(copy)?;
    }
    let copy_time = |_| fs::set_times(copy, FileTimes::new().set_modified(expected.modified()?));
    match fs::copy(original, copy) {
        Err(_) if File::open(original).is_err() => Ok(CopySummary::default()),
        result => result.and_then(copy_time).with_action("copy", original).map(|()| summarize(true)),
    }
}
