//! Replaces an arrow function that has an expression body with `() => undefined`.

use oxc_ast::AstKind;

use super::mutation::{Mutation, Node, is_identifier, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::ArrowFunctionExpression(arrow) = node.kind() else { return Vec::new() };
    let returns_value = arrow.get_expression().is_some_and(|body| !is_identifier(body, "undefined"));
    replace_with(if returns_value { &["() => undefined"] } else { &[] })
}

#[test]
fn replaces_expression_bodies_with_undefined() {
    super::mutation::assert_replacements(
        "ArrowFunction",
        &[("f = async (a) => a", &["() => undefined"]), ("f = () => (undefined)", &[]), ("f = () => { g() }", &[])],
    );
}
