//! Swaps a sign, and removes a `~`.

use oxc_ast::AstKind;
use oxc_ast::ast::UnaryOperator::*;
use oxc_span::GetSpan;
use oxc_syntax::precedence::Precedence;

use super::mutation::{Mutation, Node, copy_operand};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::UnaryExpression(unary) = node.kind() else { return Vec::new() };
    let sign = match unary.operator {
        UnaryPlus => "-",
        UnaryNegation => "+",
        BitwiseNot => return vec![copy_operand(&unary.argument, 0)],
        _ => return Vec::new(),
    };
    let needs_space = node.tree.slice(unary.argument.without_parentheses().span()).starts_with(sign);
    let sign = vec![sign.into(), if needs_space { " " } else { "" }.into()];
    vec![[sign, copy_operand(&unary.argument, Precedence::Prefix as u8)].concat()]
}

#[test]
fn swaps_signs_and_removes_bitwise_not() {
    super::mutation::assert_replacements(
        "UnaryOperator",
        &[("x = -a", &["+a"]), ("x = +-a", &["- -a", "+a"]), ("x = ~(a | b)", &["a | b"]), ("x = typeof a", &[])],
    );
}
