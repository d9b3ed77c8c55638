//! Decides which parentheses an expression requires.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_span::GetSpan;
use oxc_syntax::precedence::{GetPrecedence, Precedence};

use super::tree::Node;

/// The precedence of `expression` without its parentheses.
pub fn get_precedence(expression: &Expression) -> u8 {
    use Expression::*;
    let precedence = match expression.without_parentheses() {
        SequenceExpression(_) => Precedence::Comma,
        AssignmentExpression(_) | ArrowFunctionExpression(_) => Precedence::Assign,
        YieldExpression(_) => Precedence::Yield,
        ConditionalExpression(_) => Precedence::Conditional,
        LogicalExpression(logical) => logical.operator.precedence(),
        BinaryExpression(binary) => binary.operator.precedence(),
        // Babel parenthesizes a cast that is an operand of an operator with higher precedence than `&&`.
        TSAsExpression(_) | TSSatisfiesExpression(_) => Precedence::BitwiseOr,
        PrivateInExpression(_) => Precedence::Compare,
        UnaryExpression(_) | AwaitExpression(_) | TSTypeAssertion(_) => Precedence::Prefix,
        UpdateExpression(_) | ChainExpression(_) | NumericLiteral(_) => Precedence::Postfix,
        _ => Precedence::Member,
    };
    precedence as u8
}

/// The minimum precedence at which an operand of `operator` needs no parentheses.
pub fn get_operand_precedence(operator: Precedence, is_right: bool) -> u8 {
    match operator {
        Precedence::NullishCoalescing => Precedence::BitwiseOr as u8,
        Precedence::Exponentiation if !is_right => Precedence::Postfix as u8,
        Precedence::LogicalAnd | Precedence::LogicalOr | Precedence::Exponentiation => operator as u8,
        _ => operator as u8 + u8::from(is_right),
    }
}

/// Whether the parentheses of `node`, which enclose `inner`, can be removed without changing the tree.
pub fn has_redundant_parentheses(node: Node, inner: &Expression) -> bool {
    use AstKind::*;
    if matches!(inner, Expression::ParenthesizedExpression(_)) {
        return true;
    }
    let minimum = match node.owner().kind() {
        BinaryExpression(owner) => get_operand_precedence(owner.operator.precedence(), node.is_same_as(&owner.right)),
        LogicalExpression(owner) => get_operand_precedence(owner.operator.precedence(), node.is_same_as(&owner.right)),
        UnaryExpression(_) | AwaitExpression(_) | SpreadElement(_) | TSTypeAssertion(_) => Precedence::Prefix as u8,
        ConditionalExpression(conditional) if node.is_same_as(&conditional.test) => {
            (if inner.is_typescript_syntax() { Precedence::Prefix } else { Precedence::NullishCoalescing }) as u8
        }
        TSAsExpression(_) | TSSatisfiesExpression(_) if !inner.is_typescript_syntax() => Precedence::Compare as u8,
        NewExpression(new) if node.is_same_as(&new.callee) => return false,
        CallExpression(call) if node.is_same_as(&call.callee) => Precedence::Call as u8,
        ComputedMemberExpression(member) if node.is_same_as(&member.object) => Precedence::Call as u8,
        StaticMemberExpression(_) | PrivateFieldExpression(_) | TaggedTemplateExpression(_) => Precedence::Call as u8,
        TSNonNullExpression(_) | UpdateExpression(_) | Class(_) => Precedence::Call as u8,
        AssignmentExpression(assignment) if node.is_same_as(&assignment.left) => Precedence::Call as u8,
        ReturnStatement(_) | ThrowStatement(_) if node.text().contains("//") => return false,
        _ => Precedence::Spread as u8,
    };
    let text = node.tree.slice(inner.span());
    let parses_as_statement = ["{", "function", "async function", "class "].iter().any(|start| text.starts_with(start));
    let outermost = node.ancestors().take_while(|outer| outer.span().start == node.span().start).last().unwrap_or(node);
    let is_first_token = node.starts_statement() || matches!(outermost.parent().kind(), ArrowFunctionExpression(_));
    get_precedence(inner) >= minimum && !(is_first_token && parses_as_statement)
}
