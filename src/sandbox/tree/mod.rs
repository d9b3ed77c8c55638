//! The file tree of a sandbox: the entries that it should contain, and how the disk is made to match them.

mod git_ignored;
mod isolation;
pub mod layout;
pub mod plan;
mod plug_n_play;
pub mod relocation;
pub mod synchronization;
#[cfg(all(test, unix))]
mod tests;
