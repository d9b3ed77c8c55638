//! Swaps `++` with `--`.

use oxc_ast::AstKind;
use oxc_ast::ast::UpdateOperator;
use oxc_span::Span;

use super::mutation::{Mutation, Node, replace_span};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::UpdateExpression(update) = node.kind() else { return Vec::new() };
    let operator = Span::sized(if update.prefix { update.span.start } else { update.span.end - 2 }, 2);
    vec![replace_span(node, operator, if update.operator == UpdateOperator::Increment { "--" } else { "++" })]
}

#[test]
fn swaps_increment_and_decrement() {
    super::mutation::assert_replacements(
        "UpdateOperator",
        &[("a++", &["a--"]), ("--a.b", &["++a.b"]), ("(a as any)++", &["(a as any)--"])],
    );
}
