//! Windows: job objects for process groups, named pipes for sockets, and junctions for links.

mod ffi;
mod jobs;
mod pipe;

use std::fs::{self, File, FileType, Permissions};
use std::io;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use windows_sys::Win32::Foundation::ERROR_PRIVILEGE_NOT_HELD;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
};

use crate::error::{IoContext, Result};
use ffi::{check_result, has_error_code};

pub use jobs::{ProcessGroups, lead_process_group};
pub use pipe::{PipeListener as IpcListener, PipeStream as IpcStream};

pub const TEMP_VARIABLES: &[&str] = &["TEMP", "TMP"];
pub const CAN_LINK_FILES: bool = false;

const SHELL_PREFIX: [&str; 4] = ["cmd.exe", "/d", "/s", "/c"];
/// The time from the Windows epoch, 1601, to the Unix epoch.
const EPOCH_OFFSET: Duration = Duration::from_secs(11_644_473_600);

/// The temporary directory is in the user's profile, which other users cannot access.
pub fn ensure_private_temp_directory() -> Result<PathBuf> {
    let path = std::env::temp_dir().join("hotmut");
    fs::create_dir_all(&path).with_action("create", &path)?;
    // This also expands short names such as `RUNNER~1`.
    dunce::canonicalize(&path).with_action("open", &path)
}

pub(super) fn get_change_time(path: &Path) -> io::Result<SystemTime> {
    let file = File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
    let (handle, mut info, size) = (file.as_raw_handle(), FILE_BASIC_INFO::default(), size_of::<FILE_BASIC_INFO>());
    // SAFETY: `handle` is open, and `info` has the type that `FileBasicInfo` requires.
    check_result(unsafe { GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut info).cast(), size as u32) })?;
    // FAT stores no change time.
    let ticks = if info.ChangeTime > 0 { info.ChangeTime } else { info.LastWriteTime };
    Ok(SystemTime::UNIX_EPOCH + (Duration::from_nanos(ticks as u64) * 100).saturating_sub(EPOCH_OFFSET))
}

#[expect(clippy::permissions_set_readonly_false, reason = "on Windows it grants no access to other users")]
pub(super) fn to_writable(mut permissions: Permissions) -> Permissions {
    permissions.set_readonly(false);
    permissions
}

pub(super) fn is_directory_like(file_type: FileType) -> bool {
    file_type.is_dir() || file_type.is_symlink_dir()
}

/// The read-only attribute of a directory does not prevent changes to its entries.
pub fn reset_directory_permissions(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// Access control lists are not evaluated, so every write counts as permitted.
pub fn is_write_forbidden(_path: &Path) -> bool {
    false
}

pub fn is_character_device(_file_type: FileType) -> bool {
    false
}

/// Any user can create a junction. A link to a file requires a privilege.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    const NO_PRIVILEGE: &str =
        "a link to a file needs Developer Mode. Enable it, or add the link to \"ignorePatterns\"";
    if target.as_ref().is_dir() {
        return junction::create(target, link);
    }
    match symlink_file(target, link) {
        Err(error) if has_error_code(&error, ERROR_PRIVILEGE_NOT_HELD) => Err(io::Error::other(NO_PRIVILEGE)),
        result => result,
    }
}

/// A URL, because Node would parse a drive letter as a URL scheme.
pub fn to_import_specifier(path: &Path) -> String {
    const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');
    let path = path.to_string_lossy().replace('\\', "/");
    format!("file:{}{}", if path.starts_with("//") { "" } else { "///" }, utf8_percent_encode(&path, RESERVED))
}

pub fn build_shell_command_line(script: &str) -> Vec<String> {
    SHELL_PREFIX.into_iter().chain([script]).map(String::from).collect()
}

pub fn create_command(command_line: &[String]) -> Command {
    let mut command = Command::new(&command_line[0]);
    match command_line {
        // cmd.exe strips the outer quotes, and has no escape for the inner ones.
        [prefix @ .., script] if prefix == SHELL_PREFIX => command.args(&prefix[1..]).raw_arg(format!("\"{script}\"")),
        _ => command.args(&command_line[1..]),
    };
    command
}

/// Writes nothing: only a shell could start a batch file that is named `node`.
pub fn write_node_shim(_directory: &Path, _node: &Path, _flag: &str) -> std::io::Result<()> {
    Ok(())
}
