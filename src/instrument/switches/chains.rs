//! Divides a long chain, such as `a + b + …` or `a.trim().trim()…`, into segments that each have one switch.
//!
//! A switch for each link would nest as deeply as the chain is long, and each variant would copy all earlier links.
//! The variants of a segment call one function for those, which is the segment's *prefix*.

use std::collections::{BTreeMap, HashMap};

use oxc_ast::AstKind;
use oxc_span::Span;

use crate::instrument::placement::is_expression;
use crate::instrument::runtime::get_hook_name;
use crate::syntax::{Fragment, Node};

/// The number of links in a segment. A chain that is no longer keeps a switch for each link.
const SEGMENT_LENGTH: usize = 32;

#[derive(Clone, Copy)]
pub struct Segment<'t, 'a> {
    /// The outermost link, which has the switch.
    pub node: Node<'t, 'a>,
    /// The outermost link of the next segment, unless it cannot be moved into a function.
    pub prefix: Option<Span>,
}

/// The segment of each of `switch_nodes` that is a link of a long chain, by node index.
pub fn find_segments<'t, 'a>(switch_nodes: impl Iterator<Item = Node<'t, 'a>>) -> HashMap<usize, Segment<'t, 'a>> {
    let nodes = BTreeMap::from_iter(switch_nodes.filter(|&node| is_expression(node)).map(|node| (node.index(), node)));
    let nodes = Vec::from_iter(nodes.into_values());
    // An expression is evaluated whenever one with the same start is, so all links have the same coverage.
    let chains = nodes.chunk_by(|outer, inner| outer.span().start == inner.span().start);
    let mut segments = HashMap::new();
    for chain in chains.filter(|chain| chain.len() > SEGMENT_LENGTH) {
        for (index, links) in chain.chunks(SEGMENT_LENGTH).enumerate() {
            let prefix = chain.get((index + 1) * SEGMENT_LENGTH).copied().filter(|&node| can_move_into_function(node));
            let segment = Segment { node: links[0], prefix: prefix.map(Node::span) };
            segments.extend(links.iter().map(|link| (link.index(), segment)));
        }
    }
    segments
}

/// In a document, the compiler would take the assignment of the function for a change of state.
fn can_move_into_function(node: Node) -> bool {
    let suspends = |inner: Node| matches!(inner.kind(), AstKind::AwaitExpression(_) | AstKind::YieldExpression(_));
    node.tree.input.document.is_none() && !node.subtree().any(suspends)
}

impl Segment<'_, '_> {
    /// Extends `mutated_link`, a mutated copy of `link`, to a variant of the whole segment.
    pub fn create_variant(&self, link: Node, mutated_link: Vec<Fragment>) -> Vec<Fragment> {
        let call = Fragment::Text(format!("{}.p()", get_hook_name(link.tree.input.path)));
        let replace_prefix = |fragment| match (fragment, self.prefix) {
            (Fragment::Copy(span), Some(prefix)) if span.start == prefix.start && span.end >= prefix.end => {
                vec![call.clone(), Span::new(prefix.end, span.end).into()]
            }
            (fragment, _) => vec![fragment],
        };
        let later_links = Span::new(link.span().end, self.node.span().end);
        let mutated_link = mutated_link.into_iter().flat_map(replace_prefix).collect();
        [vec!["(".into()], mutated_link, vec![")".into(), later_links.into()]].concat()
    }
}
