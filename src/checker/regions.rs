//! Finds the declarations that can be duplicated in their file, under another name, without affecting other code.
//!
//! A mutant in such a *region* affects other code only through the region's type. If a mutated copy has the same type
//! as an unmutated copy, its errors are therefore exactly those of the real edit.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::{ClassElement, Expression, Function, MethodDefinition, MethodDefinitionKind};
use oxc_ast::ast::{PropertyDefinition, VariableDeclarator};
use oxc_span::{GetSpan, Span};

use crate::error::Result;
use crate::model::{Mutant, MutatedFile};
use crate::syntax::{self, Node, ParserInput, SyntaxTree};

/// Represents the name of the copy in [`CopyRegion::prefix`].
pub const NAME_PLACEHOLDER: &str = "\0";
/// The compiler checks a member with this name, but omits it from the type of the class.
pub const ANONYMOUS_KEY: &str = "[\"\" + \"\"]";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum RegionKind {
    /// A function or class member. Its type is that of its declaration.
    #[default]
    Declaration,
    /// Its type is that of a reference directly after it, which the initializer can narrow.
    Variable,
    /// A call whose result is unused.
    Call,
}

#[derive(Debug, Default)]
pub struct CopyRegion {
    pub kind: RegionKind,
    /// The generated text with which a copy starts.
    pub prefix: String,
    /// The source that follows `prefix` in a copy.
    pub copied_span: Span,
    /// Empty if the region has no name.
    pub name: Span,
    /// The offset at which copies are inserted.
    pub insertion_offset: u32,
    /// The part in which no edit can change the type.
    fixed_type_span: Option<Span>,
    /// The part in which an edit can change the type only in ways that the printed type shows.
    comparable_span: Span,
    parent_index: Option<usize>,
}

impl CopyRegion {
    fn new(kind: RegionKind, prefix: String, span: Span, name: Span) -> Self {
        Self { kind, prefix, copied_span: span, name, comparable_span: span, ..Self::default() }
    }

    /// Whether `mutant` cannot change the region's type.
    pub fn has_fixed_type(&self, mutant: &Mutant) -> bool {
        self.kind == RegionKind::Call || self.fixed_type_span.is_some_and(|span| contains(span, &mutant.span))
    }
}

#[derive(Default)]
pub struct RegionIndex {
    /// In pre-order.
    regions: Vec<CopyRegion>,
    /// The offset of each assignment to a variable and of that variable's declaration, sorted.
    writes: Vec<(u32, u32)>,
    /// Sorted by start.
    functions: Vec<Span>,
}

fn contains(span: Span, range: &Range<usize>) -> bool {
    span.start as usize <= range.start && range.end <= span.end as usize
}

impl RegionIndex {
    pub fn new(file: &MutatedFile) -> Result<Self> {
        let Some(source_type) = syntax::get_source_type(&file.path) else { return Ok(Self::default()) };
        let mut index =
            syntax::with_tree(&ParserInput::from_script(&file.path, &file.source, source_type)?, |tree| Self {
                regions: tree.nodes().filter_map(|node| create_region(node, source_type.is_javascript())).collect(),
                writes: tree.nodes().filter_map(get_write).collect(),
                functions: tree.nodes().filter(|node| node.kind().is_function_like()).map(Node::span).collect(),
            })?;
        index.regions.sort_by_key(|region| region.copied_span.start);
        index.writes.sort_unstable();
        index.functions.sort_by_key(|span| span.start);
        for child in 1..index.regions.len() {
            let parent_index =
                index.find_enclosing(Some(child - 1), index.regions[child].copied_span.start as usize).next();
            index.regions[child].parent_index = parent_index;
        }
        Ok(index)
    }

    /// The regions in which `mutant` can be checked, innermost first.
    pub fn find_for_mutant(&self, mutant: &Mutant) -> Vec<&CopyRegion> {
        let edit = &mutant.span;
        // The narrowing and definite assignment of a variable depend on the assignments to it in all functions.
        let keeps_writes = matches!(mutant.mutator, "AssignmentOperator" | "UpdateOperator");
        let writes = &self.writes[self.writes.partition_point(|&(offset, _)| (offset as usize) < edit.start)..];
        let removed_writes = writes.iter().take_while(|&&(offset, _)| !keeps_writes && (offset as usize) < edit.end);
        let is_in_callback = |call: Span| {
            let functions = &self.functions[self.functions.partition_point(|span| span.start < call.start)..];
            functions.iter().take_while(|span| (span.start as usize) < edit.start).any(|&span| contains(span, edit))
        };
        let is_eligible = |region: &&CopyRegion| {
            region.fixed_type_span.into_iter().chain([region.comparable_span]).any(|span| contains(span, edit))
                && (region.kind != RegionKind::Call || is_in_callback(region.copied_span))
                && removed_writes
                    .clone()
                    .all(|(_, declared)| (region.copied_span.start..region.copied_span.end).contains(declared))
        };
        let last =
            self.regions.partition_point(|region| region.copied_span.start as usize <= edit.start).checked_sub(1);
        self.find_enclosing(last, edit.start).map(|index| &self.regions[index]).filter(is_eligible).collect()
    }

    /// Those regions among `first` and its ancestors that end after `offset`.
    fn find_enclosing(&self, first: Option<usize>, offset: usize) -> impl Iterator<Item = usize> {
        let indexes = std::iter::successors(first, |&index| self.regions[index].parent_index);
        indexes.filter(move |&index| offset < self.regions[index].copied_span.end as usize)
    }
}

fn get_write(node: Node) -> Option<(u32, u32)> {
    let (reference, scoping) = (node.reference()?, node.tree.scoping());
    let declaration_offset = reference.symbol_id().map_or(u32::MAX, |symbol| scoping.symbol_span(symbol).start);
    reference.is_write().then_some((node.span().start, declaration_offset))
}

fn create_region(node: Node, is_javascript: bool) -> Option<CopyRegion> {
    use AstKind::*;
    let (mut region, statement) = match node.kind() {
        Function(function) if function.is_declaration() => {
            let (r#async, star) = (text_if(function.r#async, "async "), text_if(function.generator, "*"));
            let name = function.id.as_ref().map_or(Span::empty(function.span.start), |id| id.span);
            let prefix = format!("{async}function{star} {NAME_PLACEHOLDER}");
            (create_callable(function, prefix, name)?, find_statement(node)?)
        }
        MethodDefinition(method) => (create_method(method, node)?, node),
        PropertyDefinition(field) => (create_field(field, node)?, node),
        VariableDeclarator(variable) => (create_variable(variable, node)?, find_statement(node.parent())?),
        ExportDefaultDeclaration(export) => {
            let (prefix, value) = (format!("const {NAME_PLACEHOLDER} = "), export.declaration.as_expression()?.span());
            (CopyRegion::new(RegionKind::Variable, prefix, value, Span::empty(export.span.start)), node)
        }
        ExpressionStatement(statement) => (create_call(&statement.expression)?, find_statement(node)?),
        _ => return None,
    };
    let (tree, Span { start, end, .. }) = (node.tree, statement.span());
    // A call can narrow the code after it or make that code unreachable, so its copies precede it.
    region.insertion_offset = if region.kind == RegionKind::Call { start } else { end };
    if is_suppressed(tree, region.copied_span.start) || is_suppressed(tree, start) {
        return None;
    }
    for inner in node.subtree().skip(1) {
        let mut ancestors = inner.ancestors().take_while(|outer| outer.index() >= node.index());
        let mut is_deferred = || ancestors.any(|outer| outer.kind().is_function_like());
        match inner.kind() {
            AssignmentExpression(_) | UpdateExpression(_) | YieldExpression(_) if !is_deferred() => return None,
            _ if is_javascript && is_javascript_declaration(inner) => return None,
            // A type that is printed by name can change without the printed text changing.
            Class(_) | TSTypeAliasDeclaration(_) | TSInterfaceDeclaration(_) => region.comparable_span = Span::empty(0),
            _ => {}
        }
    }
    if is_javascript && region.kind != RegionKind::Call {
        let comment = tree.semantic.comments_range(..start).next_back();
        let jsdoc = comment.filter(|comment| comment.is_jsdoc() && tree.skip_trivia(comment.span.end) == start);
        region.prefix.insert_str(0, jsdoc.map_or("", |comment| tree.slice(comment.span)));
    }
    Some(region)
}

/// Whether the compiler treats `node` as the declaration of a member or an export in a JavaScript file.
fn is_javascript_declaration(node: Node) -> bool {
    match node.kind() {
        AstKind::AssignmentExpression(write) if let Some(target) = write.left.as_member_expression() => {
            let is_shared = ["exports", "prototype"].iter().any(|name| node.tree.slice(target.span()).contains(name));
            write.operator.is_assign() && (is_shared || matches!(target.object(), Expression::ThisExpression(_)))
        }
        kind => kind.as_identifier_name().is_some_and(|identifier| identifier.name == "defineProperty"),
    }
}

/// `node` or its `export` statement, if that is in a list of statements.
fn find_statement<'t, 'a>(node: Node<'t, 'a>) -> Option<Node<'t, 'a>> {
    use AstKind::*;
    match node.parent().kind() {
        ExportDeclaration(_) | ExportDefaultDeclaration(_) => Some(node.parent()),
        Program(_) | FunctionBody(_) | BlockStatement(_) | StaticBlock(_) | SwitchCase(_) | TSModuleBlock(_) => {
            Some(node)
        }
        _ => None,
    }
}

/// Whether `@ts-ignore` or `@ts-expect-error` can apply to the line of `offset`. It would not apply to a copy.
fn is_suppressed(tree: &SyntaxTree, offset: u32) -> bool {
    let has_directive = |line: &str| line.contains("@ts-ignore") || line.contains("@ts-expect-error");
    let mut previous_lines = tree.text[..offset as usize].rsplit(['\n', '\r']).skip(1).map(str::trim);
    let is_trivia = |line: &str| line.is_empty() || line.starts_with("//");
    previous_lines.find(|line| has_directive(line) || !is_trivia(line)).is_some_and(has_directive)
}

fn text_if(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

/// `prefix` ends where the type parameters or the parameters start.
fn create_callable(function: &Function, prefix: String, name: Span) -> Option<CopyRegion> {
    let start = function.type_parameters.as_ref().map_or(function.params.span.start, |types| types.span.start);
    let region = CopyRegion::new(RegionKind::Declaration, prefix, Span::new(start, function.span.end), name);
    let fixed_type_span = function.return_type.is_some().then_some(function.body.as_ref()?.span);
    Some(CopyRegion { fixed_type_span, ..region })
}

fn create_method(method: &MethodDefinition, node: Node) -> Option<CopyRegion> {
    let (class, function) = (node.parent().kind().as_class_body()?, &method.value);
    let is_setter = |other: &ClassElement| {
        other.method_definition_kind() == Some(MethodDefinitionKind::Set)
            && other.static_name() == method.key.static_name()
    };
    // An accessor without a type annotation has the type of the other accessor of its pair.
    let accessor = match method.kind {
        MethodDefinitionKind::Method => "",
        MethodDefinitionKind::Get if function.return_type.is_some() || !class.body.iter().any(is_setter) => "get ",
        MethodDefinitionKind::Set if function.params.items.iter().all(|item| item.type_annotation.is_some()) => "set ",
        _ => return None,
    };
    let modifiers = [text_if(method.r#static, "static "), text_if(function.r#async, "async "), accessor].concat();
    create_callable(function, modifiers + text_if(function.generator, "*") + ANONYMOUS_KEY, method.key.span())
}

fn create_field(field: &PropertyDefinition, node: Node) -> Option<CopyRegion> {
    let (key, value) =
        (field.key.span(), field.value.as_ref().filter(|_| !field.optional && !field.key.is_computed())?.span());
    let prefix = [text_if(field.r#static, "static "), text_if(field.readonly, "readonly "), ANONYMOUS_KEY].concat();
    let region = CopyRegion::new(RegionKind::Declaration, prefix, Span::new(key.end, value.end), key);
    // The static members of a class expression can be contextually typed.
    let is_contextual = field.r#static && node.parent().parent().kind().as_class()?.is_expression();
    (!is_contextual).then(|| CopyRegion { fixed_type_span: field.type_annotation.is_some().then_some(value), ..region })
}

fn create_variable(variable: &VariableDeclarator, node: Node) -> Option<CopyRegion> {
    use Expression::*;
    let (keyword, scope) =
        (node.parent().kind().as_variable_declaration()?.kind, find_statement(node.parent())?.parent());
    let (name, value) = (variable.id.get_binding_identifier()?.span, variable.init.as_ref()?.get_inner_expression());
    let is_top_level = matches!(scope.kind(), AstKind::Program(_) | AstKind::TSModuleBlock(_));
    if keyword.is_using() || !(is_top_level || value.is_function()) {
        return None;
    }
    let prefix = format!("{} {NAME_PLACEHOLDER}", keyword.as_str());
    let mut region = CopyRegion::new(RegionKind::Variable, prefix, Span::new(name.end, variable.span.end), name);
    match value {
        ArrowFunctionExpression(arrow) => {
            region.fixed_type_span = arrow.return_type.is_some().then(|| arrow.body.span())
        }
        _ if variable.type_annotation.is_some() => {}
        // The type of an empty array evolves with later writes, and the replacement of a call can narrow types.
        ArrayExpression(_) | CallExpression(_) => region.comparable_span = value.span().shrink(1),
        FunctionExpression(_)
        | ObjectExpression(_)
        | NewExpression(_)
        | ConditionalExpression(_)
        | TemplateLiteral(_) => {}
        BinaryExpression(binary) if binary.operator.is_arithmetic() || binary.operator.is_bitwise() => {}
        // Any other value can be a condition, which narrows types wherever the variable is tested.
        other => return other.is_literal().then_some(region),
    }
    Some(region)
}

fn create_call(expression: &Expression) -> Option<CopyRegion> {
    let operand = if let Expression::AwaitExpression(awaited) = expression { &awaited.argument } else { expression };
    let (Expression::CallExpression(call), span) = (operand, expression.span()) else { return None };
    let method = call.callee.get_member_expr().and_then(|member| member.static_property_name()?.as_str());
    // These calls take part in control flow analysis, or determine the type of an empty array.
    let affects_types = call.callee.is_super()
        || call.callee.get_inner_expression().is_function()
        || matches!(method, Some("push" | "unshift"));
    (!affects_types).then(|| CopyRegion::new(RegionKind::Call, "void ".to_owned(), span, Span::empty(span.start)))
}

#[test]
fn finds_the_regions_in_which_a_mutant_can_be_checked() {
    // The source, a mutant's replacement, and the names of its regions. `!` marks a region whose type is fixed.
    for (source, replacement, expected) in [
        ("function f(a): number { return a + 1 }", "a - 1", "f!"),
        ("function f(a = 'x'): void {}", "\"\"", "f"),
        ("export function f() { const g = (): number => 1 + 2 }", "1 - 2", "g! f"),
        ("class A { m() { xs.map(x => x + 1) } }", "x - 1", "! m"),
        ("class A { m() { xs.push(x => x + 1) } }", "x - 1", "m"),
        ("function f() { g(1 + 2) }", "1 - 2", "f"),
        ("class A { constructor() { g(1 + 2) } }", "1 - 2", ""),
        ("class A { a: number = 1 + 2; b = 3 + 4 }", "3 - 4", "b"),
        ("class A { get a() { return 1 + 2 } set a(b: number) {} }", "1 - 2", ""),
        ("let x; function f(): void { x = 1 }", "{}", ""),
        ("let x; function f(): void { x += 1 }", "x -= 1", "f!"),
        ("function f() { let x; function g(): void { if (f) { x = 1 } } }", "{}", "f"),
        ("const isText = typeof x === 'string'", "\"\"", ""),
        ("const a = ['x']", "[]", ""),
        ("const a = ['x']", "\"\"", "a"),
        ("const a = { b: c = 'x' }", "\"\"", ""),
        ("function f() { class A { a = 1 + 2 } return new A() }", "1 - 2", "a"),
        ("// @ts-ignore\n// why\nconst f = () => 1 + 2", "1 - 2", ""),
    ] {
        let file = crate::instrument::tests::instrument_text("a.ts", source);
        let regions = RegionIndex::new(&file).unwrap();
        let mutant = file.mutants.iter().rfind(|mutant| mutant.replacement == replacement).expect(source);
        let describe = |region: &CopyRegion| {
            [region.name.source_text(source), text_if(region.has_fixed_type(mutant), "!")].concat()
        };
        let actual: Vec<_> = regions.find_for_mutant(mutant).into_iter().map(describe).collect();
        assert_eq!(actual.join(" "), expected, "in {source}");
    }
}
