//! Blocks during a shortage of ephemeral ports. A closed connection occupies its port for a minute, so repeated test
//! runs can exhaust them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::cancellation::StopCondition;
use crate::error::Result;
use crate::process::POLL_INTERVAL;

/// From this share of occupied ports, a test may have failed because none was free.
const SHORTAGE_USAGE: f64 = 0.8;
const RECOVERED_USAGE: f64 = 0.7;
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(70);

#[derive(Default)]
pub struct PortMonitor {
    /// Another program occupies the ports, so waiting has no effect.
    is_shortage_permanent: AtomicBool,
}

impl PortMonitor {
    /// Returns whether there was a shortage that has ended. `get_usage` returns the share of occupied ports, which
    /// needs to be exact only above its argument.
    pub fn wait_for_ports(&self, get_usage: impl Fn(f64) -> f64, stop: StopCondition) -> Result<bool> {
        if self.is_shortage_permanent.load(Ordering::Relaxed) || get_usage(SHORTAGE_USAGE) < SHORTAGE_USAGE {
            return Ok(false);
        }
        let start_time = Instant::now();
        while get_usage(RECOVERED_USAGE) > RECOVERED_USAGE {
            if start_time.elapsed() > RECOVERY_TIMEOUT {
                self.is_shortage_permanent.store(true, Ordering::Relaxed);
                return Ok(false);
            }
            stop.check()?;
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(true)
    }
}

#[test]
fn waits_until_usage_is_below_the_recovery_threshold() {
    let stop = StopCondition { cancellation: &Default::default(), deadline: None };
    let wait_with_usages = |usages: &[f64]| {
        let remaining = std::cell::RefCell::new(usages.iter());
        let has_waited = PortMonitor::default().wait_for_ports(|_| *remaining.borrow_mut().next().unwrap(), stop);
        (has_waited.unwrap(), remaining.into_inner().len())
    };
    assert_eq!(wait_with_usages(&[0.75, 0.0]), (false, 1));
    assert_eq!(wait_with_usages(&[0.9, 0.85, 0.75, 0.6, 0.0]), (true, 1));
}
