//! Counts loop iterations, and identifies mutants that can make a loop non-terminating so that they stop early.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_span::GetSpan;

use crate::syntax::{Insertions, Node};

/// The generated variable that counts the iterations of one loop execution.
pub const ITERATION_COUNTER: &str = "hotmutIterations";

/// If `node` is a loop, makes it report its iterations to `hook` under `index`, and returns true.
///
/// `statement` runs in each iteration, and `delimit` is applied to each inserted text. Beyond its iteration limit and
/// 1024 iterations, a loop calls `hook` only every 64th iteration, since the call would cost more than the loop body.
pub fn insert_loop_guard(
    insertions: &mut Insertions,
    node: Node,
    hook: &str,
    index: usize,
    statement: &str,
    delimit: fn(&str) -> String,
) -> bool {
    let body = match node.kind() {
        AstKind::ForStatement(statement) => &statement.body,
        AstKind::ForInStatement(statement) => &statement.body,
        AstKind::ForOfStatement(statement) => &statement.body,
        AstKind::WhileStatement(statement) => &statement.body,
        AstKind::DoWhileStatement(statement) => &statement.body,
        _ => return false,
    };
    let labels = node.ancestors().take_while(|outer| matches!(outer.kind(), AstKind::LabeledStatement(_)));
    let (labeled, count) = (labels.last().unwrap_or(node), ITERATION_COUNTER);
    insertions.wrap(labeled, labeled.span(), delimit(&format!("{{let {count}=0;")), delimit("}"));
    let guard = format!("++{count}<={hook}[{index}]||{count}>1024&&{count}&63||{hook}({index},{count})");
    insertions.wrap(node, body.span(), delimit(&format!("{{{statement}{guard};")), delimit("}"));
    true
}

/// Whether `mutator` changes the update or the comparison of a `for` loop whose only other exit is an exception.
pub fn alters_loop_termination(node: Node, mutator: &str) -> bool {
    let AstKind::ForStatement(statement) = node.owner().kind() else { return false };
    let (Some(test), Some(update)) = (&statement.test, &statement.update) else { return false };
    let is_altered = match mutator {
        "UpdateOperator" | "AssignmentOperator" => node.is_same_as(update),
        "EqualityOperator" => node.is_same_as(test),
        _ => false,
    };
    let is_exit = |inner: Node| match inner.kind() {
        AstKind::ContinueStatement(jump) => jump.label.is_some(),
        kind => matches!(kind, AstKind::BreakStatement(_) | AstKind::ReturnStatement(_) | AstKind::YieldExpression(_)),
    };
    is_altered
        && matches!(test.without_parentheses(), Expression::BinaryExpression(binary) if binary.operator.is_compare())
        && !node.owner().subtree().skip_while(|inner| inner.id != node.id).any(is_exit)
}

#[test]
fn flags_only_mutants_of_loops_without_another_exit() {
    let find_flagged = |text| {
        let mutants = super::tests::instrument_text("a.js", text).mutants;
        mutants
            .into_iter()
            .filter(|mutant| mutant.alters_loop_termination)
            .map(|mutant| mutant.replacement)
            .collect::<Vec<_>>()
    };
    assert_eq!(find_flagged("for (let i = 0; i < n; i++) sum += i"), ["i <= n", "i >= n", "i--"]);
    assert!(find_flagged("for (let i = 0; i < n; i++) if (i < -1e6) break").is_empty());
    assert!(find_flagged("for (let i = 0; i !== n; i++) f()").is_empty());
}
