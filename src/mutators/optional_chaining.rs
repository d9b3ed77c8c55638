//! Makes one link of an optional chain non-optional.

use oxc_ast::AstKind;
use oxc_span::{GetSpan, Span};

use super::mutation::{Mutation, Node, replace_span};

pub fn mutate(node: Node) -> Vec<Mutation> {
    let (operand, operator) = match node.kind() {
        AstKind::StaticMemberExpression(member) if member.optional => (&member.object, "."),
        AstKind::PrivateFieldExpression(member) if member.optional => (&member.object, "."),
        AstKind::ComputedMemberExpression(member) if member.optional => (&member.object, ""),
        AstKind::CallExpression(call) if call.optional => (&call.callee, ""),
        _ => return Vec::new(),
    };
    vec![replace_span(node, Span::sized(node.tree.find_token(operand.span().end, "?."), 2), operator)]
}

#[test]
fn removes_each_optional_link() {
    super::mutation::assert_replacements(
        "OptionalChaining",
        &[
            ("a?.b?.c", &["a?.b.c", "a.b"]),
            ("a?.[b]", &["a[b]"]),
            ("a /* ?. */ ?.(b)", &["a /* ?. */ (b)"]),
            ("a.b", &[]),
        ],
    );
}
