//! Applies the options that ignore mutants: `excludedMutations`, `ignoreCalls` and `ignorers`. In-source tests are always ignored.

use oxc_ast::AstKind;
use oxc_ast::ast::Expression;

use super::compilers::check_signal_options;
use super::in_source_tests::check_in_source_test;
use super::options::InstrumentOptions;
use crate::error::Result;
use crate::glob::Glob;
use crate::syntax::Node;

/// Each `check_` method returns the reason for ignoring its argument, if there is one.
pub struct Ignorers<'o> {
    options: &'o InstrumentOptions,
    /// The compiled `ignore_calls`.
    call_globs: Vec<Glob>,
}

impl<'o> Ignorers<'o> {
    pub fn new(options: &'o InstrumentOptions) -> Result<Self> {
        let call_globs = options.ignore_calls.iter().map(|pattern| Glob::new(pattern.trim_start_matches('!')));
        Ok(Self { options, call_globs: call_globs.collect::<Result<_>>()? })
    }

    pub fn check_mutator(&self, mutator: &str) -> Option<String> {
        let is_excluded = self.options.excluded_mutations.iter().any(|name| name == mutator);
        is_excluded.then(|| format!("Ignored because of excluded mutation \"{mutator}\""))
    }

    pub fn check_subtree(&self, node: Node) -> Option<String> {
        self.check_plugins(node)
            .or_else(|| self.options.ignores_angular_options.then(|| check_signal_options(node))?)
            .or_else(|| self.check_call(node))
            .or_else(|| check_in_source_test(node))
    }

    fn check_plugins(&self, node: Node) -> Option<String> {
        let (nodes, span) = (self.options.ignored_nodes.get(node.tree.input.path)?, node.span());
        let ignored = nodes[..nodes.partition_point(|ignored| ignored.start <= span.start)].last()?;
        let is_enclosing_statement =
            !ignored.is_statement && node.kind().is_statement() && span.size() == ignored.end - ignored.start;
        (span.end <= ignored.end && !is_enclosing_statement).then(|| ignored.reason.clone())
    }

    fn check_call(&self, node: Node) -> Option<String> {
        let name = get_dotted_name(match node.kind() {
            _ if self.call_globs.is_empty() => return None,
            AstKind::CallExpression(call) => &call.callee,
            AstKind::NewExpression(new) => &new.callee,
            AstKind::ExpressionStatement(statement) => match statement.expression.without_parentheses() {
                Expression::CallExpression(call) => &call.callee,
                _ => return None,
            },
            _ => return None,
        });
        let is_match = |glob: &Glob| glob.is_match(&name) || glob.is_match(name.trim_start_matches("this."));
        let pattern = &self.options.ignore_calls[self.call_globs.iter().rposition(is_match)?];
        (!pattern.starts_with('!')).then(|| format!("Ignored because \"{pattern}\" is in \"ignoreCalls\""))
    }
}

/// Converts `this.#log?.child(a)['info']` to `this.log.child.info`. A segment without a static name becomes `?`.
fn get_dotted_name(callee: &Expression) -> String {
    let callee = callee.get_inner_expression();
    let (object, property) = match (callee, callee.as_member_expression()) {
        (Expression::Identifier(identifier), _) => return identifier.name.to_string(),
        (Expression::ThisExpression(_), _) => return "this".to_owned(),
        (Expression::CallExpression(call), _) => return get_dotted_name(&call.callee),
        (Expression::PrivateFieldExpression(member), _) => (&member.object, Some(member.field.name.as_str())),
        (_, Some(member)) => (member.object(), member.static_property_name().and_then(|name| name.as_str())),
        _ => return "?".to_owned(),
    };
    format!("{}.{}", get_dotted_name(object), property.unwrap_or("?"))
}

#[cfg(test)]
mod tests {
    use super::super::{InstrumentOptions, SourceFile, instrument};

    fn get_enabled_replacements(text: &str, options: &InstrumentOptions) -> Vec<String> {
        let file = SourceFile { path: "a.ts".to_owned(), text: text.to_owned(), ranges: None };
        let mutants = instrument(vec![file], options).unwrap().files.remove(0).mutants;
        assert!(mutants.iter().any(|mutant| mutant.ignore_reason.is_some()), "{text}");
        mutants.into_iter().filter(|mutant| mutant.ignore_reason.is_none()).map(|mutant| mutant.replacement).collect()
    }

    #[test]
    fn ignores_calls_with_their_arguments_and_statements() {
        let ignore_calls = ["console.*", "!console.error", "logger.{info,warn}", "*Error"].map(String::from).to_vec();
        let options = InstrumentOptions { ignore_calls, ..InstrumentOptions::default() };
        for (text, expected) in [
            ("console.log(a); console[level]('b', () => c + d)", &[][..]),
            ("this.logger?.info!(`a`); class A { #logger; b = this.#logger['warn']([]) }", &[]),
            (
                "console.log('a') || console.error(!b); logger.debug(c)",
                &["true", "false", "console.log('a') && console.error(!b)", "b", ";"],
            ),
            ("throw new TypeError('a')", &[";"]),
            ("f(console.log('a'), true); my.console.log(b)", &["false", ";"]),
        ] {
            assert_eq!(get_enabled_replacements(text, &options), expected, "{text}");
        }
    }

    #[test]
    fn angular_ignorer_ignores_only_signal_options() {
        let options = InstrumentOptions { ignores_angular_options: true, ..InstrumentOptions::default() };
        let text = "class A { a = input({ b }, { c: true }); #d = viewChild.required(E, { f }); #g = output({ h }) }";
        assert_eq!(get_enabled_replacements(text, &options), ["{}", "{}"]);
    }
}
