//! Applies the write policy to all processes of a run.
//!
//! There are two interceptors. On Linux, a seccomp filter reports the system calls of every process. Elsewhere,
//! `js/worker/write-interceptor.ts` reports the `fs` calls of Node processes over a socket.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use oxc_index::IndexVec;
use serde::Deserialize;

use super::policy::{Role, WriteLog, WritePolicy, Writer};
use super::resolved_access::ResolvedAccess;
use crate::error::{IoContext, Result};
use crate::parallel::lock;
use crate::platform::{self, Access, AccessHandler, IpcListener, IpcStream, Operation};

oxc_index::define_index_type! {
    pub struct WriterId = usize;
    DISPLAY_FORMAT = "{}";
}

#[derive(Default)]
pub struct MonitorState {
    pub policy: WritePolicy,
    pub writers: IndexVec<WriterId, Writer>,
    /// By process group id. An entry replaces the writer with which that group and its descendants were spawned.
    pub assigned_writers: HashMap<u32, WriterId>,
    is_closed: bool,
}

pub struct WriteMonitor {
    /// Every process may write to these.
    pub unrestricted_directories: [PathBuf; 2],
    state: Mutex<MonitorState>,
    socket_path: OnceLock<PathBuf>,
}

/// One line from the preload.
#[derive(Deserialize)]
struct AccessRequest {
    writer: WriterId,
    pid: u32,
    #[serde(flatten)]
    access: Access,
}

impl WriteMonitor {
    pub fn new(unrestricted_directories: [PathBuf; 2]) -> Arc<Self> {
        Arc::new(Self { unrestricted_directories, state: Mutex::default(), socket_path: OnceLock::new() })
    }

    pub fn lock_state(&self) -> MutexGuard<'_, MonitorState> {
        lock(&self.state)
    }

    pub fn add_writer(&self, role: Role, sandbox: Option<PathBuf>, worker_directory: Option<PathBuf>) -> WriterId {
        let writer = Writer { role, writable_sandbox: sandbox, worker_directory, log: WriteLog::default() };
        self.lock_state().writers.push(writer)
    }

    /// `find_writer` is called only if `access` needs a decision by the policy.
    fn authorize(&self, access: &Access, caller_id: u32, find_writer: impl FnOnce() -> WriterId) -> bool {
        let is_unrestricted = self.unrestricted_directories.iter().any(|directory| access.path.starts_with(directory));
        if is_unrestricted && !access.path.components().any(|component| component == Component::ParentDir) {
            return true;
        }
        // Most reads return here, before their links are resolved.
        if access.operation == Operation::Read && !self.lock_state().policy.may_be_original(&access.path) {
            return true;
        }
        let Some(resolved) = ResolvedAccess::resolve(access, caller_id) else { return true };
        let writer_id = find_writer();
        let MonitorState { policy, writers, is_closed, .. } = &mut *self.lock_state();
        let writer = writers.get_mut(writer_id).filter(|_| !*is_closed);
        writer.is_some_and(|writer| policy.authorize(writer, &resolved)) || access.operation == Operation::Read
    }

    /// The seccomp handler for a process that is spawned as `writer_id`. The caller sets `process_id` after the spawn.
    pub fn create_handler(self: &Arc<Self>, writer_id: WriterId, process_id: Arc<OnceLock<u32>>) -> AccessHandler {
        let monitor = Arc::clone(self);
        Box::new(move |thread_id, access| {
            let find_assigned = |group_id: u32| monitor.lock_state().assigned_writers.get(&group_id).copied();
            monitor.authorize(access, thread_id, || {
                let assigned = process_id.get().copied().and_then(find_assigned);
                // A runner's main process can spawn workers, each of which leads a process group.
                let find_inherited = || platform::list_process_groups(thread_id).find_map(find_assigned);
                assigned.or_else(find_inherited).unwrap_or(writer_id)
            })
        })
    }

    /// Starts a thread that answers the preload at `socket_path`. Later calls do nothing.
    pub fn listen(self: &Arc<Self>, socket_path: &Path) -> Result<()> {
        let Ok(()) = self.socket_path.set(socket_path.to_owned()) else { return Ok(()) };
        let (listener, monitor) =
            (IpcListener::bind(socket_path).with_action("listen on", socket_path)?, Arc::clone(self));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !monitor.lock_state().is_closed) {
                // An error means that the client has exited.
                drop(monitor.answer_request(stream));
            }
        });
        Ok(())
    }

    fn answer_request(&self, stream: IpcStream) -> io::Result<()> {
        let (mut reader, mut line) = (BufReader::new(stream), String::new());
        reader.read_line(&mut line)?;
        let AccessRequest { writer, pid, access } = serde_json::from_str(&line)?;
        reader.get_mut().write_all(&[self.authorize(&access, pid, || writer).into()])
    }

    /// Denies every later write.
    pub fn close(&self) {
        self.lock_state().is_closed = true;
        // The connection unblocks the listening thread, which then exits.
        self.socket_path.get().iter().for_each(|path| drop(IpcStream::connect(path)));
    }
}

/// Sends `request`, one line of JSON, to the monitor at `socket_path`. Returns whether the access is allowed.
pub fn request_access(socket_path: &Path, request: &str) -> io::Result<bool> {
    let (mut stream, mut answer) = (IpcStream::connect(socket_path)?, [0]);
    stream.write_all(format!("{request}\n").as_bytes())?;
    stream.read_exact(&mut answer).map(|()| answer == [1])
}
