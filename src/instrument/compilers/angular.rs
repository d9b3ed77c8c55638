//! Angular's compiler evaluates decorator arguments and signal options.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::Statement;
use oxc_span::GetSpan;
use rayon::prelude::*;

use super::queries::{find_calls, find_referenced_declarations, get_arguments};
use crate::model::SourceFile;
use crate::syntax::{Node, SyntaxTree, with_file_tree};

const QUERIES: &[&str] = &["contentChild", "contentChildren", "viewChild", "viewChildren"];
const DECORATORS: &[&str] = &[
    "Component",
    "ContentChild",
    "ContentChildren",
    "Directive",
    "HostBinding",
    "HostListener",
    "Input",
    "NgModule",
    "Output",
    "Pipe",
    "ViewChild",
    "ViewChildren",
];
/// The decorator properties whose values the compiler copies without evaluating them.
const COPIED_KEYS: &[&str] = &["animations", "providers", "viewProviders"];
const CORE_PACKAGE: &str = "@angular/core";

/// The names of the imported constants that the compiler evaluates. Path aliases can hide which files export them.
pub fn find_angular_constants(files: &[SourceFile]) -> HashSet<String> {
    let (mut names, mut pending) = (HashSet::new(), HashSet::from([CORE_PACKAGE.to_owned()]));
    while !pending.is_empty() {
        let find_imports = |tree: &SyntaxTree| {
            Vec::from_iter(find_evaluated_nodes(tree, &pending).into_iter().filter_map(get_imported_name))
        };
        let files = files.par_iter().filter(|file| pending.iter().any(|name| file.text.contains(name)));
        let imports = files.filter_map(|file| with_file_tree(&file.path, &file.text, find_imports).ok());
        pending = imports.flatten_iter().filter(|name| !names.contains(name)).collect();
        names.extend(pending.iter().cloned());
    }
    names
}

fn get_imported_name(node: Node) -> Option<String> {
    node.symbol()?;
    Some(find_referenced_declarations(node).next()?.kind().as_import_specifier()?.imported.name().to_string())
}

/// The nodes that the compiler evaluates, including the declarations of `constants`, which other files import.
pub fn find_evaluated_nodes<'t, 'a>(tree: &'t SyntaxTree<'a>, constants: &HashSet<String>) -> Vec<Node<'t, 'a>> {
    let is_variable = |node: &Node| matches!(node.kind(), AstKind::VariableDeclarator(_));
    let symbols = constants.iter().filter_map(|name| tree.scoping().get_root_binding(name.as_str().into()));
    let declarations = symbols.map(|symbol| tree.node(tree.scoping().symbol_declaration(symbol)));
    let mut pending: Vec<_> = declarations.filter(is_variable).collect();
    let imports_core = tree.program().body.iter().any(|statement| {
        matches!(statement, Statement::ImportDeclaration(import) if import.source.value.starts_with(CORE_PACKAGE))
    });
    for (call, name) in imports_core.then(|| find_calls(tree)).into_iter().flatten() {
        let first_evaluated = match call.owner().kind() {
            _ if is_field_initializer(call) && is_query(name) => Some(0),
            _ if is_field_initializer(call) => get_options_index(name),
            owner => (matches!(owner, AstKind::Decorator(_)) && DECORATORS.contains(&name)).then_some(0),
        };
        pending.extend(first_evaluated.into_iter().flat_map(|first| get_arguments(call).skip(first)));
    }
    let (mut nodes, mut visited) = (Vec::new(), HashSet::new());
    while let Some(root) = pending.pop() {
        for node in root.subtree().filter(|&node| !is_evaluated_at_runtime(node, root) && visited.insert(node.index()))
        {
            nodes.push(node);
            // The compiler resolves references to constants transitively.
            pending.extend(node.symbol().and_then(|_| find_referenced_declarations(node).find(is_variable)));
        }
    }
    nodes
}

/// Whether the compiler skips `node` when it evaluates `root`, like `routes` in `RouterModule.forRoot(routes)`.
fn is_evaluated_at_runtime(node: Node, root: Node) -> bool {
    node.ancestors().take_while(|outer| outer.index() >= root.index()).any(|outer| match outer.kind() {
        AstKind::ObjectProperty(property) => COPIED_KEYS.iter().any(|key| property.key.is_specific_static_name(key)),
        kind => kind.is_function_like() || matches!(kind, AstKind::CallExpression(_) | AstKind::NewExpression(_)),
    })
}

fn is_field_initializer(call: Node) -> bool {
    matches!(call.owner().kind(), AstKind::PropertyDefinition(_) | AstKind::AccessorProperty(_))
}

fn is_query(callee: &str) -> bool {
    QUERIES.contains(&callee.trim_end_matches(".required"))
}

/// The index of the options argument of a signal function.
fn get_options_index(callee: &str) -> Option<usize> {
    match callee {
        "output" | "input.required" | "model.required" | "output.required" => Some(0),
        "input" | "model" | "outputFromObservable" => Some(1),
        _ => is_query(callee).then_some(1),
    }
}

/// The `angular` ignorer. It ignores the same nodes as that of StrykerJS, with the same reasons.
pub fn check_signal_options(node: Node) -> Option<String> {
    let (_, call) = (node.kind().as_object_expression()?, node.owner().kind().as_call_expression()?);
    let (callee, field) = (node.tree.slice(call.callee.span()), node.owner().owner().kind().as_property_definition());
    let subject = match () {
        _ if !node.is_same_as(call.arguments.get(get_options_index(callee)?)?) => return None,
        _ if is_query(callee) && is_field_initializer(node.owner()) => "query options object",
        _ if field?.key.is_private_identifier() || callee == "outputFromObservable" => return None,
        _ => "based input, model and output functions configuration object",
    };
    Some(format!("Angular signal {subject} cannot be mutated as that causes issues with the Angular compiler."))
}

#[test]
fn omits_switches_in_signal_options_and_decorator_constants() {
    let with_import = |code: &str| format!("import {{ input }} from '@angular/core';\n{code}");
    super::queries::assert_unswitched(
        "a.ts",
        &[
            (
                &with_import("class A { a = input('', { alias: 'b', transform: (c) => !c }) }"),
                &["{}", "\"\"", "() => undefined"],
            ),
            (
                &with_import("class A { a = viewChild.required('b'); c = output({ alias: '' }) }"),
                &["\"\"", "{}", "\"Stryker was here!\""],
            ),
            (
                &with_import("const a = [], b = [...a], c = [1]; @Component({ imports: b, providers: c }) class A {}"),
                &["[\"Stryker was here\"]", "[]"],
            ),
            ("class A { a = input(0, { alias: 'b' }) }", &[]),
        ],
    );
}

#[test]
fn follows_constants_across_imports() {
    let file = |text: &str| SourceFile { path: "a.ts".to_owned(), text: text.to_owned(), ranges: None };
    let names = find_angular_constants(&[
        file(
            "import { Component } from '@angular/core'; import { FIRST as b, routes } from 'b'; @Component({ imports: [b, f(routes)] }) class A {}",
        ),
        file("import { SECOND, other } from 'c'; export const FIRST = [...SECOND], routes = [other]"),
    ]);
    assert_eq!(names, ["FIRST", "SECOND"].map(String::from).into());
}
