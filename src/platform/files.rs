//! File operations that behave the same on every platform.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use super::system::{get_change_time, is_directory_like, reset_directory_permissions, to_writable};
use crate::error::{IoContext, Result};

/// Whether `original` was changed after `copy`. Uses the change time, which unlike the modification time cannot be set.
pub fn has_changed_after(original: &Path, copy: &Path) -> bool {
    get_change_time(copy).is_ok_and(|copy_time| has_changed_since(original, copy_time))
}

pub fn has_changed_since(path: &Path, time: SystemTime) -> bool {
    get_change_time(path).is_ok_and(|change_time| change_time >= time)
}

/// Makes `path` writable while `write` runs, then restores its permissions.
pub fn with_write_permission(path: &Path, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let Ok(permissions) = fs::metadata(path).map(|metadata| metadata.permissions()) else { return write() };
    fs::set_permissions(path, to_writable(permissions.clone()))?;
    write().and(fs::set_permissions(path, permissions))
}

/// The readable entries of `directory`. Empty if it cannot be read.
pub fn list_directory(directory: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten()
}

/// Removes a file, a link or a directory, even if it contains read-only directories. A missing `path` is not an error.
pub fn remove_entry(path: &Path) -> Result<()> {
    let is_directory = path.symlink_metadata().is_ok_and(|metadata| is_directory_like(metadata.file_type()));
    let remove = || if is_directory { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match remove() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied && is_directory && !path.is_symlink() => {
            reset_permissions_recursively(path).and_then(|()| remove()).with_action("remove", path)
        }
        result => result.with_action("remove", path),
    }
}

fn reset_permissions_recursively(directory: &Path) -> io::Result<()> {
    reset_directory_permissions(directory)?;
    list_directory(directory)
        .filter(|child| child.file_type().is_ok_and(|file_type| file_type.is_dir()))
        .try_for_each(|child| reset_permissions_recursively(&child.path()))
}
