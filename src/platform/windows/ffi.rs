//! Converts the return values of Win32 calls.

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};

pub fn check_result(result: i32) -> io::Result<()> {
    (result != 0).ok_or_else(io::Error::last_os_error)
}

/// # Safety
///
/// `handle` must be the return value of the thread's last Win32 call, and have no other owner.
pub unsafe fn to_owned_handle(handle: HANDLE) -> io::Result<OwnedHandle> {
    (!handle.is_null() && handle != INVALID_HANDLE_VALUE).ok_or_else(io::Error::last_os_error)?;
    // SAFETY: `handle` is open, and has no other owner.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub fn has_error_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}
