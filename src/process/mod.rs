//! Supervised child processes, and the IPC channel to them.

mod child;
mod connection;
mod ipc_server;
mod monitor;

pub use child::{Process, kill_by_variable};
pub use connection::Connection;
pub use ipc_server::{AcceptedStream, IpcServer};
pub use monitor::{Limits, POLL_INTERVAL, ProcessFailure, ProcessMonitor};
