//! The compiler's errors, in the format of `tsc`.

use crate::model::Position;

/// One edit can cause hundreds of errors.
const MAX_LISTED_ERRORS: usize = 10;

#[derive(Debug, Clone, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "checker.ts", optional_fields))]
#[serde(deny_unknown_fields)]
pub struct Diagnostic {
    /// Relative to the project directory.
    pub file: Option<String>,
    pub position: Position,
    pub code: u32,
    pub text: String,
}

pub fn format_diagnostics(errors: &[Diagnostic]) -> String {
    let format_error = |Diagnostic { file, position: Position { line, column }, code, text }: &Diagnostic| {
        let location = file.as_ref().map(|file| format!("{file}({line},{column}): ")).unwrap_or_default();
        format!("{location}error TS{code}: {text}")
    };
    let omitted = (errors.len() > MAX_LISTED_ERRORS).then(|| format!("and {} more", errors.len() - MAX_LISTED_ERRORS));
    errors.iter().take(MAX_LISTED_ERRORS).map(format_error).chain(omitted).collect::<Vec<_>>().join("\n")
}
