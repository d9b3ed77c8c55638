//! The time that a run spends on each activity, for `--timings`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{Display, Formatter};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::parallel::lock;

const SLOWEST_COUNT: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub enum Activity {
    /// Instrumentation, sandbox creation and test discovery. All workers wait for it.
    StartUp,
    Baseline,
    Hot,
    Reload,
    Fresh,
    Edit,
    /// Runs at any isolation level that had to be stopped.
    #[serde(rename = "runaway")]
    NonTerminating,
    /// Runs that determine why a mutant is undetected.
    #[serde(rename = "causes")]
    ValueProbe,
    Idle,
}

/// Accumulates durations from any thread. A clone shares the totals.
#[derive(Clone)]
pub struct Stopwatch {
    start_time: Instant,
    totals: Arc<Mutex<Totals>>,
}

/// In seconds.
#[derive(Default)]
struct Totals {
    activities: BTreeMap<Activity, Cost>,
    groups: HashMap<String, f64>,
    mutants: Vec<(String, f64)>,
    lower_bound: f64,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Cost {
    pub runs: usize,
    /// Summed over the workers.
    pub seconds: f64,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    pub wall_seconds: f64,
    pub workers: usize,
    pub activities: BTreeMap<Activity, Cost>,
    /// The names of the slowest test groups, with their seconds.
    #[serde(rename = "dearestUnits")]
    pub slowest_groups: Vec<(String, f64)>,
    #[serde(rename = "dearestMutants")]
    pub slowest_mutants: Vec<(String, f64)>,
    /// One unmutated run of the tests, plus the fastest known killing test of each killed mutant.
    #[serde(rename = "floorSeconds")]
    pub lower_bound_seconds: f64,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start_time: Instant::now(), totals: Arc::default() }
    }

    pub fn elapsed(&self) -> Duration {
        self.start_time.elapsed()
    }

    pub fn add_activity(&self, activity: Activity, duration: Duration, group_name: Option<&str>) {
        let (Totals { activities, groups, .. }, seconds) = (&mut *lock(&self.totals), duration.as_secs_f64());
        let cost = activities.entry(activity).or_default();
        *cost = Cost { runs: cost.runs + 1, seconds: cost.seconds + seconds };
        group_name.into_iter().for_each(|name| *groups.entry(name.to_owned()).or_default() += seconds);
    }

    pub fn add_mutant(&self, name: String, duration_ms: f64) {
        lock(&self.totals).mutants.push((name, duration_ms / 1e3));
    }

    pub fn add_to_lower_bound(&self, duration_ms: f64) {
        lock(&self.totals).lower_bound += duration_ms / 1e3;
    }

    pub fn get_timings(&self, workers: usize) -> Timings {
        let (totals, wall_seconds) = (lock(&self.totals), self.elapsed().as_secs_f64());
        let mut activities = totals.activities.clone();
        let idle_seconds = wall_seconds * workers as f64 - activities.values().map(|cost| cost.seconds).sum::<f64>();
        activities.insert(Activity::Idle, Cost { runs: 0, seconds: idle_seconds.max(0.0) });
        let lists = [Vec::from_iter(totals.groups.clone()), totals.mutants.clone()];
        let [slowest_groups, slowest_mutants] = lists.map(|mut entries| {
            entries.sort_by(|(_, left), (_, right)| right.total_cmp(left));
            entries.into_iter().take(SLOWEST_COUNT).collect()
        });
        let lower_bound_seconds = totals.lower_bound;
        Timings { wall_seconds, workers, activities, slowest_groups, slowest_mutants, lower_bound_seconds }
    }
}

impl Display for Timings {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        let Self { wall_seconds, workers, lower_bound_seconds, .. } = self;
        let total = wall_seconds * *workers as f64;
        writeln!(formatter, "Timings: {wall_seconds:.1} s elapsed, {total:.1} s of worker time (workers: {workers}).")?;
        for (activity, Cost { runs, seconds }) in &self.activities {
            let label = match activity {
                Activity::StartUp => "startup",
                Activity::Baseline => "baseline (tests with no mutant)",
                Activity::Hot => "mutants in loaded modules",
                Activity::Reload => "mutants in reloaded modules",
                Activity::Fresh => "mutants in a new process",
                Activity::Edit => "mutants edited into the source",
                Activity::NonTerminating => "non-terminating mutants",
                Activity::ValueProbe => "analysis of undetected mutants",
                Activity::Idle => "idle",
            };
            let suffix = (Activity::Hot..Activity::Idle).contains(activity).then(|| format!("  runs: {runs}"));
            let percentage = 100.0 * seconds / total;
            writeln!(formatter, "  {label:32}{seconds:8.2} s{percentage:4.0}%{}", suffix.unwrap_or_default())?;
        }
        let definition = "one run of the tests, plus the fastest killing test of each killed mutant";
        writeln!(formatter, "Lower bound: {lower_bound_seconds:.2} s of worker time ({definition}).")?;
        for (title, entries) in [("test groups", &self.slowest_groups), ("mutants", &self.slowest_mutants)] {
            if !entries.is_empty() {
                writeln!(formatter, "Slowest {title}:")?;
            }
            entries.iter().try_for_each(|(name, seconds)| writeln!(formatter, "{seconds:8.2} s  {name}"))?;
        }
        Ok(())
    }
}
