//! The result of one round of watch mode, and its text for the terminal.

use anstyle::AnsiColor;
use serde::Serialize;

use super::verdict_changes::VerdictChanges;
use crate::commands::mutant_summary::MutantSummary;
use crate::model::{Counts, Status};
use crate::report::{RunContext, Summary, abbreviate_pair, pluralize, sanitize_message, sanitize_text};

const MAX_LISTED_FILES: usize = 3;
const MAX_LISTED_MUTANTS: usize = 15;
const MAX_CODE_LENGTH: usize = 40;

/// The result of testing after file changes, compared with the last round that had verdicts.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct WatchRound {
    /// The files that were added, removed or modified since the last round.
    pub changed: Vec<String>,
    /// The reason why there are no verdicts, such as a syntax error, a failing test or an invalid config.
    pub error: Option<String>,
    pub summary: Option<Summary>,
    #[serde(flatten)]
    pub verdict_changes: VerdictChanges,
    /// The number of mutants that were tested.
    pub tested: usize,
    pub seconds: f64,
}

pub fn format_heading(paths: &[String], context: &RunContext) -> String {
    let mut names = paths[..paths.len().min(MAX_LISTED_FILES)].join(", ");
    if paths.len() > MAX_LISTED_FILES {
        names += &format!(" and {} more", paths.len() - MAX_LISTED_FILES);
    }
    format!("\n{}\n", context.colorize(AnsiColor::Cyan, &sanitize_message(&format!("Changed: {names}"))))
}

/// `previous_counts` is `None` until a round has had verdicts.
pub fn format_round(round: &WatchRound, previous_counts: Option<&Counts>, context: &RunContext) -> String {
    if let Some(error) = &round.error {
        let (label, error) = (context.colorize(AnsiColor::Red, "Error:"), sanitize_message(error.trim_end()));
        return format!("{label} {error}\nNo verdicts until that is fixed. Waiting for changes.\n");
    }
    let Some(summary) = &round.summary else {
        return "No test fails, and no mutant was tested. Waiting for changes.\n".to_owned();
    };
    let (VerdictChanges { killed, reached, new_survivors, gone }, mut text) = (&round.verdict_changes, String::new());
    let undetected_noun = if previous_counts.is_some() { "new undetected mutant" } else { "undetected mutant" };
    for (color, mutants, title) in [
        (AnsiColor::Green, killed, format!("Killed {}:", pluralize(killed.len(), "previously undetected mutant"))),
        (
            AnsiColor::Yellow,
            reached,
            format!("{}, still undetected:", pluralize(reached.len(), "newly covered mutant")),
        ),
        (AnsiColor::Red, new_survivors, format!("{}:", pluralize(new_survivors.len(), undetected_noun))),
    ] {
        if !mutants.is_empty() {
            text += &format!("{}\n{}", context.colorize(color, &title), format_mutants(mutants));
        }
    }
    text.extend(summary.describe_unparsed_files().map(|message| sanitize_text(&message) + "\n"));
    if *gone > 0 {
        text += &format!("The edit removed {}.\n", pluralize(*gone, "undetected mutant"));
    }
    let previous_score = previous_counts.and_then(Counts::get_score).filter(|&score| Some(score) != summary.score);
    text + &format!(
        "{}{} {} undetected. Tested {} in {:.1} s. Waiting for changes.\n",
        summary.counts.format_score_line(),
        previous_score.map_or(String::new(), |score| format!(" It was {score:.2}%.")),
        summary.counts.count_undetected(),
        pluralize(round.tested, "mutant"),
        round.seconds
    )
}

fn format_mutants(mutants: &[MutantSummary]) -> String {
    let format_line = |mutant @ MutantSummary { id, file, line, column, .. }: &MutantSummary| {
        let [original, replacement] = abbreviate_pair([&mutant.original, &mutant.replacement], MAX_CODE_LENGTH);
        let note = if mutant.status == Status::NoCoverage { "  (no coverage)" } else { "" };
        format!("  {id:>4}  {file}:{line}:{column}  {original} → {replacement}{note}\n")
    };
    let mut text: String = mutants.iter().take(MAX_LISTED_MUTANTS).map(format_line).collect();
    if mutants.len() > MAX_LISTED_MUTANTS {
        text += &format!("  and {} more: see \"hotmut report\"\n", mutants.len() - MAX_LISTED_MUTANTS);
    }
    sanitize_message(&text)
}
