//! The sections `summary` and `trend`.

use serde_json::{Value, json};

use super::section::Section;
use crate::model::{Counts, Status};
use crate::report::render::block::{Block, Cell};
use crate::report::{Report, pluralize};
use crate::store::ScoreRecord;

pub fn build_summary(report: &Report) -> Section {
    let counts = report.count_statuses();
    Section::new(serialize_score(&counts), counts.format_score_line(), [build_counts_table(&counts)])
}

pub fn serialize_score(counts: &Counts) -> Value {
    json!({ "score": counts.get_score(), "partial": counts.get(Status::Pending) > 0, "counts": counts.with_zeros() })
}

pub fn build_counts_table(counts: &Counts) -> Option<Block> {
    let [killed, timeout, survived, no_coverage, .., ignored, pending] = Status::ALL.map(|status| counts.get(status));
    let row = [killed, timeout, survived, no_coverage, counts.count_errors(), ignored, pending].map(Cell::from_number);
    Block::from_rows(&["Killed", "Timeout", "Survived", "No coverage", "Errors", "Ignored", "Pending"], [row.to_vec()])
}

pub fn build_trend(runs: &[ScoreRecord]) -> Section {
    let (mut data, mut rows, mut points, mut previous_score) = (Vec::new(), Vec::new(), Vec::new(), None::<f64>);
    for ScoreRecord { date, counts } in runs {
        let score = counts.get_score();
        let change = score.zip(previous_score).map(|(current, previous)| format!("{:+.2}", current - previous));
        let mut row = vec![Cell::Label(format_date(date))];
        row.extend([counts.format_score(), change.unwrap_or_default()].map(Cell::Number));
        row.extend([counts.count_detected(), counts.count_undetected()].map(Cell::from_number));
        rows.push(row);
        data.push(json!({ "date": date, "score": score, "counts": counts.with_zeros() }));
        points.extend(score.map(|score| (format_date(date), score)));
        previous_score = score;
    }
    let text = match runs.len() {
        0 => "No score is stored yet. Only a completed run of the whole project stores one.".to_owned(),
        count => format!("The score of the whole project in {}.", pluralize(count, "stored run")),
    };
    let table = Block::from_rows(&["Date (UTC)", "Score", "Change", "Detected", "Undetected"], rows.into_iter().rev());
    Section::new(data.into(), text, [Some(Block::Chart(points)), table])
}

/// Truncates an RFC 3339 time to the minute, and replaces any character that could be markup.
pub fn format_date(date: &str) -> String {
    date.chars()
        .take(16)
        .map(|character| if matches!(character, '0'..='9' | '-' | ':') { character } else { ' ' })
        .collect()
}
