//! Hashes each test of a test file separately from the shared code, so that an edit invalidates only that test.

use std::collections::HashSet;

use oxc_ast::ast::{CallExpression, Expression, FunctionBody, Statement};
use oxc_semantic::NodeId;
use oxc_span::Span;

use super::normal_form::NormalForm;
use crate::digest::Digest;
use crate::syntax::{Node, SyntaxTree, has_flow_pragma, with_file_tree};

const TEST_FUNCTIONS: &[&str] = &["it", "test", "specify", "fit", "xit", "xtest", "tape"];
const SUITE_FUNCTIONS: &[&str] = &["describe", "context", "suite"];
const PER_TEST_HOOKS: &[&str] = &["beforeEach", "afterEach"];
/// Vitest hoists these calls to the top of the file from any position.
const HOISTED_CALLS: &[&str] = &["vi.mock(", "vi.unmock(", "vi.hoisted("];

#[derive(Debug, Default)]
pub struct TestFileFingerprint {
    /// Everything except `tests`. Includes tests that are defined in a loop or have a computed title.
    pub shared_code: Digest,
    /// The shared code contains only declarations, so it cannot affect the tests of another file.
    pub is_side_effect_free: bool,
    pub tests: Vec<TestFingerprint>,
}

#[derive(Debug)]
pub struct TestFingerprint {
    pub title: String,
    pub digest: Digest,
    pub span: Span,
}

impl TestFileFingerprint {
    /// If the file does not parse or has an `@flow` pragma, or a test contains a hoisted call, all of it is shared code.
    pub fn compute(path: &str, text: &str) -> Self {
        let has_hoisted_call = |span: Span| HOISTED_CALLS.iter().any(|call| span.source_text(text).contains(call));
        let fingerprint = with_file_tree(path, text, Self::from_tree).ok().filter(|_| !has_flow_pragma(path, text));
        let fingerprint = fingerprint.filter(|file| !file.tests.iter().any(|test| has_hoisted_call(test.span)));
        fingerprint.unwrap_or_else(|| Self { shared_code: Digest::hash_bytes(text), ..Self::default() })
    }

    fn from_tree(tree: &SyntaxTree) -> Self {
        let form = NormalForm::new(tree);
        let mut extractor = TestExtractor { tree, form: &form, tests: Vec::new(), extracted: HashSet::new() };
        let retained: HashSet<_> = form.statements.iter().map(|statement| statement.id).collect();
        let body = tree.program().body.iter().filter(|statement| retained.contains(&statement.node_id()));
        let is_side_effect_free = extractor.extract_tests(body.collect(), false);
        let shared = form.statements.iter().filter(|statement| !extractor.extracted.contains(&statement.id));
        let shared_code =
            form.context.chain_digest(shared.map(|&statement| extractor.hash_remainder(statement)).collect());
        Self { shared_code, is_side_effect_free, tests: extractor.tests }
    }
}

struct TestExtractor<'t, 'a> {
    tree: &'t SyntaxTree<'a>,
    form: &'t NormalForm<'t, 'a>,
    tests: Vec<TestFingerprint>,
    /// The statements of `tests`, and of the suites that contain nothing else.
    extracted: HashSet<NodeId>,
}

impl<'t, 'a> TestExtractor<'t, 'a> {
    /// Returns whether the remaining `statements` are free of side effects.
    fn extract_tests(&mut self, statements: Vec<&Statement>, is_in_suite: bool) -> bool {
        let mut is_side_effect_free = true;
        for statement in statements {
            let node = self.tree.node(statement.node_id());
            if let Some(title) = get_test_title(statement) {
                self.tests.push(TestFingerprint { title, digest: self.form.hash(node, |_| false), span: node.span() });
                self.extracted.insert(node.id);
            } else if let Some((call, body)) = get_suite(statement) {
                let first_index = self.tests.len();
                is_side_effect_free &= self.extract_tests(body.statements.iter().collect(), true);
                let is_empty = body.statements.iter().all(|inner| self.extracted.contains(&inner.node_id()));
                if is_empty && call.callee.without_parentheses().is_identifier_reference() {
                    self.extracted.insert(node.id);
                } else {
                    // This distinguishes identical tests that run with different hooks.
                    let suite = self.hash_remainder(node);
                    self.tests[first_index..].iter_mut().for_each(|test| test.digest = test.digest.chain_digest(suite));
                }
            } else {
                is_side_effect_free &=
                    is_declaration(statement) || (is_in_suite && match_call(statement, PER_TEST_HOOKS).is_some());
            }
        }
        is_side_effect_free
    }

    fn hash_remainder(&self, root: Node<'t, 'a>) -> Digest {
        self.form.hash(root, |node| self.extracted.contains(&node.id))
    }
}

/// Matches a statement such as `name(…)` or `name.skip(…)`, for any of `names`.
fn match_call<'s, 'a>(statement: &'s Statement<'a>, names: &[&str]) -> Option<&'s CallExpression<'a>> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::CallExpression(call) = statement.expression.without_parentheses() else { return None };
    let mut callee = &call.callee;
    while let Expression::StaticMemberExpression(member) = callee.without_parentheses() {
        callee = &member.object;
    }
    names.contains(&callee.get_identifier_reference()?.name.as_str()).then_some(call)
}

fn get_test_title(statement: &Statement) -> Option<String> {
    let (first, rest) = match_call(statement, TEST_FUNCTIONS)?.arguments.split_first()?;
    let title = match first.as_expression()?.without_parentheses() {
        Expression::StringLiteral(title) => title.value,
        Expression::TemplateLiteral(title) => title.single_quasi()?,
        _ => return None,
    };
    rest.iter().all(|argument| argument.as_expression().is_some_and(is_constant)).then(|| title.display().to_string())
}

fn get_suite<'s, 'a>(statement: &'s Statement<'a>) -> Option<(&'s CallExpression<'a>, &'s FunctionBody<'a>)> {
    let call = match_call(statement, SUITE_FUNCTIONS)?;
    let [title, callback] = &call.arguments[..] else { return None };
    let body = match callback.as_expression()?.without_parentheses() {
        Expression::FunctionExpression(function) => function.body.as_deref()?,
        Expression::ArrowFunctionExpression(arrow) => arrow.get_function_body()?,
        _ => return None,
    };
    matches!(title.as_expression()?.without_parentheses(), Expression::StringLiteral(_)).then_some((call, body))
}

fn is_declaration(statement: &Statement) -> bool {
    match statement {
        Statement::VariableDeclaration(list) => list.declarations.iter().flat_map(|item| &item.init).all(is_constant),
        _ => matches!(statement, Statement::ImportDeclaration(_) | Statement::FunctionDeclaration(_)),
    }
}

/// Whether evaluating `expression` runs no project code, other than by loading a module.
fn is_constant(expression: &Expression) -> bool {
    match expression.without_parentheses() {
        Expression::StaticMemberExpression(member) => is_constant(&member.object),
        Expression::CallExpression(call) => call.is_require_call(),
        Expression::ArrayExpression(array) => {
            array.elements.iter().all(|item| item.as_expression().is_some_and(is_constant))
        }
        Expression::ObjectExpression(object) => object.properties.iter().all(|member| {
            member.key().is_some_and(|key| !key.is_computed())
                && member.as_property().is_none_or(|property| is_constant(&property.value))
        }),
        other => other.is_literal() || other.is_function() || other.is_identifier_reference(),
    }
}

#[test]
fn keeps_the_shared_code_digest_when_tests_are_added() {
    let fingerprint = |suffix: &str| {
        let text = format!("const a = require('./a'); describe('a', () => {{ it('one', () => a(1)); }}); {suffix}");
        TestFileFingerprint::compute("a.test.js", &text)
    };
    let (original, extended) =
        (fingerprint(""), fingerprint("describe('b', function () { it(`two`, () => a(2), 50) })"));
    assert_eq!((original.shared_code, original.tests[0].digest), (extended.shared_code, extended.tests[0].digest));
    assert!(extended.is_side_effect_free && extended.tests[1].title == "two");
    for suffix in ["beforeEach(() => {})", "a.limit = 1", "it('three', a(3))", "for (const n of ns) it('n', () => {})"]
    {
        assert!(
            fingerprint(suffix).shared_code != original.shared_code && !fingerprint(suffix).is_side_effect_free,
            "{suffix}"
        );
    }
}

#[test]
fn treats_object_methods_as_constants() {
    assert!(TestFileFingerprint::compute("a.test.js", "const stub = { a() {}, get b() {} }").is_side_effect_free);
    assert!(!TestFileFingerprint::compute("a.test.js", "const stub = { [a()]() {} }").is_side_effect_free);
}

#[test]
fn keeps_the_shared_code_digest_when_a_suite_with_hooks_gains_a_test() {
    let fingerprint = |tests: &str| {
        TestFileFingerprint::compute("a.test.js", &format!("describe('a', () => {{ beforeEach(reset); {tests} }})"))
    };
    let (original, extended) = (fingerprint("it('one', f)"), fingerprint("it('two', g); // Why\n it('one', f);"));
    assert_eq!((original.shared_code, original.tests[0].digest), (extended.shared_code, extended.tests[1].digest));
}
