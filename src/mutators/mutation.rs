//! Helpers with which mutators match nodes and build replacements.

use oxc_ast::ast::Expression;
use oxc_span::{GetSpan, Span};
use oxc_syntax::precedence::Precedence;

pub use crate::syntax::{Fragment, Node};
use crate::syntax::{get_operand_precedence, get_precedence};

/// The text of a complete replacement node.
pub type Mutation = Vec<Fragment>;

pub fn replace_with(replacements: &[&str]) -> Vec<Mutation> {
    replacements.iter().map(|&text| vec![text.into()]).collect()
}

/// Copies `expression`, in parentheses only if its precedence is below `min_precedence`.
pub fn copy_operand(expression: &Expression, min_precedence: u8) -> Mutation {
    let copy = expression.without_parentheses().span().into();
    if get_precedence(expression) < min_precedence { vec!["(".into(), copy, ")".into()] } else { vec![copy] }
}

/// Builds `left operator right`, with the parentheses that preserve the original grouping under `precedence`.
pub fn build_infix(left: &Expression, operator: &str, precedence: Precedence, right: &Expression) -> Mutation {
    let mut fragments = copy_operand(left, get_operand_precedence(precedence, false));
    fragments.push(Fragment::Text(format!(" {operator} ")));
    fragments.extend(copy_operand(right, get_operand_precedence(precedence, true)));
    fragments
}

/// Copies `node` with `span` replaced by `text`.
pub fn replace_span(node: Node, span: Span, text: &str) -> Mutation {
    vec![Span::new(node.span().start, span.start).into(), text.into(), Span::new(span.end, node.span().end).into()]
}

pub fn is_identifier(expression: &Expression, name: &str) -> bool {
    matches!(expression.without_parentheses(), Expression::Identifier(identifier) if identifier.name == name)
}

/// Asserts the replacements that `mutator` generates for each TypeScript source.
#[cfg(test)]
#[track_caller]
pub fn assert_replacements(mutator: &str, cases: &[(&str, &[&str])]) {
    for (source, expected) in cases {
        let mutants = crate::instrument::tests::instrument_text("a.ts", source).mutants;
        let actual = mutants.iter().filter(|mutant| mutant.mutator == mutator).map(|mutant| &mutant.replacement);
        assert_eq!(Vec::from_iter(actual), *expected, "in {source}");
    }
}
