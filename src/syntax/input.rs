//! Selects the grammar for a file, and checks the file against the limits on size and nesting.

use std::borrow::Cow;

use oxc_allocator::Allocator;
use oxc_span::SourceType;

use super::flow::{FlowSpan, erase_flow_spans};
use super::markup::{MarkupDocument, MarkupFormat};
use super::parser::{MAX_OPEN_BRACKETS, parse, with_large_stack};
use super::syntax_error::SyntaxError;
use crate::error::{Error, Result};

const MAX_FILE_BYTES: usize = 4 << 20;
pub const MAX_DEPTH: u32 = 2_000;
pub(super) const EXCLUSION_HINT: &str = "Exclude the file from \"mutate\" with a \"!\" pattern.";

/// The grammar for `path`, or `None` if it is not a script.
pub fn get_source_type(path: &str) -> Option<SourceType> {
    let source_type = SourceType::from_path(path).ok()?;
    Some(if source_type.is_javascript() { source_type.with_jsx(true) } else { source_type })
}

/// Whether `path` is a script or a component, which tests can import.
pub fn is_module(path: &str) -> bool {
    is_mutable(path) && MarkupFormat::from_path(path) != Some(MarkupFormat::Html)
}

pub fn is_mutable(path: &str) -> bool {
    MarkupFormat::from_path(path).is_some() || get_source_type(path).is_some()
}

/// The first syntax error in a file. `None` also for a file that [`ParserInput::new`] refuses for another reason.
pub fn find_syntax_error(path: &str, text: &str, flow_spans: &[FlowSpan]) -> Option<SyntaxError> {
    let input = match MarkupFormat::from_path(path) {
        Some(format) => ParserInput::from_script(path, text, SourceType::default()).ok()?.erase_markup(format),
        None => Ok(ParserInput::new(path, text).ok()?.erase_flow(flow_spans)),
    };
    input.map_or_else(Some, |ParserInput { script, source_type, .. }| {
        let allocator = Allocator::default();
        with_large_stack(&script, || {
            Some(parse(&allocator, &script, source_type).diagnostics.errors().next()?.clone().into())
        })
    })
}

/// A file that is within the limits and can be passed to the parser.
pub struct ParserInput<'s> {
    pub path: &'s str,
    pub text: &'s str,
    /// `text` with any markup or Flow syntax replaced by spaces.
    pub(super) script: Cow<'s, str>,
    pub(super) source_type: SourceType,
    pub document: Option<MarkupDocument>,
}

impl<'s> ParserInput<'s> {
    /// The extension of `path` selects the grammar.
    pub fn new(path: &'s str, text: &'s str) -> Result<Self> {
        let Some(format) = MarkupFormat::from_path(path) else {
            let reason = "only JavaScript, TypeScript, Vue, Svelte and HTML files are supported";
            let unsupported = || Error::Source(format!("Cannot mutate {path}: {reason}. {EXCLUSION_HINT}"));
            return Self::from_script(path, text, get_source_type(path).ok_or_else(unsupported)?);
        };
        let input = Self::from_script(path, text, SourceType::default())?;
        input.erase_markup(format).map_err(|error| error.into_error(path, text))
    }

    fn erase_markup(self, format: MarkupFormat) -> Result<Self, SyntaxError> {
        let document = with_large_stack(self.text, || MarkupDocument::parse(format, self.text))
            .map_err(|(offset, message)| SyntaxError::new(offset as u32, message.into()))?;
        let (script, source_type) = (document.to_script(self.text).into(), document.get_source_type());
        Ok(Self { script, source_type, document: Some(document), ..self })
    }

    pub fn erase_flow(self, spans: &[FlowSpan]) -> Self {
        if spans.is_empty() { self } else { Self { script: erase_flow_spans(self.text, spans).into(), ..self } }
    }

    /// Whether the parsed script lacks Flow syntax that `text` has.
    pub(super) fn has_erased_flow(&self) -> bool {
        self.document.is_none() && matches!(self.script, Cow::Owned(_))
    }

    pub fn from_script(path: &'s str, text: &'s str, source_type: SourceType) -> Result<Self> {
        if text.len() > MAX_FILE_BYTES {
            return Err(Error::Source(format!("{path} is larger than {} MiB. {EXCLUSION_HINT}", MAX_FILE_BYTES >> 20)));
        }
        let input = Self { path, text, script: text.into(), source_type, document: None };
        let mut open_count = 0usize;
        for byte in text.bytes() {
            match byte {
                b'(' | b'[' | b'{' if open_count == MAX_OPEN_BRACKETS => return Err(input.create_depth_error()),
                b'(' | b'[' | b'{' => open_count += 1,
                b')' | b']' | b'}' => open_count = open_count.saturating_sub(1),
                _ => {}
            }
        }
        Ok(input)
    }

    pub fn format(&self) -> Option<MarkupFormat> {
        self.document.as_ref().map(|document| document.format)
    }

    pub(super) fn create_depth_error(&self) -> Error {
        Error::Source(format!("{} is nested more than {MAX_DEPTH} levels deep. {EXCLUSION_HINT}", self.path))
    }
}
