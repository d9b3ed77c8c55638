//! Code that depends on the operating system.
//!
//! `windows/` exports the same names as `unix/`, and `non_linux.rs` the same as `linux/`. The latter of each pair
//! documents them.

mod access;
mod files;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "non_linux.rs")]
mod kernel;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
#[cfg(test)]
mod tests;

pub use access::*;
pub use files::*;
pub use kernel::*;
pub use system::*;
