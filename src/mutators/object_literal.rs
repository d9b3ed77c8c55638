//! Empties an object literal.

use oxc_ast::AstKind;

use super::mutation::{Mutation, Node, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let applies = matches!(node.kind(), AstKind::ObjectExpression(object) if !object.properties.is_empty());
    replace_with(if applies { &["{}"] } else { &[] })
}

#[test]
fn empties_object_literals() {
    super::mutation::assert_replacements(
        "ObjectLiteral",
        &[
            ("x = { a, ...b }", &["{}"]),
            ("x = {}", &[]),
            ("x = { a } as const", &[]),
            ("x = { a } satisfies T", &["{}"]),
        ],
    );
}
