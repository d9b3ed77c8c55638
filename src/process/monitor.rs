//! Enforces the timeout and the memory limit of a process.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::cancellation::StopCondition;
use crate::error::Result;
use crate::platform::get_run_queue_wait;

/// The interval between the checks of a process that has not replied.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Listing all processes is expensive.
const POLLS_PER_DESCENDANT_SCAN: u32 = 10;
const MAX_SLOWDOWN: f64 = 20.0;

/// Why a process did not reply.
#[derive(Debug, Clone, PartialEq)]
pub enum ProcessFailure {
    TimedOut(Duration),
    /// With the limit in bytes.
    MemoryLimitExceeded(u64),
    /// With the exit code, if there is one, and the end of the output.
    Exited(Option<i32>, String),
}

impl std::fmt::Display for ProcessFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::TimedOut(timeout) => {
                write!(f, "The tests did not finish within the timeout of {:.1} s.", timeout.as_secs_f64())
            }
            Self::MemoryLimitExceeded(bytes) => write!(f, "The tests exceeded the memory limit of {} MB.", bytes >> 20),
            Self::Exited(Some(code), output) => write!(f, "The test process exited with code {code}.\n{output}"),
            Self::Exited(None, output) => write!(f, "The test process terminated without an exit code.\n{output}"),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub timeout: Duration,
    pub memory_bytes: u64,
}

impl Limits {
    /// Without a memory limit.
    pub const fn from_timeout(timeout: Duration) -> Self {
        Self { timeout, memory_bytes: u64::MAX }
    }
}

/// Monitors a process during one wait for it.
pub struct ProcessMonitor<'a> {
    pid: u32,
    limits: Limits,
    stop: StopCondition<'a>,
    /// Set where the tests may run in any descendant, as those of a command or a browser do.
    includes_descendants: bool,
    start_time: Instant,
    /// Each monitored process's total time in the run queue when it was first sampled.
    initial_queue_waits: HashMap<u32, Duration>,
    poll_count: u32,
    pub peak_memory_bytes: u64,
}

impl<'a> ProcessMonitor<'a> {
    pub fn new(pid: u32, limits: Limits, stop: StopCondition<'a>, includes_descendants: bool) -> Self {
        let (start_time, (initial_queue_waits, poll_count, peak_memory_bytes)) = (Instant::now(), Default::default());
        Self { pid, limits, stop, includes_descendants, start_time, initial_queue_waits, poll_count, peak_memory_bytes }
    }

    pub fn restart_timer(&mut self) {
        self.start_time = Instant::now();
        self.initial_queue_waits.clear();
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.limits.timeout = timeout;
        self.restart_timer();
    }

    /// Call once in each poll interval. Time in the run queue does not count against the timeout.
    pub fn check(&mut self) -> Result<Option<ProcessFailure>> {
        self.stop.check()?;
        self.initial_queue_waits.entry(self.pid).or_insert_with(|| get_run_queue_wait(self.pid));
        let (elapsed, timeout) = (self.start_time.elapsed(), self.limits.timeout);
        if elapsed > timeout && elapsed.saturating_sub(self.get_max_queue_wait()) > timeout {
            return Ok(Some(ProcessFailure::TimedOut(timeout)));
        }
        self.poll_count += 1;
        if !self.includes_descendants || self.poll_count.is_multiple_of(POLLS_PER_DESCENDANT_SCAN) {
            self.sample_processes();
        }
        Ok((self.peak_memory_bytes > self.limits.memory_bytes)
            .then_some(ProcessFailure::MemoryLimitExceeded(self.limits.memory_bytes)))
    }

    /// The elapsed time, divided by what it would be on an idle machine.
    pub fn get_slowdown(&self) -> f64 {
        let elapsed = self.start_time.elapsed().as_secs_f64();
        elapsed / (elapsed - self.get_max_queue_wait().as_secs_f64()).max(elapsed / MAX_SLOWDOWN)
    }

    fn get_max_queue_wait(&self) -> Duration {
        let waits =
            self.initial_queue_waits.iter().map(|(&pid, &initial)| get_run_queue_wait(pid).saturating_sub(initial));
        waits.max().unwrap_or_default()
    }

    /// Finds the monitored processes, and the resident memory of the largest.
    fn sample_processes(&mut self) {
        let root = Pid::from_u32(self.pid);
        let scope = if self.includes_descendants { ProcessesToUpdate::All } else { ProcessesToUpdate::Some(&[root]) };
        let Ok(mut system) = System::new() else { return };
        system.refresh_processes_specifics(scope, false, ProcessRefreshKind::nothing().without_tasks().with_memory());
        // Windows keeps the id of a parent that has exited, which a newer process may have reused.
        let get_parent = |&pid: &Pid| {
            let child = system.process(pid)?;
            (system.process(child.parent()?)?.start_time() <= child.start_time()).then_some(child.parent()?)
        };
        let list_ancestors = |pid| std::iter::successors(Some(pid), get_parent).take(system.processes().len());
        for (pid, process) in system.processes() {
            if list_ancestors(*pid).any(|ancestor| ancestor == root) {
                self.peak_memory_bytes = self.peak_memory_bytes.max(process.memory());
                self.initial_queue_waits.entry(pid.as_u32()).or_insert_with(|| get_run_queue_wait(pid.as_u32()));
            }
        }
    }
}
