//! Traverses a tree in StrykerJS's order and applies each mutator to each node.

use std::collections::HashSet;

use oxc_span::Span;

use super::directives::Directives;
use super::functions::FunctionIndex;
use super::ignorers::Ignorers;
use super::loops::alters_loop_termination;
use super::placement::{find_switch_node, is_expression, print_edit};
use crate::error::{Error, Result};
use crate::model::{Location, Mutant, Placement};
use crate::mutators::{MUTATORS, Mutation, find_exceeded_regex_limit, is_never_mutated};
use crate::syntax::{LineIndex, MarkupFormat, Node, Printer, RegionRole, SyntaxTree};

const MAX_MUTANTS_PER_FILE: usize = 200_000;
/// Each mutant in a chain of operators repeats all earlier operands, in memory and in the reports.
const MAX_REPLACEMENT_BYTES_PER_FILE: usize = 64 << 20;

/// A mutant with its syntax. Its id is relative to the file, and it has no placement yet.
pub struct Candidate<'t, 'a> {
    pub node: Node<'t, 'a>,
    pub mutation: Mutation,
    pub mutant: Mutant,
}

pub struct Discovery<'t, 'a> {
    pub candidates: Vec<Candidate<'t, 'a>>,
    /// Includes the ids of discarded candidates.
    pub id_count: u32,
    pub warnings: Vec<String>,
}

pub fn discover_mutants<'t, 'a>(
    tree: &'t SyntaxTree<'a>,
    ranges: Option<&[Location]>,
    ignorers: &Ignorers,
    functions: &FunctionIndex,
    printer: &Printer,
) -> Result<Discovery<'t, 'a>> {
    let lines = LineIndex::new(tree.input.text);
    let mut directives = Directives::new(tree, &lines);
    let (mut candidates, mut skipped_offsets, mut skipped_end, mut region_span) = (Vec::new(), Vec::new(), 1, None);
    // The end index of the outermost enclosing subtree that an ignorer selected, and the ignorer's reason.
    let mut ignored_subtree: Option<(usize, String)> = None;
    let mut replacement_bytes = 0;
    let create_limit_error = |cause: String| {
        Error::Source(format!("{}{cause}. Exclude it from \"mutate\", or specify a line range.", tree.input.path))
    };
    for node in tree.nodes() {
        // Babel has no node for a hole in a pattern, so a directive before the hole has no effect.
        let is_hole = node.kind().as_elision().is_some() && node.parent().kind().as_array_expression().is_none();
        if node.index() < skipped_end || is_hole {
            continue;
        }
        if tree.input.document.is_some() {
            let Some(region) = node.region() else { continue };
            if region_span.replace(region.span) != Some(region.span) {
                directives.deactivate_all();
            }
        }
        directives.activate_at(node.span().start, &lines);
        let any_range = |predicate: fn(&Location, &Location) -> bool| {
            ranges.is_none_or(|ranges| ranges.iter().any(|range| predicate(range, &lines.get_location(node.span()))))
        };
        if is_never_mutated(node) || !any_range(Location::overlaps) {
            skipped_end = node.subtree_end();
            skipped_offsets.push(node.span().start);
            continue;
        }
        if ignored_subtree.as_ref().is_none_or(|(end, _)| *end <= node.index()) {
            ignored_subtree = ignorers.check_subtree(node).map(|reason| (node.subtree_end(), reason));
        }
        if !any_range(Location::contains) {
            continue;
        }
        if let Some(limit) = find_exceeded_regex_limit(node) {
            let line = lines.get_location(node.span()).start.line;
            return Err(create_limit_error(format!(":{line} has a regular expression that {limit}")));
        }
        for &(mutator, mutate) in MUTATORS {
            for (variant, mutation) in (0..).zip(mutate(node)) {
                let location = lines.get_location(node.span());
                let reason = directives.get_ignore_reason(mutator, location.start.line);
                let reason = reason.or_else(|| ignorers.check_mutator(mutator));
                let mutant = Mutant {
                    id: 0,
                    key: functions.get_mutant_key(node, mutator, variant),
                    function_index: functions.get_enclosing_function(node),
                    copied_span: find_switch_node(node).filter(|&node| is_expression(node)).map_or_default(Node::span),
                    mutator,
                    location,
                    replacement: printer.print_for_report(&mutation),
                    ignore_reason: reason.or_else(|| Some(ignored_subtree.as_ref()?.1.clone())),
                    placement: Placement::Absent,
                    value_probe: Default::default(),
                    alters_loop_termination: alters_loop_termination(node, mutator),
                    span: node.span().start as usize..node.span().end as usize,
                    edit: print_edit(node, &mutation, printer),
                };
                replacement_bytes += mutant.edit.len();
                candidates.push(Candidate { node, mutation, mutant });
            }
        }
        if candidates.len() > MAX_MUTANTS_PER_FILE {
            return Err(create_limit_error(format!(" has more than {MAX_MUTANTS_PER_FILE} mutants")));
        } else if replacement_bytes > MAX_REPLACEMENT_BYTES_PER_FILE {
            let limit = MAX_REPLACEMENT_BYTES_PER_FILE >> 20;
            return Err(create_limit_error(format!(" has mutants whose replacements total more than {limit} MiB")));
        }
    }
    if tree.input.format() == Some(MarkupFormat::Svelte) {
        // StrykerJS numbers the module script first, regardless of its position.
        candidates.sort_by_key(|candidate| candidate.node.role() != Some(RegionRole::Module));
    }
    (0..).zip(&mut candidates).for_each(|(id, candidate)| candidate.mutant.id = id);
    let id_count = candidates.len() as u32;
    discard_subsumed_calls(&mut candidates, skipped_offsets);
    Ok(Discovery { candidates, id_count, warnings: directives.warnings })
}

/// Discards each CallExpression mutant whose node contains another mutant that is not ignored.
///
/// As in StrykerJS, the mutant is kept if its node also contains a skipped subtree.
fn discard_subsumed_calls(candidates: &mut Vec<Candidate>, mut skipped_offsets: Vec<u32>) {
    skipped_offsets.sort_unstable();
    let contains_skipped = |span: Span| {
        let first = skipped_offsets.partition_point(|&offset| offset < span.start);
        skipped_offsets.get(first).is_some_and(|&offset| offset < span.end)
    };
    let enabled: Vec<_> = candidates.iter().filter(|candidate| candidate.mutant.ignore_reason.is_none()).collect();
    let mut subsumed_ids = HashSet::new();
    for (index, Candidate { node, mutant, .. }) in enabled.iter().enumerate() {
        // In pre-order, if any later mutant is inside the node, the next one is.
        let contains_next = enabled.get(index + 1).is_some_and(|next| node.span().contains_inclusive(next.node.span()));
        // In a template, the call itself can have earlier mutants, for example as the test of an `if`.
        let shares_node = enabled[..index].last().is_some_and(|previous| previous.node.id == node.id);
        if mutant.mutator == "CallExpression" && (contains_next || shares_node) && !contains_skipped(node.span()) {
            subsumed_ids.insert(mutant.id);
        }
    }
    candidates.retain(|candidate| !subsumed_ids.contains(&candidate.mutant.id));
}
