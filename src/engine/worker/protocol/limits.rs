//! The limits that workers enforce themselves. They are sent once, and not with each request.

use std::collections::BTreeMap;

use crate::model::{SwitchCounts, protocol_types};

/// A loop's limit on CPU time, as a share of the run's timeout. Reaching the timeout would cost two worker restarts.
pub const LOOP_TIMEOUT_SHARE: f64 = 0.8;
/// The iteration allowance of a loop entry, as a multiple of its baseline maximum.
const ALLOWANCE_FACTOR: u64 = 100;
/// The largest integer that V8 stores unboxed on every platform.
const MAX_ALLOWANCE: u64 = (1 << 30) - 1;

protocol_types! { Serialize:
    pub struct SessionLimits {
        /// The minimum interval between the heartbeats of a traced run.
        trace_heartbeat_ms: u32,
        /// The interval between heartbeats while a worker waits for the port lock.
        port_lock_heartbeat_ms: u32,
        /// A browser cannot detect a stalled test. A responsive page sends one heartbeat after this delay, so that the
        /// framework's own timeout ends the wait and the browser need not be restarted.
        browser_heartbeat_ms: u32,
        /// Unmutated tests have a teardown error if the event loop is not empty this long after them.
        drain_timeout_ms: u32,
        /// A run does not wait for the event loop to drain while a timer longer than this is pending.
        max_drained_timer_ms: u32,
        write_detection: WriteDetectionLimits,
    }

    /// Limits the cost of `findsWriters`, whose result can save a full run per undetected mutant.
    pub struct WriteDetectionLimits {
        /// The time budget is this plus `budgetFactor` times the tests' duration.
        base_budget_ms: u32,
        budget_factor: u32,
        /// After this many writers in a file, its remaining tests are not compared.
        max_writers_per_file: u32,
        /// A shorter gap between two tests is compared together with the second test.
        min_gap_ms: f64,
    }

    /// The content of `loop-limits.json`. The `max` limits apply to a loop entry from the end of its allowance.
    pub struct LoopLimits<'a> {
        /// The iteration allowance of one loop entry, by file key and switch index.
        allowances: BTreeMap<&'a str, BTreeMap<u32, u64>>,
        /// For a loop that the baseline has not executed.
        default_allowance: u64,
        max_steps: u32,
        /// Replaces `maxSteps` for a mutant with `isDiverging`.
        max_diverging_steps: u32,
        /// The limit on heap growth. An allocating loop takes fewer steps and more time.
        max_retained_bytes: u32,
    }
}

pub const SESSION_LIMITS: SessionLimits = SessionLimits {
    trace_heartbeat_ms: 1000,
    port_lock_heartbeat_ms: 200,
    browser_heartbeat_ms: 1000,
    drain_timeout_ms: 20,
    max_drained_timer_ms: 1000,
    write_detection: WriteDetectionLimits {
        base_budget_ms: 500,
        budget_factor: 4,
        max_writers_per_file: 8,
        min_gap_ms: 0.1,
    },
};

impl<'a> LoopLimits<'a> {
    /// `baseline_iterations` has an item for each test group.
    pub fn new(baseline_iterations: impl Iterator<Item = &'a SwitchCounts>) -> Self {
        let mut allowances = BTreeMap::<&str, BTreeMap<u32, u64>>::new();
        for (file_key, loops) in baseline_iterations.flatten() {
            for &(index, iterations) in loops {
                let allowance = allowances.entry(file_key).or_default().entry(index).or_default();
                *allowance = iterations.saturating_mul(ALLOWANCE_FACTOR).clamp(*allowance, MAX_ALLOWANCE);
            }
        }
        Self {
            allowances,
            default_allowance: ALLOWANCE_FACTOR,
            max_steps: 10_000_000,
            max_diverging_steps: 20_000,
            max_retained_bytes: 128 << 20,
        }
    }
}

#[test]
fn allows_a_capped_multiple_of_the_baseline_maximum() {
    let groups = [vec![(0, 7), (1, u64::MAX)], vec![(0, 3)]].map(|loops| SwitchCounts::from([("a".into(), loops)]));
    assert_eq!(LoopLimits::new(groups.iter()).allowances["a"], [(0, 700), (1, MAX_ALLOWANCE)].into());
}
