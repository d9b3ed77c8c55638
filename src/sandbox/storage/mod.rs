//! The files that outlive a run: sandbox roots, and the backups for `inPlace`.

pub mod backups;
mod eviction;
pub mod root;
