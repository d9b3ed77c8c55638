//! Finds the line of a test from the full name that its runner reported.

use std::cmp::Reverse;

use oxc_ast::ast::{Argument, Expression};

use crate::syntax::{LineIndex, Node, SyntaxTree, with_file_tree};

/// The tests and suites of a file: each call that has a title and a function as arguments.
///
/// For each call, it has the line and the static parts of the titles of the enclosing calls and of the call itself.
pub struct TestLocator(Vec<(u32, Vec<String>)>);

impl TestLocator {
    pub fn new(path: &str, text: &str) -> Self {
        let lines = LineIndex::new(text);
        let describe = |call: Node| {
            let mut titles = vec![get_title_parts(call)?];
            titles.extend(call.ancestors().filter_map(get_title_parts));
            Some((lines.get_position(call.span().start).line, titles.into_iter().rev().flatten().collect()))
        };
        let find_calls = |tree: &SyntaxTree| tree.nodes().filter_map(describe).collect();
        Self(with_file_tree(path, text, find_calls).unwrap_or_default())
    }

    /// The line of the call whose titles match most of `name`. For a test with a computed title, that is its suite.
    pub fn find_line(&self, name: &str) -> Option<u32> {
        let rank = |(line, parts): &(u32, Vec<String>)| {
            let unmatched = parts.iter().try_fold(name, |rest, part| Some(rest.split_once(part.as_str())?.1))?;
            let matched_length: usize = parts.iter().map(String::len).sum();
            (matched_length > 0).then_some((matched_length, unmatched.is_empty(), Reverse(*line)))
        };
        self.0.iter().filter_map(rank).max().map(|(.., Reverse(line))| line)
    }
}

fn get_title_parts(node: Node) -> Option<Vec<String>> {
    let call = node.kind().as_call_expression()?;
    let (title, rest) = call.arguments.split_first()?;
    rest.iter().find(|argument| argument.as_expression().is_some_and(Expression::is_function))?;
    Some(match title {
        Argument::StringLiteral(title) if call.callee.is_identifier_reference() => {
            vec![title.value.display().to_string()]
        }
        // `it.each` interpolates `%s` and `$name`.
        Argument::StringLiteral(title) => vec![title.value.display().to_string().split(['%', '$']).next()?.to_owned()],
        Argument::TemplateLiteral(title) => {
            title.quasis.iter().filter_map(|quasi| Some(quasi.value.cooked?.display().to_string())).collect()
        }
        _ => return None,
    })
}

#[test]
fn finds_the_line_of_a_test_or_else_of_its_suite() {
    let text = "describe('sum', () => {\nit('adds', () => {})\nit('adds up', () => {})\nit.each([1])('takes %i', () => {})\n\
        it(`gives ${n} back`, () => {})\nit(title, () => {}) })\ndescribe('max', () => {\nit('adds', () => {}) })";
    let locator = TestLocator::new("a.test.js", text);
    let names = ["sum adds", "sum > adds up", "sum takes 1", "sum gives 2 back", "sum other", "max adds", "min"];
    assert_eq!(names.map(|name| locator.find_line(name)), [Some(2), Some(3), Some(4), Some(5), Some(1), Some(8), None]);
}
