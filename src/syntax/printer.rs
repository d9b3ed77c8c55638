//! Prints new nodes from literal text and copied source, so that literals keep their spelling.

use oxc_ast::AstKind;
use oxc_span::{GetSpan, Span};
use oxc_syntax::line_terminator::is_line_terminator;

use super::precedence::has_redundant_parentheses;
use super::tree::{Node, SyntaxTree};

#[derive(Debug, Clone)]
pub enum Fragment {
    Text(String),
    Copy(Span),
}

impl From<&str> for Fragment {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Span> for Fragment {
    fn from(span: Span) -> Self {
        Self::Copy(span)
    }
}

/// The replacement for a span of copied source. `None` marks text that has no single-line form.
type Patch = (Span, Option<String>);

pub struct Printer<'a> {
    /// The parsed text.
    text: &'a str,
    /// Like `text`, but with any Flow syntax.
    source: &'a str,
    /// For each omitted semicolon: its offset, and the index of the node that it terminates.
    pub implied_semicolons: Vec<(u32, usize)>,
    single_line_patches: Vec<Patch>,
    babel_patches: Vec<Patch>,
}

impl<'a> Printer<'a> {
    pub fn new(tree: &SyntaxTree<'a>) -> Self {
        let patch = |span, text: &str| (span, Some(text.to_owned()));
        let (mut single_line_patches, mut babel_patches, mut implied_semicolons) = (vec![], vec![], vec![]);
        let has_erased_flow = tree.input.has_erased_flow();
        let source = if has_erased_flow { tree.input.text } else { tree.text };
        single_line_patches.extend(tree.semantic.comments().iter().map(|comment| patch(comment.span, " ")));
        for node in tree.nodes() {
            if has_implied_semicolon(node) {
                let end = node.span().end;
                implied_semicolons.push((end, node.index()));
                single_line_patches.push(patch(Span::empty(end), ";"));
                babel_patches.push(patch(Span::empty(end), ";"));
            }
            single_line_patches.extend(patch_multiline_literal(node));
            // The parentheses of a type cast or of a typed parameter are redundant only in the parsed text.
            let has_parentheses =
                matches!(node.kind(), AstKind::ParenthesizedExpression(_) | AstKind::ArrowFunctionExpression(_));
            if has_erased_flow && has_parentheses && node.text() != node.span().source_text(source) {
                continue;
            }
            babel_patches.extend(find_redundant_tokens(node).into_iter().map(|start| patch(Span::sized(start, 1), "")));
        }
        for patches in [&mut single_line_patches, &mut babel_patches] {
            patches.sort_by_key(|(span, _)| (span.start, span.end));
        }
        Self { text: tree.text, source, implied_semicolons, single_line_patches, babel_patches }
    }

    pub fn print_verbatim(&self, fragments: &[Fragment]) -> String {
        Self::print(self.source, fragments, &[]).unwrap_or_default()
    }

    /// Prints `fragments` as StrykerJS reports them, except for whitespace.
    pub fn print_for_report(&self, fragments: &[Fragment]) -> String {
        Self::print(self.source, fragments, &self.babel_patches).unwrap_or_default()
    }

    /// Prints equivalent code without line breaks, or returns `None` if there is none.
    pub fn print_single_line(&self, fragments: &[Fragment]) -> Option<String> {
        let text = Self::print(self.text, fragments, &self.single_line_patches)?;
        Some(if text.contains(is_line_terminator) { text.replace(is_line_terminator, " ") } else { text })
    }

    fn print(source: &str, fragments: &[Fragment], patches: &[Patch]) -> Option<String> {
        let mut output = String::new();
        for fragment in fragments {
            match *fragment {
                Fragment::Text(ref text) => output += text,
                Fragment::Copy(Span { start: mut cursor, end, .. }) => {
                    let first = patches.partition_point(|(span, _)| span.end <= cursor);
                    // An implied semicolon at `end` belongs to the enclosing statement.
                    for (span, text) in patches[first..].iter().take_while(|(span, _)| span.start < end) {
                        output.extend([&source[cursor as usize..span.start.max(cursor) as usize], text.as_deref()?]);
                        cursor = span.end.min(end);
                    }
                    output += &source[cursor as usize..end as usize];
                }
            }
        }
        Some(output)
    }
}

fn has_implied_semicolon(node: Node) -> bool {
    use AstKind::*;
    let requires_semicolon = match node.kind() {
        VariableDeclaration(_) => match node.parent().kind() {
            ForStatement(statement) => node.is_same_as(&statement.body),
            ForInStatement(statement) => node.is_same_as(&statement.body),
            ForOfStatement(statement) => node.is_same_as(&statement.body),
            _ => true,
        },
        Function(function) => function.is_declaration() && function.body.is_none(),
        MethodDefinition(method) => method.value.body.is_none(),
        ExportDefaultDeclaration(export) => export.declaration.is_expression(),
        ExpressionStatement(_) | Directive(_) | DebuggerStatement(_) | DoWhileStatement(_) => true,
        ReturnStatement(_) | ThrowStatement(_) | BreakStatement(_) | ContinueStatement(_) => true,
        PropertyDefinition(_) | AccessorProperty(_) | TSExportAssignment(_) | TSTypeAliasDeclaration(_) => true,
        TSPropertySignature(_) | TSMethodSignature(_) | TSIndexSignature(_) => true,
        TSCallSignatureDeclaration(_) | TSConstructSignatureDeclaration(_) => true,
        _ => false,
    };
    requires_semicolon && !node.text().ends_with([';', ','])
}

/// Rewrites a literal whose line breaks are significant.
fn patch_multiline_literal(node: Node) -> Option<Patch> {
    use AstKind::*;
    if !matches!(node.kind(), StringLiteral(_) | TemplateElement(_) | JSXText(_))
        || !node.text().contains(is_line_terminator)
    {
        return None;
    }
    let raw = node.text().replace("\r\n", "\n").replace('\r', "\n");
    let text = match (node.kind(), node.parent().kind(), node.parent().parent().kind()) {
        (JSXText(_), ..) => Some(collapse_jsx_text(&raw)),
        // Compilers treat line breaks in attributes differently, and a template tag can read the raw text.
        (_, JSXAttribute(_), _) | (TemplateElement(_), _, TaggedTemplateExpression(_)) => None,
        _ => Some(escape_line_breaks(&raw)),
    };
    Some((node.span(), text))
}

fn escape_line_breaks(raw: &str) -> String {
    let (mut output, mut characters) = (String::new(), raw.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(next) if is_line_terminator(next) => {}
                next => output.extend(['\\'].into_iter().chain(next)),
            },
            '\n' => output += "\\n",
            '\u{2028}' => output += "\\u2028",
            '\u{2029}' => output += "\\u2029",
            _ => output.push(character),
        }
    }
    output
}

/// Trims the whitespace around each line break and joins the remaining lines with one space, as JSX does.
pub fn collapse_jsx_text(raw: &str) -> String {
    let last = raw.matches('\n').count();
    let lines = raw.split('\n').enumerate().map(|(index, line)| {
        let line = if index > 0 { line.trim_start_matches([' ', '\t']) } else { line };
        if index < last { line.trim_end_matches([' ', '\t']) } else { line }
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The offsets of the redundant parentheses and the trailing comma of `node`, which Babel's printer omits.
fn find_redundant_tokens(node: Node) -> Vec<u32> {
    let last_item = match node.kind() {
        AstKind::ParenthesizedExpression(outer) if has_redundant_parentheses(node, &outer.expression) => {
            return vec![outer.span.start, outer.span.end - 1];
        }
        AstKind::ArrowFunctionExpression(arrow) => {
            let span = arrow.params.span;
            let is_single_identifier = matches!(&arrow.params.items[..], [only] if arrow.params.rest.is_none()
                && only.pattern.is_binding_identifier() && only.span == only.pattern.span());
            let is_typed = arrow.type_parameters.is_some() || arrow.return_type.is_some();
            let adjoins_async = arrow.r#async && span.start == arrow.span.start + "async".len() as u32;
            let is_redundant = is_single_identifier && !is_typed && !adjoins_async;
            let has_parentheses = node.tree.slice(span).starts_with('(');
            return if is_redundant && has_parentheses { vec![span.start, span.end - 1] } else { vec![] };
        }
        AstKind::ObjectExpression(object) => object.properties.last().map(GetSpan::span),
        AstKind::ObjectPattern(pattern) if pattern.rest.is_none() => pattern.properties.last().map(GetSpan::span),
        AstKind::ArrayExpression(array) => array.elements.last().filter(|last| !last.is_elision()).map(GetSpan::span),
        AstKind::CallExpression(call) => call.arguments.last().map(GetSpan::span),
        AstKind::NewExpression(new) => new.arguments.last().map(GetSpan::span),
        AstKind::FormalParameters(list) if list.rest.is_none() => list.items.last().map(GetSpan::span),
        _ => None,
    };
    let is_comma = |&offset: &u32| offset < node.span().end && node.tree.text[offset as usize..].starts_with(',');
    Vec::from_iter(last_item.map(|item| node.tree.skip_trivia(item.end)).filter(is_comma))
}
