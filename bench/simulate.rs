//! Replays a run's recorded steps through the real scheduler, with more workers than this machine has.
//!
//! Usage: `cargo run --example simulate -- <output of a run with --logLevel debug> [workers]`

#[allow(dead_code, reason = "the scheduler needs two of the indices")]
#[path = "../src/model/index.rs"]
mod model;
#[allow(dead_code, reason = "a recorded plan holds only the steps that were taken")]
#[path = "../src/engine/schedule/scheduler.rs"]
mod scheduler;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::error::Error;

use fancy_regex::Regex;
use scheduler::{Assignment, Scheduler, Step, StepKind};

type Microseconds = u64;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let log = std::fs::read_to_string(args.next().ok_or("Name the log of a run with --logLevel debug.")?)?;
    let workers = args.next().map_or(Ok(64), |it| it.parse())?;
    let time = |ms: &str| ms.parse::<f64>().map(|ms| (ms * 1e3) as Microseconds);
    let (group, step) = (
        Regex::new(r"\bTest group \d+: .* reload in ([\d.]+) ms")?,
        Regex::new(r"\bMutant (\d+): (\w+) in test group (\d+) took ([\d.]+) ms")?,
    );
    let (mut loads, mut plans) = (Vec::new(), BTreeMap::<u32, VecDeque<_>>::new());
    for line in log.lines() {
        if let Some(found) = step.captures(line)? {
            let kind = match &found[2] {
                "HotRun" => StepKind::HotRun,
                "ValueProbe" => StepKind::ValueProbe,
                _ => StepKind::Verification,
            };
            let step = Step { group: found[3].parse::<usize>()?.into(), kind };
            plans.entry(found[1].parse()?).or_default().push_back((step, time(&found[4])?));
        } else if let Some(found) = group.captures(line)? {
            loads.push(time(&found[1])?);
        }
    }
    let work: Microseconds = plans.values().flatten().map(|it| it.1).sum();
    let wall = replay(plans.into_values().collect(), &loads, workers);
    let busy = 100.0 * work as f64 / (wall as f64 * workers as f64);
    println!("{workers} workers take {:.1} s, and spend {busy:.0}% of it on the recorded steps.", wall as f64 / 1e6);
    Ok(())
}

/// A worker that turns to another group pays for one more load. Gives the time until the last step has ended.
fn replay(mut plans: Vec<VecDeque<(Step, Microseconds)>>, loads: &[Microseconds], workers: usize) -> Microseconds {
    let mut scheduler = Scheduler::new(loads.len(), workers);
    for (mutant, plan) in plans.iter().enumerate() {
        scheduler.add(mutant.into(), &plan.iter().map(|it| it.0).collect::<Vec<_>>());
    }
    let (mut now, mut idle, mut loaded_groups) = (0, Vec::from_iter(0..workers), vec![None; workers]);
    let mut running = BinaryHeap::new();
    loop {
        idle.retain(|&worker| {
            let Assignment::Run(mutant, Step { group, .. }) = scheduler.assign(worker) else { return true };
            let load = if loaded_groups[worker].replace(group) == Some(group) { 0 } else { loads[group.index()] };
            running.push(Reverse((
                now + load + plans[mutant.index()].pop_front().map_or(0, |it| it.1),
                worker,
                mutant,
            )));
            false
        });
        let Some(Reverse((end, worker, mutant))) = running.pop() else { return now };
        scheduler.finish_step(mutant, |_| true);
        now = end;
        idle.push(worker);
    }
}
