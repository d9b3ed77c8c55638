//! The sections that show the kill matrix by test.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::matrix::{KillMatrix, MutantRow};
use super::section::{Section, serialize_mutant, with_field};
use crate::config::Options;
use crate::model::Snapshot;
use crate::report::excerpt::{MAX_INLINE_LENGTH, join_lines, truncate_text};
use crate::report::pluralize;
use crate::report::render::block::{Block, Cell};

/// Replaces each `tc_` section while the matrix is incomplete.
pub fn build_placeholder(unmeasured_count: usize, snapshot: &Snapshot, options: &Options) -> Section {
    let format_flag = |name: &str, value: &str| format!(" --{name} {}", shlex::try_quote(value).unwrap_or_default());
    let mut command = "hotmut --incremental --disableBail".to_owned();
    command.extend(options.since.iter().map(|base| format_flag("since", base)));
    command.extend((!options.mutators.is_empty()).then(|| format_flag("mutator", &options.mutators.join(","))));
    let configured = options.get_configured_mutate();
    let selections = if configured.is_some() { vec![&options.mutate] } else { snapshot.mutate.iter().collect() };
    let commands =
        selections.iter().map(|&patterns| match patterns == configured.as_ref().unwrap_or(&options.mutate) {
            true => command.clone(),
            false => command.clone() + &format_flag("mutate", &patterns.join(",")),
        });
    let command = commands.reduce(|left, right| format!("{left} && {right}")).unwrap_or(command);
    let text = format!(
        "This needs the result of every test for each mutant, and that is missing for {}: a run stops at the first kill. \
         To measure only what is missing, run this with any config file and runner flags that you use:",
        pluralize(unmeasured_count, "mutant")
    );
    Section::new(json!({ "unmeasured": unmeasured_count, "command": command }), text, [Some(Block::Command(command))])
}

fn group_by_unique_killer<'r>(matrix: &'r KillMatrix) -> BTreeMap<usize, Vec<&'r MutantRow<'r>>> {
    let mut kills = BTreeMap::<_, Vec<_>>::new();
    for mutant in &matrix.mutants {
        mutant.get_unique_killer().into_iter().for_each(|test| kills.entry(test).or_default().push(mutant));
    }
    kills
}

pub fn build_kill_counts(matrix: &KillMatrix) -> Section {
    let unique_kills = group_by_unique_killer(matrix);
    let get_counts = |test: usize| {
        [matrix.tests[test].kills.len(), unique_kills.get(&test).map_or(0, Vec::len), matrix.tests[test].covered_count]
    };
    let mut tests: Vec<_> = matrix.list_eligible_tests().collect();
    tests.sort_by_key(|&test| Reverse(get_counts(test)));
    let data = tests.iter().map(|&test| {
        let fields = ["kills", "uniqueKills", "reached"].into_iter().zip(get_counts(test));
        fields.fold(matrix.serialize_test(test), |data, (key, count)| with_field(data, key, count))
    });
    let rows = tests.iter().map(|&test| matrix.build_cells(&get_counts(test), test));
    let table = Block::from_rows(&["Kills", "Unique kills", "Covers", "File", "Test"], rows);
    Section::new(json!({ "tests": data.collect::<Value>() }), matrix.describe_scope(), [table])
}

pub fn build_tests_without_kills(matrix: &KillMatrix) -> Section {
    let (mut data, mut rows, mut undecided_data, mut undecided_rows) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for test in matrix.list_eligible_tests().filter(|&test| matrix.tests[test].kills.is_empty()) {
        let mutant_ids = matrix.list_mutant_ids(&matrix.tests[test].possible_kills);
        if mutant_ids.is_empty() {
            rows.push(matrix.build_cells(&[matrix.tests[test].covered_count], test));
            data.push(matrix.serialize_test(test));
        } else {
            undecided_rows.push(matrix.build_cells(&[mutant_ids.len()], test));
            undecided_data.push(with_field(matrix.serialize_test(test), "missed", mutant_ids));
        }
    }
    let caveat = "These have no known kill, but lack a result for some mutants that they cover: the run timed out, \
        crashed or named no test.";
    let blocks = [
        Block::from_rows(&["Covers", "File", "Test"], rows),
        (!undecided_rows.is_empty()).then(|| Block::Paragraph(caveat.to_owned())),
        Block::from_rows(&["No result", "File", "Test"], undecided_rows),
    ];
    let all_tests = pluralize(matrix.list_eligible_tests().count(), "test");
    let text = format!("{} of {all_tests}. {}", data.len(), matrix.describe_scope());
    Section::new(json!({ "tests": data, "undecided": undecided_data }), text, blocks)
}

pub fn build_unique_kills(matrix: &KillMatrix) -> Section {
    let mut tests = Vec::from_iter(group_by_unique_killer(matrix));
    tests.sort_by_key(|(_, mutants)| Reverse(mutants.len()));
    let (mut data, mut rows) = (Vec::new(), Vec::new());
    for (test, mutants) in tests {
        let mutant_data: Value = mutants.iter().map(|mutant| serialize_mutant(mutant.path, mutant.result)).collect();
        data.push(with_field(matrix.serialize_test(test), "mutants", mutant_data));
        for MutantRow { path, result, .. } in mutants {
            let replacement = truncate_text(&join_lines(&result.replacement), MAX_INLINE_LENGTH);
            let mut row = matrix.build_cells(&[&result.id], test);
            row.splice(1..1, [result.format_location(path), replacement].map(Cell::Code));
            rows.push(row);
        }
    }
    let (mutants, tests) = (pluralize(rows.len(), "mutant"), pluralize(data.len(), "test"));
    let table = Block::from_rows(&["Id", "Location", "Replacement", "File", "Test"], rows);
    Section::new(json!({ "tests": data }), format!("{mutants}, by {tests}. {}", matrix.describe_scope()), [table])
}

pub fn build_overlap(matrix: &KillMatrix) -> Section {
    // Of two identical tests, the first gets the kill for a timeout and the second never runs. They must still match.
    let mut tests_by_kills = BTreeMap::<BTreeSet<_>, Vec<_>>::new();
    for test in matrix.list_eligible_tests().filter(|&test| !matrix.tests[test].kills.is_empty()) {
        let column = &matrix.tests[test];
        tests_by_kills.entry(column.kills.iter().chain(&column.possible_kills).collect()).or_default().push(test);
    }
    let mut groups: Vec<_> = tests_by_kills.into_values().filter(|tests| tests.len() > 1).collect();
    groups.sort_by_key(|tests| (Reverse(tests.len()), tests[0]));
    let (mut data, mut rows, mut is_uncertain) = (Vec::new(), Vec::new(), false);
    for tests in groups {
        let mut shared_kills = matrix.tests[tests[0]].kills.clone();
        shared_kills.retain(|mutant| tests.iter().all(|&test| matrix.tests[test].kills.binary_search(mutant).is_ok()));
        if !shared_kills.is_empty() {
            let test_data: Value = tests.iter().map(|&test| matrix.serialize_test(test)).collect();
            data.push(json!({ "tests": test_data, "mutants": matrix.list_mutant_ids(&shared_kills) }));
            rows.extend(tests.iter().map(|&test| matrix.build_cells(&[data.len(), shared_kills.len()], test)));
            is_uncertain |= tests.iter().any(|&test| !matrix.tests[test].possible_kills.is_empty());
        }
    }
    let caveat =
        if is_uncertain { " They may differ on mutants whose run timed out, crashed or named no test." } else { "" };
    let text = format!("{}.{caveat} {}", pluralize(data.len(), "group"), matrix.describe_scope());
    Section::new(json!({ "groups": data }), text, [Block::from_rows(&["Group", "Kills", "File", "Test"], rows)])
}
