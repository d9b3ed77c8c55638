//! Finds the imports of a script, and the parts of it that affect its runtime behavior.

use std::collections::HashSet;

use oxc_ast::AstKind;
use oxc_ast::ast::{CallExpression, Declaration, Expression, Statement, StringLiteral};
use oxc_semantic::NodeId;

use super::canonical::hash_node;
use crate::digest::Digest;
use crate::syntax::{Node, SyntaxTree};

/// Comments that compilers and test runners interpret.
const PRAGMAS: &[&str] = &["@jsx", "@jest-", "@vitest-", "@module-tag", "@flow", "@vite-ignore"];
/// Methods of `jest`, `vi` and `require` whose first argument is a module specifier.
const MODULE_METHODS: &[&str] =
    &["mock", "doMock", "unmock", "requireActual", "importActual", "unstable_mockModule", "resolve"];

#[derive(Default)]
pub struct NormalForm<'t, 'a> {
    /// The digest of the pragmas and the markup.
    pub context: Digest,
    /// The directives and top-level statements, without those that have no runtime effect.
    pub statements: Vec<Node<'t, 'a>>,
    pub relative_imports: Vec<String>,
    pub package_imports: Vec<String>,
    pub has_dynamic_imports: bool,
    /// These are not hashed. The files that they resolve to are, so that a result survives the renaming of a file.
    relative_specifiers: HashSet<NodeId>,
}

impl<'t, 'a> NormalForm<'t, 'a> {
    pub fn new(tree: &'t SyntaxTree<'a>) -> Self {
        let (program, text) = (tree.program(), tree.input.text);
        let lines = program.comments.iter().flat_map(|comment| tree.slice(comment.content_span()).lines());
        let pragmas = lines.filter_map(|line| PRAGMAS.iter().find_map(|name| Some(line[line.find(name)?..].trim())));
        let markup = tree.input.document.iter().flat_map(|document| document.get_markup(text));
        let markup = markup.map(|part| Digest::hash_bytes(part.trim_start_matches('\u{feff}').replace("\r\n", "\n")));
        let mut form = Self { context: pragmas.map(Digest::hash_bytes).chain(markup).collect(), ..Self::default() };
        let mut has_decorators = false;
        for node in tree.nodes() {
            match node.kind() {
                AstKind::ImportDeclaration(import) if !import.import_kind.is_type() => form.add_import(&import.source),
                AstKind::ExportFromDeclaration(export) => form.add_import(&export.source),
                AstKind::ExportAllDeclaration(export) => form.add_import(&export.source),
                AstKind::TSExternalModuleReference(reference) => form.add_import(&reference.expression),
                AstKind::ImportExpression(import) => form.add_import_expression(Some(&import.source)),
                AstKind::CallExpression(call) => form.add_call(call),
                AstKind::Decorator(_) => has_decorators = true,
                _ => {}
            }
        }
        // Decorator metadata is generated from types.
        let body = program.body.iter().filter(|statement| has_decorators || !is_erased(statement));
        let directives = program.directives.iter().map(|directive| directive.node_id.get());
        Self { statements: directives.chain(body.map(Statement::node_id)).map(|id| tree.node(id)).collect(), ..form }
    }

    /// Like [`hash_node`], but also omits relative module specifiers.
    pub fn hash(&self, root: Node<'t, 'a>, mut is_omitted: impl FnMut(Node<'t, 'a>) -> bool) -> Digest {
        hash_node(root, |node| {
            is_omitted(node)
                || (node.kind().as_string_literal().is_some() && self.relative_specifiers.contains(&node.id))
        })
    }

    fn add_import(&mut self, specifier: &StringLiteral) {
        if specifier.value.starts_with('.') {
            self.relative_imports.push(specifier.value.display().to_string());
            self.relative_specifiers.insert(specifier.node_id.get());
        } else {
            self.package_imports.push(specifier.value.display().to_string());
        }
    }

    fn add_import_expression(&mut self, specifier: Option<&Expression>) {
        match specifier.map(Expression::without_parentheses) {
            Some(Expression::StringLiteral(specifier)) => self.add_import(specifier),
            _ => self.has_dynamic_imports = true,
        }
    }

    fn add_call(&mut self, call: &CallExpression) {
        let takes_specifier = match call.callee.without_parentheses() {
            Expression::StaticMemberExpression(callee) => {
                let (object, method) = (callee.object.without_parentheses(), callee.property.name.as_str());
                self.has_dynamic_imports |= (object.is_specific_id("require") && method == "context")
                    || (matches!(object, Expression::ImportMeta(_)) && method.starts_with("glob"));
                MODULE_METHODS.contains(&method)
                    && ["jest", "vi", "require"].into_iter().any(|name| object.is_specific_id(name))
            }
            callee => callee.is_specific_id("require"),
        };
        if takes_specifier {
            self.add_import_expression(call.arguments.first().and_then(|first| first.as_expression()));
        }
    }
}

/// Whether `statement` is empty, or only declares or imports types.
fn is_erased(statement: &Statement) -> bool {
    let declaration = match statement {
        Statement::EmptyStatement(_) => return true,
        Statement::ImportDeclaration(import) => return import.import_kind.is_type(),
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    };
    matches!(declaration, Some(Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_)))
}
