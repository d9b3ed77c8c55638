//! Converts between JavaScript's values and the library's. Structured values are passed as JSON text.
//!
//! `js/native.ts` declares the same interface.

pub mod config;
mod convert;
pub mod instrument;
pub mod jobs;
pub mod sessions;
pub mod task;
pub mod worker;
