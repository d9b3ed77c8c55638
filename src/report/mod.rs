//! The output of a run: events while it is in progress, and reports at its end.
//!
//! `reporters` imports `sections`, which imports `render`. All three import the data in this directory.

mod base_run;
mod context;
mod excerpt;
mod explanation;
#[cfg(test)]
mod fixture;
mod render;
mod reporters;
mod schema;
mod sections;
mod summary;
mod text;
mod undetected;

pub use context::{Emit, Event, Progress, RunContext, TestRun};
pub(crate) use excerpt::{abbreviate_pair, join_lines, truncate_text};
pub use explanation::{Explanation, TestLocation};
pub(crate) use render::list::render_mutant_list;
pub(crate) use reporters::list_reporter_names;
pub use reporters::{Reporters, Style, filter_hosted_reporters};
pub use schema::{FileResult, Framework, MutantResult, Report, TestFile, TestId, TestResult};
pub(crate) use sections::{SectionInput, list_section_names};
pub use summary::Summary;
pub(crate) use text::{pluralize, sanitize_message, sanitize_name, sanitize_text};
