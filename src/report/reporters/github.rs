//! For GitHub Actions: an annotation for each undetected mutant, and a job summary.

use std::io::Write;
use std::path::Path;

use super::markdown::Comment;
use crate::config::LogLevel;
use crate::error::{IoContext, Result};
use crate::model::Location;
use crate::report::render::block::Block;
use crate::report::render::markdown::{fit_to_size, render_markdown};
use crate::report::undetected::UndetectedMutant;
use crate::report::{Report, RunContext, sanitize_text};

/// GitHub discards the whole summary of a step if it is larger.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

/// Any `sections` replace the default summary.
pub fn publish_report(report: &Report, sections: &[Block], context: &RunContext) -> Result<()> {
    let (comment, to_repository_path) = (Comment::new(report), report.create_repository_path_mapper());
    // GitHub shows the first ten warnings of a step, and only logs the rest.
    let mutants = comment.partition_by_novelty().concat().into_iter();
    context
        .print(&String::from_iter(mutants.map(|mutant| format_annotation(mutant, &to_repository_path(mutant.path)))));
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        context.log(LogLevel::Info, "No job summary was written, as GITHUB_STEP_SUMMARY is not set.");
        return Ok(());
    };
    let path = Path::new(&path);
    let max_bytes = (MAX_SUMMARY_BYTES - 1).saturating_sub(path.metadata().map_or(0, |file| file.len() as usize));
    let text = match sections {
        [] => comment.render(max_bytes),
        _ => fit_to_size(max_bytes, |max_rows| render_markdown(sections, max_rows)),
    };
    if text.len() > max_bytes {
        context.log(LogLevel::Warn, "The job summary of this step is full (limit: 1 MiB). Run hotmut in its own step.");
        return Ok(());
    }
    let file = std::fs::File::options().create(true).append(true).open(path);
    file.and_then(|mut file| write!(file, "\n{text}")).with_action("write", path)
}

fn format_annotation(mutant: &UndetectedMutant, path: &str) -> String {
    let Location { start, end } = mutant.result.location;
    let mut properties = format!("file={},line={},endLine={}", escape_property(path), start.line, end.line);
    // The Actions runner accepts columns only within one line.
    properties.extend((start.line == end.line).then(|| format!(",col={},endColumn={}", start.column, end.column)));
    let title = escape_property(&format!("{:?}: {}", mutant.result.status, mutant.result.mutator_name));
    let message = escape_data(&mutant.format_message(|code| format!("`{code}`")));
    format!("::warning {properties},title={title}::{message}\n")
}

fn escape_data(text: &str) -> String {
    sanitize_text(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

#[test]
fn escapes_the_path_and_the_code_in_an_annotation() {
    let report = crate::report::fixture::create_survived_report("a.js", "x = `5%0A\n::error::`", &["StringLiteral"]);
    assert_eq!(
        format_annotation(&report.list_undetected()[0], "a,b:\n.js"),
        "::warning file=a%2Cb%3A%0A.js,line=1,endLine=2,title=Survived%3A StringLiteral::\
         No test fails when ``5%250A ::error::`` becomes ````. For more, run `hotmut explain 0`.\n"
    );
}
