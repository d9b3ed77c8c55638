//! The events, log messages and report files that a command emits.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::schema::{MutantResult, Report};
use super::text::sanitize_message;
use crate::config::{LogLevel, Options, RunRequest};
use crate::error::{IoContext, Result};
use crate::model::{Counts, Host};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", rename = "Message"))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event<'a> {
    /// Text for standard output. `is_log` distinguishes log messages from the output of a reporter.
    Output { text: &'a str, is_log: bool },
    /// The baseline has passed, and `total` mutants are about to get their verdicts.
    Plan { total: usize },
    /// A mutant has its verdict. The event is repeated if that verdict is invalidated.
    Mutant { file: &'a str, mutant: &'a MutantResult, progress: &'a Progress },
    /// The unmutated run, with the tests in id order. Only with `emits_plan_events`.
    Baseline { tests: &'a [TestRun<'a>], wall_ms: f64 },
    /// The mutants in scope with their coverage. Those about to be tested are Pending. Only with `emits_plan_events`.
    #[serde(rename = "forecast")]
    PlannedMutants { report: &'a Report, editor_ids: &'a BTreeMap<u32, String> },
    /// A `PUT` request for the caller to send to the dashboard.
    Upload { url: &'a str, body: &'a str },
}

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Progress {
    pub tested: usize,
    pub total: usize,
    /// From 0 to 1, with each mutant weighted by its expected cost.
    pub fraction: f64,
    pub counts: Counts,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct TestRun<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub is_skipped: bool,
    #[serde(rename = "ms")]
    pub duration_ms: f64,
}

pub type Emit<'a> = &'a (dyn Fn(Event) + Sync);

/// A command's inputs, and the destination of its output.
#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub options: &'a Options,
    pub request: &'a RunRequest,
    pub host: &'a Host,
    pub emit: Emit<'a>,
}

impl RunContext<'_> {
    pub fn print(&self, text: &str) {
        (self.emit)(Event::Output { text, is_log: false });
    }

    pub fn log(&self, level: LogLevel, message: &str) {
        self.log_to_file(level, message);
        let label = match level {
            _ if level < self.request.log_level => return,
            LogLevel::Warn => self.colorize(AnsiColor::Yellow, "Warning: "),
            LogLevel::Error | LogLevel::Fatal => self.colorize(AnsiColor::Red, "Error: "),
            _ => String::new(),
        };
        (self.emit)(Event::Output { text: &format!("{label}{}\n", sanitize_message(message)), is_log: true });
    }

    /// Ignores write errors, of which `Reporters::new` has already warned.
    pub fn log_to_file(&self, level: LogLevel, message: &str) {
        if level >= self.options.file_log_level {
            let (time, process_id) = (humantime::format_rfc3339_millis(SystemTime::now()), std::process::id());
            let level = format!("{level:?}").to_uppercase();
            drop(self.append_to_log_file(&format!("{time} ({process_id}) {level} {}\n", sanitize_message(message))));
        }
    }

    /// Uses a single write, so that the lines of concurrent threads and runs do not interleave.
    pub(super) fn append_to_log_file(&self, text: &str) -> Result<()> {
        let path = self.host.dir.join("stryker.log");
        let file = fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes())).with_action("write", &path)
    }

    pub fn log_warnings(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.log(LogLevel::Warn, warning));
    }

    pub fn colorize(&self, color: AnsiColor, text: &str) -> String {
        let is_allowed = self.options.allow_console_colors && self.options.clear_text_reporter.allow_color;
        let style = if self.host.supports_color && is_allowed { color.on_default() } else { Style::new() };
        format!("{style}{text}{style:#}")
    }

    /// Replaces the file atomically, so that a failure leaves the previous report intact.
    pub fn write_report(&self, file_name: &str, kind: &str, content: &[u8]) -> Result<()> {
        let path = self.host.dir.join(file_name);
        let temp_path = PathBuf::from(format!("{}.{}.part", path.display(), std::process::id()));
        let result = fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
            .and_then(|()| fs::write(&temp_path, content))
            .and_then(|()| fs::rename(&temp_path, &path));
        result.inspect_err(|_| drop(fs::remove_file(&temp_path))).with_action("write", &path)?;
        self.log(LogLevel::Info, &format!("Wrote the {kind} report to {file_name}"));
        Ok(())
    }
}
