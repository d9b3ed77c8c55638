//! Makes text from the user's project safe to print to a terminal or to the log of a CI service.

/// Replaces control characters, which a terminal would interpret, with U+FFFD.
pub fn sanitize_text(text: &str) -> String {
    let is_unsafe = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace('\r', "").replace(is_unsafe, "\u{fffd}")
}

/// Sanitizes a message or a program's output. It escapes a leading `::`, which GitHub Actions executes as a command
/// even if it is indented.
pub fn sanitize_message(text: &str) -> String {
    let escape_command = |line: &str| line.replacen("::", r"\::", line.trim_start().starts_with("::").into());
    sanitize_text(text).split_inclusive('\n').map(escape_command).collect()
}

/// Sanitizes the name of a test or a file, and escapes its line breaks.
pub fn sanitize_name(name: &str) -> String {
    sanitize_message(&name.replace("\r\n", "\n").replace(['\n', '\r', '\u{2028}', '\u{2029}'], r"\n"))
}

#[test]
fn keeps_a_name_on_one_line_that_is_not_a_workflow_command() {
    assert_eq!(sanitize_name("a\r\n::error::b\u{2028}c\x1b[2J"), "a\\n::error::b\\nc\u{fffd}[2J");
    assert_eq!(sanitize_name(" ::error::b"), r" \::error::b");
    assert_eq!(sanitize_message("a::b\n  ::error::c\n"), "a::b\n  \\::error::c\n");
}
