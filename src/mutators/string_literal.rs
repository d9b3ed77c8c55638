//! Empties a string or template, or fills an empty one. Strings that are used as names are not mutated.

use oxc_ast::AstKind;

use super::mutation::{Mutation, Node, is_identifier, replace_with};

pub fn mutate(node: Node) -> Vec<Mutation> {
    replace_with(match node.kind() {
        AstKind::TemplateLiteral(_) if node.text() == "``" => &["`Stryker was here!`"],
        AstKind::TemplateLiteral(_) => &["``"],
        AstKind::StringLiteral(_) if is_exempt(node) => &[],
        AstKind::StringLiteral(literal) if literal.value.is_empty() => &[r#""Stryker was here!""#],
        AstKind::StringLiteral(_) => &[r#""""#],
        _ => &[],
    })
}

fn is_exempt(node: Node) -> bool {
    use AstKind::*;
    match node.owner().kind() {
        ObjectProperty(property) => node.is_same_as(&property.key),
        ObjectMethodProperty(method) => node.is_same_as(&method.key),
        BindingProperty(property) => node.is_same_as(&property.key),
        AssignmentTargetPropertyProperty(property) => node.is_same_as(&property.name),
        PropertyDefinition(property) => node.is_same_as(&property.key),
        AccessorProperty(field) => node.is_same_as(&field.key) && !field.key.is_computed(),
        MethodDefinition(method) => !method.key.is_computed(),
        CallExpression(call) => is_identifier(&call.callee, "require") || is_identifier(&call.callee, "Symbol"),
        // The string is a whole Svelte template expression, as in `{"a"}{b}`.
        SequenceExpression(_) => node.region().is_some() && node.owner().region().is_none(),
        Directive(_) | ExpressionStatement(_) | JSXAttribute(_) | ImportExpression(_) | ImportAttribute(_) => true,
        ExportSpecifier(_) | ExportAllDeclaration(_) | ExportFromDeclaration(_) | ExportDefaultDeclaration(_) => true,
        _ => false,
    }
}

#[test]
fn mutates_string_values_but_not_names() {
    super::mutation::assert_replacements(
        "StringLiteral",
        &[
            ("x = \"a\"", &["\"\""]),
            ("x = \"\"", &["\"Stryker was here!\""]),
            ("x = tag`a${b}`", &["``"]),
            ("x = ``", &["`Stryker was here!`"]),
            ("a[\"k\"]; Symbol.for(\"k\")", &["\"\"", "\"\""]),
            ("\"use strict\"; a; \"b\"; require(\"c\"); Symbol(\"d\"); import(\"e\"); export default \"f\"", &[]),
            ("function f<U extends `${number}px`>() {} v as \"on\"; declare module \"m\" {}", &[]),
            ("x = { get \"a-b\"() {}, [\"c\"]: d }; class C { \"x-y\" = 1; \"z\"() {} }", &[]),
            ("export { a as \"b\" } from \"c\" with { type: \"json\" }", &[]),
        ],
    );
}
