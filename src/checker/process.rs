//! A Node process that runs `js/checker/main.ts`. It starts on its first request.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::CheckerSession;
use crate::config::LogLevel;
use crate::error::{Error, Result};
use crate::platform;
use crate::process::{Connection, IpcServer, Limits, POLL_INTERVAL, Process, ProcessFailure, ProcessMonitor};

/// The time and memory that a compiler needs grow with the project, so no limit is safe.
const NO_LIMITS: Limits = Limits { timeout: Duration::MAX, memory_bytes: u64::MAX };

/// A request gets any number of `Log` responses, and then one of the others.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", deny_unknown_fields)]
enum Response {
    Log { level: LogLevel, message: String },
    Result { value: Value },
    Error { message: String },
}

pub struct CheckerProcess<'a, Request> {
    session: CheckerSession<'a>,
    open_request: Request,
    connection: Option<Connection>,
}

impl<'a, Request: Serialize + Clone> CheckerProcess<'a, Request> {
    pub fn create_pool(session: CheckerSession<'a>, size: usize, open_request: &Request) -> Vec<Self> {
        (0..size).map(|_| Self { session, open_request: open_request.clone(), connection: None }).collect()
    }

    pub fn call<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        let mut connection = self.connection.take().map_or_else(|| self.start(), Ok)?;
        let value = self.send_and_receive(&mut connection, request);
        self.connection = Some(connection);
        serde_json::from_value(value?).map_err(|cause| self.create_error(&format!("Its response is invalid: {cause}.")))
    }

    pub fn create_error(&self, cause: &str) -> Error {
        let name = self.session.name;
        Error::Checker(format!(
            "The checker \"{name}\" failed. Fix the error, or remove it from \"checkers\".\n{cause}"
        ))
    }

    fn start(&self) -> Result<Connection> {
        static NEXT_SOCKET_ID: AtomicUsize = AtomicUsize::new(0);
        let socket_name = format!("c{}-{}", std::process::id(), NEXT_SOCKET_ID.fetch_add(1, Ordering::Relaxed));
        let socket_path = platform::ensure_private_temp_directory()?.join(socket_name);
        let connection = self.spawn_and_connect(&socket_path);
        let _ = std::fs::remove_file(&socket_path);
        let mut connection = connection?;
        self.send_and_receive(&mut connection, &self.open_request).map(|_| connection)
    }

    fn spawn_and_connect(&self, socket_path: &std::path::Path) -> Result<Connection> {
        let (checks, server) = (self.session.checks, IpcServer::open(socket_path)?);
        let (host, handshakes) = (checks.context.host, server.add_waiter("checker", 0));
        let mut command = Command::new(&host.node);
        command.args(&checks.context.options.checker_node_args).arg(host.worker_dir.join("../checker/main.js"));
        command.arg(socket_path).arg(self.session.name).current_dir(&checks.hasher.project.directory);
        let mut process = Process::spawn(self.session.process_groups, command, None, false)?;
        loop {
            if let Ok(client) = handshakes.recv_timeout(POLL_INTERVAL) {
                return Ok(Connection { process, stream: client.stream, private_sandbox: None });
            }
            checks.get_stop_condition().check()?;
            if process.get_exit_status().is_some() {
                return Err(self.create_exit_error(process.wait_for_exit()));
            }
        }
    }

    fn send_and_receive(&self, connection: &mut Connection, request: &Request) -> Result<Value> {
        let stop = self.session.checks.get_stop_condition();
        stop.check()?;
        connection.send(request);
        let mut monitor = ProcessMonitor::new(connection.process.pid, NO_LIMITS, stop, false);
        loop {
            match connection.receive(&mut monitor)?.map_err(|failure| self.create_exit_error(failure))? {
                Response::Log { level, message } => self.session.checks.context.log(level, &message),
                Response::Result { value } => return Ok(value),
                Response::Error { message } => return Err(self.create_error(&message)),
            }
        }
    }

    fn create_exit_error(&self, failure: ProcessFailure) -> Error {
        let output = if let ProcessFailure::Exited(_, output) = failure { output } else { String::new() };
        let hint = "If it ran out of memory, add --max-old-space-size to \"checkerNodeArgs\".";
        self.create_error(&format!("Its process exited. {hint}\n{output}"))
    }
}
