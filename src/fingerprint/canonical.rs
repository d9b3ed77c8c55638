//! Hashes the canonical text of a node, which formatting, comments and the spelling of literals do not affect.
//!
//! Digests are stored, so the text is defined here and uses neither oxc's printer nor its node kinds. It is the source
//! with these changes:
//!
//! - Comments, semicolons, trailing commas, grouping parentheses and insignificant whitespace are removed.
//! - [`OPEN`] and [`CLOSE`] enclose each statement, member and operation, which preserves the grouping.
//! - Literals are replaced by their values.

use oxc_ast::AstKind;
use oxc_semantic::NodeId;
use oxc_span::{GetSpan, Span};

use crate::digest::Digest;
use crate::syntax::{Node, collapse_jsx_text};

const OPEN: u8 = 1;
const CLOSE: u8 = 2;
const VALUE: u8 = 3;

/// At one offset, patches apply in the order of the variants.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Patch {
    Close,
    Open,
    /// A tag for the type of the value, and a hash of its bytes.
    Value(u8, u64),
    Remove,
}

/// Calls `is_omitted` on the subtree of `root` in pre-order, and skips each subtree for which it returns true.
pub fn hash_node<'t, 'a>(root: Node<'t, 'a>, mut is_omitted: impl FnMut(Node<'t, 'a>) -> bool) -> Digest {
    let (tree, mut span, mut index, mut patches) = (root.tree, root.span(), root.index(), Vec::new());
    while index < root.subtree_end() {
        let node = tree.node(NodeId::new(index));
        // A decorator before `export` is outside the span of its statement.
        span = span.merge(node.span());
        if is_omitted(node) {
            patches.push((node.span(), if is_list_item(node) { Patch::Remove } else { Patch::Value(b'_', 0) }));
            index = node.subtree_end();
        } else {
            add_patches(node, &mut patches);
            index += 1;
        }
    }
    patches.extend(tree.semantic.comments_range(span.start..span.end).map(|comment| (comment.span, Patch::Remove)));
    patches.push((Span::empty(span.end), Patch::Remove));
    patches.sort_unstable_by(|first, second| (first.0.start, &first.1).cmp(&(second.0.start, &second.1)));
    let (mut output, mut cursor) = (Vec::new(), span.start);
    for (Span { start, end, .. }, patch) in patches {
        append_source(&mut output, tree.slice(Span::new(cursor, start.max(cursor))));
        cursor = cursor.max(end);
        match patch {
            Patch::Close => append_closer(&mut output, CLOSE),
            Patch::Open => output.push(OPEN),
            Patch::Value(tag, hash) => output.extend([VALUE, tag].into_iter().chain(hash.to_le_bytes()).chain([VALUE])),
            Patch::Remove => {}
        }
    }
    Digest::hash_bytes(output)
}

/// Appends `source`, which has no literals, without semicolons and with whitespace only between words.
fn append_source(output: &mut Vec<u8>, source: &str) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..);
    for token in source.as_bytes().split(|byte| byte.is_ascii_whitespace() || *byte == b';') {
        if token.first().is_some_and(is_word) && output.last().is_some_and(is_word) {
            output.push(b' ');
        }
        for &byte in token {
            if b")]}>".contains(&byte) { append_closer(output, byte) } else { output.push(byte) }
        }
    }
}

/// Appends `closer` after removing a trailing comma, unless the comma denotes a hole in an array.
fn append_closer(output: &mut Vec<u8>, closer: u8) {
    if matches!(output[..], [.., previous, b','] if previous != b',' && previous != b'[') {
        output.pop();
    }
    output.push(closer);
}

fn add_patches(node: Node, patches: &mut Vec<(Span, Patch)>) {
    use AstKind::*;
    let span = node.span();
    let value = |span, tag, bytes: &[u8]| (span, Patch::Value(tag, xxhash_rust::xxh3::xxh3_64(bytes)));
    let remove = |start, end| (Span::new(start, end), Patch::Remove);
    let remove_parentheses = || [remove(span.start, span.start + 1), remove(span.end - 1, span.end)];
    let is_arrow_list =
        matches!((node.kind(), node.parent().kind()), (FormalParameters(_), ArrowFunctionExpression(_)));
    if is_arrow_list || is_operation(node) || is_list_item(node) {
        patches.extend([(Span::empty(span.start), Patch::Open), (Span::empty(span.end), Patch::Close)]);
    }
    match node.kind() {
        ParenthesizedExpression(_) | TSParenthesizedType(_) => patches.extend(remove_parentheses()),
        _ if is_arrow_list && node.text().starts_with('(') => patches.extend(remove_parentheses()),
        NewExpression(new) if new.arguments.is_empty() => {
            let callee = new.type_arguments.as_ref().map_or(new.callee.span(), |types| types.span);
            patches.push(remove(callee.end, span.end));
        }
        // Formatters add a leading `|` to a multiline union.
        TSUnionType(union) => patches.push(remove(span.start, union.types[0].span().start)),
        // Without semicolons, the header does not show which of its parts are present.
        ForStatement(header) => {
            let parts = [header.init.is_some(), header.test.is_some(), header.update.is_some()];
            patches.push(value(Span::empty(span.start), b'f', &parts.map(u8::from)));
        }
        StringLiteral(literal) => patches.push(match node.parent().kind() {
            Directive(directive) => value(span, b'd', directive.directive.as_bytes()),
            _ => value(span, b's', literal.value.as_bytes()),
        }),
        NumericLiteral(literal) => patches.push(value(span, b'n', &literal.value.to_le_bytes())),
        BigIntLiteral(literal) => patches.push(value(span, b'b', literal.value.as_bytes())),
        RegExpLiteral(_) => patches.push(value(span, b'r', node.text().as_bytes())),
        TemplateElement(_) => patches.push(value(span, b't', node.text().replace("\r\n", "\n").as_bytes())),
        JSXText(_) => patches.push(match collapse_jsx_text(&node.text().replace("\r\n", "\n")) {
            text if text.is_empty() => (span, Patch::Remove),
            text => value(span, b'x', text.as_bytes()),
        }),
        _ => {}
    }
}

/// Whether `node` is a statement in a list of statements, or a member of a class or type.
fn is_list_item(node: Node) -> bool {
    use AstKind::*;
    match node.parent().kind() {
        _ if matches!(node.kind(), EmptyStatement(_)) => false,
        Program(_) | FunctionBody(_) | BlockStatement(_) | StaticBlock(_) | TSModuleBlock(_) => true,
        ClassBody(_) | TSInterfaceBody(_) | TSTypeLiteral(_) => true,
        SwitchCase(case) => case.test.as_ref().is_none_or(|test| test.span() != node.span()),
        _ => false,
    }
}

/// Whether the extent of `node` can depend on parentheses.
fn is_operation(node: Node) -> bool {
    use AstKind::*;
    match node.kind() {
        Function(function) => function.is_expression(),
        Class(class) => class.is_expression(),
        ArrowFunctionExpression(_) | ObjectExpression(_) | SequenceExpression(_) | ConditionalExpression(_) => true,
        AssignmentExpression(_) | BinaryExpression(_) | LogicalExpression(_) | PrivateInExpression(_) => true,
        UnaryExpression(_) | UpdateExpression(_) | AwaitExpression(_) | YieldExpression(_) => true,
        CallExpression(_) | NewExpression(_) | ChainExpression(_) | TaggedTemplateExpression(_) => true,
        TSAsExpression(_) | TSSatisfiesExpression(_) | TSTypeAssertion(_) | TSNonNullExpression(_) => true,
        TSInstantiationExpression(_) | TSUnionType(_) | TSIntersectionType(_) | TSConditionalType(_) => true,
        TSFunctionType(_) | TSConstructorType(_) | TSTypeOperator(_) | TSInferType(_) => true,
        _ => false,
    }
}
