//! A comment for a pull request: the score, its change, and the undetected mutants with the new ones first.

use crate::error::Result;
use crate::model::Status;
use crate::report::base_run::BaseRun;
use crate::report::render::markdown::{
    fit_to_size, render_code, render_code_block, render_markdown, render_omitted_count,
};
use crate::report::sections::{build_counts_table, format_date};
use crate::report::undetected::{MutantList, UndetectedMutant, rank_mutants};
use crate::report::{Report, RunContext, pluralize};

/// GitHub rejects a comment of over 65,536 characters. The remainder is for text that a workflow adds.
pub const MAX_COMMENT_BYTES: usize = 65_000;
/// Lets a workflow find its previous comment.
pub const COMMENT_MARKER: &str = "<!-- hotmut -->\n";
/// Further items are collapsed.
const MAX_EXPANDED_ITEMS: usize = 10;

pub fn write_report(report: &Report, context: &RunContext) -> Result<()> {
    let text = Comment::new(report).render(MAX_COMMENT_BYTES);
    context.write_report(&context.options.get_report_path("md"), "Markdown", text.as_bytes())
}

pub struct Comment<'r> {
    report: &'r Report,
    base_run: Option<BaseRun>,
    undetected: Vec<UndetectedMutant<'r>>,
}

impl<'r> Comment<'r> {
    pub fn new(report: &'r Report) -> Self {
        Self { report, base_run: BaseRun::find(report), undetected: report.list_undetected() }
    }

    /// Returns the newly undetected mutants and the others, each ranked. Without a base run, none is new.
    pub fn partition_by_novelty(&self) -> [MutantList<'_>; 2] {
        let (new, others): (MutantList, MutantList) = self.undetected.iter().partition(|mutant| {
            self.base_run.as_ref().is_some_and(|base| !base.undetected.contains(&mutant.fingerprint))
        });
        [new, others].map(rank_mutants)
    }

    pub fn render(&self, max_bytes: usize) -> String {
        let [new, others] = self.partition_by_novelty().map(|list| Vec::from_iter(list.into_iter().map(render_item)));
        let header = self.render_header(new.len());
        let hint = "`hotmut explain <id>` shows why a mutant is undetected, and which tests cover it.\n";
        fit_to_size(max_bytes, |max_items| {
            let mut text = header.clone();
            let other_list = render_list(&others, max_items.saturating_sub(new.len()));
            if self.base_run.is_some() {
                text += &format!("#### {}\n\n", pluralize(new.len(), "newly undetected mutant"));
                text += &render_list(&new, max_items);
                text += &render_collapsed(&format!("{} already undetected in that run", others.len()), &other_list);
            } else if !others.is_empty() {
                text += &format!("#### {}\n\n{other_list}", pluralize(others.len(), "undetected mutant"));
            }
            text + if self.undetected.is_empty() { "" } else { hint }
        })
    }

    fn render_header(&self, new_count: usize) -> String {
        let (counts, project_counts) = (self.report.count_statuses(), &self.report.project_counts);
        let is_narrowed = counts != *project_counts;
        let mut sentences = Vec::new();
        if is_narrowed {
            sentences.push(format!("This score is for the {} in scope.", pluralize(counts.count_all(), "mutant")));
        }
        if let pending_count @ 1.. = counts.get(Status::Pending) {
            sentences
                .push(format!("The score is partial: it excludes {}.", pluralize(pending_count, "untested mutant")));
        }
        if is_narrowed && project_counts.get(Status::Pending) == 0 {
            sentences.push(format!("The whole project scores **{}**.", project_counts.format_score()));
        }
        sentences.extend(self.base_run.as_ref().map(|base| describe_change(base, new_count)));
        let table = render_markdown(build_counts_table(&counts).as_slice(), 1);
        let paragraph = if sentences.is_empty() { String::new() } else { sentences.join(" ") + "\n\n" };
        format!("{COMMENT_MARKER}### Mutation score: {}\n\n{paragraph}{table}", counts.format_score())
    }
}

fn describe_change(base: &BaseRun, new_count_in_scope: usize) -> String {
    let commit = base.commit.as_ref().map(|id| format!(" of {}", render_code(id.get(..7).unwrap_or(id))));
    let run = format!("the run{} on {} UTC", commit.unwrap_or_default(), format_date(&base.date));
    let text = match base.score_change {
        None => format!("The mutants are compared with {run}."),
        Some(points) if points.abs() < 0.005 => format!("That is **unchanged** since {run}."),
        Some(points) => format!("That is **{points:+.2}** points since {run}."),
    };
    match base.newly_undetected_count.saturating_sub(new_count_in_scope) {
        0 => text,
        count => format!("{text} Outside the scope: {}.", pluralize(count, "newly undetected mutant")),
    }
}

fn render_item(mutant: &UndetectedMutant) -> String {
    let location = render_code(&mutant.format_location());
    let function = mutant.function_name.as_ref().map_or(String::new(), |name| format!(" in {}", render_code(name)));
    let lines: Vec<_> =
        mutant.excerpt.format_short_diff().iter().map(|(sign, text)| format!("{sign} {text}")).collect();
    let diff = render_code_block("diff", &lines.join("\n"));
    format!("{location}{function}: {} (id {})\n\n{diff}", mutant.get_cause_label(), mutant.result.id)
}

fn render_list(items: &[String], max_items: usize) -> String {
    let (shown, omitted) = items.split_at(max_items.min(items.len()));
    let (expanded, collapsed) = shown.split_at(MAX_EXPANDED_ITEMS.min(shown.len()));
    let collapsed = render_collapsed(&format!("{} more", collapsed.len()), &collapsed.concat());
    expanded.concat() + &collapsed + &render_omitted_count(omitted.len())
}

fn render_collapsed(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("<details><summary>{title}</summary>\n\n{body}</details>\n\n") }
}

#[test]
fn fits_a_large_report_into_a_comment_and_counts_the_omitted_mutants() {
    let source: String = (0..3000).map(|index| format!("x = '{}' + {index};\n", "🙂".repeat(100))).collect();
    let report = crate::report::fixture::create_survived_report("a.js", &source, &["StringLiteral"]);
    let comment = Comment { report: &report, base_run: None, undetected: report.list_undetected() };
    let text = comment.render(MAX_COMMENT_BYTES);
    assert!((MAX_COMMENT_BYTES / 2..=MAX_COMMENT_BYTES).contains(&text.len()), "{}", text.len());
    assert!(text.contains(&format!("\n{} more omitted", 3000 - text.matches("```diff").count())));
}
