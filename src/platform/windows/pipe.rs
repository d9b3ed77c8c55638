//! Named pipes with the interface of Unix sockets. They are Node's only local sockets on Windows. All I/O is
//! overlapped, so that a read can time out.
//!
//! A pipe has no file system path, so a file at the socket's path stores its name.

use std::cell::Cell;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, WriteFile};
use windows_sys::Win32::System::{IO::*, Pipes::*, Threading::*};

use super::ffi::{check_result, has_error_code, to_owned_handle};

const BUFFER_SIZE: u32 = 1 << 16;

pub struct PipeListener {
    name: Vec<u16>,
    /// The instance for the next client. While there is none, connecting fails.
    next_instance: PipeStream,
}

impl PipeListener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\hotmut-{:016x}", RandomState::new().hash_one(path));
        let wide_name: Vec<_> = name.encode_utf16().chain([0]).collect();
        let listener = Self { next_instance: PipeStream::create_instance(&wide_name)?, name: wide_name };
        fs::write(path, name).map(|()| listener)
    }

    pub fn incoming(mut self) -> impl Iterator<Item = io::Result<PipeStream>> {
        std::iter::repeat_with(move || {
            // SAFETY: `run_overlapped` keeps both arguments valid until the operation completes.
            let connect = |pipe, overlapped| unsafe { ConnectNamedPipe(pipe, overlapped) };
            let result = self.next_instance.run_overlapped(INFINITE, connect);
            let stream = std::mem::replace(&mut self.next_instance, PipeStream::create_instance(&self.name)?);
            match result {
                // The client connected, or connected and disconnected, before `ConnectNamedPipe`.
                Err(error) if has_error_code(&error, ERROR_PIPE_CONNECTED) => Ok(stream),
                Err(error) if has_error_code(&error, ERROR_NO_DATA) => Ok(stream),
                result => result.map(|_| stream),
            }
        })
    }
}

#[derive(Clone)]
pub struct PipeStream {
    pipe: Arc<OwnedHandle>,
    read_timeout_ms: Cell<u32>,
}

impl PipeStream {
    fn new(pipe: OwnedHandle) -> Self {
        Self { pipe: Arc::new(pipe), read_timeout_ms: Cell::new(INFINITE) }
    }

    fn create_instance(name: &[u16]) -> io::Result<Self> {
        let (access, mode, size) = (PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED, PIPE_REJECT_REMOTE_CLIENTS, BUFFER_SIZE);
        // SAFETY: `name` is null-terminated, and the handle is new.
        unsafe {
            let pipe = CreateNamedPipeW(name.as_ptr(), access, mode, PIPE_UNLIMITED_INSTANCES, size, size, 0, null());
            to_owned_handle(pipe).map(Self::new)
        }
    }

    pub fn connect(path: &Path) -> io::Result<Self> {
        let name = fs::read_to_string(path)?;
        Ok(Self::new(File::options().read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).open(name)?.into()))
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    pub fn set_read_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.read_timeout_ms.set(timeout.and_then(|timeout| timeout.as_millis().try_into().ok()).unwrap_or(INFINITE));
        Ok(())
    }

    /// Calls `start`, blocks until its operation has completed or has been canceled, and returns the byte count.
    fn run_overlapped(&self, timeout_ms: u32, start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> i32) -> io::Result<usize> {
        // SAFETY: both pointer arguments may be null, and the handle is new.
        let event = unsafe { to_owned_handle(CreateEventW(null(), 1, 0, null()))? };
        let mut overlapped = OVERLAPPED { hEvent: event.as_raw_handle(), ..OVERLAPPED::default() };
        let (pipe, overlapped, mut byte_count) = (self.pipe.as_raw_handle(), &raw mut overlapped, 0);
        let is_pending = match check_result(start(pipe, overlapped)) {
            Err(error) if !has_error_code(&error, ERROR_IO_PENDING) => return Err(error),
            result => result.is_err(),
        };
        // SAFETY: the handles are open, and `GetOverlappedResult` waits until the system has released `overlapped`.
        let result = unsafe {
            if is_pending && WaitForSingleObject(event.as_raw_handle(), timeout_ms) != WAIT_OBJECT_0 {
                CancelIoEx(pipe, overlapped);
            }
            check_result(GetOverlappedResult(pipe, overlapped, &mut byte_count, 1))
        };
        match result {
            Err(error) if has_error_code(&error, ERROR_OPERATION_ABORTED) => Err(ErrorKind::TimedOut.into()),
            result => result.map(|()| byte_count as usize),
        }
    }
}

impl Read for PipeStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: `buffer` has at least `length` bytes, and is borrowed until the operation completes.
        let read = |pipe, overlapped| unsafe { ReadFile(pipe, buffer.as_mut_ptr(), length, null_mut(), overlapped) };
        match self.run_overlapped(self.read_timeout_ms.get(), read) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(0),
            result => result,
        }
    }
}

impl Write for PipeStream {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let length = buffer.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: `buffer` has at least `length` bytes, and is borrowed until the operation completes.
        let write = |pipe, overlapped| unsafe { WriteFile(pipe, buffer.as_ptr(), length, null_mut(), overlapped) };
        self.run_overlapped(INFINITE, write)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
