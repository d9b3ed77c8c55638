//! Parses JavaScript and TypeScript, and rewrites it by span.

mod flow;
mod input;
mod insertions;
mod line_index;
mod markup;
mod parser;
mod precedence;
mod printer;
mod syntax_error;
mod tree;

pub use flow::{FlowSpan, FlowSpanKind, has_flow_pragma, supports_flow};
pub use input::{ParserInput, find_syntax_error, get_source_type, is_module, is_mutable};
pub use insertions::Insertions;
pub use line_index::LineIndex;
pub use markup::{CodeRegion, MarkupDocument, MarkupFormat, RegionRole};
pub use parser::is_valid_syntax;
pub use precedence::{get_operand_precedence, get_precedence};
pub use printer::{Fragment, Printer, collapse_jsx_text};
pub use syntax_error::SyntaxError;
pub use tree::{Node, SyntaxTree, with_file_tree, with_tree};
