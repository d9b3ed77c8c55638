//! The part of the terminal report that has the scores of each directory and file.

use std::collections::BTreeMap;

use anstyle::AnsiColor::{Green, Red, Yellow};
use unicode_width::UnicodeWidthStr;

use crate::model::{Counts, Status};
use crate::report::text::{pad_end, sanitize_name};
use crate::report::{Report, RunContext};

const HEADINGS: [&str; 7] = ["% total", "% covered", "# killed", "# timeout", "# survived", "# no cov", "# errors"];

pub fn render_score_table(report: &Report, context: &RunContext) -> String {
    // The keys are path components. The empty path is the row for all files.
    let mut rows = BTreeMap::<Vec<&str>, Counts>::from([(Vec::new(), Counts::default())]);
    for (path, file) in &report.files {
        let components: Vec<_> = path.split('/').collect();
        for depth in 0..=components.len() {
            let counts = rows.entry(components[..depth].to_vec()).or_default();
            file.mutants.iter().for_each(|mutant| counts.add(mutant.status));
        }
    }
    if context.options.clear_text_reporter.skip_full {
        rows.retain(|path, counts| path.is_empty() || counts.get_score() != Some(100.0));
    }
    let get_label =
        |path: &[&str]| path.last().map_or("All files".into(), |name| " ".repeat(path.len()) + &sanitize_name(name));
    let width = rows.keys().map(|path| get_label(path).width()).max().unwrap_or(0);
    let border = format!("{}-|{}\n", "-".repeat(width), HEADINGS.map(|text| "-".repeat(text.len() + 2) + "|").concat());
    let mut text = format!("{border}{:width$} | Mutation score      |\n", "");
    text += &format!("{:width$} | {} |\n{border}", "File", HEADINGS.join(" | "));
    for (path, counts) in &rows {
        text += &pad_end(&get_label(path), width);
        for (score, heading) in [counts.get_score(), counts.get_covered_score()].into_iter().zip(HEADINGS) {
            let color = match score {
                Some(score) if score >= report.thresholds.high => Green,
                Some(score) if score >= report.thresholds.low => Yellow,
                _ => Red,
            };
            let score = score.map_or("n/a".to_owned(), |score| format!("{score:.2}"));
            text += &format!(" | {}", context.colorize(color, &format!("{score:>0$}", heading.len())));
        }
        let [killed, timeout, survived, no_coverage, ..] = Status::ALL.map(|status| counts.get(status));
        let cells = [killed, timeout, survived, no_coverage, counts.count_errors()].into_iter().zip(&HEADINGS[2..]);
        text.extend(cells.map(|(count, heading)| format!(" | {count:0$}", heading.len())));
        text += " |\n";
    }
    text + &border
}
