//! The output of `hotmut list`: one mutant per line.

use crate::model::Status;
use crate::report::excerpt::truncate_text;
use crate::report::{Report, sanitize_name, sanitize_text};

const MAX_REPLACEMENT_LENGTH: usize = 80;

pub fn render_mutant_list(report: &Report) -> String {
    let lines = report.mutants_with_paths().map(|(path, mutant)| {
        let words: Vec<_> = mutant.replacement.split_whitespace().collect();
        let replacement = truncate_text(&words.join(" "), MAX_REPLACEMENT_LENGTH);
        let suffix = if mutant.status == Status::Ignored { " (ignored)" } else { "" };
        let location = sanitize_name(&mutant.format_location(path));
        format!("{}\t{location}\t{}\t{replacement}{suffix}\n", mutant.id, mutant.mutator_name)
    });
    sanitize_text(&lines.collect::<String>())
}
