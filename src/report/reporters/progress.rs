//! A progress bar that is redrawn on a terminal, or a periodic line elsewhere.

use std::time::{Duration, Instant};

use super::Reporter;
use crate::model::Status;
use crate::report::{MutantResult, Progress, RunContext};

const BAR_WIDTH: usize = 20;
const CLEAR_LINE: &str = "\r\x1b[2K";

pub struct ProgressReporter {
    redraws: bool,
    /// The times of the first verdict and of the latest output.
    times: Option<(Instant, Instant)>,
}

impl ProgressReporter {
    pub fn new(redraws: bool) -> Self {
        Self { redraws, times: None }
    }
}

impl Reporter for ProgressReporter {
    fn on_mutant(&mut self, _: &MutantResult, progress: &Progress, context: &RunContext) {
        let (start_time, output_time) = self.times.get_or_insert((Instant::now(), Instant::now()));
        let interval = if self.redraws { Duration::from_millis(100) } else { Duration::from_secs(10) };
        if output_time.elapsed() < interval && progress.tested < progress.total {
            return;
        }
        *output_time = Instant::now();
        let text = format_progress(progress, start_time.elapsed().as_secs_f64());
        if self.redraws {
            let bar = "=".repeat((progress.fraction * BAR_WIDTH as f64).round() as usize);
            // Line wrapping is disabled for the line, or a narrow terminal would scroll on each redraw.
            context.print(&format!("{CLEAR_LINE}\x1b[?7l[{bar:BAR_WIDTH$}] {text}\x1b[?7h"));
        } else {
            context.print(&format!("Mutation testing {text}\n"));
        }
    }

    fn on_stop(&mut self, context: &RunContext) {
        if self.redraws && self.times.is_some() {
            context.print(CLEAR_LINE);
        }
    }
}

fn format_progress(&Progress { tested, total, fraction, ref counts }: &Progress, elapsed_seconds: f64) -> String {
    let format_time =
        |seconds: f64| humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string();
    let remaining =
        if fraction > 0.0 { format_time(elapsed_seconds * (1.0 - fraction) / fraction) } else { "n/a".into() };
    let times = format!("elapsed: {}, remaining: {remaining}", format_time(elapsed_seconds));
    let statuses = format!("{} survived, {} timed out", counts.get(Status::Survived), counts.get(Status::Timeout));
    format!("{:.0}% ({times}) {tested}/{total} tested ({statuses})", fraction * 100.0)
}

#[test]
fn estimates_the_remaining_time_by_cost_rather_than_count() {
    let progress = Progress { tested: 9, total: 10, fraction: 0.25, ..Progress::default() };
    assert!(format_progress(&progress, 30.0).starts_with("25% (elapsed: 30s, remaining: 1m 30s) 9/10 tested"));
}
