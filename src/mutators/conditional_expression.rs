//! Replaces a condition with `true` or `false`, and empties a `case`.

use oxc_ast::AstKind;
use oxc_ast::ast::{ForStatement, LogicalOperator};
use oxc_span::{GetSpan, Span};

use super::mutation::{Mutation, Node, copy_operand, replace_span, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let is_boolean_operation = match node.kind() {
        AstKind::ParenthesizedExpression(_) => return Vec::new(),
        AstKind::ForStatement(statement) if statement.test.is_none() => {
            return vec![replace_span(node, Span::empty(find_omitted_test_offset(node, statement)), "false")];
        }
        AstKind::SwitchCase(case) if !case.consequent.is_empty() => {
            let Some(test) = &case.test else { return replace_with(&["default:"]) };
            return vec![[vec!["case ".into()], copy_operand(test, 0), vec![":".into()]].concat()];
        }
        AstKind::BinaryExpression(binary) => binary.operator.is_equality() || binary.operator.is_compare(),
        AstKind::LogicalExpression(logical) => logical.operator != LogicalOperator::Coalesce,
        _ => false,
    };
    replace_with(match node.owner().kind() {
        AstKind::IfStatement(_) if is_statement_test(node) => &["true", "false"],
        _ if is_statement_test(node) => &["false"],
        _ if !is_boolean_operation => &[],
        AstKind::LogicalExpression(logical) if logical.operator == LogicalOperator::Or => &["false"],
        AstKind::LogicalExpression(logical) if logical.operator == LogicalOperator::And => &["true"],
        _ => &["true", "false"],
    })
}

/// Whether `node` is the test of an `if` statement or a loop.
pub fn is_statement_test(node: Node) -> bool {
    match node.owner().kind() {
        AstKind::IfStatement(statement) => node.is_same_as(&statement.test),
        AstKind::WhileStatement(statement) => node.is_same_as(&statement.test),
        AstKind::DoWhileStatement(statement) => node.is_same_as(&statement.test),
        AstKind::ForStatement(statement) => statement.test.as_ref().is_some_and(|test| node.is_same_as(test)),
        _ => false,
    }
}

/// The offset of the omitted test in `for (;;)`.
pub fn find_omitted_test_offset(node: Node, statement: &ForStatement) -> u32 {
    node.tree.find_token(statement.init.as_ref().map_or(statement.span.start, |init| init.span().end), ";") + 1
}

#[test]
fn replaces_conditions_with_constants_and_empties_cases() {
    super::mutation::assert_replacements(
        "ConditionalExpression",
        &[
            ("if ((a)) b", &["true", "false"]),
            ("while (a < b) c", &["false"]),
            ("x = a < b || c", &["true", "false", "false"]),
            ("x = (a < b) && c", &["true", "false", "true"]),
            ("for (let i;;) {}", &["for (let i;false;) {}"]),
            ("switch (a) { case 1: case 2: b; default: c }", &["case 2:", "default:"]),
            ("x = a ? b : c ?? d", &[]),
        ],
    );
}
