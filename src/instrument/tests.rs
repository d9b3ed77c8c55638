use super::*;
use crate::model::{Location, Mutant, Placement, Position};

fn try_instrument(path: &str, text: &str, ranges: Option<Vec<Location>>) -> Result<MutatedFile> {
    let file = SourceFile { path: path.to_owned(), text: text.to_owned(), ranges };
    Ok(instrument(vec![file], &InstrumentOptions::default())?.files.remove(0))
}

pub fn instrument_text(path: &str, text: &str) -> MutatedFile {
    try_instrument(path, text, None).unwrap()
}

pub fn is_switched(mutant: &Mutant) -> bool {
    matches!(mutant.placement, Placement::Switch { .. })
}

fn get_ignore_reasons(text: &str) -> Vec<Option<String>> {
    instrument_text("a.js", text).mutants.into_iter().map(|mutant| mutant.ignore_reason).collect()
}

#[test]
fn numbers_mutants_across_files_and_skips_ids_of_discarded_calls() {
    let file = |path: &str| SourceFile { path: path.to_owned(), text: "f('x'); g();".to_owned(), ranges: None };
    let output = instrument(vec![file("a.js"), file("b.js")], &InstrumentOptions::default()).unwrap();
    let ids: Vec<_> = output.files.iter().flat_map(|file| &file.mutants).map(|mutant| mutant.id).collect();
    assert_eq!(ids, [1, 2, 4, 5]);
}

#[test]
fn applies_disable_and_restore_directives() {
    let reason = |text: &str| Some(text.to_owned());
    let text = "// Stryker disable all: noise\na = true\n/* Stryker restore booleanliteral */ b = [true]";
    assert_eq!(get_ignore_reasons(text), [reason("noise"), reason("noise"), None]);
    let text = "// Stryker disable next-line BooleanLiteral\na = true\nb = true";
    assert_eq!(get_ignore_reasons(text), [reason("Ignored using a comment"), None]);
    assert_eq!(get_ignore_reasons("/** Stryker disable all */ a = true"), [None]);
    assert_eq!(get_ignore_reasons("x = a\n// Stryker disable all\n.b(true)"), [None]);
    assert_eq!(get_ignore_reasons("let [\n// Stryker disable all\n, a = true] = b"), [None]);
}

#[test]
fn mutates_only_nodes_contained_in_a_range() {
    let range = Location { start: Position { line: 2, column: 1 }, end: Position { line: 2, column: u32::MAX } };
    let file = try_instrument("a.js", "function f() {\n  return a + b\n}\nx = true", Some(vec![range])).unwrap();
    assert_eq!(file.mutants.iter().map(|mutant| &mutant.replacement).collect::<Vec<_>>(), ["a - b"]);
}

#[test]
fn preserves_shebang_pragmas_and_line_numbers() {
    let text = "#!/usr/bin/env node\n// @flow\nconst a = b(`x\ny`, () => {\n  c() // why\n}) && d\nmark()\n";
    let file = instrument_text("a.js", text);
    let schemata = file.schemata.unwrap();
    assert!(schemata.starts_with("#!/usr/bin/env node\n// @flow\n"));
    assert_eq!(schemata.lines().position(|line| line.contains("mark()")), Some(6));
    assert!(file.mutants.iter().all(is_switched));
}

#[test]
fn inserts_switches_in_every_script_type() {
    for (path, text) in [
        ("a.cjs", "with (a) { b = 010 + 1 }\nif (c) return"),
        ("a.cjs", "import a from 'a'; export const b = a + 1"),
        ("a.mjs", "export default await f('x'); seen[key.trim()] = 1; rows.filter(ok)[0].done = true"),
        ("a.js", "x = a && <p id=\"i\">\n  one\n  two {b ? 'c' : ''}\n</p>"),
        ("a.tsx", "class B extends A { n = 1; constructor(private id: string) { check(id); super() } }"),
        ("a.ts", "user?.name!.trim(); x = a || ((b: { c: 1\n d: 2 }) => { type T = 1\n return b })"),
    ] {
        let file = instrument_text(path, text);
        assert!(!file.mutants.is_empty() && file.mutants.iter().all(is_switched), "{text}");
    }
}

#[test]
fn keeps_other_switches_when_a_mutant_cannot_be_switched() {
    for text in [
        "if (a) { var b = 1 } x = b + 1",
        "jest.mock('a'); x = b + 1",
        "x = { [key]: () => 1 }",
        r"x = { '\ud800': () => 1 }",
        "x = a && tag`one\ntwo`",
        "class A extends B { f() { return super.trim() + 1 } }",
    ] {
        let mutants = instrument_text("a.js", text).mutants;
        assert!(mutants.iter().any(is_switched) && !mutants.iter().all(is_switched), "{text}");
    }
}

#[test]
fn generates_schemata_of_linear_size() {
    let get_size = |text: String| instrument_text("a.js", &text).schemata.unwrap().len();
    let nested = |depth: usize| format!("{}x{}", "x?.map(x => ".repeat(depth), ")".repeat(depth));
    let cases = |count| {
        format!("switch (a) {{ {} }}", (0..count).map(|index| format!("case {index}: f(a + 1);")).collect::<String>())
    };
    assert!(get_size(nested(20)) < 3 * get_size(nested(10)));
    assert!(get_size(cases(500)) < 3 * get_size(cases(250)));
    let large_file = instrument_text("a.js", &"x = a + 1;\n".repeat(20_000));
    assert_eq!(large_file.mutants.iter().filter(|mutant| is_switched(mutant)).count(), 20_000);
}

#[test]
fn switches_every_mutant_of_a_long_chain_in_linear_size() {
    for link in [" + a", " || a === 1", ".trim()"] {
        let instrument_chain = |length| instrument_text("a.js", &format!("x = a{}", link.repeat(length)));
        let [short, long] = [400, 800].map(instrument_chain);
        assert!(long.mutants.iter().all(is_switched), "{link}");
        assert!(10 * long.schemata.unwrap().len() < 22 * short.schemata.unwrap().len(), "{link}");
    }
}

#[test]
fn leaves_mutants_to_source_edits_where_switches_would_be_too_deep_or_too_large() {
    let nested = instrument_text("a.js", &format!("x = {}a{}", "[".repeat(1_900), "]".repeat(1_900)));
    assert_eq!(nested.mutants.iter().filter(|mutant| is_switched(mutant)).count(), 100);
    let large = instrument_text("a.js", &format!("x = /{}/; y = a + b", "abcdefghijk+".repeat(1_500)));
    assert!(large.mutants.iter().all(|mutant| is_switched(mutant) == (mutant.mutator != "Regex")));
    assert!(large.mutants.iter().all(|mutant| mutant.placement.switch_index().is_some()));
}

#[test]
fn rejects_input_that_exceeds_a_limit() {
    let get_error = |text: String| try_instrument("a.js", &text, None).unwrap_err().to_string();
    assert!(get_error(" ".repeat(5 << 20)).contains("larger than 4 MiB"));
    assert!(get_error("x = true;".repeat(200_001)).contains("more than 200000 mutants"));
    let message = get_error(format!("\nx = /{}/", "a+".repeat(60_000)));
    assert!(message.contains("a.js:2 has a regular expression that is longer than 32 KiB"), "{message}");
    assert!(get_error(format!("new RegExp('{}')", "a+".repeat(2_001))).contains("more than 2000 mutants"));
    assert!(get_error(format!("a{}", format!(" + {}", "a".repeat(2_000)).repeat(1_900))).contains("more than 64 MiB"));
    for opener in ["(", "!", "a => ", "a + ", "if (a) ", "a ? b : "] {
        assert!(get_error(opener.repeat(100_000) + "a").contains("nested more than"), "{opener}");
    }
    assert!(get_error("[".repeat(9_000) + &"]".repeat(9_000)).contains("nested more than"));
}

#[test]
fn reports_syntax_errors_with_position_and_code_frame() {
    let message = try_instrument("src/a.js", "let a\nlet b = ;\n", None).unwrap_err().to_string();
    assert!(message.contains("src/a.js:2:9") && message.contains("let b = ;"), "{message}");
}

#[test]
fn reports_mutant_positions_relative_to_the_document() {
    let describe_mutants = |path, text| -> Vec<_> {
        let describe = |Mutant { id, location: Location { start, .. }, replacement, .. }| {
            (id, start.line, start.column, replacement)
        };
        instrument_text(path, text).mutants.into_iter().map(describe).collect()
    };
    let expected = |id, line, column, replacement: &str| (id, line, column, replacement.to_owned());
    assert_eq!(describe_mutants("a.html", "<p>🙂</p>\r\n<script>f()</script>"), [expected(0, 2, 9, ";")]);
    assert_eq!(
        describe_mutants("a.svelte", "é{f()}{'a'}<script module>a = true</script>"),
        [expected(0, 1, 31, "false"), expected(1, 1, 3, "void 0")]
    );
    assert_eq!(describe_mutants("a.svelte", "{() => { if (a()) b?.c() }}").len(), 4);
    let file = instrument_text("a.svelte", "{a().b}");
    assert_eq!(file.apply_edit(&file.mutants[0]), "{(void 0).b}");
}

#[test]
fn ends_directives_at_the_end_of_their_script() {
    let text = "<script>// hotmut disable all\na = true</script>{true}{/* Stryker disable all */ true}{true}";
    let ignored: Vec<_> =
        instrument_text("a.svelte", text).mutants.iter().map(|mutant| mutant.ignore_reason.is_some()).collect();
    assert_eq!(ignored, [true, false, true, false]);
}

#[test]
fn mutates_or_rejects_malformed_documents_without_panicking() {
    let message = try_instrument("a.svelte", "<p>\n{a b}</p>", None).unwrap_err().to_string();
    assert!(message.contains("a.svelte:2:4") && message.contains("{a b}</p>"), "{message}");
    let fragments = [
        "<script>",
        "<script setup lang=ts>",
        "<script module>",
        "</script>",
        "<template>",
        "</template>",
        "<p a=",
        ">",
        "{",
        "}",
        "{#each a as ",
        "{@const ",
        "{/each}",
        "{a + 1}",
        "a = !b",
        "defineProps([a])",
        "$: ",
        "\"",
        "`",
        "/*",
        "//",
        "(",
        ")",
        "é",
        "🙂",
        "\r\n",
        "<!--",
        "-->",
        " ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut mutated_count = 0;
    for path in ["a.html", "a.vue", "a.svelte"].repeat(3_000) {
        let text: String = (0..random.usize(..9)).filter_map(|_| random.choice(fragments)).collect();
        match try_instrument(path, &text, None) {
            Ok(file) => mutated_count += usize::from(file.schemata.is_some()),
            Err(error) => assert!(error.to_string().starts_with(&format!("Cannot parse {path}:")), "{text}: {error}"),
        }
    }
    assert!(mutated_count > 100, "{mutated_count}");
}

#[test]
fn exposes_only_variables_that_outlive_a_test() {
    let code = "const fs = require('fs'); let count = 0, fresh; beforeEach(() => { fresh = 1 });\n\
                function make() { const kept = [], local = 1; return () => kept }";
    let exposed = expose_scopes("a.js", code, false).unwrap();
    assert!(exposed.contains("add(()=>[count,make]") && exposed.contains("add(()=>[kept]"), "{exposed}");
}

#[test]
fn registers_catch_parameter_with_catch_block() {
    let exposed = expose_scopes("a.js", "try {} catch (error) { const code = 1 }", false).unwrap();
    assert!(exposed.contains("add(()=>[error,code]") && !exposed.contains("WeakMap"), "{exposed}");
}

#[test]
fn exposes_scopes_of_module_syntax_loaded_as_commonjs() {
    assert!(expose_scopes("a.js", "export let count = 0", false).unwrap().contains("add(()=>[count]"));
}

#[test]
fn infers_function_names_from_numeric_keys_as_javascript_does() {
    assert!(instrument_text("a.js", "x = { 1e21: () => 1 }").schemata.unwrap().contains(r#"{["1e+21"]:() => 1}"#));
}

#[test]
fn locates_and_switches_mutants_in_the_real_text_of_a_flow_file() {
    use FlowSpanKind::*;
    let text = "f()\ntype É = 1\nlet a: A\nconst g = <T>(b: B) => (b: C) + 1";
    let parts = [
        ("type É = 1", Declaration),
        (": A", FinalAnnotation),
        ("<T>(", ArrowStart),
        (": B", Annotation),
        (": C", Annotation),
    ];
    let spans = parts
        .map(|(part, kind)| text.find(part).map(|start| FlowSpan { start, end: start + part.len(), kind }).unwrap());
    let options = InstrumentOptions { flow_spans: [("a.js".to_owned(), spans.to_vec())].into(), ..Default::default() };
    let source = SourceFile { path: "a.js".to_owned(), text: text.to_owned(), ranges: None };
    let file = instrument(vec![source], &options).unwrap().files.remove(0);
    let edits = file.mutants.iter().map(|mutant| (&text[mutant.span.clone()], mutant.edit.as_str()));
    let expected = [("f()", ";"), ("<T>(b: B) => (b: C) + 1", "() => undefined"), ("(b: C) + 1", "b - 1")];
    assert_eq!(Vec::from_iter(edits), expected);
    assert!(file.mutants.iter().all(is_switched) && file.source == text);
    assert!(file.schemata.unwrap().contains("\ntype É = 1\nlet a: A\nconst g = "));
}
