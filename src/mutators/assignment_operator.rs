//! Replaces a compound assignment operator with its inverse. String concatenation is not mutated.

use oxc_ast::AstKind;
use oxc_ast::ast::AssignmentOperator::*;
use oxc_span::{GetSpan, Span};

use super::mutation::{Mutation, Node, replace_span};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::AssignmentExpression(assignment) = node.kind() else { return Vec::new() };
    let inverse = match assignment.operator {
        LogicalAnd => LogicalOr,
        LogicalOr | LogicalNullish => LogicalAnd,
        _ if assignment.right.without_parentheses().is_string_literal() => return Vec::new(),
        Addition => Subtraction,
        Subtraction => Addition,
        Multiplication => Division,
        Division | Remainder => Multiplication,
        ShiftLeft | ShiftRightZeroFill => ShiftRight,
        ShiftRight => ShiftLeft,
        BitwiseAnd => BitwiseOR,
        BitwiseOR | BitwiseXOR => BitwiseAnd,
        Assign | Exponential => return Vec::new(),
    };
    let operator = assignment.operator.as_str();
    let start = node.tree.find_token(assignment.left.span().end, operator);
    vec![replace_span(node, Span::sized(start, operator.len() as u32), inverse.as_str())]
}

#[test]
fn replaces_compound_assignment_operators() {
    super::mutation::assert_replacements(
        "AssignmentOperator",
        &[
            ("a += b", &["a -= b"]),
            ("(a as any) %= 2n", &["(a as any) *= 2n"]),
            ("a ??= \"b\"", &["a &&= \"b\""]),
            ("a += \"b\"", &[]),
            ("a **= b", &[]),
        ],
    );
}
