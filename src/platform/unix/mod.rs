//! Linux and macOS.

mod process_groups;

use std::fs::{self, DirBuilder, FileType, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::error::{Error, IoContext, Result};

pub use process_groups::{ProcessGroups, lead_process_group};
pub use std::os::unix::fs::symlink;

pub type IpcListener = std::os::unix::net::UnixListener;
pub type IpcStream = std::os::unix::net::UnixStream;

/// The environment variables that set the temporary directory.
pub const TEMP_VARIABLES: &[&str] = &["TMPDIR"];
/// Whether an unprivileged user can create a symbolic link to a file.
pub const CAN_LINK_FILES: bool = true;

/// Returns hotmut's directory in the system's temporary directory, which only the current user can access.
pub fn ensure_private_temp_directory() -> Result<PathBuf> {
    // SAFETY: `geteuid` has no preconditions.
    let user_id = unsafe { libc::geteuid() };
    let path = std::env::temp_dir().join(format!("hotmut-{user_id}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&path).with_action("create", &path)?;
    let metadata = path.symlink_metadata().with_action("read", &path)?;
    if !metadata.is_dir() || metadata.uid() != user_id || metadata.mode() & 0o077 != 0 {
        let path = path.display();
        return Err(Error::Config(format!("{path} is accessible to other users. Remove it, or set TMPDIR.")));
    }
    dunce::canonicalize(&path).with_action("open", &path)
}

pub(super) fn get_change_time(path: &Path) -> io::Result<SystemTime> {
    let metadata = fs::metadata(path)?;
    Ok(SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32))
}

pub(super) fn to_writable(permissions: Permissions) -> Permissions {
    Permissions::from_mode(permissions.mode() | 0o200)
}

/// Whether an entry of this type must be removed as a directory.
pub(super) fn is_directory_like(file_type: FileType) -> bool {
    file_type.is_dir()
}

/// Sets the default mode of a directory, with which its owner can list and change it.
pub fn reset_directory_permissions(path: &Path) -> io::Result<()> {
    const DEFAULT_MODE: u32 = 0o755;
    let is_default = path.symlink_metadata()?.mode() & 0o777 == DEFAULT_MODE;
    if is_default { Ok(()) } else { fs::set_permissions(path, Permissions::from_mode(DEFAULT_MODE)) }
}

/// Whether permissions or a read-only mount prevent the current user from writing to an existing `path`.
pub fn is_write_forbidden(path: &Path) -> bool {
    let Ok(path) = std::ffi::CString::new(path.as_os_str().as_encoded_bytes()) else { return false };
    // SAFETY: `path` is null-terminated.
    unsafe { libc::access(path.as_ptr(), libc::W_OK) != 0 }
}

/// True for a terminal or `/dev/null`, for example. A write to such a device stores nothing.
pub fn is_character_device(file_type: FileType) -> bool {
    file_type.is_char_device()
}

/// The specifier with which Node imports the file at `path`.
pub fn to_import_specifier(path: &Path) -> String {
    path.display().to_string()
}

/// The command line that runs `script` in a shell.
pub fn build_shell_command_line(script: &str) -> Vec<String> {
    ["/bin/sh", "-c", script].map(String::from).into()
}

/// `command_line` is a program followed by its arguments.
pub fn create_command(command_line: &[String]) -> Command {
    let mut command = Command::new(&command_line[0]);
    command.args(&command_line[1..]);
    command
}

/// Writes a program named `node` to `directory`, which starts `node` with `flag` added to `NODE_OPTIONS`.
pub fn write_node_shim(directory: &Path, node: &Path, flag: &str) -> io::Result<()> {
    let [node, flag] = [&*node.to_string_lossy(), flag].map(|text| shlex::try_quote(text).map_or_default(String::from));
    let script = format!(
        "#!/bin/sh\ncase $NODE_OPTIONS in *{flag}*) ;; *) export NODE_OPTIONS=\"$NODE_OPTIONS \"{flag} ;; esac\n\
         exec {node} \"$@\"\n"
    );
    fs::create_dir_all(directory)?;
    fs::write(directory.join("node"), script)?;
    fs::set_permissions(directory.join("node"), Permissions::from_mode(0o700))
}
