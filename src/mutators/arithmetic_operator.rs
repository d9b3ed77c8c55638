//! Swaps `+` with `-` and `*` with `/`, and replaces `%` with `*`. String concatenation is not mutated.

use oxc_ast::AstKind;
use oxc_ast::ast::{BinaryOperator::*, Expression};
use oxc_syntax::precedence::GetPrecedence;

use super::mutation::{Mutation, Node, build_infix};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::BinaryExpression(binary) = node.kind() else { return Vec::new() };
    let operator = match binary.operator {
        Addition => Subtraction,
        Subtraction => Addition,
        Multiplication => Division,
        Division | Remainder => Multiplication,
        _ => return Vec::new(),
    };
    let left_operand = match binary.left.without_parentheses() {
        Expression::BinaryExpression(left) => &left.right,
        left => left,
    };
    if [left_operand, &binary.right].iter().any(|operand| operand.without_parentheses().is_string_literal()) {
        return Vec::new();
    }
    vec![build_infix(&binary.left, operator.as_str(), operator.precedence(), &binary.right)]
}

#[test]
fn replaces_arithmetic_operators_except_in_concatenation() {
    super::mutation::assert_replacements(
        "ArithmeticOperator",
        &[
            ("a + b", &["a - b"]),
            ("a % (b * c)", &["a * (b * c)", "b / c"]),
            ("(1n) / 0xff", &["1n * 0xff"]),
            ("a + `b`", &[]),
            ("a + \"b\" + c", &[]),
            ("(a + b) as T", &[]),
        ],
    );
}
