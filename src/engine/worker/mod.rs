//! Starts worker processes and commands, and exchanges messages with them. It interprets no result.

mod context;
mod launcher;
mod pool;
pub mod protocol;
mod result;
mod slot;

pub use context::ExecutionContext;
pub use launcher::{COMMON_LOG, CommandSpec, ExecutionMode, Launcher, ReferenceRequest};
pub use pool::WorkerPool;
pub use result::WorkerResult;
pub use slot::{BLOCKED_WRITE_ADVICE, WorkerContext, WorkerSlot, describe_blocked_write};
