//! The section `tc_min_set`. A minimum set cover is too expensive, so this is a greedy one without its redundant tests.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde_json::json;

use super::matrix::KillMatrix;
use super::section::{Section, with_field};
use crate::report::pluralize;
use crate::report::render::block::Block;

pub fn build_min_set(matrix: &KillMatrix) -> Section {
    let kills: Vec<_> = matrix.tests.iter().map(|test| &test.kills[..]).collect();
    let selected = find_set_cover(&kills, matrix.mutants.len());
    let extra = find_extra_tests(matrix, selected.iter().map(|(test, _)| *test));
    let selected_data =
        selected.iter().map(|&(test, count)| with_field(matrix.serialize_test(test), "addedKills", count));
    let extra_data = extra.iter().map(|&(test, id)| with_field(matrix.serialize_test(test), "mutant", id));
    let data = json!({ "tests": Vec::from_iter(selected_data), "alsoNeeded": Vec::from_iter(extra_data) });
    let rows = selected.iter().map(|&(test, count)| matrix.build_cells(&[count], test));
    let reason = "Keep these too. They may be what detects a mutant whose killing test is unknown.";
    let blocks = [
        Block::from_rows(&["Added kills", "File", "Test"], rows),
        (!extra.is_empty()).then(|| Block::Paragraph(reason.to_owned())),
        Block::from_rows(&["Mutant", "File", "Test"], extra.iter().map(|&(test, id)| matrix.build_cells(&[id], test))),
    ];
    let all_tests = pluralize(matrix.list_eligible_tests().count(), "test");
    Section::new(data, format!("{} of {all_tests}. {}", selected.len() + extra.len(), matrix.describe_scope()), blocks)
}

/// Returns tests that together have all `kills`, each with the number of kills that it adds to the preceding tests.
fn find_set_cover(kills: &[&[usize]], mutant_count: usize) -> Vec<(usize, usize)> {
    let (mut killer_counts, mut selected) = (vec![0; mutant_count], Vec::new());
    let mut queue: BinaryHeap<_> = (0..kills.len()).map(|test| (kills[test].len(), Reverse(test))).collect();
    // Gains only decrease, so a test whose queued gain is still accurate is the best choice.
    while let Some((queued_gain @ 1.., Reverse(test))) = queue.pop() {
        let gain = kills[test].iter().filter(|&&mutant| killer_counts[mutant] == 0).count();
        if gain < queued_gain {
            queue.push((gain, Reverse(test)));
        } else {
            kills[test].iter().for_each(|&mutant| killer_counts[mutant] += 1);
            selected.push(test);
        }
    }
    selected.retain(|&test| {
        let is_needed = kills[test].iter().any(|&mutant| killer_counts[mutant] == 1);
        kills[test].iter().for_each(|&mutant| killer_counts[mutant] -= u32::from(!is_needed));
        is_needed
    });
    let mut is_killed = vec![false; mutant_count];
    let mut mark_killed = |mutant: &&usize| !std::mem::replace(&mut is_killed[**mutant], true);
    selected.into_iter().map(|test| (test, kills[test].iter().filter(&mut mark_killed).count())).collect()
}

/// Returns the further tests that keep mutants with no known killer detected, each with the id of such a mutant.
fn find_extra_tests<'r>(matrix: &'r KillMatrix, selected: impl Iterator<Item = usize>) -> Vec<(usize, &'r str)> {
    let (mut is_kept, mut extra) = (vec![false; matrix.tests.len()], Vec::new());
    selected.for_each(|test| is_kept[test] = true);
    for mutant in matrix.mutants.iter().filter(|mutant| mutant.killers.is_empty()) {
        // Any one test causes its group to load.
        let to_load = mutant.load_failures.iter().map(|tests| match tests.clone().any(|test| is_kept[test]) {
            true => Vec::new(),
            false => tests.clone().filter(|&test| matrix.tests[test].is_eligible()).take(1).collect(),
        });
        let list_missing = |tests: &Vec<usize>| tests.iter().copied().filter(|&test| !is_kept[test]).collect();
        let alternatives = to_load.chain(mutant.possible_killers.iter().map(list_missing));
        for test in alternatives.min_by_key(Vec::len).unwrap_or_default() {
            is_kept[test] = true;
            extra.push((test, mutant.result.id.as_str()));
        }
    }
    extra
}

#[test]
fn covers_every_kill_with_no_redundant_test() {
    assert_eq!(find_set_cover(&[&[0, 1, 2, 3], &[0, 1, 4], &[2, 3, 5], &[]], 6), [(1, 3), (2, 3)]);
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let kills: Vec<Vec<_>> = (0..12).map(|_| (0..30).filter(|_| random.u8(..5) == 0).collect()).collect();
        let count_kills =
            |tests: &[usize]| (0..30).filter(|mutant| tests.iter().any(|&test| kills[test].contains(mutant))).count();
        let (tests, added_counts): (Vec<_>, Vec<_>) =
            find_set_cover(&Vec::from_iter(kills.iter().map(Vec::as_slice)), 30).into_iter().unzip();
        let total = count_kills(&Vec::from_iter(0..12));
        assert_eq!([count_kills(&tests), added_counts.iter().sum()], [total; 2]);
        assert!((0..tests.len()).all(|index| count_kills(&[&tests[..index], &tests[index + 1..]].concat()) < total));
    }
}
