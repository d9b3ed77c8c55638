//! Removes a call of a known built-in method, or calls the opposite method.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_span::{GetSpan, Span};

use super::mutation::{Fragment, Mutation, Node, copy_operand};

const REMOVED_METHODS: &[&str] = &["charAt", "filter", "reverse", "slice", "sort", "substr", "substring", "trim"];

const SWAPPED_METHODS: &[(&str, &str)] = &[
    ("endsWith", "startsWith"),
    ("every", "some"),
    ("min", "max"),
    ("toLowerCase", "toUpperCase"),
    ("toLocaleLowerCase", "toLocaleUpperCase"),
    ("trimEnd", "trimStart"),
    ("setDate", "setTime"),
    ("setFullYear", "setMonth"),
    ("setHours", "setMinutes"),
    ("setSeconds", "setMilliseconds"),
    ("setUTCFullYear", "setUTCMonth"),
    ("setUTCHours", "setUTCMinutes"),
    ("setUTCSeconds", "setUTCMilliseconds"),
    ("setUTCDate", "setTime"),
];

pub fn mutate(node: Node) -> Vec<Mutation> {
    let AstKind::CallExpression(call) = node.kind() else { return Vec::new() };
    let (receiver, name, is_optional) = match call.callee.without_parentheses() {
        Expression::StaticMemberExpression(member) => (&member.object, member.property.name.as_str(), member.optional),
        // StrykerJS treats the variable in `a[min]()` as the method name.
        Expression::ComputedMemberExpression(member) => match member.expression.without_parentheses() {
            Expression::Identifier(variable) => (&member.object, variable.name.as_str(), member.optional),
            _ => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    if REMOVED_METHODS.contains(&name) {
        return vec![copy_operand(receiver, 0)];
    }
    let mut pairs = SWAPPED_METHODS.iter().flat_map(|&(first, second)| [(first, second), (second, first)]);
    let Some((_, opposite)) = pairs.find(|(from, _)| *from == name) else { return Vec::new() };
    let member_operator = if is_optional { "?." } else { "." };
    let call_operator = if call.optional { "?." } else { "" };
    let callee_end = call.type_arguments.as_ref().map_or(call.callee.span().end, |types| types.span.end);
    vec![vec![
        receiver.span().into(),
        Fragment::Text(format!("{member_operator}{opposite}{call_operator}")),
        Span::new(node.tree.find_token(callee_end, "("), call.span.end).into(),
    ]]
}

#[test]
fn removes_or_swaps_known_method_calls() {
    super::mutation::assert_replacements(
        "MethodExpression",
        &[
            ("x = (a || b).trim()", &["a || b"]),
            ("x = a?.some<T>(f)", &["a?.every(f)"]),
            ("x = Math.min(a, b)", &["Math.max(a, b)"]),
            ("x = a[min]()", &["a.max()"]),
            ("x = a.map(f)", &[]),
            ("x = a.trim", &[]),
        ],
    );
}
