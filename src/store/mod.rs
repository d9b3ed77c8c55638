//! Persists results between runs: in `.hotmut/state.db`, and inside an incremental file or a shard's report.

mod database;
mod embedded;
mod imported_kill;
mod migration;
mod schema;
pub mod secrets;

pub use database::Store;
pub use embedded::{EmbeddedSnapshot, ReportFile};
pub use imported_kill::{ImportedKill, ImportedKills};
pub use schema::{RunSummaryRecord, ScoreRecord};

use crate::error::Error;

/// The version of the stored records and of their digests.
const FORMAT: u32 = 2;

fn create_newer_format_error(path: &std::path::Path, format: u32) -> Error {
    Error::Config(format!(
        "{} was written by a newer hotmut (format {format}; this version reads formats up to {FORMAT}), and is left \
         unchanged. Upgrade hotmut, or move the file.",
        path.display()
    ))
}
