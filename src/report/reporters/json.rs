//! The report as a JSON file.

use crate::error::Result;
use crate::report::{Report, RunContext};

pub fn write_report(report: &Report, context: &RunContext) -> Result<()> {
    context.write_report(&context.options.json_reporter.file_name, "JSON", report.to_json().as_bytes())
}
