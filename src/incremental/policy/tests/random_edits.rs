//! Edits test lists at random, and compares each reused result with a new measurement.

use fastrand::Rng;

use super::*;

/// What a test does with the mutant. It depends on the test's name, and on the state that the earlier tests wrote.
struct Behavior {
    covers: bool,
    kills: bool,
    corrupts_state: bool,
    detects_corruption: bool,
}

fn list_behaviors(names: &str, seed: u64) -> Vec<Behavior> {
    let mut state = seed;
    let get_behavior = |name: char| {
        let mut random = Rng::with_seed(state ^ (u64::from(name) << 32));
        let [covers, kills, corrupts_state, detects_corruption] = [2, 6, 3, 4].map(|odds| random.u8(..odds) == 0);
        if name.is_uppercase() {
            state = random.u64(..);
        }
        Behavior { covers, kills: covers && kills, corrupts_state: covers && corrupts_state, detects_corruption }
    };
    names.chars().map(get_behavior).collect()
}

fn list_covering_tests(tests: &[Behavior]) -> Vec<usize> {
    (0..tests.len()).filter(|&index| tests[index].covers).collect()
}

/// Runs `tests` with the mutant.
fn measure_group(tests: &[Behavior], group: usize) -> GroupResult {
    let mut is_corrupted = false;
    for (index, test) in tests.iter().enumerate() {
        if test.kills || (is_corrupted && test.detects_corruption) {
            return create_kill(group, &[list_covering_tests(&tests[..index]), vec![index]].concat());
        }
        is_corrupted |= test.corrupts_state;
    }
    GroupResult { is_clean: !is_corrupted, ..create_pass(group) }
}

/// Removes a test, inserts one, or does both, which replaces or moves it.
fn edit_tests(names: &mut String, random: &mut Rng) {
    let removed = (names.len() > 1 && random.bool()).then(|| names.remove(random.usize(..names.len())));
    if removed.is_none() || random.bool() {
        let name = removed.filter(|_| random.bool()).or(random.choice(*b"abcdefghABC").map(char::from)).unwrap();
        names.insert(random.usize(..=names.len()), name);
    }
}

#[test]
fn a_reused_result_equals_a_new_one() {
    let (mut reused_kill_count, mut reused_pass_count) = (0, 0);
    for seed in 0..200 {
        let (random, mut case) = (&mut Rng::with_seed(seed), Case::new(&[]));
        let mut lists = ["ab", "cAd", "Befg"].map(str::to_owned);
        for step in 0..12 {
            (0..random.u8(1..=3)).for_each(|_| edit_tests(&mut lists[random.usize(..3)], random));
            let (groups, key) = (lists.each_ref().map(String::as_str), case.get_key());
            let behaviors = groups.map(|names| list_behaviors(names, seed));
            case.current = create_snapshot(&groups, key);
            for (record, tests) in case.current.groups.iter_mut().zip(&behaviors) {
                let tests = Vec::from_iter(list_covering_tests(tests).into_iter().map(TestIndex::new));
                record.coverage.extend((!tests.is_empty()).then(|| CoverageRecord {
                    tests,
                    keys: vec![key],
                    ..Default::default()
                }));
            }
            let measure = |group: GroupIndex| measure_group(&behaviors[group.index()], group.index());
            let request = case.create_request();
            let reused = request.stored.verdict.as_ref().or(request.stored.passes.as_ref());
            let mut results = reused.map_or(Vec::new(), |verdict| verdict.group_results.clone());
            for result in &results {
                let context = format!("seed {seed}, step {step}: {groups:?} {result:?}");
                assert_eq!(result.is_detection(), measure(result.group).is_detection(), "{context}");
                *if result.is_detection() { &mut reused_kill_count } else { &mut reused_pass_count } += 1;
            }
            if request.stored.verdict.is_none() {
                results.extend(request.list_untested_groups().map(measure));
            }
            let is_killed = case.current.groups.indices().any(|group| measure(group).is_detection());
            assert_eq!(results.iter().any(GroupResult::is_detection), is_killed, "seed {seed}, step {step}");
            case = case.add_run(&groups, if is_killed { Status::Killed } else { Status::Survived }, &results);
            case.previous.rotate_right(1);
            case.previous.truncate(2);
        }
    }
    assert!(
        reused_kill_count > 500 && reused_pass_count > 500,
        "{reused_kill_count} kills, {reused_pass_count} passes"
    );
}
