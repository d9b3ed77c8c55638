//! Empties an array, or fills an empty one.

use oxc_ast::AstKind;

use super::mutation::{Mutation, Node, is_identifier, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let (is_empty, [filled, emptied]) = match node.kind() {
        AstKind::ArrayExpression(array) => (array.elements.is_empty(), [r#"["Stryker was here"]"#, "[]"]),
        AstKind::CallExpression(call) if is_identifier(&call.callee, "Array") && !call.optional => {
            (call.arguments.is_empty(), ["Array([])", "Array()"])
        }
        AstKind::NewExpression(new) if is_identifier(&new.callee, "Array") => {
            (new.arguments.is_empty(), ["new Array([])", "new Array()"])
        }
        _ => return Vec::new(),
    };
    replace_with(&[if is_empty { filled } else { emptied }])
}

#[test]
fn empties_arrays_and_fills_empty_arrays() {
    super::mutation::assert_replacements(
        "ArrayDeclaration",
        &[
            ("x = [a]", &["[]"]),
            ("x = []", &["[\"Stryker was here\"]"]),
            ("x = new Array<T>(3)", &["new Array()"]),
            ("x = Array()", &["Array([])"]),
            ("[a] = b", &[]),
        ],
    );
}
