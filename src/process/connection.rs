//! Exchanges messages with a process, one JSON value per line.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Process, ProcessFailure, ProcessMonitor};
use crate::error::{Error, Result};
use crate::platform::IpcStream;
use crate::sandbox::Sandbox;

const FINAL_REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

/// A running worker, host or checker.
pub struct Connection {
    pub process: Process,
    pub stream: BufReader<IpcStream>,
    /// The process's sandbox, unless it is the shared one. The paths in messages are translated between the two.
    pub private_sandbox: Option<Arc<Sandbox>>,
}

impl Connection {
    /// If the write fails, [`Self::receive`] returns a [`ProcessFailure`].
    pub fn send(&mut self, request: &impl serde::Serialize) {
        let mut text = serde_json::to_string(request).unwrap_or_default() + "\n";
        if let Some(sandbox) = &self.private_sandbox {
            text = sandbox.to_private_paths(&text);
        }
        let _ = self.stream.get_mut().write_all(text.as_bytes());
    }

    /// Sends `request` before the process is killed, so that it can stop what it has started outside its group.
    pub fn set_final_request(&mut self, request: serde_json::Value) {
        let Ok(mut stream) = self.stream.get_ref().try_clone() else { return };
        self.process.before_kill = Some(Box::new(move || {
            let _ = stream.set_read_timeout(Some(FINAL_REQUEST_TIMEOUT));
            let _ = writeln!(stream, "{request}").and_then(|()| stream.read(&mut [0]));
        }));
    }

    pub fn receive<T: DeserializeOwned>(&mut self, monitor: &mut ProcessMonitor) -> Result<Result<T, ProcessFailure>> {
        let mut text = Vec::new();
        loop {
            match self.stream.read_until(b'\n', &mut text) {
                Ok(_) if text.ends_with(b"\n") => break,
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    if let Some(failure) = monitor.check()? {
                        return Ok(Err(failure));
                    }
                }
                _ => return Ok(Err(self.process.wait_for_exit())),
            }
        }
        if let Some(sandbox) = &self.private_sandbox {
            text = sandbox.to_shared_paths(&String::from_utf8_lossy(&text)).into_bytes();
        }
        let to_error = |cause| Error::Runner(format!("A worker sent an invalid message: {cause}."));
        serde_json::from_slice(&text).map(Ok).map_err(to_error)
    }
}
