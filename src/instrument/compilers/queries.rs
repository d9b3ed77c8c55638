//! Tree queries that the rules for several compilers share.

use oxc_span::GetSpan;

use crate::syntax::{Node, SyntaxTree};

/// Each call, with the text of its callee.
pub fn find_calls<'t, 'a>(tree: &'t SyntaxTree<'a>) -> impl Iterator<Item = (Node<'t, 'a>, &'a str)> {
    tree.nodes().filter_map(|node| Some((node, tree.slice(node.kind().as_call_expression()?.callee.span()))))
}

/// The arguments of `call`, without parentheses and type assertions.
pub fn get_arguments<'t, 'a>(call: Node<'t, 'a>) -> impl Iterator<Item = Node<'t, 'a>> {
    let arguments = call.kind().as_call_expression().into_iter().flat_map(|call| &call.arguments);
    arguments.filter_map(move |item| Some(call.tree.node(item.as_expression()?.get_inner_expression().node_id())))
}

/// The top-level declarations that the subtree of `node` references.
pub fn find_referenced_declarations<'t, 'a>(node: Node<'t, 'a>) -> impl Iterator<Item = Node<'t, 'a>> {
    let (scoping, symbols) = (node.tree.scoping(), node.subtree().filter_map(Node::symbol));
    let top_level = symbols.filter(|&symbol| scoping.symbol_scope_id(symbol) == scoping.root_scope_id());
    top_level.map(move |symbol| node.tree.node(scoping.symbol_declaration(symbol)))
}

/// Asserts the replacements of the mutants that have no switch, and so run at the edit isolation level.
#[cfg(test)]
#[track_caller]
pub fn assert_unswitched(path: &str, cases: &[(&str, &[&str])]) {
    use crate::instrument::tests::{instrument_text, is_switched};
    for (source, expected) in cases {
        let mutants = instrument_text(path, source).mutants;
        let actual = mutants.iter().filter(|mutant| !is_switched(mutant)).map(|mutant| &mutant.replacement);
        assert_eq!(Vec::from_iter(actual), *expected, "in {source}");
    }
}
