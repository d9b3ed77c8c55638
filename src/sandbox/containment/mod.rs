//! Intercepts the writes of child processes, and allows or blocks each one.

mod grants;
pub mod monitor;
pub mod policy;
mod resolved_access;
pub mod spawn;
#[cfg(all(test, unix))]
mod tests;
