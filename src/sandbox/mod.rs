//! The copies of the project in which tests run, with the schemata in place of the sources.
//!
//! All workers start in the *shared sandbox*. A build and a global setup may change it, and tests may only read it. A
//! worker whose tests write to it moves to a *private sandbox*, which is a clone of it ([`WorkerSandbox`]). Any other
//! blocked write is retried after its target has been *isolated*: replaced with a copy in that sandbox.
//!
//! `tree` and `containment` are independent of each other. `storage` uses both, and the files here use all three.

mod containment;
#[cfg(all(test, unix))]
mod fixture;
mod instance;
mod recovery;
mod sources;
mod storage;
mod tree;
mod worker;

pub use containment::monitor::{WriterId, request_access};
pub use containment::spawn::{Interceptor, SpawnPermissions};
pub use instance::{RunnerProperties, Sandbox};
pub use storage::{backups::restore_backups, root::SandboxRoot};
pub use worker::WorkerSandbox;
