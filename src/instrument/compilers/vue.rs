//! Vue's compiler expands the macros of `<script setup>`. It copies most arguments, including their switches.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;

use super::queries::{find_calls, find_referenced_declarations, get_arguments};
use crate::syntax::{MarkupFormat, Node, RegionRole, SyntaxTree};

/// Macros whose arguments move to the component's options.
const HOISTED: &[&str] = &["defineEmits", "defineModel", "defineOptions", "defineProps", "defineSlots", "withDefaults"];
/// Macros that routers move to another module.
const EXTRACTED: &[&str] = &["defineI18nRoute", "definePage", "definePageMeta", "defineRouteRules"];

/// Adds the nodes that macros freeze to `frozen`. Returns the constant declarations that Vue hoists for the macros.
pub fn analyze_macros<'t, 'a>(tree: &'t SyntaxTree<'a>, frozen: &mut Vec<Node<'t, 'a>>) -> Vec<Node<'t, 'a>> {
    let mut hoisted = Vec::new();
    // Vue hoists nothing in a component that also has a plain script.
    let mut regions = tree.input.document.iter().flat_map(|document| &document.regions);
    let is_hoisting_enabled = regions.all(|region| region.role != RegionRole::Module);
    for (call, callee) in find_calls(tree).filter(|(call, _)| call.role() == Some(RegionRole::Instance)) {
        match callee {
            "defineModel" => frozen.extend(get_arguments(call)),
            "defineProps" => freeze_props(call, frozen),
            _ if EXTRACTED.contains(&callee) => frozen.extend(call.subtree()),
            _ if HOISTED.contains(&callee) || callee == "defineExpose" => {}
            _ => continue,
        }
        frozen.push(call.owner());
        if is_hoisting_enabled && callee != "defineExpose" {
            hoisted.extend(find_referenced_declarations(call.owner()).filter_map(get_static_statement));
        }
    }
    hoisted.sort_by_key(|statement| statement.index());
    hoisted.dedup_by_key(|statement| statement.index());
    frozen.extend(hoisted.iter().flat_map(|statement| statement.subtree()));
    hoisted
}

fn freeze_props<'t, 'a>(call: Node<'t, 'a>, frozen: &mut Vec<Node<'t, 'a>>) {
    // Vue wraps a default value in a factory unless it is syntactically a function.
    let defaults = call.owner().subtree().filter(|node| matches!(node.owner().kind(), AstKind::AssignmentPattern(_)));
    frozen.extend(defaults.filter(|node| node.kind().is_function_like()));
    // A template tag resolves to a prop only if the compiler can read the prop's name.
    let Some(props) = get_arguments(call).next() else { return };
    let entries: Vec<_> = props.subtree().filter(|node| node.parent().id == props.id).collect();
    let mut names = entries.iter().filter_map(|entry| match entry.kind() {
        AstKind::ObjectProperty(property) => property.key.static_name()?.into_cow_str(),
        AstKind::ObjectMethodProperty(method) => method.key.static_name()?.into_cow_str(),
        kind => Some(kind.as_string_literal()?.value.as_str()?.into()),
    });
    let normalize = |name: &str| name.replace('-', "").to_lowercase();
    let tags = call.tree.input.text.split('<').flat_map(|tag| tag.split([' ', '\t', '\r', '\n', '/', '>', '.']).next());
    let is_tag = |name: &str| tags.clone().any(|tag| normalize(tag) == normalize(name));
    if names.any(|name| name.starts_with(char::is_uppercase) && is_tag(&name)) {
        frozen.extend(entries.into_iter().chain([props]));
    }
}

/// The text before and after the switch of the expression `node`.
pub fn get_switch_delimiters(node: Node) -> (&'static str, &'static str) {
    match (node.kind(), node.parent().kind()) {
        _ if node.tree.input.format() != Some(MarkupFormat::Vue) => ("(", ")"),
        // Vue removes all text between `export` and the value, which would unbalance parentheses.
        (_, AstKind::ExportDefaultDeclaration(_)) => (" ", ""),
        // Vue before 3.3 accepts only an object literal.
        (AstKind::ObjectExpression(_), AstKind::CallExpression(call)) if call.callee.is_specific_id("withDefaults") => {
            ("{...", "}")
        }
        _ => ("(", ")"),
    }
}

/// The statement of `declaration`, if it declares only constants that Vue can hoist.
fn get_static_statement<'t, 'a>(declaration: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    match (declaration.kind(), declaration.parent().kind()) {
        (AstKind::TSEnumDeclaration(enumeration), _) => {
            enumeration.body.members.iter().flat_map(|member| &member.initializer).all(is_static).then_some(declaration)
        }
        (_, AstKind::VariableDeclaration(statement)) if statement.kind.is_const() => {
            let mut variables = statement.declarations.iter();
            variables.all(|variable| variable.init.as_ref().is_some_and(is_static)).then(|| declaration.parent())
        }
        _ => None,
    }
}

fn is_static(expression: &Expression) -> bool {
    use Expression::*;
    match expression.get_inner_expression() {
        UnaryExpression(unary) => is_static(&unary.argument),
        BinaryExpression(binary) => is_static(&binary.left) && is_static(&binary.right),
        LogicalExpression(logical) => is_static(&logical.left) && is_static(&logical.right),
        ConditionalExpression(ternary) => {
            [&ternary.test, &ternary.consequent, &ternary.alternate].into_iter().all(is_static)
        }
        TemplateLiteral(template) => template.expressions.iter().all(is_static),
        other => other.is_literal() && !matches!(other, RegExpLiteral(_)),
    }
}

#[test]
fn omits_switches_in_macro_arguments_that_the_compiler_reads() {
    let component = |code: &str| format!("<script setup lang=ts>{code}</script><template><my-icon /></template>");
    super::queries::assert_unswitched(
        "a.vue",
        &[
            (
                &component("defineProps({ a: { validator: (b) => b > 1 } }); defineEmits(['c']); defineExpose({ d })"),
                &[],
            ),
            (&component("defineProps<P>(); const a = defineModel('b', { default: 'c' })"), &[";", "\"\"", "{}"]),
            (
                &component("const a = 1 + 2, b = true; const c = ''; withDefaults(defineProps<P>(), { a })"),
                &["1 - 2", "false", ";"],
            ),
            (&component("const { a = '', b = () => !a } = defineProps<P>()"), &["() => undefined"]),
            (&component("const props = defineProps(['MyIcon'])"), &["[]", "\"\""]),
            (&component("const props = defineProps({ MyIcon() {} })"), &["{}"]),
            (&component("definePage({ a() { b } })"), &["{}", "{}"]),
        ],
    );
}
