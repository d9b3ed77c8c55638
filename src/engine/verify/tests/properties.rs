//! Compares the verdicts for random test groups with the simulator's ground truth.

use fastrand::Rng;

use super::simulator::Failure;
use super::*;
use crate::error::Error;

const SEED_COUNT: u64 = 300;
/// The mutants of one simulation share what the rules know about its tests.
const MUTANT_COUNT: u8 = 6;
const FAILURES: [Failure; 8] =
    [Assertion, Assertion, TestTimeout, TestTimeout, InfiniteLoop, Hang, OutOfMemory, Exit(1)];

fn choose<T: Copy>(random: &mut Rng, candidates: &[T]) -> T {
    candidates[random.usize(..candidates.len())]
}

/// Tests that pass without a mutant in a new process, and that agree with their baseline.
fn generate_tests(random: &mut Rng) -> Vec<Vec<Behavior>> {
    let mut files = Vec::from_iter((0..random.usize(1..=6)).map(|_| choose(random, &["a", "b", "c"])));
    files.sort_unstable();
    let generate_test = |(index, &file): (usize, &&'static str)| {
        let mut behaviors = vec![InFile(file), TakesMs(random.u32(1..100))];
        let candidates = [
            WritesState,
            LeaksState,
            Nondeterministic,
            HasExternalState,
            Fails(choose(random, &FAILURES), UpTo(choose(random, &[Hot, Reload]))),
            Fails(Assertion, Corrupted),
            Fails(PortInUse, Concurrent),
            Fails(TestTimeout, MultiplierBelow(2.0)),
            Fails(Assertion, WaitsSkipped),
        ];
        behaviors.extend(
            candidates.into_iter().filter(|&behavior| random.u8(..if behavior == WritesState { 3 } else { 12 }) == 0),
        );
        if index > 0 && files[index - 1] == file && random.bool() {
            behaviors.push(Fails(choose(random, &FAILURES), Without(index - 1)));
        }
        if random.bool() {
            behaviors.extend([Covers, Fails(choose(random, &FAILURES), MutatedByAnyOf(random.u8(..) & random.u8(..)))]);
            behaviors.extend((random.u8(..8) == 0).then(|| Corrupts(choose(random, &[Hot, Reload]))));
        }
        behaviors
    };
    files.iter().enumerate().map(generate_test).collect()
}

/// A random group on a loaded machine. Its last test has `extra_behaviors` too.
fn generate_simulation(seed: u64, extra_behaviors: &[Behavior]) -> Simulation {
    let random = &mut Rng::with_seed(seed);
    let mut tests = generate_tests(random);
    tests.last_mut().unwrap().extend(extra_behaviors);
    let mut simulation = Simulation::configure(&Vec::from_iter(tests.iter().map(Vec::as_slice)), |setup| {
        let group = &mut setup.group;
        (group.isolation_level, group.skips_waits) = (choose(random, &[Hot, Hot, Hot, Reload, Fresh]), random.bool());
        [group.loads_once, group.runs_once, group.verifies_hot, setup.finds_all_killers] =
            [(); 4].map(|()| random.u8(..5) == 0);
    });
    simulation.worker.load_multiplier = Some(2.0);
    simulation.worker.cached_module_level = choose(random, &[None, None, None, None, Some(Hot), Some(Reload)]);
    simulation
}

/// Calls `check` with each verdict of each random group. The worker's logs are those of that verdict.
fn check_verdicts(mut check: impl FnMut(&Simulation, &Verdict, &str)) {
    for seed in 0..SEED_COUNT {
        let mut simulation = generate_simulation(seed, &[]);
        for mutant_number in 0..MUTANT_COUNT {
            let worker = &mut simulation.worker;
            (worker.mutant_number, worker.log, worker.covered_passes) = (mutant_number, Vec::new(), Vec::new());
            let result = simulation.decide();
            let worker = &simulation.worker;
            let context = format!("seed {seed}, mutant {mutant_number}: {:?} {:#?}", worker.tests, worker.log);
            check(&simulation, &result.expect(&context).0, &context);
        }
    }
}

#[test]
fn a_mutant_is_detected_exactly_if_the_tests_fail_with_it_and_pass_without_it() {
    let mut detection_count = 0;
    check_verdicts(|Simulation { worker, .. }, verdict, context| {
        assert!(worker.passes_in_isolation(false), "{context}");
        assert_eq!(verdict.status.is_detected(), !worker.passes_in_isolation(true), "{context}");
        assert_ne!(verdict.status, Status::RuntimeError, "{context}");
        detection_count += u64::from(verdict.status.is_detected());
    });
    assert!(detection_count > SEED_COUNT, "only {detection_count} mutants were detected");
}

#[test]
fn survived_implies_a_passing_verification_on_new_state_that_hit_the_switch() {
    let mut survived_count = 0;
    check_verdicts(|simulation, verdict, context| {
        let group = &simulation.state.suite[GROUP];
        if verdict.status == Status::Survived {
            let level = verdict.isolation_level.unwrap();
            let is_verification = |line: &String| {
                line.starts_with(&format!("{level:?} mutant all")) || line.starts_with(&format!("{level:?} partial"))
            };
            assert!(simulation.worker.covered_passes.iter().any(is_verification), "{context}");
            let is_hot_allowed = group.verifies_hot && group.isolation_level == Hot;
            assert!(level >= group.get_verification_level(group.isolation_level) || is_hot_allowed, "{context}");
            survived_count += 1;
        }
        assert!(verdict.status != Status::NoCoverage || group.coverage.is_empty(), "{context}");
    });
    assert!(survived_count > SEED_COUNT, "only {survived_count} mutants have survived");
}

#[test]
fn no_valid_verdict_has_a_killer_that_is_known_to_be_flaky() {
    let mut flaky_count = 0;
    for seed in 0..SEED_COUNT {
        let mut simulation = generate_simulation(seed, &[Fails(Assertion, Randomly(seed << 16))]);
        let mut decide = |mutant_number| {
            simulation.worker.mutant_number = mutant_number;
            simulation.decide().unwrap_or_else(|error| panic!("seed {seed}: {error}"))
        };
        let verdicts = Vec::from_iter((0..MUTANT_COUNT).map(&mut decide));
        let reliability = simulation.lock_reliability();
        for (verdict, epoch) in verdicts {
            let has_flaky_killer = verdict.list_killers().any(|killer| reliability.flaky_tests.contains(&killer));
            assert!(!has_flaky_killer || reliability.is_stale(&verdict, epoch, &[GROUP]), "seed {seed}");
        }
        flaky_count += reliability.flaky_tests.len() as u64;
    }
    assert!(flaky_count > SEED_COUNT / 2, "only {flaky_count} flaky tests were found");
}

#[test]
fn a_broken_runner_gives_an_error_and_never_a_verdict() {
    for seed in 0..SEED_COUNT {
        let (mut simulation, random) = (generate_simulation(seed, &[]), &mut Rng::with_seed(!seed));
        (0..random.u8(..4)).for_each(|_| drop(simulation.decide().unwrap()));
        let failure = choose(random, &[&FAILURES[..], &[PortInUse, Exit(0), AdapterError]].concat());
        let worker = &mut simulation.worker;
        match random.bool() {
            true => worker.load_failure = Some((failure, FromExecution(0))),
            false => worker.tests.iter_mut().for_each(|test| test.insert(0, Fails(failure, FromExecution(0)))),
        }
        let result = simulation.decide();
        assert!(matches!(result, Err(Error::Runner(_))), "seed {seed}: {result:?} {:#?}", simulation.take_log());
    }
}

/// The simulator panics after too many executions.
#[test]
fn every_verification_terminates_even_if_the_failures_are_random() {
    for seed in 0..SEED_COUNT {
        let random = &mut Rng::with_seed(!seed);
        let failures = [&FAILURES[..], &[PortInUse, Exit(0), AdapterError]].concat();
        let behaviors = [(); 2].map(|()| Fails(choose(random, &failures), Randomly(random.u64(..))));
        let mut simulation = generate_simulation(seed, &behaviors);
        (simulation.worker.is_command, simulation.worker.is_short_of_ports) = (random.bool(), random.bool());
        for _ in 0..MUTANT_COUNT {
            let Ok((verdict, _)) = simulation.decide() else { break };
            assert_ne!(verdict.status, Status::Pending, "seed {seed}");
        }
    }
}
