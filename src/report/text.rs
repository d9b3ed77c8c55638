//! String helpers for all output formats.

use unicode_width::UnicodeWidthStr;

pub use crate::terminal::{sanitize_message, sanitize_name, sanitize_text};

/// Escapes the content of an element. The result is not safe in an attribute.
pub fn escape_html(text: &str) -> String {
    sanitize_text(text).replace('&', "&amp;").replace('<', "&lt;")
}

/// Returns "1 test" or "2 tests".
pub fn pluralize(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Appends spaces up to `width` terminal columns.
pub fn pad_end(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}

#[test]
fn pads_by_terminal_columns() {
    assert_eq!(["日本", "e\u{301}", "abcdef"].map(|text| pad_end(text, 5)), ["日本 ", "e\u{301}    ", "abcdef"]);
}
