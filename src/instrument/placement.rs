//! Determines where a mutant switch can be inserted without changing the behavior of the code.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::{AssignmentTarget, CallExpression, Expression, FunctionBody, PropertyKey, UnaryOperator};
use oxc_span::{GetSpan, Span};
use oxc_syntax::identifier::is_identifier_part;

use crate::syntax::{Fragment, Node, Printer, SyntaxTree};

/// Calls whose arguments a compiler evaluates or hoists, so that they must not be instrumented.
const COMPILE_TIME_CALLS: &[&str] = &[
    "jest.mock",
    "jest.unmock",
    "vi.mock",
    "vi.unmock",
    "vi.hoisted",
    "import.meta.glob",
    "import.meta.hot.accept",
    "require.context",
];

/// The node at which the switch for the mutants of `node` is inserted, or `None` if no switch is possible.
pub fn find_switch_node<'t, 'a>(node: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    let first = find_optional_chain(node).unwrap_or(node);
    let mut nodes = [first].into_iter().chain(first.ancestors());
    if is_in_compile_time_call(node) { None } else { nodes.find(|&node| !is_bound_to_parent(node)) }
}

/// Whether the switch at `node` is an expression, as opposed to a statement.
pub fn is_expression(node: Node) -> bool {
    !node.kind().is_statement() && !matches!(node.kind(), AstKind::FunctionBody(_) | AstKind::SwitchCase(_))
}

/// The offset after the directives of a function body, at which a first statement can be inserted.
pub fn get_body_start(body: &FunctionBody) -> u32 {
    body.directives.last().map_or(body.span.start + 1, |directive| directive.span.end)
}

/// False for an empty body, whose text is preserved, and where TypeScript allows no statement before `super()`.
pub fn accepts_first_statement(body: Node) -> bool {
    let (AstKind::FunctionBody(block), method) = (body.kind(), body.parent().parent()) else { return false };
    let is_constructor = method.kind().as_method_definition().is_some_and(|method| method.kind.is_constructor());
    let is_derived = method.parent().parent().kind().as_class().is_some_and(|class| class.heritage.is_some());
    !(block.statements.is_empty() || (is_constructor && is_derived))
}

fn is_in_compile_time_call(node: Node) -> bool {
    let is_listed = |call: &CallExpression| COMPILE_TIME_CALLS.contains(&node.tree.slice(call.callee.span()));
    match node.kind() {
        AstKind::FunctionBody(_) => false,
        AstKind::ExpressionStatement(statement) => {
            matches!(&statement.expression, Expression::CallExpression(call) if is_listed(call))
        }
        _ => {
            let ancestors = node.ancestors().take_while(|outer| !outer.kind().is_function_like());
            ancestors.filter_map(|outer| outer.kind().as_call_expression()).any(is_listed)
        }
    }
}

/// Whether wrapping `node` in a conditional expression would lose `this`, a short circuit or a reference.
fn is_bound_to_parent(node: Node) -> bool {
    let is_reference = match node.kind() {
        _ if find_optional_chain(node).is_some() => return true,
        AstKind::ParenthesizedExpression(outer) => {
            let inner = outer.expression.get_inner_expression();
            inner.is_member_expression() || matches!(inner, Expression::ChainExpression(_))
        }
        AstKind::ChainExpression(chain) => chain.expression.is_member_expression(),
        _ => false,
    };
    match node.owner().kind() {
        AstKind::TaggedTemplateExpression(template) => is_reference || node.is_same_as(&template.quasi),
        AstKind::CallExpression(_) => is_reference && node.is_callee(),
        AstKind::UnaryExpression(unary) => is_reference && unary.operator == UnaryOperator::Delete,
        _ => false,
    }
}

/// The optional chain of which `link` is a link, if there is one.
fn find_optional_chain<'t, 'a>(mut link: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    let get_operand = |node: Node| match node.kind() {
        AstKind::CallExpression(call) => Some(call.callee.span()),
        AstKind::TSNonNullExpression(assertion) => Some(assertion.expression.span()),
        kind => Some(kind.as_member_expression_kind()?.object().span()),
    };
    get_operand(link)?;
    while get_operand(link.parent()) == Some(link.span()) {
        link = link.parent();
    }
    Some(link.parent()).filter(|parent| matches!(parent.kind(), AstKind::ChainExpression(_)))
}

/// Copies `switch_node` with `mutation` applied to `node`, which is in its subtree.
pub fn copy_with_mutation(switch_node: Node, node: Node, mutation: &[Fragment]) -> Vec<Fragment> {
    let (outer, inner) = (switch_node.span(), node.span());
    let (before, after) = (Span::new(outer.start, inner.start), Span::new(inner.end, outer.end));
    [vec![before.into()], parenthesize_link(node, mutation), vec![after.into()]].concat()
}

/// Parenthesizes `void 0` and a receiver that had parentheses, because either can replace a link of a member chain.
fn parenthesize_link(node: Node, mutation: &[Fragment]) -> Vec<Fragment> {
    match mutation {
        [copy @ Fragment::Copy(span)] if span.start > node.span().start => vec!["(".into(), copy.clone(), ")".into()],
        [Fragment::Text(text)] if text.starts_with("void ") => vec![Fragment::Text(format!("({text})"))],
        _ => mutation.to_vec(),
    }
}

/// Prints the text that replaces `node` when `mutation` is applied to the source file itself.
pub fn print_edit(node: Node, mutation: &[Fragment], printer: &Printer) -> String {
    use AstKind::*;
    let parent = node.parent().kind();
    // Whether no adjacent operator could bind to a part of the replacement.
    let is_delimited = parent.is_statement()
        || matches!(parent, ParenthesizedExpression(_) | ArrowFunctionExpression(_) | ConditionalExpression(_))
        || matches!(parent, VariableDeclarator(_) | AssignmentExpression(_) | CallExpression(_))
        || matches!(parent, ObjectProperty(_) | ObjectMethodProperty(_));
    let is_operation = matches!(node.kind(), BinaryExpression(_) | LogicalExpression(_) | UnaryExpression(_));
    let text = printer.print_verbatim(&parenthesize_link(node, mutation));
    let text = if is_operation && mutation.len() > 1 && !is_delimited { format!("({text})") } else { text };
    if text.starts_with('(') && !node.text().starts_with('(') && node.starts_statement() {
        // The comma expression prevents the leading parenthesis from being parsed as a call of the previous line.
        return format!("0, {text}");
    }
    if node.tree.text[..node.span().start as usize].ends_with(is_identifier_part) { format!(" {text}") } else { text }
}

#[derive(PartialEq)]
pub enum InferredName {
    None,
    Static(String),
    /// The name is a computed key, or is not valid Unicode.
    Dynamic,
}

/// The `name` that an arrow function infers from its context, and would lose inside a conditional expression.
pub fn infer_function_name(node: Node) -> InferredName {
    let from_key = |key: &PropertyKey| match key.name().and_then(|name| name.into_cow_str()) {
        Some(name) if key.is_private_identifier() => InferredName::Static(format!("#{name}")),
        name => name.map_or(InferredName::Dynamic, |name| InferredName::Static(name.into_owned())),
    };
    let name = match node.owner().kind() {
        _ if !matches!(node.kind(), AstKind::ArrowFunctionExpression(_)) => None,
        AstKind::ObjectProperty(property) => return from_key(&property.key),
        AstKind::ObjectMethodProperty(method) => return from_key(&method.key),
        AstKind::PropertyDefinition(field) => return from_key(&field.key),
        AstKind::AccessorProperty(field) => return from_key(&field.key),
        AstKind::VariableDeclarator(variable) => variable.id.get_identifier_name(),
        AstKind::AssignmentPattern(pattern) => pattern.left.get_identifier_name(),
        AstKind::FormalParameter(parameter) => parameter.pattern.get_identifier_name(),
        AstKind::AssignmentTargetPropertyIdentifier(target) => Some(target.binding.name),
        AstKind::AssignmentExpression(assignment) => match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(target) => Some(target.name),
            _ => None,
        },
        AstKind::ExportDefaultDeclaration(_) => Some("default".into()),
        _ => None,
    };
    name.map_or(InferredName::None, |name| InferredName::Static(name.to_string()))
}

/// The node indexes of the blocks and cases that contain all declarations of a name that is referenced outside them.
///
/// Emptying such a block removes the declaration, which no switch can emulate.
pub fn find_hoisting_blocks(tree: &SyntaxTree) -> HashSet<usize> {
    let (scoping, mut blocks) = (tree.scoping(), HashSet::new());
    let is_block = |node: &Node| matches!(node.kind(), AstKind::BlockStatement(_) | AstKind::SwitchCase(_));
    for symbol in scoping.symbol_ids() {
        let scope_id = scoping.get_node_id(scoping.symbol_scope_id(symbol));
        let ancestors = tree.node(scoping.symbol_declaration(symbol)).ancestors();
        for block in ancestors.take_while(|outer| outer.id != scope_id).filter(is_block) {
            let is_inside = |id| block.span().contains_inclusive(tree.node(id).span());
            if scoping.symbol_declarations(symbol).all(is_inside)
                && !scoping.get_resolved_references(symbol).all(|reference| is_inside(reference.node_id()))
            {
                blocks.insert(block.index());
            }
        }
    }
    blocks
}
