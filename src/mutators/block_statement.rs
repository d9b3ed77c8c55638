//! Empties a block or a function body.

use oxc_ast::AstKind;
use oxc_ast::ast::ClassElement;

use super::mutation::{Mutation, Node, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let applies = match node.kind() {
        AstKind::BlockStatement(block) => !block.body.is_empty(),
        AstKind::FunctionBody(body) => !body.statements.is_empty() && !requires_super_call(node),
        _ => false,
    };
    replace_with(if applies { &["{}"] } else { &[] })
}

/// Whether `body` calls `super` in a constructor, where TypeScript emits field and parameter property initializers.
fn requires_super_call(body: Node) -> bool {
    let node = body.parent().parent();
    let AstKind::MethodDefinition(method) = node.kind() else { return false };
    let AstKind::ClassBody(class) = node.parent().kind() else { return false };
    let has_initializer = |element: &ClassElement| match element {
        ClassElement::PropertyDefinition(field) => field.value.is_some() && !field.key.is_private_identifier(),
        _ => false,
    };
    method.kind.is_constructor()
        && (class.body.iter().any(has_initializer) || method.value.params.items.iter().any(|item| item.has_modifier()))
        && body.subtree().any(|node| node.kind().as_call_expression().is_some_and(|call| call.callee.is_super()))
}

#[test]
fn empties_blocks_unless_a_super_call_is_required() {
    super::mutation::assert_replacements(
        "BlockStatement",
        &[
            ("function f() { if (a) { b } }", &["{}", "{}"]),
            ("function f() { \"use strict\" }", &[]),
            ("class A { static { b } }", &[]),
            ("class A extends B { constructor() { super() } }", &["{}"]),
            ("class A extends B { constructor(private a) { super() } }", &[]),
            ("class A extends B { n = 1; constructor() { super() } }", &[]),
        ],
    );
}
