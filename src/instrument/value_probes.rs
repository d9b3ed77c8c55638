//! Selects how to determine whether a mutant changed a value. No verdict depends on this.

use oxc_ast::AstKind;
use oxc_ast::ast::{LogicalOperator, UnaryOperator};
use serde_json::json;

use super::discovery::Candidate;
use super::placement::is_expression;
use crate::model::{ChangeCriterion, ComparisonKind, ValueProbeSpec};
use crate::mutators::is_statement_test;
use crate::syntax::{Fragment, Node};

const MAX_SAMPLED_INPUTS: usize = 6;

pub fn select_probe(Candidate { node, mutation, mutant }: &Candidate, switch_node: Node) -> ValueProbeSpec {
    let default_comparison =
        if is_boolean_context(switch_node) { ComparisonKind::Truth } else { ComparisonKind::Value };
    let (criterion, comparison) = match (node.kind(), mutant.mutator, &mutation[..]) {
        _ if !is_expression(switch_node) => return ValueProbeSpec::default(),
        (AstKind::ArrowFunctionExpression(_), ..) => (ChangeCriterion::Called, ComparisonKind::Calls),
        (AstKind::RegExpLiteral(_), ..) => (ChangeCriterion::Differs, ComparisonKind::Matches),
        (_, "ConditionalExpression", [Fragment::Text(text)]) => {
            (ChangeCriterion::DiffersFrom(text == "true"), default_comparison)
        }
        // The mutant either throws or evaluates to the identical value.
        (_, "OptionalChaining", _) => (ChangeCriterion::Differs, ComparisonKind::Truth),
        _ if always_differs(*node, mutant.mutator) => (ChangeCriterion::Covered, default_comparison),
        _ => (ChangeCriterion::Differs, default_comparison),
    };
    let skips_operands = matches!(mutant.mutator, "ConditionalExpression" | "LogicalOperator");
    let may_change_side_effects = skips_operands && has_side_effects(switch_node);
    ValueProbeSpec { criterion, comparison: Some(comparison), may_change_side_effects }
}

fn always_differs(node: Node, mutator: &str) -> bool {
    match node.kind() {
        AstKind::ArrayExpression(array) => {
            array.elements.is_empty() || !array.elements.iter().all(|element| element.is_spread())
        }
        AstKind::ObjectExpression(object) => !object.properties.iter().all(|property| property.is_spread()),
        AstKind::TemplateLiteral(template) => {
            template.expressions.is_empty() || template.quasis.iter().any(|quasi| !quasi.value.raw.is_empty())
        }
        AstKind::UnaryExpression(unary) if unary.argument.is_number_literal() => true,
        AstKind::StringLiteral(_) | AstKind::UpdateExpression(_) => true,
        _ => mutator == "BooleanLiteral",
    }
}

/// Whether only the truthiness of `node` is used.
fn is_boolean_context(node: Node) -> bool {
    match node.owner().kind() {
        AstKind::ConditionalExpression(conditional) => node.is_same_as(&conditional.test),
        AstKind::UnaryExpression(unary) => unary.operator == UnaryOperator::LogicalNot,
        AstKind::LogicalExpression(logical) if logical.operator == LogicalOperator::Coalesce => false,
        AstKind::LogicalExpression(_) => is_boolean_context(node.owner()),
        _ => is_statement_test(node),
    }
}

/// Whether `node` contains a write, or is evaluated only for its side effects.
fn has_side_effects(node: Node) -> bool {
    let is_write = |inner: Node| match inner.kind() {
        AstKind::UnaryExpression(unary) => unary.operator == UnaryOperator::Delete,
        kind => matches!(kind, AstKind::AssignmentExpression(_) | AstKind::UpdateExpression(_)),
    };
    matches!(node.owner().kind(), AstKind::ExpressionStatement(_)) || node.subtree().any(is_write)
}

/// Finds code that runs exactly when the mutant at `node` would change a value, so that baseline coverage suffices.
pub fn find_indicator_node<'t, 'a>(node: Node<'t, 'a>, probe: ValueProbeSpec) -> Option<Node<'t, 'a>> {
    let indicator_id = match (probe.criterion, node.kind(), node.owner().kind()) {
        _ if probe.may_change_side_effects => return None,
        (ChangeCriterion::Called, AstKind::ArrowFunctionExpression(arrow), _) => {
            arrow.get_expression()?.without_parentheses().node_id()
        }
        (ChangeCriterion::DiffersFrom(false), _, AstKind::IfStatement(branch)) => branch.consequent.node_id(),
        (ChangeCriterion::DiffersFrom(true), _, AstKind::IfStatement(branch)) => branch.alternate.as_ref()?.node_id(),
        _ => return None,
    };
    Some(node.tree.node(indicator_id))
}

/// Prints a function that returns the name, value and accessed property path of each variable that `root` reads.
pub fn print_input_sampler(root: Node) -> String {
    let is_evaluated_directly = |node: &Node| {
        let mut ancestors = node.ancestors().take_while(|outer| outer.index() >= root.index());
        !ancestors.any(|outer| outer.kind().is_function_like() || matches!(outer.kind(), AstKind::Class(_)))
    };
    let print_entry = |node: Node| {
        let links = node.ancestors().take_while(|link| !link.is_callee());
        let members = links.map_while(|link| link.kind().as_static_member_expression());
        let path: Vec<_> = members.map(|member| member.property.name.as_str()).collect();
        let (name, path) = match node.symbol().map(|symbol| node.tree.scoping().symbol_flags(symbol)) {
            // A `const enum` has no runtime value; only its members do.
            Some(flags) if flags.is_enum() => (format!("{}.{}", node.text(), path.first()?), &path[1..]),
            Some(flags) if flags.is_variable() => (node.text().to_owned(), &path[..]),
            _ => (node.kind().as_this_expression().map(|_| "this".to_owned())?, &path[..]),
        };
        Some(format!("[{},{name},{}]", json!(name), json!(path)))
    };
    let mut entries = Vec::new();
    for entry in root.subtree().filter(is_evaluated_directly).filter_map(print_entry) {
        entries.extend((!entries.contains(&entry) && entries.len() < MAX_SAMPLED_INPUTS).then_some(entry));
    }
    format!("()=>[{}]", entries.join(","))
}

#[test]
fn selects_the_least_expensive_sufficient_criterion() {
    use {ChangeCriterion::*, ComparisonKind::*};
    for (text, replacement, criterion, comparison) in [
        ("if (a < b) c", "a <= b", Differs, Some(Truth)),
        ("if (!(a || b)) c", "false", DiffersFrom(false), Some(Truth)),
        ("x = a || b", "a && b", Differs, Some(Value)),
        ("x = (a || b) ?? c", "a && b", Differs, Some(Value)),
        ("x = /a+/", "/a/", Differs, Some(Matches)),
        ("f(a => a.id)", "() => undefined", Called, Some(Calls)),
        ("if (a) { b }", "false", SwitchCovered(1), Some(Truth)),
        ("if (a) { b }", "true", DiffersFrom(true), Some(Truth)),
        ("f(a => a + 1)", "() => undefined", SwitchCovered(1), Some(Calls)),
        ("x = [...a]", "[]", Differs, Some(Value)),
        ("x = `${a}`", "``", Differs, Some(Value)),
        ("x = [...a, b]", "[]", Covered, None),
        ("x = 'a'", "\"\"", Covered, None),
        ("if (a) { b }", "{}", Covered, None),
    ] {
        let mutants = super::tests::instrument_text("a.js", text).mutants;
        let probe = mutants.iter().find(|mutant| mutant.replacement == replacement).unwrap().value_probe;
        assert_eq!((probe.criterion, probe.comparison), (criterion, comparison), "{text}");
    }
}
