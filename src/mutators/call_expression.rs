//! Removes a statement that is a non-optional call or `throw new …`. In a Svelte template, removes any such call.
//!
//! Discovery discards the mutant if the statement contains another mutant.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;

use super::mutation::{Mutation, Node, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    if node.role().is_some_and(|role| !role.is_script()) {
        let call = node.kind().as_call_expression().filter(|call| !call.optional && !call.callee.is_super());
        let applies = call.is_some_and(|call| !has_optional_link(&call.callee));
        return replace_with(if applies { &["void 0"] } else { &[] });
    }
    let applies = match node.kind() {
        AstKind::ExpressionStatement(statement) => match statement.expression.without_parentheses() {
            Expression::CallExpression(call) => !call.callee.is_super(),
            _ => false,
        },
        AstKind::ThrowStatement(statement) => {
            matches!(statement.argument.without_parentheses(), Expression::NewExpression(_))
        }
        _ => false,
    };
    replace_with(if applies { &[";"] } else { &[] })
}

fn has_optional_link(link: &Expression) -> bool {
    match link {
        Expression::CallExpression(call) => call.optional || has_optional_link(&call.callee),
        Expression::TSNonNullExpression(assertion) => has_optional_link(&assertion.expression),
        _ => link.as_member_expression().is_some_and(|member| member.optional() || has_optional_link(member.object())),
    }
}

#[test]
fn removes_statements_that_contain_no_other_mutant() {
    super::mutation::assert_replacements(
        "CallExpression",
        &[
            ("f(x);", &[";"]),
            ("throw new E(x)", &[";"]),
            ("f(\"x\");", &[]),
            ("f<T>(\"x\");", &[";"]),
            ("f?.(x); await f(); new F(); throw e", &[]),
        ],
    );
}
