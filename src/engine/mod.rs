//! Runs the tests: first without a mutant, then against each mutant.
//!
//! - `schedule` selects the test groups for a mutant, and orders the work.
//! - `verify` holds the rules that decide a verdict.
//! - `worker` starts the processes, and exchanges messages with them.
//! - `reference` runs the user's own test command.
//! - `baseline` measures each test group without a mutant.
//! - `phase` runs the schedule on the workers under those rules.
//!
//! The first two are pure.

mod baseline;
mod error;
mod phase;
mod reference;
mod schedule;
mod startup;
mod verify;
mod worker;

pub use error::EngineError;
pub use phase::{EditRequest, MutationPhase, VerdictListener};
pub use reference::{explain_reference_failure, observe_reference};
pub use schedule::{MutantRequest, TestSelector, sample_evenly};
pub use startup::{Engine, check_tests, start_warm_pool, with_engine};
pub use worker::{ExecutionContext, ReferenceRequest, WorkerPool};
