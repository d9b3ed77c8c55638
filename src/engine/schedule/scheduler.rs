//! Assigns the next step of some mutant to an idle worker.

use std::collections::{HashMap, VecDeque};

use oxc_index::{IndexVec, index_vec};

use crate::model::{GroupIndex, MutantIndex};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// Look for a kill among the loaded tests that cover the mutant.
    HotRun,
    /// Run the whole group on new state.
    Verification,
    /// Measure whether the mutant changes a value.
    ValueProbe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub group: GroupIndex,
    pub kind: StepKind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Assignment {
    Run(MutantIndex, Step),
    /// The mutants on other workers may need more steps.
    Wait,
    Done,
}

#[derive(Clone, Default)]
struct GroupQueue {
    hot: VecDeque<(MutantIndex, StepKind)>,
    verifications: VecDeque<(MutantIndex, StepKind)>,
}

/// Each mutant is queued at the group of its next step. A worker empties one group's queue before it loads another.
pub struct Scheduler {
    remaining_steps: HashMap<MutantIndex, VecDeque<Step>>,
    queues: IndexVec<GroupIndex, GroupQueue>,
    /// The group of each worker's last step.
    loaded_groups: Vec<Option<GroupIndex>>,
    running_count: usize,
}

impl GroupQueue {
    fn len(&self) -> usize {
        self.hot.len() + self.verifications.len()
    }
}

impl Scheduler {
    pub fn new(group_count: usize, worker_count: usize) -> Self {
        let queues = index_vec![GroupQueue::default(); group_count];
        Self { remaining_steps: HashMap::new(), queues, loaded_groups: vec![None; worker_count], running_count: 0 }
    }

    pub fn add(&mut self, mutant: MutantIndex, steps: &[Step]) {
        self.remaining_steps.insert(mutant, steps.iter().copied().collect());
        self.enqueue_next_step(mutant);
    }

    pub fn assign(&mut self, worker: usize) -> Assignment {
        let loaded = self.loaded_groups[worker].take().filter(|&group| self.queues[group].len() > 0);
        let Some(group) = loaded.or_else(|| self.find_busiest_group()) else {
            return if self.running_count > 0 { Assignment::Wait } else { Assignment::Done };
        };
        self.loaded_groups[worker] = Some(group);
        self.running_count += 1;
        // A verification unloads the state that the hot steps need, so those come first.
        let queue = &mut self.queues[group];
        let next = queue.hot.pop_front().or_else(|| queue.verifications.pop_front());
        next.map_or(Assignment::Wait, |(mutant, kind)| Assignment::Run(mutant, Step { group, kind }))
    }

    /// Ends the running step of `mutant`, and drops those of its remaining steps for which `is_needed` is false.
    /// Returns whether none is left.
    pub fn finish_step(&mut self, mutant: MutantIndex, is_needed: impl Fn(&Step) -> bool) -> bool {
        self.running_count -= 1;
        self.remaining_steps.entry(mutant).or_default().retain(is_needed);
        !self.enqueue_next_step(mutant)
    }

    fn enqueue_next_step(&mut self, mutant: MutantIndex) -> bool {
        let Some(Step { group, kind }) = self.remaining_steps.entry(mutant).or_default().pop_front() else {
            return false;
        };
        let queue = &mut self.queues[group];
        if kind == StepKind::Verification { &mut queue.verifications } else { &mut queue.hot }
            .push_back((mutant, kind));
        true
    }

    /// The group with the longest queue. One that other workers have loaded counts for much less.
    fn find_busiest_group(&self) -> Option<GroupIndex> {
        let mut weights: IndexVec<GroupIndex, usize> = index_vec![1; self.queues.len()];
        self.loaded_groups.iter().flatten().for_each(|&group| weights[group] += 4);
        let waiting = self.queues.indices().rev().filter(|&group| self.queues[group].len() > 0);
        waiting.max_by_key(|&group| self.queues[group].len() * 100 / weights[group])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_steps(groups: &[usize]) -> Vec<Step> {
        let to_steps = |kind| groups.iter().map(move |&group| Step { group: group.into(), kind });
        [StepKind::HotRun, StepKind::Verification].into_iter().flat_map(to_steps).collect()
    }

    #[test]
    fn a_worker_loads_each_group_once_for_each_step_kind() {
        let mut scheduler = Scheduler::new(3, 1);
        (0..30).for_each(|mutant| scheduler.add(MutantIndex::new(mutant), &create_steps(&[0, 1, 2])));
        let mut steps = Vec::new();
        while let Assignment::Run(mutant, step) = scheduler.assign(0) {
            steps.push(step);
            scheduler.finish_step(mutant, |_| true);
        }
        assert_eq!(steps.len(), 30 * 6);
        steps.dedup();
        assert_eq!(steps, create_steps(&[0, 1, 2]));
    }

    #[test]
    fn idle_workers_share_a_group_and_wait_for_the_last_mutant() {
        let (mut scheduler, mutants) = (Scheduler::new(1, 3), [0, 1].map(MutantIndex::new));
        let steps = create_steps(&[0]);
        mutants.iter().for_each(|&mutant| scheduler.add(mutant, &steps));
        assert_eq!(
            [0, 1].map(|worker| scheduler.assign(worker)),
            mutants.map(|mutant| Assignment::Run(mutant, steps[0]))
        );
        assert_eq!(scheduler.assign(2), Assignment::Wait);
        assert_eq!(mutants.map(|mutant| scheduler.finish_step(mutant, |_| false)), [true; 2]);
        assert_eq!(scheduler.assign(2), Assignment::Done);
    }

    #[test]
    fn every_mutant_takes_its_steps_in_order_until_it_is_decided() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let plans: IndexVec<MutantIndex, _> = (0..40)
                .map(|_| create_steps(&Vec::from_iter((0..random.usize(1..4)).map(|_| random.usize(..5)))))
                .collect();
            let expected: IndexVec<MutantIndex, _> =
                plans.iter().map(|steps| steps[..random.usize(1..=steps.len())].to_vec()).collect();
            let mut scheduler = Scheduler::new(5, 4);
            plans.iter_enumerated().for_each(|(mutant, steps)| scheduler.add(mutant, steps));
            let (mut taken, mut running): (IndexVec<MutantIndex, Vec<Step>>, _) =
                (index_vec![Vec::new(); 40], [None; 4]);
            loop {
                let worker = random.usize(..4);
                if let Some(mutant) = running[worker].take() {
                    scheduler.finish_step(mutant, |_| taken[mutant] != expected[mutant]);
                }
                match scheduler.assign(worker) {
                    Assignment::Run(mutant, step) => (running[worker], ()) = (Some(mutant), taken[mutant].push(step)),
                    Assignment::Wait => {}
                    Assignment::Done => break,
                }
            }
            assert_eq!(taken, expected, "seed {seed}");
        }
    }
}
