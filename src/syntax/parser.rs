//! Calls oxc's parser.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

/// The limit on unclosed brackets. Brackets in strings and comments count, so it exceeds the limit on tree depth.
pub const MAX_OPEN_BRACKETS: usize = 10_000;

pub fn parse<'a>(allocator: &'a Allocator, text: &'a str, source_type: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, allow_v8_intrinsics: true, ..Default::default() };
    let parse_as = |source_type| Parser::new(allocator, text, source_type).with_options(options).parse();
    let parsed = parse_as(source_type);
    if !source_type.is_commonjs() || !parsed.diagnostics.has_errors() {
        return parsed;
    }
    // Node's syntax detection and transpilers accept `import` and `export` in a file that is loaded as CommonJS.
    Some(parse_as(source_type.with_module(true))).filter(|module| !module.diagnostics.has_errors()).unwrap_or(parsed)
}

/// Whether `text` parses. Call it inside [`with_tree`](super::with_tree), which provides the stack space.
pub fn is_valid_syntax(text: &str, source_type: SourceType) -> bool {
    !parse(&Allocator::default(), text, source_type).diagnostics.has_errors()
}

/// Parses `text` as one TypeScript expression and returns the offset of the first syntax error, if there is one.
pub fn find_expression_error(text: &str) -> Option<usize> {
    let allocator = Allocator::default();
    let diagnostics = Parser::new(&allocator, text, SourceType::ts().with_module(true)).parse_expression().err()?;
    Some(diagnostics.errors().next()?.labels.iter().next().map_or(0, |label| label.offset() as usize))
}

/// Runs `callback` with enough stack to parse and traverse any source of the length of `text`.
pub fn with_large_stack<T>(text: &str, callback: impl FnOnce() -> T) -> T {
    let stack_bytes = (1 << 19) + 512 * text.len() + 8_192 * text.len().min(MAX_OPEN_BRACKETS);
    stacker::maybe_grow(stack_bytes, stack_bytes, callback)
}
