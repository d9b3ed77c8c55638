//! The output formats of `hotmut report --style`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::markdown::{COMMENT_MARKER, Comment, MAX_COMMENT_BYTES};
use super::{clear_text, github, html, sarif};
use crate::error::{Error, Result};
use crate::report::render::markdown::{fit_to_size, render_markdown};
use crate::report::render::plain::render_plain;
use crate::report::sections::{Sections, serialize_mutant, serialize_score, with_field};
use crate::report::{Report, RunContext};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub enum Style {
    /// The output of the `clear-text` reporter.
    Plain,
    /// Writes the file of the `html` reporter.
    Html,
    /// The score, the counts and the undetected mutants.
    Json,
    /// A comment for a pull request.
    Markdown,
    Sarif,
    /// Annotations and a job summary for GitHub Actions.
    Github,
}

impl Style {
    /// Whether `reporter` would duplicate this style's output.
    pub(crate) fn replaces(self, reporter: &str) -> bool {
        let equivalents = [(Self::Plain, "clear-text"), (Self::Html, "html"), (Self::Github, "github")];
        equivalents.contains(&(self, &reporter.to_lowercase()))
    }

    /// Any `sections` replace the style's default content. HTML shows both.
    pub(crate) fn write(self, report: &Report, sections: &Sections, context: &RunContext) -> Result<()> {
        let blocks = &sections.blocks[..];
        context.print(&match (self, blocks) {
            (Self::Html, _) => return html::write_report(report, blocks, context),
            (Self::Github, _) => return github::publish_report(report, blocks, context),
            (Self::Plain, []) => {
                clear_text::render_report(report, context) + &report.count_statuses().format_score_line() + "\n"
            }
            (Self::Plain, _) => render_plain(blocks, context),
            (Self::Json, []) => format!("{:#}\n", serialize_overview(report)),
            (Self::Json, _) => format!("{:#}\n", json!(sections.data)),
            (Self::Markdown, []) => Comment::new(report).render(MAX_COMMENT_BYTES),
            (Self::Markdown, _) => fit_to_size(MAX_COMMENT_BYTES, |max_rows| {
                COMMENT_MARKER.to_owned() + &render_markdown(blocks, max_rows)
            }),
            (Self::Sarif, []) => sarif::render_report(report, context),
            (Self::Sarif, _) => {
                return Err(Error::Config("SARIF has no sections. Omit --section, or choose another --style.".into()));
            }
        });
        Ok(())
    }
}

fn serialize_overview(report: &Report) -> Value {
    let undetected = report.mutants_with_paths().filter(|(_, mutant)| mutant.status.is_undetected());
    let undetected: Value = undetected.map(|(path, mutant)| serialize_mutant(path, mutant)).collect();
    with_field(serialize_score(&report.count_statuses()), "undetected", undetected)
}
