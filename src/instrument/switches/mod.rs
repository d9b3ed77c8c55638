//! Groups the mutants of a file into mutant switches.

mod chains;

use std::collections::BTreeMap;

use oxc_ast::AstKind;

use super::compilers::CompilerConstraints;
use super::discovery::Candidate;
use super::placement::{
    InferredName, accepts_first_statement, copy_with_mutation, find_hoisting_blocks, find_switch_node,
    infer_function_name, is_expression,
};
use super::value_probes::select_probe;
use crate::model::ChangeCriterion;
use crate::syntax::{Fragment, Node, Printer, SyntaxTree};
use chains::{Segment, find_segments};

/// The maximum length of an expression that is duplicated for a value probe.
const MAX_PROBED_BYTES: u32 = 1000;
/// Parsers are recursive, so a file with more deeply nested switches could overflow the stack when it is loaded.
const MAX_SWITCH_DEPTH: usize = 100;
/// The total length of a file's variants is limited to this many bytes plus a multiple of the file's length.
const BASE_VARIANT_BYTES: usize = 16 << 20;
const VARIANT_BYTES_PER_SOURCE_BYTE: usize = 16;

pub struct Switch<'t, 'a> {
    pub node: Node<'t, 'a>,
    /// The index of each candidate that the switch activates, with its mutated text if `node` is an expression.
    pub variants: Vec<(usize, String)>,
    /// The index of each candidate for which it only records coverage, and whether that has nonlocal effects.
    pub coverage_only: Vec<(usize, bool)>,
    /// The function whose body is `node`.
    pub function_index: Option<usize>,
    /// The variants report their values.
    pub is_probed: bool,
    /// A single-line copy of `node`, if a value probe compares against it.
    pub original: Option<String>,
    /// The part of a long chain whose mutants the switch activates.
    pub segment: Option<Segment<'t, 'a>>,
}

impl<'t, 'a> Switch<'t, 'a> {
    fn new(node: Node<'t, 'a>) -> Self {
        let (variants, coverage_only, function_index, is_probed, original, segment) = Default::default();
        Self { node, variants, coverage_only, function_index, is_probed, original, segment }
    }

    /// Sets the value probe of each variant. With `is_sampled`, every expression records its value.
    pub fn assign_probes(&mut self, candidates: &mut [Candidate], printer: &Printer, is_sampled: bool) {
        for &(index, _) in &self.variants {
            let mut probe = select_probe(&candidates[index], self.node);
            if probe.comparison.is_some()
                && (is_sampled || !matches!(probe.criterion, ChangeCriterion::Covered | ChangeCriterion::Called))
            {
                // The value of a segment is not that of the mutated link.
                if self.original.is_none() && self.segment.is_none() && self.node.span().size() <= MAX_PROBED_BYTES {
                    self.original = printer.print_single_line(&[self.node.span().into()]);
                }
                probe.comparison.take_if(|_| self.original.is_none());
            } else if probe.criterion == ChangeCriterion::Covered {
                probe.comparison = None;
            }
            self.is_probed |= probe.comparison.is_some();
            candidates[index].mutant.value_probe = probe;
        }
    }
}

/// The switches for `candidates` and for function coverage, in pre-order.
pub fn plan_switches<'t, 'a>(
    tree: &'t SyntaxTree<'a>,
    candidates: &[Candidate<'t, 'a>],
    constraints: &CompilerConstraints,
    printer: &Printer,
) -> Vec<Switch<'t, 'a>> {
    let (hoisting_blocks, mut switches) = (find_hoisting_blocks(tree), BTreeMap::new());
    let enabled = candidates.iter().enumerate().filter(|(_, candidate)| candidate.mutant.ignore_reason.is_none());
    let nodes = enabled.filter_map(|(index, candidate)| Some((index, find_switch_node(candidate.node)?)));
    let nodes: Vec<_> = nodes.filter(|&(_, node)| !constraints.is_frozen(node)).collect();
    let segments = find_segments(nodes.iter().map(|&(_, node)| node));
    let create_variant = |&(index, node): &(usize, Node)| {
        let copy = copy_with_mutation(node, candidates[index].node, &candidates[index].mutation);
        match segments.get(&node.index()) {
            Some(segment) => segment.create_variant(node, copy),
            None if is_expression(node) => copy,
            None => Vec::new(),
        }
    };
    let variants: Vec<_> = nodes.iter().map(create_variant).collect();
    let length_limit = find_variant_length_limit(&variants, tree.text.len());
    for ((index, node), variant) in nodes.into_iter().zip(variants) {
        let (candidate, segment) = (&candidates[index], segments.get(&node.index()).copied());
        let node = segment.map_or(node, |segment| segment.node);
        let changes_dependencies = constraints.changes_dependencies(candidate.node, &candidate.mutation);
        let needs_edit =
            changes_dependencies || hoisting_blocks.contains(&node.index()) || count_bytes(&variant) >= length_limit;
        let text = if needs_edit { None } else { printer.print_single_line(&variant) };
        let switch = switches.entry(node.index()).or_insert_with(|| Switch { segment, ..Switch::new(node) });
        match text {
            Some(text) => switch.variants.push((index, text)),
            None => switch.coverage_only.push((index, changes_dependencies || !is_expression(node))),
        }
    }
    for (function_index, body) in (1..).zip(tree.nodes().filter(|node| node.is_function_body())) {
        let records_entry = match body.kind() {
            _ if switches.contains_key(&body.index()) => true,
            AstKind::FunctionBody(_) => !switches.is_empty() && accepts_first_statement(body),
            // An expression body without mutants keeps its text, which code such as `nameof(a => a.name)` parses.
            _ => switches.range(body.index()..body.subtree_end()).next().is_some(),
        };
        if records_entry && !constraints.is_frozen(body) {
            switches.entry(body.index()).or_insert_with(|| Switch::new(body)).function_index = Some(function_index);
        }
    }
    // Any switch around an arrow function, even one that only records coverage, would lose a dynamic name.
    let switches = switches.into_values().filter(|switch| infer_function_name(switch.node) != InferredName::Dynamic);
    remove_deeply_nested(switches)
}

fn count_bytes(variant: &[Fragment]) -> usize {
    let get_length = |fragment: &Fragment| match fragment {
        Fragment::Text(text) => text.len(),
        Fragment::Copy(span) => span.size() as usize,
    };
    variant.iter().map(get_length).sum()
}

/// The variants that are shorter than the result fit within the limit for a source of `source_bytes`.
fn find_variant_length_limit(variants: &[Vec<Fragment>], source_bytes: usize) -> usize {
    let mut lengths = Vec::from_iter(variants.iter().map(|variant| count_bytes(variant)));
    lengths.sort_unstable();
    let mut total_bytes = 0;
    let exceeds_limit = |length: &usize| {
        total_bytes += length;
        total_bytes > BASE_VARIANT_BYTES + VARIANT_BYTES_PER_SOURCE_BYTE * source_bytes
    };
    lengths.into_iter().find(exceeds_limit).unwrap_or(usize::MAX)
}

/// Removes the `switches`, which are in pre-order, that are inside `MAX_SWITCH_DEPTH` others.
fn remove_deeply_nested<'t, 'a>(switches: impl Iterator<Item = Switch<'t, 'a>>) -> Vec<Switch<'t, 'a>> {
    let mut enclosing_ends = Vec::new();
    let is_within_limit = |Switch { node, .. }: &Switch| {
        while enclosing_ends.pop_if(|end| *end <= node.index()).is_some() {}
        enclosing_ends.push(node.subtree_end());
        enclosing_ends.len() <= MAX_SWITCH_DEPTH
    };
    switches.filter(is_within_limit).collect()
}
