//! Shifts the boundary of a comparison, and negates it.

use oxc_ast::AstKind;
use oxc_ast::ast::BinaryOperator::*;
use oxc_syntax::precedence::GetPrecedence;

use super::mutation::{Mutation, Node, build_infix};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::BinaryExpression(binary) = node.kind() else { return Vec::new() };
    let operators: &[_] = match binary.operator {
        LessThan => &[LessEqualThan, GreaterEqualThan],
        LessEqualThan => &[LessThan, GreaterThan],
        GreaterThan => &[GreaterEqualThan, LessEqualThan],
        GreaterEqualThan => &[GreaterThan, LessThan],
        Equality => &[Inequality],
        Inequality => &[Equality],
        StrictEquality => &[StrictInequality],
        StrictInequality => &[StrictEquality],
        _ => &[],
    };
    let (left, right) = (&binary.left, &binary.right);
    operators.iter().map(|operator| build_infix(left, operator.as_str(), operator.precedence(), right)).collect()
}

#[test]
fn shifts_and_negates_comparisons() {
    super::mutation::assert_replacements(
        "EqualityOperator",
        &[
            ("a < b", &["a <= b", "a >= b"]),
            ("a >= 0n", &["a > 0n", "a < 0n"]),
            ("(a) === (b as T)", &["a !== (b as T)"]),
            ("a in b", &[]),
        ],
    );
}
