//! Replaces Flow's syntax with spaces, so that oxc parses the rest at the offsets of the file.

use serde::Deserialize;

use super::input::get_source_type;

/// A part of a file that is not JavaScript. `start` and `end` are byte offsets.
#[derive(Debug, Clone, Deserialize)]
pub struct FlowSpan {
    pub start: usize,
    pub end: usize,
    pub kind: FlowSpanKind,
}

/// Each kind has a replacement with which the surrounding nodes keep their spans in the file.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FlowSpanKind {
    Annotation,
    /// An annotation at the end of a statement or a class field that has no semicolon.
    FinalAnnotation,
    /// A whole statement or class member.
    Declaration,
    /// The type parameters of an arrow function, and the parenthesis after them.
    ArrowStart,
}

/// Whether the file at `path` can have Flow types.
pub fn supports_flow(path: &str) -> bool {
    get_source_type(path).is_some_and(|source_type| source_type.is_javascript())
}

/// With the pragma, `f<T>(a)` is a call with a type argument. oxc parses it as two comparisons.
pub fn has_flow_pragma(path: &str, text: &str) -> bool {
    supports_flow(path) && text.split("@flow").skip(1).any(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Line breaks are replaced too, because none may precede the `=>` of an arrow function.
pub(super) fn erase_flow_spans(text: &str, spans: &[FlowSpan]) -> String {
    let mut script = text.to_owned();
    for &FlowSpan { start, end, kind } in spans {
        let (prefix, suffix) = match kind {
            FlowSpanKind::Annotation => ("", ""),
            FlowSpanKind::FinalAnnotation => ("", ";"),
            // A single semicolon could become part of the previous statement.
            FlowSpanKind::Declaration => ("0", ";"),
            FlowSpanKind::ArrowStart => ("(", ""),
        };
        // Skipping an invalid span leaves Flow's syntax in the script, which is then reported as a syntax error.
        if let Some(width) = script.get(start..end).and_then(|part| part.len().checked_sub(prefix.len() + suffix.len()))
        {
            script.replace_range(start..end, &[prefix, &" ".repeat(width), suffix].concat());
        }
    }
    script
}
