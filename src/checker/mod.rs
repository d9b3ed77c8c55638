//! Implements `checkers`, which find the mutants that do not compile. They run on their own thread, concurrently with
//! the tests.
//!
//! A mutant's check and its verdict are stored and reused independently. A report combines them.

mod coordinator;
mod copies;
mod diagnostic;
mod import_graph;
mod input_hashes;
mod plugin;
mod process;
mod regions;
mod session;
mod thread;
mod typescript;

pub use coordinator::{CheckCoordinator, CheckStage};
pub use input_hashes::load_valid_checks;
