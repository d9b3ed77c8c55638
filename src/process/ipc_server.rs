//! The socket to which new processes connect.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::POLL_INTERVAL;
use crate::error::{IoContext, Result};
use crate::model::protocol_types;
use crate::parallel::lock;
use crate::platform::{IpcListener, IpcStream};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

protocol_types! { Deserialize:
    /// The first message on a connection.
    pub struct Handshake {
        /// Processes with equal keys are interchangeable.
        pub worker_key: String,
        pub pid: u32,
        /// Sent by a host instead of a worker, when the worker that it spawned has exited.
        #[cfg_attr(test, ts(optional))]
        pub worker_exit: Option<WorkerExit>,
    }

    pub struct WorkerExit {
        pub spawn_id: u64,
        pub reason: String,
    }
}

pub struct AcceptedStream {
    pub handshake: Handshake,
    pub stream: BufReader<IpcStream>,
}

struct Waiter {
    worker_key: String,
    spawn_id: u64,
    sender: Sender<AcceptedStream>,
}

/// Passes each connection to the first waiter that matches its handshake.
pub struct IpcServer {
    /// `None` once the server is closed.
    waiters: Arc<Mutex<Option<Vec<Waiter>>>>,
    path: PathBuf,
}

impl IpcServer {
    pub fn open(path: &Path) -> Result<Self> {
        // An earlier start of the engine in this run may have left its socket.
        let _ = std::fs::remove_file(path);
        let listener = IpcListener::bind(path).with_action("listen on", path)?;
        let waiters = Arc::new(Mutex::new(Some(Vec::<Waiter>::new())));
        let server = Self { waiters: Arc::clone(&waiters), path: path.to_owned() };
        std::thread::spawn(move || {
            for accepted in listener.incoming().flatten().map(read_handshake) {
                let Some(waiters) = &mut *lock(&waiters) else { break };
                let Some(accepted) = accepted else { continue };
                let is_match = |waiter: &Waiter| match &accepted.handshake.worker_exit {
                    Some(exit) => exit.spawn_id == waiter.spawn_id,
                    None => accepted.handshake.worker_key == waiter.worker_key,
                };
                if let Some(index) = waiters.iter().position(is_match) {
                    // If the receiver has been dropped, the stream closes and the worker exits.
                    let _ = waiters.remove(index).sender.send(accepted);
                }
            }
        });
        Ok(server)
    }

    pub fn add_waiter(&self, worker_key: &str, spawn_id: u64) -> Receiver<AcceptedStream> {
        let (sender, receiver) = channel();
        if let Some(waiters) = &mut *lock(&self.waiters) {
            waiters.push(Waiter { worker_key: worker_key.to_owned(), spawn_id, sender });
        }
        receiver
    }
}

impl Drop for IpcServer {
    fn drop(&mut self) {
        *lock(&self.waiters) = None;
        // This unblocks the listening thread, which then exits.
        let _ = IpcStream::connect(&self.path);
    }
}

fn read_handshake(stream: IpcStream) -> Option<AcceptedStream> {
    stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).ok()?;
    let (mut reader, mut text) = (BufReader::new(stream), String::new());
    reader.read_line(&mut text).ok()?;
    reader.get_ref().set_read_timeout(Some(POLL_INTERVAL)).ok()?;
    Some(AcceptedStream { handshake: serde_json::from_str(&text).ok()?, stream: reader })
}
