//! Swaps `&&` with `||`, and replaces `??` with `&&`.

use oxc_ast::AstKind;
use oxc_ast::ast::LogicalOperator::*;
use oxc_syntax::precedence::GetPrecedence;

use super::mutation::{Mutation, Node, build_infix};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::LogicalExpression(logical) = node.kind() else { return Vec::new() };
    let operator = if logical.operator == And { Or } else { And };
    vec![build_infix(&logical.left, operator.as_str(), operator.precedence(), &logical.right)]
}

#[test]
fn replaces_logical_operators_and_preserves_grouping() {
    super::mutation::assert_replacements(
        "LogicalOperator",
        &[
            ("a && b", &["a || b"]),
            ("a || b || c", &["(a || b) && c", "a && b"]),
            ("a ?? b ?? c", &["(a ?? b) && c", "a && b"]),
            ("(a || b) && c", &["a || b || c", "a && b"]),
        ],
    );
}
