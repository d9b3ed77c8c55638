//! Which stored results are still valid.
//!
//! `recorder` converts a baseline to records with the digests of its inputs, which `hasher` computes. `previous` finds
//! the inputs of a stored snapshot that have changed, `test_list_diff` matches its tests with the current ones, and
//! `policy` applies both to a mutant. `builder` assembles the current snapshot.

mod builder;
mod changes;
mod configs;
mod hasher;
mod packages;
mod policy;
mod previous;
mod recorder;
mod renames;
mod test_list_diff;

pub use builder::SnapshotBuilder;
pub use hasher::InputHasher;
pub use recorder::InputRecorder;
