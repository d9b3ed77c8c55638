//! A syntax tree with parent links, whose nodes are numbered in pre-order.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::Program;
use oxc_semantic::{NodeId, Reference, Scoping, Semantic, SemanticBuilder, SymbolId};
use oxc_span::{GetSpan, Span};

use super::input::{MAX_DEPTH, ParserInput};
use super::markup::{CodeRegion, RegionRole};
use super::parser::{parse, with_large_stack};
use super::syntax_error::SyntaxError;
use crate::error::Result;

const FLOW_HINT: &str = "Flow types need a project's parser, which instrument() does not use.";

pub struct SyntaxTree<'a> {
    pub input: &'a ParserInput<'a>,
    /// The parsed text, in which any markup or Flow syntax is replaced by spaces.
    pub text: &'a str,
    pub semantic: Semantic<'a>,
    /// For each node, the index after its last descendant.
    subtree_ends: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Node<'t, 'a> {
    pub tree: &'t SyntaxTree<'a>,
    pub id: NodeId,
}

/// Parses `input` and calls `callback` with the tree, on a stack that is large enough for any text of that length.
pub fn with_tree<T>(input: &ParserInput, callback: impl FnOnce(&SyntaxTree) -> T) -> Result<T> {
    let text = &*input.script;
    with_large_stack(text, || {
        let allocator = Allocator::default();
        let parsed = parse(&allocator, text, input.source_type);
        if let Some(diagnostic) = parsed.diagnostics.errors().next() {
            let error = SyntaxError::from(diagnostic.clone());
            let error = if parsed.is_flow_language { error.with_hint(FLOW_HINT) } else { error };
            return Err(error.into_error(input.path, input.text));
        }
        let semantic = SemanticBuilder::new().with_build_nodes(true).build(allocator.alloc(parsed.program)).semantic;
        let node_count = semantic.nodes().len();
        let (mut subtree_ends, mut heights) = (Vec::from_iter(1..=node_count as u32), vec![0; node_count]);
        for index in (1..node_count).rev() {
            let parent = semantic.nodes().parent_id(NodeId::new(index)).index();
            subtree_ends[parent] = subtree_ends[parent].max(subtree_ends[index]);
            heights[parent] = heights[parent].max(heights[index] + 1);
        }
        if heights[0] > MAX_DEPTH {
            return Err(input.create_depth_error());
        }
        Ok(callback(&SyntaxTree { input, text, semantic, subtree_ends }))
    })
}

/// Like [`with_tree`], with the grammar that the extension of `path` selects.
pub fn with_file_tree<T>(path: &str, text: &str, callback: impl FnOnce(&SyntaxTree) -> T) -> Result<T> {
    with_tree(&ParserInput::new(path, text)?, callback)
}

impl<'a> SyntaxTree<'a> {
    /// All nodes in pre-order, starting with the program.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        self.node(NodeId::ROOT).subtree()
    }

    pub fn node(&self, id: NodeId) -> Node<'_, 'a> {
        Node { tree: self, id }
    }

    pub fn program(&self) -> &'a Program<'a> {
        self.semantic.nodes().program()
    }

    pub fn scoping(&self) -> &Scoping {
        self.semantic.scoping()
    }

    pub fn slice(&self, span: Span) -> &'a str {
        span.source_text(self.text)
    }

    /// The offset of the first token at or after `offset`.
    pub fn skip_trivia(&self, mut offset: u32) -> u32 {
        loop {
            offset = (self.text.len() - self.text[offset as usize..].trim_start().len()) as u32;
            match self.semantic.comments_range(offset..=offset).next() {
                Some(comment) => offset = comment.span.end,
                None => return offset,
            }
        }
    }

    /// The offset of the first `token` at or after `offset` that is not in a comment.
    pub fn find_token(&self, mut offset: u32, token: &str) -> u32 {
        loop {
            offset = self.skip_trivia(offset);
            let rest = &self.text[offset as usize..];
            match rest.chars().next() {
                Some(next) if !rest.starts_with(token) => offset += next.len_utf8() as u32,
                _ => return offset,
            }
        }
    }
}

impl<'t, 'a> Node<'t, 'a> {
    pub fn kind(self) -> AstKind<'a> {
        self.tree.semantic.nodes().kind(self.id)
    }

    pub fn span(self) -> Span {
        self.kind().span()
    }

    pub fn text(self) -> &'a str {
        self.tree.slice(self.span())
    }

    /// The index in [`SyntaxTree::nodes`].
    pub fn index(self) -> usize {
        self.id.index()
    }

    /// The markup region that contains the node. `None` in a plain script, and for the nodes that join regions.
    pub fn region(self) -> Option<&'a CodeRegion> {
        self.tree.input.document.as_ref()?.find_region(self.span())
    }

    pub fn role(self) -> Option<RegionRole> {
        self.region().map(|region| region.role)
    }

    pub fn reference(self) -> Option<&'t Reference> {
        Some(self.tree.scoping().get_reference(self.kind().as_identifier_reference()?.reference_id.get()?))
    }

    /// The referenced symbol, if the node is an identifier that the file declares.
    pub fn symbol(self) -> Option<SymbolId> {
        self.reference()?.symbol_id()
    }

    /// The node and its descendants, in pre-order.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index()..self.subtree_end()).map(move |index| self.tree.node(NodeId::new(index)))
    }

    /// The index after the node's last descendant.
    pub fn subtree_end(self) -> usize {
        self.tree.subtree_ends[self.index()] as usize
    }

    /// The program is its own parent.
    pub fn parent(self) -> Self {
        self.tree.node(self.tree.semantic.nodes().parent_id(self.id))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.tree.semantic.nodes().ancestor_ids(self.id).map(move |id| self.tree.node(id))
    }

    /// The outermost parenthesized expression directly around the node, or else the node.
    fn with_parentheses(self) -> Self {
        self.ancestors().take_while(|node| node.kind().as_parenthesized_expression().is_some()).last().unwrap_or(self)
    }

    /// The nearest ancestor that is not a parenthesized expression.
    pub fn owner(self) -> Self {
        self.with_parentheses().parent()
    }

    /// Whether `child`, a field of [`Self::owner`], is this node.
    pub fn is_same_as(self, child: &impl GetSpan) -> bool {
        child.span() == self.with_parentheses().span()
    }

    pub fn is_callee(self) -> bool {
        self.owner().kind().as_call_expression().is_some_and(|call| self.is_same_as(&call.callee))
    }

    /// Whether the node starts an expression statement, where a `(` could continue the previous line.
    pub fn starts_statement(self) -> bool {
        let mut ancestors = self.ancestors().take_while(|node| node.span().start == self.span().start);
        ancestors.any(|node| matches!(node.kind(), AstKind::ExpressionStatement(_)))
    }

    /// Whether the node is the block of a function, or the unparenthesized expression body of an arrow function.
    pub fn is_function_body(self) -> bool {
        match self.kind() {
            AstKind::FunctionBody(_) => true,
            AstKind::ParenthesizedExpression(_) => false,
            _ => matches!(self.owner().kind(), AstKind::ArrowFunctionExpression(arrow) if self.is_same_as(&arrow.body)),
        }
    }
}
