//! The terminal report: the tests, the undetected mutants and the score table.

use std::collections::HashMap;

use anstyle::AnsiColor::{Cyan, Green, Red};

use super::score_table::render_score_table;
use super::test_list::render_test_list;
use crate::error::Result;
use crate::model::Status;
use crate::report::excerpt::Excerpt;
use crate::report::undetected::group_by_function;
use crate::report::{
    MutantResult, Report, RunContext, TestId, pluralize, sanitize_message, sanitize_name, sanitize_text,
};
use crate::syntax::LineIndex;

/// With more mutants, only this many of the highest priority are listed, unless `reportMutants` is set.
const MAX_MUTANTS: usize = 10;
const MUTANTS_PER_FUNCTION: usize = 2;
/// With more tests, none is listed, unless `reportTests` is set.
const MAX_TESTS: usize = 30;
const DEFAULT_MAX_TESTS_TO_LOG: usize = 3;

pub fn print_report(report: &Report, context: &RunContext) -> Result<()> {
    context.print(&render_report(report, context));
    Ok(())
}

pub fn render_report(report: &Report, context: &RunContext) -> String {
    let options = &context.options.clear_text_reporter;
    let has_few_mutants = report.mutants().filter(|mutant| get_emoji(mutant.status).is_some()).count() <= MAX_MUTANTS;
    let lists_tests = options.report_tests.unwrap_or(report.tests().count() <= MAX_TESTS);
    let parts = [
        lists_tests.then(|| render_test_list(report, context)),
        options.report_mutants.unwrap_or(has_few_mutants).then(|| render_all_mutants(report, context)),
        options.report_score_table.then(|| render_score_table(report, context)),
        // This is last, because a long table would scroll it off the screen.
        (options.report_mutants.is_none() && !has_few_mutants).then(|| render_top_mutants(report, context)),
    ];
    parts.into_iter().flatten().map(|part| format!("\n{part}")).collect()
}

/// Returns `None` for the statuses that are not listed.
fn get_emoji(status: Status) -> Option<&'static str> {
    match status {
        Status::Survived => Some("👽 "),
        Status::NoCoverage => Some("🙈 "),
        Status::RuntimeError => Some("💥 "),
        _ => None,
    }
}

fn render_all_mutants(report: &Report, context: &RunContext) -> String {
    let (renderer, mut text) = (MutantRenderer::new(report, context, true), String::new());
    for (path, file) in &report.files {
        let line_index = LineIndex::new(&file.source);
        for mutant in file.mutants.iter().filter(|mutant| get_emoji(mutant.status).is_some()) {
            let (title, id) = (renderer.render_title(mutant), &mutant.id);
            let location = context.colorize(Cyan, &sanitize_name(&mutant.format_location(path)));
            let body = renderer.render_body(mutant, Excerpt::new(mutant, &file.source, &line_index).format_full_diff());
            text += &format!("{title}\n{location}\n{body}For more: hotmut explain {id}\n\n");
        }
    }
    text
}

fn render_top_mutants(report: &Report, context: &RunContext) -> String {
    let (undetected, renderer) = (report.list_undetected(), MutantRenderer::new(report, context, false));
    let groups = group_by_function(&undetected);
    let (mut text, mut shown_count) = (String::new(), 0);
    let max_per_group = MUTANTS_PER_FUNCTION.max(MAX_MUTANTS / groups.len().max(1));
    for group in &groups {
        let limit = max_per_group.min(MAX_MUTANTS - shown_count);
        let mutants: Vec<_> = group.iter().filter(|mutant| !mutant.is_redundant).take(limit).collect();
        let Some(first) = mutants.first() else { break };
        let function =
            first.function_name.as_ref().map_or("Outside named functions".into(), |name| format!("{name}()"));
        let heading = context.colorize(Cyan, &sanitize_name(&format!("{function} in {}", first.path)));
        text += &format!("{heading}: {} undetected\n", group.len());
        for mutant in &mutants {
            let (title, location) = (renderer.render_title(mutant.result), sanitize_name(&mutant.format_location()));
            let body = renderer.render_body(mutant.result, mutant.excerpt.format_short_diff());
            text += &format!("  {title} (id {}) {location}\n", mutant.result.id);
            text.extend(body.lines().map(|line| format!("    {line}\n")));
        }
        text.push('\n');
        shown_count += mutants.len();
    }
    if shown_count > 0 {
        text =
            format!("The {shown_count} most useful of {}\n\n{text}", pluralize(undetected.len(), "undetected mutant"));
        text += "hotmut explain <id>            Why a mutant is undetected, and which tests cover it\n";
        text += "hotmut report --section alive  All undetected mutants\n\n";
    }
    if let error_count @ 1.. = report.count_statuses().get(Status::RuntimeError) {
        let mutants = pluralize(error_count, "mutant");
        text += &format!("{mutants} could not be tested. The HTML report has the reasons, under RuntimeError.\n\n");
    }
    text
}

struct MutantRenderer<'r> {
    context: &'r RunContext<'r>,
    test_names: HashMap<TestId, &'r str>,
    max_tests: usize,
}

impl<'r> MutantRenderer<'r> {
    fn new(report: &'r Report, context: &'r RunContext, logs_tests_by_default: bool) -> Self {
        let options = &context.options.clear_text_reporter;
        let logs_tests = options.log_tests.unwrap_or(logs_tests_by_default || options.max_tests_to_log.is_some());
        let max_tests = if logs_tests { options.max_tests_to_log.unwrap_or(DEFAULT_MAX_TESTS_TO_LOG) } else { 0 };
        Self { context, test_names: report.index_test_names(), max_tests }
    }

    fn render_title(&self, mutant: &MutantResult) -> String {
        let emoji = get_emoji(mutant.status).filter(|_| self.context.options.clear_text_reporter.allow_emojis);
        format!("[{}{:?}] {}", emoji.unwrap_or_default(), mutant.status, sanitize_text(&mutant.mutator_name))
    }

    fn render_body(&self, mutant: &MutantResult, diff: Vec<(char, String)>) -> String {
        let mut text = String::new();
        for (sign, line) in diff {
            let color = if sign == '-' { Red } else { Green };
            text += &(self.context.colorize(color, &format!("{sign}   {}", sanitize_text(&line))) + "\n");
        }
        text.extend(mutant.status_reason.iter().map(|reason| sanitize_message(reason) + "\n"));
        let test_ids = mutant.covered_by.as_deref().unwrap_or_default();
        let (shown, omitted) = test_ids.split_at(self.max_tests.min(test_ids.len()));
        if !shown.is_empty() {
            text += "Tests ran:\n";
            text.extend(shown.iter().map(|id| format!("    {}\n", sanitize_name(self.test_names[id]))));
            text.extend((!omitted.is_empty()).then(|| format!("  and {} more\n", omitted.len())));
        }
        text
    }
}
