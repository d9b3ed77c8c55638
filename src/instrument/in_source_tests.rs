//! Finds Vitest's in-source tests: the code that runs only if `import.meta.vitest` is defined.

use oxc_ast::AstKind;
use oxc_ast::ast::{BinaryOperator, Expression, LogicalOperator, UnaryOperator};

use crate::syntax::Node;

/// The reason for ignoring the subtree of `node`, if it is in-source test code or the condition that guards such code.
pub fn check_in_source_test(node: Node) -> Option<String> {
    let (test, consequent) = match node.parent().kind() {
        AstKind::IfStatement(statement) => (&statement.test, statement.consequent.node_id()),
        AstKind::ConditionalExpression(conditional) => (&conditional.test, conditional.consequent.node_id()),
        _ => return is_guarded_conjunction(node).then(get_reason),
    };
    // The alternate branch is production code.
    let is_test_code = requires_vitest(test) && (node.id == test.node_id() || node.id == consequent);
    (is_test_code || is_guarded_conjunction(node)).then(get_reason)
}

fn get_reason() -> String {
    "Ignored because it is an in-source test (import.meta.vitest)".to_owned()
}

/// Matches `import.meta.vitest && test(…)`.
fn is_guarded_conjunction(node: Node) -> bool {
    matches!(node.kind(), AstKind::LogicalExpression(logical)
        if logical.operator == LogicalOperator::And && is_vitest_check(&logical.left))
}

/// Whether `condition` is false wherever `import.meta.vitest` is undefined.
fn requires_vitest(condition: &Expression) -> bool {
    match condition.get_inner_expression() {
        Expression::LogicalExpression(logical) if logical.operator == LogicalOperator::And => {
            requires_vitest(&logical.left) || requires_vitest(&logical.right)
        }
        other => is_vitest_check(other),
    }
}

/// Matches `import.meta.vitest`, also after `!!` or before `!== undefined` or `!= null`.
fn is_vitest_check(expression: &Expression) -> bool {
    match expression.get_inner_expression() {
        Expression::UnaryExpression(outer) if outer.operator == UnaryOperator::LogicalNot => {
            matches!(outer.argument.get_inner_expression(), Expression::UnaryExpression(inner)
                if inner.operator == UnaryOperator::LogicalNot && is_vitest_check(&inner.argument))
        }
        Expression::BinaryExpression(binary) => {
            let excludes_undefined = match binary.operator {
                BinaryOperator::Inequality => binary.right.is_null_or_undefined(),
                BinaryOperator::StrictInequality => binary.right.is_undefined(),
                _ => false,
            };
            excludes_undefined && is_vitest_member(&binary.left)
        }
        other => is_vitest_member(other),
    }
}

fn is_vitest_member(expression: &Expression) -> bool {
    expression.get_member_expr().is_some_and(|member| {
        matches!(member.object().get_inner_expression(), Expression::ImportMeta(_))
            && member.static_property_name().is_some_and(|name| name.as_str() == Some("vitest"))
    })
}

#[test]
fn ignores_only_the_code_that_requires_vitest() {
    for (text, expected) in [
        ("if (import.meta.vitest) { test('a', () => { expect(f(1 + 2)).toBe(true) }) } x = true", &["false"][..]),
        ("if (import.meta.vitest) test('a'); else x = true", &["false"]),
        ("if (a > 1 && !!(import.meta as any).vitest) { x = [] }", &[]),
        ("if (import.meta.vitest !== undefined) { x = [] } if (import.meta?.vitest != null) { x = [] }", &[]),
        ("import.meta.vitest && test('a'); x = import.meta.vitest ? 'b' : true", &["false"]),
        ("if (!import.meta.vitest) x = []", &["import.meta.vitest", "true", "false", "[\"Stryker was here\"]"]),
        ("x = import.meta.vitest || a ? [1] : b", &["true", "false", "import.meta.vitest && a", "[]"]),
        ("if (meta.vitest) x = [1]", &["true", "false", "[]"]),
    ] {
        let mutants = super::tests::instrument_text("a.ts", text).mutants;
        let enabled = mutants.iter().filter(|mutant| mutant.ignore_reason.is_none());
        assert_eq!(Vec::from_iter(enabled.map(|mutant| &mutant.replacement)), expected, "{text}");
    }
    let mutants = super::tests::instrument_text("a.js", "if (import.meta.vitest) { x = 'a' } y = true").mutants;
    assert_eq!(Vec::from_iter(mutants.iter().map(|mutant| mutant.id)), [0, 1, 2, 3, 4]);
}
