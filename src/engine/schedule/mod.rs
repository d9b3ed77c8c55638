//! Decides which test groups a mutant needs, in which order, and on which worker. It accesses no process or clock.

mod plan;
mod scheduler;
mod selection;
#[cfg(test)]
mod tests;

pub use plan::{ExecutionPlan, Planner};
pub use scheduler::{Assignment, Scheduler, Step, StepKind};
pub use selection::{MutantRequest, TestSelector};

/// Up to `count` of `candidates`, at equal distances.
pub fn sample_evenly<T: Copy>(candidates: &[T], count: usize) -> Vec<T> {
    let count = count.min(candidates.len());
    (0..count).map(|index| candidates[(2 * index + 1) * candidates.len() / (2 * count)]).collect()
}
