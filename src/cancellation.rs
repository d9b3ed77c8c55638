//! The conditions that stop a run early.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::error::{Error, Result};

/// Stops a run from another thread.
#[derive(Debug, Default)]
pub struct Cancellation(AtomicBool);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct StopCondition<'a> {
    pub cancellation: &'a Cancellation,
    /// The instant at which `maxRuntime` expires.
    pub deadline: Option<Instant>,
}

impl StopCondition<'_> {
    pub fn check(&self) -> Result<()> {
        match self.deadline {
            _ if self.cancellation.0.load(Ordering::Relaxed) => Err(Error::Canceled),
            Some(deadline) if Instant::now() >= deadline => Err(Error::MaxRuntimeExceeded),
            _ => Ok(()),
        }
    }
}
