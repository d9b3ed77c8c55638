//! Finds the scripts of an HTML page or a Vue component.

use html5gum::{DefaultEmitter, State, Token, Tokenizer, naive_next_state};

use super::region::{CodeRegion, RegionRole, ScanResult, ScriptAttributes};

pub fn find_scripts(source: &str, is_vue: bool) -> ScanResult<Vec<CodeRegion>> {
    let mut tokens = Tokenizer::new_with_emitter(source, DefaultEmitter::<usize>::new_with_span());
    let (mut regions, mut open_script, mut open_templates) = (Vec::new(), None, Vec::new());
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag) if !tag.self_closing => {
                let mut attributes = ScriptAttributes::default();
                for (name, value) in &tag.attributes {
                    attributes.set(&String::from_utf8_lossy(name), &String::from_utf8_lossy(value));
                }
                let is_template = tag.name == b"template" && attributes.lang.as_ref().is_none_or(|lang| lang == "html");
                if is_vue && (is_template || !open_templates.is_empty()) {
                    open_templates.extend((tag.name == b"template").then_some(tag.span.start));
                    continue;
                }
                // Vue treats every other top-level block as raw text.
                if let Some(state) = if is_vue { Some(State::RawText) } else { naive_next_state(&tag.name) } {
                    tokens.set_state(state);
                }
                // StrykerJS accepts only the lowercase tag.
                let is_script = tag.name == b"script" && source[tag.span.start..].starts_with("<script");
                if is_script && attributes.has_inline_code() {
                    open_script = Some((tag.span.end, attributes));
                }
            }
            Token::EndTag(tag) => {
                open_templates.pop_if(|_| tag.name == b"template");
                let Some((start, attributes)) = open_script.take() else { continue };
                let role = if is_vue && attributes.is_setup { RegionRole::Instance } else { RegionRole::Module };
                if !source[start..tag.span.start].trim().is_empty() {
                    regions.push(attributes.into_region(start, tag.span.start, role));
                }
            }
            _ => {}
        }
    }
    match (open_script, open_templates.first()) {
        (Some((start, _)), _) => Err((start, "Unterminated script")),
        (_, Some(&start)) => Err((start, "Unterminated template")),
        _ => Ok(regions),
    }
}

#[test]
fn finds_inline_scripts_of_a_page() {
    super::region::assert_regions(
        |source| find_scripts(source, false),
        &[
            (
                "\u{feff}é\r\n<script>a</script>\r\n<p title='<script>'><script type=MODULE\r\n>b\r\n</script\r\n>",
                &["a", "b"],
            ),
            ("<script src=a.js>a</script><script type='application/json'>b</script><script> </script>", &[]),
            ("<!-- <script>a</script> --><textarea><script>b</script></textarea>", &[]),
            (
                "<script>a = '</p><script>'</script><template><script lang=ts>b</script></template>",
                &["a = '</p><script>'", "b"],
            ),
        ],
    );
}

#[test]
fn finds_top_level_scripts_of_a_vue_component() {
    super::region::assert_regions(
        |source| find_scripts(source, true),
        &[
            ("<template><Textarea>{{ a <b }}<template #c /></Textarea></template><script>a</script>", &["a"]),
            ("<script setup generic='T extends A<B>' lang=ts>a</script><docs><script>b</script></docs>", &["a"]),
            ("<template lang=pug>p <template></template><script>a</script>", &["a"]),
        ],
    );
}
