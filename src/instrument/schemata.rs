//! Generates a file's schemata: its source with every mutant behind a switch, and with unchanged line numbers.
//!
//! The generated code calls one hoisted function, the hook `H`, so it also works before the module's body has run:
//!
//! - `H[index]` is truthy while a switch is inactive. Otherwise `H(index)` records a hit and returns whether to
//!   mutate, and `H.a` is the active variant.
//! - `H.v(value)` reports the value of a variant to the worker. Variant 0 is then a copy of the original.
//! - `H.p` evaluates the prefix of a chain's segment. It is called before any other code can assign it again.
//! - A function body starts with a switch, which also records the function's coverage.
//! - For a loop, `H[index]` is the number of iterations after which one execution calls `H(index, iterations)`.
//! - `H(-1)`, at the end of the file, registers the file if none of its switches has run.
//! - `H.n` counts steps: iterations and calls.

use oxc_ast::AstKind;
use oxc_span::{GetSpan, Span};
use serde_json::json;

use super::compilers::{CompilerConstraints, get_switch_delimiters, is_in_reactive_statement};
use super::discovery::Candidate;
use super::loops::insert_loop_guard;
use super::options::InstrumentOptions;
use super::placement::{InferredName, accepts_first_statement, get_body_start, infer_function_name, is_expression};
use super::runtime::{declare_hook, get_hook_name, print_hook};
use super::switches::{Switch, plan_switches};
use super::value_probes::{find_indicator_node, print_input_sampler};
use crate::model::{ChangeCriterion, Placement, SourceFunction};
use crate::mutators::find_omitted_test_offset;
use crate::syntax::{Insertions, MarkupFormat, Node, Printer, SyntaxTree, is_valid_syntax};

const MAX_SEQUENTIAL_BRANCHES: usize = 8;

/// Returns the schemata. Sets the placement and value probe of `candidates`, and the switch index of `functions`.
pub fn build_schemata<'t, 'a>(
    tree: &'t SyntaxTree<'a>,
    printer: &'t Printer<'a>,
    candidates: &mut [Candidate<'t, 'a>],
    functions: &mut [SourceFunction],
    options: &'t InstrumentOptions,
) -> Option<String> {
    let constraints = CompilerConstraints::new(tree, &options.angular_constants);
    let is_sampled = options.sampled_files.contains(tree.input.path);
    let mut switches = plan_switches(tree, candidates, &constraints, printer);
    let is_edited = |candidate: &Candidate| options.edited_mutants.contains(&candidate.mutant.key);
    let mut enabled = candidates.iter().filter(|candidate| candidate.mutant.ignore_reason.is_none());
    if candidates.iter().any(is_edited) && enabled.all(is_edited) {
        return None;
    }
    switches.retain(|switch| {
        let indexes = switch.variants.iter().map(|variant| variant.0);
        !indexes.chain(switch.coverage_only.iter().map(|entry| entry.0)).any(|index| is_edited(&candidates[index]))
    });
    switches.iter_mut().for_each(|switch| switch.assign_probes(candidates, printer, is_sampled));
    // A document whose mutants all require an edit still gets a hook, which records the tests that load it.
    let has_enabled_mutants = candidates.iter().any(|candidate| candidate.mutant.ignore_reason.is_none());
    if switches.is_empty() && !(tree.input.document.is_some() && has_enabled_mutants) {
        return None;
    }
    let hook = get_hook_name(tree.input.path);
    let writer = SchemataWriter { tree, printer, constraints, options, is_sampled, hook };
    let mut switches: Vec<_> = switches.iter().collect();
    let schemata = writer.write(&switches).or_else(|| {
        switches = writer.filter_valid_switches(&switches);
        writer.write(&switches).filter(|_| !switches.is_empty())
    })?;
    for (switch_index, switch) in (0..).zip(&switches) {
        for (variant, &(index, _)) in (1..).zip(&switch.variants) {
            candidates[index].mutant.placement = Placement::Switch { switch_index, variant };
            if switch.segment.is_some() {
                candidates[index].mutant.copied_span = switch.node.span();
            }
        }
        for &(index, has_nonlocal_effects) in &switch.coverage_only {
            candidates[index].mutant.placement = Placement::CoverageOnly { switch_index, has_nonlocal_effects };
        }
        switch.function_index.into_iter().for_each(|index| functions[index].switch_index = Some(switch_index));
    }
    for Candidate { node, mutant, .. } in candidates {
        if let Some(indicator) = find_indicator_node(*node, mutant.value_probe)
            && let Ok(index) = switches.binary_search_by_key(&indicator.index(), |switch| switch.node.index())
        {
            mutant.value_probe.criterion = ChangeCriterion::SwitchCovered(index as u32);
        }
    }
    Some(schemata)
}

struct SchemataWriter<'t, 'a> {
    tree: &'t SyntaxTree<'a>,
    printer: &'t Printer<'a>,
    constraints: CompilerConstraints<'t, 'a>,
    options: &'t InstrumentOptions,
    is_sampled: bool,
    hook: String,
}

impl<'t, 'a> SchemataWriter<'t, 'a> {
    /// The schemata with `switches`, or `None` if they do not parse.
    fn write(&self, switches: &[&Switch]) -> Option<String> {
        let (Self { tree, hook, .. }, mut insertions) = (self, Insertions::default());
        let mut kinds: String = switches.iter().map(|switch| switch.function_index.map_or('s', |_| 'f')).collect();
        for node in tree.nodes().filter(|&node| !self.constraints.is_frozen(node)) {
            if let Some(body) = node.kind().as_function_body().filter(|_| accepts_first_statement(node)) {
                insertions.open(node, get_body_start(body), self.print_step(node));
            } else if node.kind().is_iteration_statement() {
                insert_loop_guard(&mut insertions, node, hook, kinds.len(), &self.print_step(node), str::to_owned);
                kinds.push('l');
            }
        }
        for (index, switch) in switches.iter().enumerate() {
            self.insert_switch(&mut insertions, switch, index);
        }
        let mut declaration = print_hook(tree.input.path, &kinds, self.options.standalone_runtime.as_deref());
        if tree.input.format() == Some(MarkupFormat::Svelte) {
            declaration = format!("{}function {hook}_step(){{{hook}.n++}}", declaration.trim());
        }
        let suffix = declare_hook(&mut insertions, tree, self.printer, &self.constraints, declaration);
        for &(offset, node_index) in &self.printer.implied_semicolons {
            insertions.close(node_index, offset, ";");
        }
        let (script, source_type) = (insertions.apply(tree.text), *tree.semantic.source_type());
        let script = if tree.input.document.is_some() { script } else { script + &suffix };
        is_valid_syntax(&script, source_type).then(|| insertions.apply(tree.input.text) + &suffix)
    }

    /// Bisects `switches` to remove those that cause a syntax error.
    fn filter_valid_switches<'s>(&self, switches: &[&'s Switch<'t, 'a>]) -> Vec<&'s Switch<'t, 'a>> {
        match switches.split_at(switches.len() / 2) {
            _ if self.write(switches).is_some() => switches.to_vec(),
            ([], _) => Vec::new(),
            (first, second) => [self.filter_valid_switches(first), self.filter_valid_switches(second)].concat(),
        }
    }

    /// The statement that counts a call or an iteration of `node`.
    fn print_step(&self, node: Node) -> String {
        // Svelte orders `$:` statements by their assignments, and would report a cycle through the counter.
        format!("{}{}", self.hook, if is_in_reactive_statement(node) { "_step();" } else { ".n++;" })
    }

    fn insert_switch(&self, insertions: &mut Insertions, switch: &Switch, index: usize) {
        let (hook, node) = (&self.hook, switch.node);
        let guard = format!("{hook}[{index}]||!{hook}({index})");
        let mut guard_statements = |span: Span| match switch.variants.is_empty() {
            true => insertions.open(node, span.start, format!("{guard};")),
            false => insertions.wrap(node, span, format!("if({guard}){{"), "}"),
        };
        match node.kind() {
            AstKind::BlockStatement(block) => guard_statements(block.span.shrink(1)),
            AstKind::SwitchCase(case) => guard_statements(Span::new(case.consequent[0].span().start, case.span.end)),
            // An early return keeps declarations and `super()` at the top level of the body.
            AstKind::FunctionBody(body) => {
                insertions.open(node, get_body_start(body), format!("if(!({guard}))return;"))
            }
            AstKind::ForStatement(inner) => insertions.open(node, find_omitted_test_offset(node, inner), guard),
            _ if !is_expression(node) => insertions.wrap(node, node.span(), format!("{{if({guard})"), "}"),
            _ => self.insert_expression_switch(insertions, switch, &guard),
        }
    }

    fn insert_expression_switch(&self, insertions: &mut Insertions, switch: &Switch, guard: &str) {
        let (hook, node) = (&self.hook, switch.node);
        let (open, close) = match infer_function_name(node) {
            InferredName::Static(name) => (format!("{{[{}]:", json!(name)), format!("}}[{}]", json!(name))),
            _ => ("(".to_owned(), ")".to_owned()),
        };
        let texts = switch.variants.iter().map(|(_, text)| text).chain(&switch.original);
        let texts: Vec<_> = texts.map(|text| format!("{open}{text}{close}")).collect();
        let mut branches =
            if texts.is_empty() { String::new() } else { format!(":{}", self.print_branches(&texts, 1)) };
        if switch.is_probed {
            let sampler = if self.is_sampled { format!(",{}", print_input_sampler(node)) } else { String::new() };
            branches = format!(":{hook}.v({}{sampler})", &branches[1..]);
        }
        let operator = if switch.variants.is_empty() { ',' } else { '?' };
        let (before, after) = get_switch_delimiters(node);
        let test = format!("{guard}{operator}{open}");
        match switch.segment.and_then(|segment| segment.prefix) {
            Some(prefix) => {
                insertions.wrap(node, prefix, format!("{before}{hook}.p=()=>("), format!("),{test}{hook}.p()"))
            }
            None => insertions.open(node, node.span().start, format!("{before}{test}")),
        }
        insertions.close(node.index(), node.span().end, format!("{close}{branches}{after}"));
        self.preserve_commonjs_exports(insertions, node);
    }

    /// Selects one of `texts`, which are numbered from `first`, or else the last. Many are bisected to limit nesting.
    fn print_branches(&self, texts: &[String], first: usize) -> String {
        let (hook, middle) = (&self.hook, if texts.len() > MAX_SEQUENTIAL_BRANCHES { texts.len() / 2 } else { 1 });
        let test = match middle {
            _ if texts.len() == 1 => return texts[0].clone(),
            1 => format!("{hook}.a==={first}"),
            _ => format!("{hook}.a>={first}&&{}>{hook}.a", first + middle),
        };
        let (lower, upper) = texts.split_at(middle);
        format!("{test}?{}:{}", self.print_branches(lower, first), self.print_branches(upper, first + middle))
    }

    /// Node detects CommonJS export names by lexing the source, so the original text is kept in a dead branch.
    fn preserve_commonjs_exports(&self, insertions: &mut Insertions, node: Node) {
        let export = node.parent();
        let declares_exports = match export.kind() {
            _ if !matches!(node.kind(), AstKind::ObjectExpression(_)) => false,
            AstKind::AssignmentExpression(assignment) => self.tree.slice(assignment.left.span()) == "module.exports",
            AstKind::CallExpression(_) => export.text().starts_with("Object.defineProperty(exports"),
            _ => false,
        };
        if declares_exports && let Some(original) = self.printer.print_single_line(&[export.span().into()]) {
            insertions.wrap(export, export.span(), "(1?", format!(":{original})"));
        }
    }
}
