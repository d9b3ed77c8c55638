//! Finds the code that framework compilers analyze statically, which must not be instrumented.

mod angular;
mod queries;
mod svelte;
mod vue;

use std::collections::HashSet;

use crate::syntax::{Fragment, MarkupFormat, Node, SyntaxTree};

pub use angular::{check_signal_options, find_angular_constants};
pub use svelte::is_in_reactive_statement;
pub use vue::get_switch_delimiters;

pub struct CompilerConstraints<'t, 'a> {
    /// The indexes of the nodes around which, and at whose start, no code may be inserted.
    frozen_nodes: HashSet<usize>,
    /// The constant declarations that Vue hoists out of `<script setup>` because a macro references them.
    pub hoisted_constants: Vec<Node<'t, 'a>>,
    /// The file uses Svelte's runes, so its dependencies are tracked at runtime instead of at compile time.
    pub uses_runes: bool,
}

impl<'t, 'a> CompilerConstraints<'t, 'a> {
    pub fn new(tree: &'t SyntaxTree<'a>, angular_constants: &HashSet<String>) -> Self {
        let mut frozen = svelte::find_rune_nodes(tree);
        let (uses_runes, mut hoisted_constants) = (!frozen.is_empty(), Vec::new());
        frozen.extend(angular::find_evaluated_nodes(tree, angular_constants));
        match tree.input.format() {
            Some(MarkupFormat::Vue) => hoisted_constants = vue::analyze_macros(tree, &mut frozen),
            Some(MarkupFormat::Svelte) => frozen.extend(tree.nodes().filter(|&node| svelte::is_frozen(node))),
            Some(MarkupFormat::Html) | None => {}
        }
        Self { frozen_nodes: frozen.into_iter().map(Node::index).collect(), hoisted_constants, uses_runes }
    }

    pub fn is_frozen(&self, node: Node) -> bool {
        self.frozen_nodes.contains(&node.index())
    }

    /// Whether `mutation` changes the dependencies that the compiler infers, even if `node` is never evaluated.
    pub fn changes_dependencies(&self, node: Node, mutation: &[Fragment]) -> bool {
        node.tree.input.format() == Some(MarkupFormat::Svelte)
            && !self.uses_runes
            && svelte::removes_dependency(node, mutation)
    }
}
