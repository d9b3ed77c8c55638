//! Classifies files by name.

use std::path::Path;

/// Whether `path` names a file of environment variables, such as `.env.local` or `test.env`.
pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_env_name = name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc";
    has_env_name && !crate::syntax::is_mutable(&name)
}

/// Whether `name` has the format of an `event-recorder` file: `<sequence number>-on<event>.json`.
pub fn is_event_file(name: &str) -> bool {
    let events = ["DryRunCompleted", "MutationTestingPlanReady", "MutantTested", "MutationTestReportReady"];
    let (number, event) = name.strip_suffix(".json").and_then(|stem| stem.split_once("-on")).unwrap_or_default();
    number.len() >= 5 && number.bytes().all(|byte| byte.is_ascii_digit()) && events.contains(&event)
}

/// Whether `path`, relative to the project, is a temporary file of an editor or a shell.
pub fn is_editor_temp_file(path: &str) -> bool {
    const SUFFIXES: &[&str] = &["~", ".swp", ".swo", ".swx", ".kate-swp", "___jb_tmp___", "___jb_old___", ".DS_Store"];
    let name = path.rsplit('/').next().unwrap_or(path);
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || name.starts_with(".#")
        || (name.starts_with('#') && name.ends_with('#'))
        // A log file in a subdirectory may be a test fixture.
        || (name == path && (name.ends_with(".log") || name == "nohup.out"))
}
