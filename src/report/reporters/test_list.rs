//! The part of the terminal report that says what each test has killed or covered.

use std::collections::HashMap;

use anstyle::AnsiColor::Green;

use crate::report::{Report, RunContext, TestId, pluralize, sanitize_name};

/// In a narrowed run, tests that cover no mutant are only counted, unless `reportTests` is `true`.
pub fn render_test_list(report: &Report, context: &RunContext) -> String {
    let kill_counts = count_by_test(report.mutants().flat_map(|mutant| &mutant.killed_by));
    let coverage_counts = count_by_test(report.mutants().flat_map(|mutant| &mutant.covered_by));
    let has_coverage = report.mutants().any(|mutant| mutant.covered_by.is_some());
    let is_narrowed = context.options.is_overridden("mutate") || report.count_statuses() != report.project_counts;
    let lists_all = !is_narrowed || context.options.clear_text_reporter.report_tests == Some(true);
    let (mut text, mut omitted_count) = ("Mutants killed by each test\n".to_owned(), 0);
    for (path, file) in &report.test_files {
        let mut heading = (!path.is_empty()).then(|| format!("  {}\n", sanitize_name(path)));
        for test in &file.tests {
            let result = match (kill_counts.get(&test.id), coverage_counts.get(&test.id)) {
                (Some(count), _) => context.colorize(Green, &format!("killed {count}")),
                (None, Some(count)) => format!("covered {count}, killed none"),
                _ if !has_coverage => "killed none".to_owned(),
                _ if lists_all => "covers no mutant".to_owned(),
                _ => {
                    omitted_count += 1;
                    continue;
                }
            };
            text += &format!("{}    {} ({result})\n", heading.take().unwrap_or_default(), sanitize_name(&test.name));
        }
    }
    if omitted_count > 0 {
        text += &format!("  Not listed: {} with no mutant in scope.\n", pluralize(omitted_count, "test"));
    }
    if !context.options.disable_bail && coverage_counts.keys().any(|id| !kill_counts.contains_key(id)) {
        text += "  Only the first test that fails gets the kill. --disableBail counts all of them.\n";
    }
    text
}

fn count_by_test<'r>(id_lists: impl Iterator<Item = &'r Vec<TestId>>) -> HashMap<TestId, usize> {
    let mut counts = HashMap::new();
    id_lists.flatten().for_each(|&id| *counts.entry(id).or_default() += 1);
    counts
}
