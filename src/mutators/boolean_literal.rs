//! Swaps `true` with `false`, and removes a `!`.

use oxc_ast::AstKind;
use oxc_ast::ast::UnaryOperator;

use super::mutation::{Mutation, Node, copy_operand, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    match node.kind() {
        AstKind::BooleanLiteral(literal) => replace_with(&[if literal.value { "false" } else { "true" }]),
        AstKind::UnaryExpression(unary) if unary.operator == UnaryOperator::LogicalNot => {
            vec![copy_operand(&unary.argument, 0)]
        }
        _ => Vec::new(),
    }
}

#[test]
fn inverts_boolean_literals_and_removes_negations() {
    super::mutation::assert_replacements(
        "BooleanLiteral",
        &[
            ("a = true", &["false"]),
            ("a = !(b || c)", &["b || c"]),
            ("a = !!b", &["!b", "b"]),
            ("let a: true", &[]),
            ("a satisfies true", &[]),
        ],
    );
}
