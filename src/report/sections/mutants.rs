//! The sections `alive` and `killed`.

use super::section::{Section, serialize_mutant, with_field};
use crate::model::Status;
use crate::report::excerpt::Excerpt;
use crate::report::render::block::{Block, Cell};
use crate::report::undetected::group_by_function;
use crate::report::{Report, pluralize};
use crate::syntax::LineIndex;

pub fn build_undetected(report: &Report) -> Section {
    let (mut data, mut rows) = (Vec::new(), Vec::new());
    for mutant in group_by_function(&report.list_undetected()).concat() {
        data.push(with_field(serialize_mutant(mutant.path, mutant.result), "function", &mutant.function_name));
        let (id, location) = (Cell::from_number(&mutant.result.id), Cell::Code(mutant.format_location()));
        let function = Cell::Code(mutant.function_name.clone().unwrap_or_default());
        let [original, replacement] = mutant.excerpt.format_inline().map(Cell::Code);
        rows.push(vec![id, location, function, Cell::Label(mutant.get_cause_label().into()), original, replacement]);
    }
    let text =
        format!("{}, by function, the most useful first.{}", pluralize(rows.len(), "mutant"), describe_pending(report));
    let table = Block::from_rows(&["Id", "Location", "Function", "Cause", "Original", "Replacement"], rows);
    Section::new(data.into(), text, [table])
}

pub fn build_detected(report: &Report) -> Section {
    let (test_names, mut data, mut rows) = (report.index_test_names(), Vec::new(), Vec::new());
    for (path, file) in &report.files {
        let line_index = LineIndex::new(&file.source);
        for mutant in file.mutants.iter().filter(|mutant| mutant.status.is_detected()) {
            let killers = mutant.killed_by.as_deref().unwrap_or_default();
            data.push(with_field(serialize_mutant(path, mutant), "killedBy", killers));
            let detected_by = match killers {
                [] if mutant.status == Status::Timeout => Cell::Label("a timeout".into()),
                [] => Cell::Label("a failure outside any one test".into()),
                [only] => Cell::Code(test_names[only].to_owned()),
                [first, rest @ ..] => Cell::Code(format!("{} (and {} more)", test_names[first], rest.len())),
            };
            let (id, location) = (Cell::from_number(&mutant.id), Cell::Code(mutant.format_location(path)));
            let [original, replacement] =
                Excerpt::new(mutant, &file.source, &line_index).format_inline().map(Cell::Code);
            rows.push(vec![id, location, original, replacement, detected_by]);
        }
    }
    let text = format!("{}.{}", pluralize(rows.len(), "mutant"), describe_pending(report));
    let table = Block::from_rows(&["Id", "Location", "Original", "Replacement", "Detected by"], rows);
    Section::new(data.into(), text, [table])
}

fn describe_pending(report: &Report) -> String {
    match report.count_statuses().get(Status::Pending) {
        0 => String::new(),
        count => format!(" This excludes {}.", pluralize(count, "untested mutant")),
    }
}
