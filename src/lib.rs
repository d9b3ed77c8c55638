//! Mutation testing for JavaScript and TypeScript.
//!
//! [`instrument`](instrument::instrument) finds mutants and needs nothing but this crate. A [`commands::Job`] also tests
//! them, in Node workers whose scripts come with the npm package.
//!
//! ```
//! use hotmut::instrument::{InstrumentOptions, SourceFile, instrument};
//!
//! let file = SourceFile { path: "sum.js".into(), text: "export const sum = a + b".into(), ranges: None };
//! let result = instrument(vec![file], &InstrumentOptions::default())?;
//! assert_eq!(result.files[0].mutants[0].replacement, "a - b");
//! # Ok::<(), hotmut::Error>(())
//! ```

// The layers, from the lowest up. A module imports only from its own layer and those before it.
mod cancellation;
mod digest;
mod error;
mod glob;
mod parallel;
mod paths;
mod platform;
mod terminal;

pub mod model;
mod syntax;

pub mod config;
pub mod mutators;
mod project;

mod fingerprint;
pub mod instrument;
mod process;
mod redaction;
mod runner;
mod sandbox;
mod store;

mod checker;
mod engine;
mod filter;
mod incremental;
pub mod report;

mod pipeline;

pub mod commands;

pub mod cli;

pub use cancellation::Cancellation;
pub use digest::Digest;
pub use error::{Error, Result};
pub use pipeline::{RunResult, WarmWorkerPool};
pub use platform::{lead_process_group, restrict_process};
pub use project::{describe_files, is_event_file};
pub use sandbox::request_access;
