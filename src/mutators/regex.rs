//! Removes one anchor or quantifier from a regular expression, or negates one character class or lookaround.

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::Expression;
use oxc_regular_expression::ast::{BoundaryAssertionKind, CharacterClassContents, Disjunction, Term};
use oxc_regular_expression::{LiteralParser, Options};
use oxc_span::{GetSpan, Span};

use super::mutation::{Fragment, Mutation, Node, is_identifier};

/// Each mutant repeats the whole pattern, so memory grows with the product of these limits.
const MAX_PATTERN_BYTES: usize = 32 << 10;
const MAX_MUTANTS: usize = 2_000;

pub fn mutate(node: Node) -> Vec<Mutation> {
    let Some((pattern, flags)) = get_pattern_and_flags(node) else { return Vec::new() };
    let apply_edit = |(span, text): (Span, String)| {
        let pattern = [&pattern[..span.start as usize], &text, &pattern[span.end as usize..]].concat();
        let is_literal = matches!(node.kind(), AstKind::RegExpLiteral(_));
        vec![Fragment::Text(if is_literal { format!("/{pattern}/{flags}") } else { quote_string(pattern) })]
    };
    list_edits(&pattern, flags).into_iter().map(apply_edit).collect()
}

/// If `node` is a regular expression that is too large to mutate, describes the limit that it exceeds.
pub fn find_exceeded_regex_limit(node: Node) -> Option<String> {
    let (pattern, flags) = get_pattern_and_flags(node)?;
    if pattern.len() > MAX_PATTERN_BYTES {
        return Some(format!("is longer than {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    // No byte of a pattern has more than one mutant.
    let has_too_many = pattern.len() > MAX_MUTANTS && list_edits(&pattern, flags).len() > MAX_MUTANTS;
    has_too_many.then(|| format!("has more than {MAX_MUTANTS} mutants"))
}

fn get_pattern_and_flags<'a>(node: Node<'_, 'a>) -> Option<(String, &'a str)> {
    match (node.kind(), node.owner().kind()) {
        (AstKind::RegExpLiteral(_), _) => {
            node.text()[1..].rsplit_once('/').map(|(pattern, flags)| (pattern.to_owned(), flags))
        }
        (AstKind::StringLiteral(pattern), AstKind::NewExpression(new))
            if is_identifier(&new.callee, "RegExp")
                && new.arguments.first().is_some_and(|first| node.is_same_as(first)) =>
        {
            let flags = match new.arguments.get(1).and_then(|flags| flags.as_expression()) {
                Some(Expression::StringLiteral(flags)) => flags.value.as_str().unwrap_or_default(),
                _ => "",
            };
            Some((pattern.value.display().to_string(), flags))
        }
        _ => None,
    }
}

fn quote_string(text: String) -> String {
    let mut codegen = oxc_codegen::Codegen::new();
    codegen.print_string(&text);
    codegen.into_source_text()
}

/// For each mutant, a span of `pattern` and its replacement.
fn list_edits(pattern: &str, flags: &str) -> Vec<(Span, String)> {
    let allocator = Allocator::default();
    let parser = LiteralParser::new(&allocator, pattern, Some(flags), Options::default());
    let Ok(parsed) = parser.parse() else { return Vec::new() };
    let mut mutator = PatternMutator { pattern, edits: Vec::new() };
    mutator.visit_disjunction(&parsed.body);
    mutator.edits
}

struct PatternMutator<'a> {
    pattern: &'a str,
    edits: Vec<(Span, String)>,
}

impl PatternMutator<'_> {
    fn replace(&mut self, span: Span, text: &str) {
        self.edits.push((span, text.to_owned()));
    }

    /// Toggles the case of the letter in an escape such as `\d`.
    fn negate_escape(&mut self, escape: Span) {
        let letter = self.pattern.as_bytes()[escape.start as usize + 1] ^ b' ';
        self.replace(Span::sized(escape.start + 1, 1), &char::from(letter).to_string());
    }

    fn visit_disjunction(&mut self, disjunction: &Disjunction) {
        // An alternative that consists of an anchor is removed together with its `|`.
        let single_terms = disjunction.body.iter().filter(|other| other.body.len() == 1 && disjunction.body.len() > 1);
        for anchor in find_anchors(single_terms.flat_map(|single| &single.body)) {
            let is_first = anchor.start == disjunction.span.start;
            self.replace(if is_first { anchor.expand_right(1) } else { anchor.expand_left(1) }, "");
        }
        for alternative in &disjunction.body {
            for anchor in find_anchors(alternative.body.iter().filter(|_| alternative.body.len() > 1)) {
                self.replace(anchor, "");
            }
            alternative.body.iter().for_each(|term| self.visit_term(term));
        }
    }

    fn visit_group(&mut self, body: &Disjunction) {
        self.remove_sole_anchor(body);
        self.visit_disjunction(body);
    }

    /// Empties a group that contains only an anchor.
    fn remove_sole_anchor(&mut self, body: &Disjunction) {
        let alternatives = body.body.iter().filter(|alternative| body.body.len() == 1 && alternative.body.len() == 1);
        find_anchors(alternatives.flat_map(|sole| &sole.body)).into_iter().for_each(|anchor| self.replace(anchor, ""));
    }

    fn visit_term(&mut self, term: &Term) {
        match term {
            Term::Quantifier(quantifier) => {
                self.replace(Span::new(quantifier.body.span().end, quantifier.span.end), "");
                self.visit_term(&quantifier.body);
            }
            Term::CharacterClass(class) => {
                let caret = Span::sized(class.span.start + 1, u32::from(class.negative));
                self.replace(caret, if class.negative { "" } else { "^" });
                for member in &class.body {
                    match member {
                        CharacterClassContents::CharacterClassEscape(escape) => self.negate_escape(escape.span),
                        CharacterClassContents::UnicodePropertyEscape(escape) => self.negate_escape(escape.span),
                        _ => {}
                    }
                }
            }
            Term::CharacterClassEscape(escape) => self.negate_escape(escape.span),
            Term::UnicodePropertyEscape(escape) => self.negate_escape(escape.span),
            Term::LookAroundAssertion(lookaround) => {
                self.remove_sole_anchor(&lookaround.body);
                let sign = Span::sized(lookaround.body.span.start - 1, 1);
                self.replace(sign, if sign.source_text(self.pattern) == "=" { "!" } else { "=" });
                self.visit_disjunction(&lookaround.body);
            }
            Term::CapturingGroup(group) => self.visit_group(&group.body),
            Term::IgnoreGroup(group) => self.visit_group(&group.body),
            _ => {}
        }
    }
}

/// The span of each `^` in `terms`, followed by that of each `$`.
fn find_anchors<'t, 'a: 't>(terms: impl Iterator<Item = &'t Term<'a>> + Clone) -> Vec<Span> {
    let find_kind = |kind| {
        terms.clone().filter_map(move |term| match term {
            Term::BoundaryAssertion(assertion) if assertion.kind == kind => Some(assertion.span),
            _ => None,
        })
    };
    find_kind(BoundaryAssertionKind::Start).chain(find_kind(BoundaryAssertionKind::End)).collect()
}

#[test]
fn mutates_anchors_quantifiers_classes_and_lookarounds() {
    super::mutation::assert_replacements(
        "Regex",
        &[
            (r"x = /^a+?$/g", &["/a+?$/g", "/^a+?/g", "/^a$/g"]),
            (r"x = /[^\d]+/", &[r"/[^\d]/", r"/[\d]+/", r"/[^\D]+/"]),
            ("x = /(^|a)/", &["/(a)/"]),
            (r"x = /(?<!a)\p{L}/u", &[r"/(?<=a)\p{L}/u", r"/(?<!a)\P{L}/u"]),
            (r#"x = new RegExp("\\s", "g")"#, &[r#""\\S""#]),
            (r#"x = new RegExp("\ud800+")"#, &[r#""\\ud800""#]),
            ("x = /^/", &[]),
            ("x = /(?!$)/", &["/(?!)/", "/(?=$)/"]),
            (r#"x = RegExp("a+"); new RegExp("(")"#, &[]),
        ],
    );
}
