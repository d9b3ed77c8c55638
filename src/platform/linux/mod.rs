//! Features that only Linux has: kernel confinement, and the statistics in `/proc`.

mod confinement;
mod procfs;
mod seccomp;
mod system_calls;

pub use confinement::*;
pub use procfs::*;
