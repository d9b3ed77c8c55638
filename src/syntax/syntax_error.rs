//! A syntax error, and its message with a code frame.

use oxc_diagnostics::{NamedSource, OxcDiagnostic};
use oxc_span::Span;

use super::input::EXCLUSION_HINT;
use super::line_index::LineIndex;
use crate::error::Error;

pub struct SyntaxError {
    diagnostic: OxcDiagnostic,
    /// The next step for the user.
    hint: &'static str,
}

impl From<OxcDiagnostic> for SyntaxError {
    fn from(diagnostic: OxcDiagnostic) -> Self {
        Self { diagnostic, hint: "Fix the syntax if it is invalid." }
    }
}

impl SyntaxError {
    pub fn new(offset: u32, message: String) -> Self {
        OxcDiagnostic::error(message).with_label(Span::empty(offset)).into()
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn get_offset(&self) -> u32 {
        self.diagnostic.labels.iter().next().map_or(0, |label| label.offset())
    }

    /// `text` is the content of the file at `path`.
    pub fn into_error(self, path: &str, text: &str) -> Error {
        let position = LineIndex::new(text).get_position(self.get_offset());
        let frame = self.diagnostic.render_with_source_code(NamedSource::new(path, text.to_owned()));
        let (line, column, frame, hint) = (position.line, position.column, frame.trim_end(), self.hint);
        Error::Source(format!("Cannot parse {path}:{line}:{column}\n{frame}\n{hint} {EXCLUSION_HINT}"))
    }
}
