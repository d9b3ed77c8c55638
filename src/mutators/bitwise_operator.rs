//! Swaps `&` with `|` and `<<` with `>>`, and replaces `^` with `&` and `>>>` with `>>`.

use oxc_ast::AstKind;
use oxc_ast::ast::BinaryOperator::*;
use oxc_syntax::precedence::GetPrecedence;

use super::mutation::{Mutation, Node, build_infix};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::BinaryExpression(binary) = node.kind() else { return Vec::new() };
    let operator = match binary.operator {
        BitwiseAnd => BitwiseOR,
        BitwiseOR | BitwiseXOR => BitwiseAnd,
        ShiftLeft | ShiftRightZeroFill => ShiftRight,
        ShiftRight => ShiftLeft,
        _ => return Vec::new(),
    };
    vec![build_infix(&binary.left, operator.as_str(), operator.precedence(), &binary.right)]
}

#[test]
fn replaces_bitwise_operators_and_preserves_grouping() {
    super::mutation::assert_replacements(
        "BitwiseOperator",
        &[
            ("a | b | c", &["(a | b) & c", "a & b"]),
            ("a ^ b", &["a & b"]),
            ("a >>> 1", &["a >> 1"]),
            ("1n << a", &["1n >> a"]),
            ("a ** b", &[]),
        ],
    );
}
