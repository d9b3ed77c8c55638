//! The data that the layers exchange. It has no access to processes or files.

/// Declares types that are stored. A change to one needs a new store format and a migration.
macro_rules! record {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

mod baseline;
mod cause;
mod enabled_mutant;
mod execution;
mod host;
mod index;
mod inputs;
mod mutant;
mod snapshot;
mod status;
mod summary;
mod timings;
mod verdict;

pub use cause::Cause;
pub use host::Host;
pub use mutant::*;
pub use snapshot::Shard;
pub use status::{Counts, Status};
pub use summary::{Audit, Changes, ValueSample};
pub use timings::{Activity, Cost, Timings};
pub use verdict::IsolationLevel;
pub(crate) use {baseline::*, enabled_mutant::*, execution::*, index::*, inputs::*, snapshot::*};
pub(crate) use {timings::Stopwatch, verdict::*};

/// Identifies a mutant or a function across runs.
pub type Key = crate::digest::Digest;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
