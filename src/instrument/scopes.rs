//! Exposes the variables that outlive a test, so that a worker can snapshot and restore them.
//!
//! This runs on compiled JavaScript as the worker loads it. Each lexical scope with captured variables registers a
//! getter and a setter for them, if it is entered outside a test.

use std::collections::BTreeMap;

use oxc_ast::AstKind;
use oxc_ast::ast::{ClassElement, Expression, ForInStatement, ForOfStatement, ForStatement, Statement};
use oxc_semantic::{NodeId, SymbolFlags, SymbolId};
use oxc_span::{GetSpan, SourceType};

use super::loops::{ITERATION_COUNTER, insert_loop_guard};
use super::placement::get_body_start;
use super::runtime::{HOOK_PREFIX, get_hook_name, print_hook};
use crate::syntax::{Insertions, Node, ParserInput, SyntaxTree, with_tree};

/// The worker's global with which scopes register.
const REGISTRY: &str = "hotmutScopes";

/// Marks inserted text, so that the worker can remove it from the result of `Function.prototype.toString`.
fn delimit(text: &str) -> String {
    format!("/*<hotmut*/{text}/*hotmut>*/")
}

#[derive(Default)]
struct ScopeVariables {
    reassigned: Vec<String>,
    constant: Vec<String>,
}

impl ScopeVariables {
    fn print_registration(&self, path: &str) -> String {
        let (path, reads) = (serde_json::json!(path), [&self.reassigned[..], &self.constant[..]].concat().join(","));
        let writes: String =
            (0..).zip(&self.reassigned).map(|(index, name)| format!("{name}={REGISTRY}.v[{index}];")).collect();
        format!("typeof {REGISTRY}==\"object\"&&{REGISTRY}.open&&{REGISTRY}.add(()=>[{reads}],()=>{{{writes}}},{path})")
    }
}

/// `code` with its long-lived variables exposed and its loops guarded, or `None` if it does not parse.
pub fn expose_scopes(path: &str, code: &str, is_module: bool) -> Option<String> {
    let source_type = if is_module { SourceType::mjs() } else { SourceType::cjs() };
    with_tree(&ParserInput::from_script(path, code, source_type).ok()?, rewrite_module).ok()
}

fn rewrite_module(tree: &SyntaxTree) -> String {
    let (path, scoping, mut insertions) = (tree.input.path, tree.scoping(), Insertions::default());
    let mut scopes: BTreeMap<_, ScopeVariables> = BTreeMap::new();
    for symbol in scoping.symbol_ids().filter(|&symbol| outlives_tests(tree, symbol)) {
        let node = tree.node(scoping.get_node_id(scoping.symbol_scope_id(symbol)));
        // A catch parameter is registered with the variables of the catch block.
        let id = node.kind().as_catch_clause().map_or(node.id, |clause| clause.body.node_id.get());
        let variables = scopes.entry(id).or_default();
        match scoping.symbol_name(symbol) {
            "module" => variables.constant.push("module&&module.exports".to_owned()),
            name if scoping.symbol_is_mutated(symbol) => variables.reassigned.push(name.to_owned()),
            name => variables.constant.push(name.to_owned()),
        }
    }
    if scoping.root_unresolved_references().keys().any(|name| *name == "module" || *name == "exports") {
        scopes.entry(NodeId::ROOT).or_default().constant.push("typeof module==\"object\"&&module.exports".to_owned());
    }
    let mut has_hidden_state = tree.program().body.iter().any(is_anonymous_default_export);
    for (&id, variables) in &scopes {
        has_hidden_state |= !insert_registration(&mut insertions, tree.node(id), &variables.print_registration(path));
    }
    if has_hidden_state {
        // The worker cannot enumerate a WeakMap, so this makes it treat its snapshot as incomplete.
        let opaque = ScopeVariables { constant: vec!["new WeakMap".to_owned()], reassigned: Vec::new() };
        let top_level = find_wrapper_body(tree).map_or(tree.node(NodeId::ROOT), Node::parent);
        insert_registration(&mut insertions, top_level, &opaque.print_registration(path));
    }
    tree.nodes().for_each(|node| expose_private_fields(&mut insertions, node));
    if !tree.text.contains(HOOK_PREFIX) {
        insert_loop_guards(&mut insertions, tree);
    }
    insertions.apply(tree.text)
}

/// A mutant can also make a loop in a test or a helper non-terminating. Only the mutated code that such a loop calls
/// counts steps, so a loop that only waits is not stopped.
fn insert_loop_guards(insertions: &mut Insertions, tree: &SyntaxTree) {
    let (hook, mut loop_count) = (get_hook_name(tree.input.path), 0);
    for node in tree.nodes() {
        loop_count += usize::from(insert_loop_guard(insertions, node, &hook, loop_count, "", delimit));
    }
    if loop_count > 0 {
        let wrapper_end = find_wrapper_body(tree).map(|body| (body.index(), body.span().end - 1));
        let (node_index, offset) = wrapper_end.unwrap_or((0, tree.text.len() as u32));
        insertions.close(node_index, offset, print_hook(tree.input.path, &"l".repeat(loop_count), None));
    }
}

/// Some runners wrap a module in a function that is the script's completion value, so no statement may follow it.
fn find_wrapper_body<'t, 'a>(tree: &'t SyntaxTree<'a>) -> Option<Node<'t, 'a>> {
    let [Statement::ExpressionStatement(statement)] = &tree.program().body[..] else { return None };
    let value = statement.expression.without_parentheses();
    let is_wrapper = value.is_function() || matches!(value, Expression::ObjectExpression(_));
    tree.nodes().take_while(|_| is_wrapper).find(|node| matches!(node.kind(), AstKind::FunctionBody(_)))
}

fn is_anonymous_default_export(statement: &Statement) -> bool {
    let Statement::ExportDefaultDeclaration(export) = statement else { return false };
    export.declaration.as_expression().is_some_and(|value| !value.is_identifier_reference() && !value.is_function())
}

fn outlives_tests(tree: &SyntaxTree, symbol: SymbolId) -> bool {
    let scoping = tree.scoping();
    let (name, declaration) = (scoping.symbol_name(symbol), tree.node(scoping.symbol_declaration(symbol)));
    let is_injected = ["require", "jest", ITERATION_COUNTER].contains(&name) || name.starts_with(HOOK_PREFIX);
    let is_excluded = match declaration.kind() {
        AstKind::Class(class) => class.is_expression(),
        AstKind::VariableDeclarator(variable) => {
            variable.init.as_ref().is_some_and(|init| is_package_import(tree, init))
        }
        _ => scoping.symbol_flags(symbol).intersects(SymbolFlags::Import | SymbolFlags::FunctionExpression),
    };
    if is_injected || is_excluded {
        return false;
    }
    let declaring_function = find_enclosing_function(declaration).map(Node::index);
    let mut is_captured = declaring_function.is_none() || ["module", "exports"].contains(&name);
    for reference in scoping.get_resolved_references(symbol) {
        let identifier = tree.node(reference.node_id());
        let function = find_enclosing_function(identifier);
        // The ancestors of an unconditional write are the assignment, the statement, the body and the function.
        let is_unconditional = identifier.ancestors().nth(3).map(Node::index) == function.map(Node::index);
        // A variable that is reassigned before each test carries no state between tests.
        if reference.flags().is_write_only() && is_unconditional && function.is_some_and(is_before_each_callback) {
            return false;
        }
        is_captured |= function.map(Node::index) != declaring_function;
    }
    is_captured
}

/// A class body counts as a function, because its field initializers run later.
fn find_enclosing_function<'t, 'a>(node: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    node.ancestors().find(|outer| outer.kind().is_function_like() || matches!(outer.kind(), AstKind::ClassBody(_)))
}

fn is_before_each_callback(function: Node) -> bool {
    let AstKind::CallExpression(call) = function.owner().kind() else { return false };
    let callee = function.tree.slice(call.callee.span()).trim_end_matches(')');
    !function.is_callee() && (callee == "setup" || callee.ends_with("beforeEach"))
}

/// Whether `value` is a compiled import of a package. The state of packages is not tracked.
fn is_package_import(tree: &SyntaxTree, value: &Expression) -> bool {
    match value.without_parentheses() {
        Expression::AwaitExpression(awaited) => is_package_import(tree, &awaited.argument),
        Expression::StaticMemberExpression(member) => is_package_import(tree, &member.object),
        Expression::CallExpression(call)
            if let Some(argument) = call.arguments.first().and_then(|first| first.as_expression()) =>
        {
            match (tree.slice(call.callee.span()), argument) {
                ("require", Expression::StringLiteral(name)) => !matches!(name.value.as_bytes(), [b'.' | b'/', ..]),
                ("__vite_ssr_import__", _) => true,
                (helper, _) => helper.starts_with('_') && is_package_import(tree, argument),
            }
        }
        _ => false,
    }
}

/// Inserts `registration` so that it runs in `scope`. Returns false if the scope has no position for it.
fn insert_registration(insertions: &mut Insertions, scope: Node, registration: &str) -> bool {
    let offset = match scope.kind() {
        AstKind::Function(function) if let Some(body) = &function.body => get_body_start(body),
        AstKind::ArrowFunctionExpression(arrow) if let Some(body) = arrow.get_function_body() => get_body_start(body),
        AstKind::ArrowFunctionExpression(arrow) => {
            insertions.wrap(scope, arrow.body.span(), delimit(&format!("({registration},")), delimit(")"));
            return true;
        }
        AstKind::BlockStatement(block) => block.span.start + 1,
        AstKind::ForOfStatement(ForOfStatement { body: Statement::BlockStatement(body), .. })
        | AstKind::ForInStatement(ForInStatement { body: Statement::BlockStatement(body), .. })
        | AstKind::ForStatement(ForStatement { body: Statement::BlockStatement(body), .. }) => body.span.start + 1,
        // An insertion at the start would shift the columns of the first line.
        AstKind::Program(program) => {
            insertions.open(scope, program.span.end, "\n");
            program.span.end
        }
        _ => return false,
    };
    insertions.open(scope, offset, delimit(&format!(";{registration};")));
    true
}

/// If `node` is a class body, adds a field whose initializer registers the other private fields of its object.
fn expose_private_fields(insertions: &mut Insertions, node: Node) {
    let AstKind::ClassBody(class) = node.kind() else { return };
    for (modifier, is_static) in [("", false), ("static ", true)] {
        let names = class.body.iter().filter_map(|element| match element {
            ClassElement::PropertyDefinition(field) if field.r#static == is_static => field.key.private_name(),
            _ => None,
        });
        let mut fields = ScopeVariables::default();
        fields.reassigned.extend(names.map(|name| format!("this.#{name}")));
        if !fields.reassigned.is_empty() {
            let (suffix, registration) = (u8::from(is_static), fields.print_registration(node.tree.input.path));
            insertions.open(node, class.span.start + 1, delimit(&format!("{modifier}#hotmut{suffix}={registration};")));
        }
    }
}
