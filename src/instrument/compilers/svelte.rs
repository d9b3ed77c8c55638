//! Svelte's compiler recognizes runes, and infers the dependencies of a component without runes from its source.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_semantic::SymbolFlags;

use super::queries::find_calls;
use crate::syntax::{Fragment, Node, RegionRole, SyntaxTree};

const RUNES: &[&str] = &["$bindable", "$derived", "$effect", "$host", "$inspect", "$props", "$state"];
const CONSTANT_GLOBALS: &[&str] = &["console", "document", "undefined", "window"];

/// The rune calls and the nodes that they freeze. Modules such as `store.svelte.js` can contain runes too.
pub fn find_rune_nodes<'t, 'a>(tree: &'t SyntaxTree<'a>) -> Vec<Node<'t, 'a>> {
    let (mut nodes, calls) = (Vec::new(), tree.input.path.contains(".svelte").then(|| find_calls(tree)));
    let is_rune = |callee: &str| RUNES.contains(&callee.split(['.', '(']).next().unwrap_or_default());
    for (call, callee) in calls.into_iter().flatten().filter(|(_, callee)| is_rune(callee)) {
        nodes.push(call);
        match call.owner().kind() {
            // This call must remain the first statement of its function.
            _ if callee == "$inspect.trace" => nodes.extend([call.owner(), call.owner().parent()]),
            // In a constructor this declares a field, which an early return would not remove.
            AstKind::AssignmentExpression(_) => nodes.extend(call.owner().ancestors().nth(1)),
            _ => {}
        }
    }
    nodes
}

/// Whether `node`, which is in a component, must not be instrumented for a reason other than runes.
pub fn is_frozen(node: Node) -> bool {
    // A loop guard would move the `$:` label out of the top level.
    let is_reactive_loop = node.kind().is_iteration_statement() && is_reactive_statement(node.parent());
    // `$: name = …` declares `name` only if the assignment is the whole statement.
    let is_declaration =
        node.kind().as_assignment_expression().is_some() && is_reactive_statement(node.owner().parent());
    is_reactive_loop || is_declaration || matches!(node.role(), Some(RegionRole::Rendered | RegionRole::Option))
}

fn is_reactive_statement(node: Node) -> bool {
    node.kind().as_labeled_statement().is_some_and(|statement| statement.label.name == "$")
        && matches!(node.parent().kind(), AstKind::Program(_))
        && node.role() == Some(RegionRole::Instance)
}

pub fn is_in_reactive_statement(node: Node) -> bool {
    node.role() == Some(RegionRole::Instance) && node.ancestors().any(is_reactive_statement)
}

/// The code around `node` that is reevaluated when a variable that it references changes.
fn find_reactive_root<'t, 'a>(node: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    let root = node.ancestors().take_while(|outer| outer.region().is_some()).last().unwrap_or(node);
    let is_in_template = !root.role()?.is_script() && !root.kind().is_function_like();
    (is_in_template || is_reactive_statement(root)).then_some(root)
}

/// Whether `mutation` removes a store subscription, or a dependency of reactive code that has side effects.
pub fn removes_dependency(node: Node, mutation: &[Fragment]) -> bool {
    use AstKind::*;
    let is_kept = |other: &Node| {
        let is_copied = |part: &Fragment| matches!(part, Fragment::Copy(span) if span.contains_inclusive(other.span()));
        !(node.index()..node.subtree_end()).contains(&other.index()) || mutation.iter().any(is_copied)
    };
    let removed: HashSet<_> = node.subtree().filter(|inner| !is_kept(inner)).filter_map(get_dependency).collect();
    let is_unreferenced = |name: &str| !find_global_references(node.tree, name).any(|reference| is_kept(&reference));
    if removed.iter().any(|(name, _)| name.starts_with('$') && is_unreferenced(name)) {
        return true;
    }
    let Some(root) = find_reactive_root(node) else { return false };
    let kept_nodes = || root.subtree().filter(is_kept);
    let creates_object = node.kind().is_function_like()
        || matches!(node.kind(), ObjectExpression(_) | ArrayExpression(_) | NewExpression(_));
    !removed.is_subset(&kept_nodes().filter_map(get_dependency).collect())
        && (creates_object || !kept_nodes().all(is_idempotent))
}

/// If `node` references a variable that can change, returns its name and whether the reference is write-only.
fn get_dependency<'a>(node: Node<'_, 'a>) -> Option<(&'a str, bool)> {
    let (reference, scoping) = (node.reference()?, node.tree.scoping());
    let name = node.kind().as_identifier_reference()?.name.as_str();
    let can_change = match node.symbol() {
        Some(symbol) if scoping.symbol_scope_id(symbol) != scoping.root_scope_id() => false,
        Some(symbol) => !scoping.symbol_flags(symbol).intersects(SymbolFlags::Import | SymbolFlags::Function),
        None => !name.starts_with(char::is_uppercase) && !CONSTANT_GLOBALS.contains(&name),
    };
    can_change.then(|| (name, !reference.is_read()))
}

/// The references to `name` that resolve to no declaration.
fn find_global_references<'t, 'a>(tree: &'t SyntaxTree<'a>, name: &str) -> impl Iterator<Item = Node<'t, 'a>> {
    let references = tree.scoping().root_unresolved_references().get(name).into_iter().flatten();
    references.map(|&reference| tree.node(tree.scoping().get_reference(reference).node_id()))
}

/// Whether evaluating `node` again, its children aside, has no observable effect.
fn is_idempotent(node: Node) -> bool {
    use AstKind::*;
    match node.kind() {
        AssignmentExpression(assignment) if assignment.operator.is_assign() => {
            assignment.left.get_identifier_name().is_some_and(|name| is_assigned_once(node.tree, name))
        }
        BindingIdentifier(_) | IdentifierReference(_) | LabelIdentifier(_) | TemplateElement(_) => true,
        BinaryExpression(_) | LogicalExpression(_) | UnaryExpression(_) => true,
        ConditionalExpression(_) | ParenthesizedExpression(_) | VariableDeclarator(_) => true,
        BlockStatement(_) | ExpressionStatement(_) | IfStatement(_) | LabeledStatement(_) => true,
        kind => kind.is_literal() && !matches!(kind, RegExpLiteral(_)),
    }
}

/// True for most variables that `$: name = …` declares.
fn is_assigned_once(tree: &SyntaxTree, name: &str) -> bool {
    let writes =
        find_global_references(tree, name).filter_map(Node::reference).filter(|reference| reference.is_write());
    let mut bindings = tree.input.text.split("bind:").skip(1).filter_map(|rest| rest.split(['}', '>']).next());
    !name.starts_with('$') && writes.count() == 1 && !bindings.any(|binding| binding.contains(name))
}

#[test]
fn omits_switches_that_change_runes_or_inferred_dependencies() {
    super::queries::assert_unswitched(
        "a.svelte",
        &[
            (
                "<script>let { a = $bindable('') } = $props(); $effect(b); const c = $derived(a && d())</script>{a ? e() : [a]}",
                &[],
            ),
            ("<script>function a() { $inspect.trace(); b = !c }</script>", &["{}", ";"]),
            ("<script>export let a, b; $: c = a && b; $: if (a) d()</script>{c > 1}", &["true", "false"]),
            ("<script>export let a, b; $: c = a > b</script><input bind:checked={c}>", &["true", "false"]),
            (
                "<script>export let a; $: b = [a]</script><p on:click={() => c(!a, a > 1)}>{d(a > 1)}</p>",
                &["[]", "true", "false"],
            ),
            ("<script>$: a ||= 1; $: for (;;) break</script>", &["a &&= 1", "for (;false;) break"]),
            ("{$a && $b}{$a + 1}", &["true", "false"]),
            (
                "<svelte:options immutable={true} /><svelte:head><script>a = ''</script></svelte:head>",
                &["false", "\"Stryker was here!\""],
            ),
        ],
    );
    super::queries::assert_unswitched(
        "a.svelte.js",
        &[("class A { constructor() { this.a = $state([1]) } }", &["{}"])],
    );
}
