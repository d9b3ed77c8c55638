//! Hashes the top level and each function of a script separately.

use std::collections::HashMap;
use std::sync::LazyLock;

use fancy_regex::Regex;
use oxc_ast::AstKind;
use oxc_ast::ast::Statement;
use oxc_span::Span;

use super::canonical::hash_node;
use super::normal_form::NormalForm;
use crate::digest::Digest;
use crate::syntax::{MarkupFormat, Node, SyntaxTree, has_flow_pragma, is_mutable, with_file_tree};

/// Vue generates a component's options from the type arguments of these macros.
const TYPED_MACROS: &[&str] = &["defineEmits", "defineModel", "defineProps"];
/// Captures a string after a keyword or a function name that can precede a module specifier.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let prefix = r"(?:from|import|require|resolve|[mM]ock|Actual|Module)(?:[\s(]|/\*.*?\*/)*";
    Regex::new(&format!(r#"{prefix}['"`]([^'"`\s]+)['"`]"#)).expect("the pattern is valid")
});

#[derive(Debug, Default)]
pub struct ScriptFingerprint {
    /// The whole script, except for the specifiers of `relative_imports`.
    pub whole_script: Digest,
    /// The code that runs when the script is loaded: everything outside function bodies.
    pub top_level: Digest,
    /// Each function body, without the bodies nested in it.
    pub function_bodies: HashMap<Span, Digest>,
    pub relative_imports: Vec<String>,
    pub package_imports: Vec<String>,
    /// The script loads modules by computed specifiers or by patterns.
    pub has_dynamic_imports: bool,
    /// The script is a Vue component whose props or events have a named type, which any file can declare.
    pub depends_on_types: bool,
}

impl ScriptFingerprint {
    /// `None` if the file is not a script or a document.
    pub fn compute(path: &str, text: &str) -> Option<Self> {
        let parsed = (!has_flow_pragma(path, text)).then(|| with_file_tree(path, text, Self::from_tree).ok());
        parsed.flatten().or_else(|| is_mutable(path).then(|| Self::from_text(text)))
    }

    /// For a file without a reliable tree, such as one with Flow types. Any edit changes every digest, and the imports
    /// are over-approximated.
    fn from_text(text: &str) -> Self {
        let digest = Digest::hash_bytes(text);
        let specifiers = SPECIFIER.captures_iter(text).flatten().map(|captures| captures[1].to_owned());
        let (relative_imports, package_imports) = specifiers.partition(|specifier| specifier.starts_with('.'));
        let imports = Self { relative_imports, package_imports, has_dynamic_imports: true, ..Self::default() };
        Self { whole_script: digest, top_level: digest, ..imports }
    }

    fn from_tree(tree: &SyntaxTree) -> Self {
        let (form, format) = (NormalForm::new(tree), tree.input.format());
        let mut signatures = HashMap::new();
        // Markup can reference any function, so a component has no private functions.
        for (name, signature) in form.statements.iter().filter(|_| format.is_none()).filter_map(get_private_function) {
            // The order of two declarations of one name matters, so they remain part of the top level.
            signatures.entry(name).and_modify(|signature| *signature = None).or_insert(Some(signature));
        }
        // Includes the signatures of the private functions that `root` references.
        let hash_own_code = |root| {
            let mut references = Digest::hash_bytes("");
            let digest = form.hash(root, |node| {
                let is_omitted = is_in_nested_body(node, root);
                if let (false, AstKind::IdentifierReference(reference)) = (is_omitted, node.kind())
                    && let Some(Some(signature)) = signatures.get(reference.name.as_str())
                {
                    references = references.chain_bytes(reference.name.as_str()).chain_digest(*signature);
                }
                is_omitted
            });
            digest.chain_digest(references)
        };
        let (mut top_level, mut whole_script) = (form.context, form.context);
        for statement in &form.statements {
            let digest = hash_own_code(*statement);
            whole_script = whole_script.chain_digest(digest);
            if get_private_function(statement).and_then(|(name, _)| *signatures.get(name)?).is_none() {
                top_level = top_level.chain_digest(digest);
            }
        }
        let bodies = tree.nodes().filter(|node| node.is_function_body()).map(|body| (body.span(), hash_own_code(body)));
        Self {
            function_bodies: bodies.inspect(|(_, digest)| whole_script = whole_script.chain_digest(*digest)).collect(),
            whole_script,
            // The references and assignments in any function affect how Svelte compiles the other code.
            top_level: if format == Some(MarkupFormat::Svelte) { whole_script } else { top_level },
            relative_imports: form.relative_imports,
            package_imports: form.package_imports,
            has_dynamic_imports: form.has_dynamic_imports,
            depends_on_types: format == Some(MarkupFormat::Vue) && tree.nodes().any(is_named_macro_type),
        }
    }
}

/// Hashes the type declarations, imports and re-exports of a file, most of which its fingerprint omits.
pub fn hash_type_declarations(path: &str, text: &str) -> Digest {
    let affects_types = |statement: &&Statement| match statement {
        Statement::ExportDeclaration(export) => export.declaration.is_typescript_syntax(),
        Statement::ExportDefaultDeclaration(export) => export.is_typescript_syntax(),
        other => other.is_module_declaration() || other.is_typescript_syntax(),
    };
    let hash = |tree: &SyntaxTree| {
        let statements = tree.program().body.iter().filter(affects_types);
        statements.map(|statement| hash_node(tree.node(statement.node_id()), |_| false)).collect()
    };
    with_file_tree(path, text, hash).unwrap_or_else(|_| Digest::hash_bytes(text))
}

/// Whether `node` is an expression body, or a statement of a block body, of a function inside `root`.
fn is_in_nested_body(node: Node, root: Node) -> bool {
    match (node.kind(), node.parent().kind()) {
        _ if node.id == root.id => false,
        // Directives also affect the code around a function.
        (AstKind::FunctionBody(_) | AstKind::Directive(_) | AstKind::EmptyStatement(_), _) => false,
        (_, AstKind::FunctionBody(_)) => node.parent().id != root.id,
        _ => node.is_function_body(),
    }
}

/// The name and signature of a top-level function that has no effect unless other code references it.
fn get_private_function<'a>(statement: &Node<'_, 'a>) -> Option<(&'a str, Digest)> {
    let function = statement.kind().as_function()?;
    if function.params.items.iter().any(|item| !item.pattern.is_binding_identifier() || item.initializer.is_some()) {
        return None;
    }
    let signature = hash_node(statement.tree.node(function.params.node_id.get()), |_| false);
    let modifiers = [function.r#async, function.generator].map(u8::from);
    Some((function.id.as_ref()?.name.as_str(), signature.chain_bytes(modifiers)))
}

/// Whether `node` is the type argument list of one of the [`TYPED_MACROS`], and references a named type.
fn is_named_macro_type(node: Node) -> bool {
    let AstKind::CallExpression(call) = node.parent().kind() else { return false };
    let is_type_name = |inner: Node| matches!(inner.kind(), AstKind::IdentifierReference(_) | AstKind::TSImportType(_));
    matches!(node.kind(), AstKind::TSTypeParameterInstantiation(_))
        && TYPED_MACROS.iter().any(|name| call.callee.is_specific_id(*name))
        && node.subtree().any(is_type_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(text: &str) -> ScriptFingerprint {
        ScriptFingerprint::compute("a.tsx", text).unwrap()
    }

    fn get_digests(text: &str) -> Vec<Digest> {
        let script = fingerprint(text);
        let mut bodies: Vec<_> = script.function_bodies.into_iter().collect();
        bodies.sort_by_key(|(span, _)| span.start);
        [script.top_level].into_iter().chain(bodies.into_iter().map(|(_, digest)| digest)).collect()
    }

    #[test]
    fn ignores_formatting_comments_and_type_declarations() {
        let formatted =
            "import a from './a';\nexport const f = (x) => ({ x, s: 'a' });\nexport const g = <p>a b {f(1)}</p>;";
        let unformatted = "\u{feff}/** Doc */ import a from \"./b\"\r\ntype T = 1\r\nexport const f = x => ({\n x, // why\n s: (\"a\"),\n})\n\
                     export const g = (<p>\n  a\n  b {f(1,)}\n</p>)";
        assert_eq!(
            (get_digests(formatted), fingerprint(formatted).whole_script),
            (get_digests(unformatted), fingerprint(unformatted).whole_script)
        );
    }

    #[test]
    fn changes_only_the_digest_of_the_edited_function() {
        let text = |inner: &str| format!("export function f() {{ return () => {inner}; }} export const g = () => 1;");
        let is_equal: Vec<_> =
            get_digests(&text("1")).iter().zip(get_digests(&text("2"))).map(|(old, new)| *old == new).collect();
        assert_eq!(is_equal, [true, true, false, true]);
    }

    #[test]
    fn hashes_a_private_function_only_where_it_is_referenced() {
        let before = get_digests("export function f() { return escape(1) } export function g() {}");
        let after =
            get_digests("export function f() { return escape(1) } export function g() {} function escape(s) {}");
        assert_eq!(before.iter().zip(after).map(|(old, new)| *old == new).collect::<Vec<_>>(), [true, false, true]);
    }

    #[test]
    fn hashes_the_markup_and_code_of_components() {
        let vue = |markup: &str, code: &str| {
            ScriptFingerprint::compute(
                "a.vue",
                &format!("<template>{markup}</template><script setup lang=ts>{code}</script>"),
            )
            .unwrap()
        };
        let original = vue("\n", "function f() { return 1 }");
        assert_eq!(original.whole_script, vue("\r\n", "\n// Why\nfunction f() {\n  return 1;\n}\n").whole_script);
        assert_eq!(original.top_level, vue("\n", "function f() { return 2 }").top_level);
        assert_ne!(original.top_level, vue("\n", "async function f() { return 1 }").top_level);
        assert_ne!(original.top_level, vue("a", "function f() { return 1 }").top_level);
        assert!(
            vue("", "defineProps<{ a: A }>()").depends_on_types && !vue("", "defineProps<{ a: 1 }>()").depends_on_types
        );
        assert_ne!(
            hash_type_declarations("a.ts", "export type A = 1"),
            hash_type_declarations("a.ts", "export type A = true")
        );
        assert_eq!(
            hash_type_declarations("a.ts", "export const a = 1"),
            hash_type_declarations("a.ts", "export const a = 2")
        );
        let svelte = |text| ScriptFingerprint::compute("a.svelte", text).unwrap().top_level;
        assert_eq!(svelte("<p a={() => b+1}>"), svelte("<p a={() => (b + 1)}>"));
        assert_ne!(svelte("<p a={() => b}>"), svelte("<p a={() => c}>"));
        assert_ne!(svelte("<p bind:a={b}>"), svelte("<p bind:a={c}>"));
    }

    #[test]
    fn distinguishes_scripts_that_behave_differently() {
        for (first, second) in [
            ("/** @jsx a */ x = <p/>", "/** @jsx b */ x = <p/>"),
            ("x = <p>a b</p>", "x = <p>a  b</p>"),
            ("(a?.b).c", "a?.b.c"),
            ("function f() { 1 } function g() { 2 }", "function f() { 2 } function g() { 1 }"),
            ("function f() {}", "async function f() {}"),
            ("(a + b) * c", "a + b * c"),
            ("new (a())", "new a()"),
            ("f(`a`)", "f`a`"),
            ("x = [a,,]", "x = [a]"),
            ("x = [,]", "x = []"),
            ("for (a;;);", "for (;a;);"),
            ("if (a); b", "if (a) b"),
            ("function f() { return\na }", "function f() { return a }"),
            ("a\n++b", "a++\nb"),
            ("class A { static; b }", "class A { static b }"),
            ("(function f() {})", "function f() {}"),
            ("x = () => ({})", "x = () => {}"),
            ("x = (async) => 1", "x = async () => 1"),
            ("('use strict')", "'use strict'"),
            ("a! = b", "a != b"),
            ("x = typeof a", "x = typeofa"),
            ("x = 'a b;'", "x = 'ab'"),
            ("x = `a ${b}`", "x = `a${b}`"),
            ("x = /a b/", "x = /ab/"),
            ("x = <p>a,</p>", "x = <p>a</p>"),
            ("x = 1", "x = 1n"),
            ("@a export class B {}", "@c export class B {}"),
            ("let a: (B | C)[]", "let a: B | C[]"),
            ("x = './a'", "x = './b'"),
            ("import a from './a'", "import a from 'a'"),
            ("type T = string; class A { @d x: T }", "type T = number; class A { @d x: T }"),
        ] {
            assert_ne!(fingerprint(first).whole_script, fingerprint(second).whole_script, "{first}");
        }
    }

    #[test]
    fn ignores_optional_punctuation_and_the_spelling_of_literals() {
        for (first, second) in [
            ("x = new A; y = new (B)<T>", "x = new A(); y = new B<T>(/* c */);"),
            ("x = typeof(a) in(b)", "x = typeof a in b"),
            ("x = 0XFF + 1_0.0 + 0xAn + '\\x41'", "x = 255 + 10 + 10n + \"A\""),
            ("f = async a => (a, b)", "f = async (a,) => ((a), b);"),
            ("a\n;[b] = c;;", "a; [b] = c"),
            ("let a: { b: 1, c(): | D | (E) }", "let a: { b: 1; c(): D | E; }"),
            ("class A { b\n c() {}; }", "class A { b; c() {} }"),
            ("switch (a) { case (b + c): d }", "switch (a) { case b + c: d; }"),
            ("function f<T,>() { 'use strict'\n x = `a\r\nb` }", "function f<T>() { \"use strict\"; x = `a\nb`; }"),
        ] {
            assert_eq!(get_digests(first), get_digests(second), "{first}");
        }
    }

    #[test]
    fn hashes_the_whole_text_of_flow_files_and_finds_their_imports() {
        let compute = |text: &str| ScriptFingerprint::compute("a.js", text).unwrap();
        for (first, second) in [
            ("function f(a: T) { return 1 }", "function f(a: T) { return 2 }"),
            ("// @flow\nf<T>((a, b))", "// @flow\nf<T>(a, b)"),
        ] {
            assert_ne!(compute(first).top_level, compute(second).top_level, "{first}");
        }
        let script = compute("import a from './a.json'; const b: B = require(\"b\"); import(/* c */ '../c')");
        assert_eq!(
            (script.relative_imports.join(" "), script.package_imports.join(" ")),
            ("./a.json ../c".into(), "b".into())
        );
        assert!(ScriptFingerprint::compute("a.json", "{}").is_none());
    }

    /// A failure means that every stored result becomes invalid.
    #[test]
    fn keeps_pinned_digest_values() {
        let text = "import a from './a'; export class B<T> { c: T[] = [1, 2n, /d/g, `e${a}`]; \
                    'f'([, g]) { for (;;) if (!g?.h) return { i() {}, j: (k) => <p l='m'>n {new K(k as T)}</p> } } }";
        assert_eq!(
            serde_json::to_string(&get_digests(text)).unwrap(),
            "[1329859470823401,1317661458573293,685750612378435,3550831245056117]"
        );
    }
}
