//! Finds the scripts of a Svelte component, and the template expressions that StrykerJS mutates.
//!
//! An HTML tokenizer cannot do this, because an expression in any position can contain `>` and quotes.

use oxc_syntax::identifier::is_identifier_part;

use super::region::{CodeRegion, RegionRole, ScanResult, ScriptAttributes};
use crate::syntax::parser::find_expression_error;

const VOID_ELEMENTS: &[&str] =
    &["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"];
const UNMUTATED_DIRECTIVES: &[&str] = &["animate", "bind", "class", "in", "let", "out", "transition", "use"];

pub fn find_regions(source: &str) -> ScanResult<Vec<CodeRegion>> {
    let mut scanner = Scanner { source, offset: 0, open_elements: Vec::new(), regions: Vec::new() };
    while let Some(next) = scanner.rest().find(['<', '{']) {
        scanner.offset += next;
        if scanner.consume("{") {
            scanner.scan_tag()?;
        } else if scanner.open_elements.last() == Some(&"textarea") && !scanner.rest().starts_with("</textarea") {
            scanner.offset += 1;
        } else if scanner.consume("<!--") {
            scanner.skip_past("-->", "Unterminated comment")?;
        } else if scanner.consume("</") {
            let name = scanner.read_name();
            scanner.close_element(name);
        } else {
            scanner.scan_element()?;
        }
    }
    Ok(scanner.regions)
}

struct Scanner<'s> {
    source: &'s str,
    offset: usize,
    /// The names of the open elements, and `#` for each open block.
    open_elements: Vec<&'s str>,
    regions: Vec<CodeRegion>,
}

impl<'s> Scanner<'s> {
    fn rest(&self) -> &'s str {
        &self.source[self.offset..]
    }

    fn consume(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.offset += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'s str {
        let taken = self.rest().split(is_end).next().unwrap_or_default();
        self.offset += taken.len();
        taken
    }

    fn skip_whitespace(&mut self) {
        self.take_until(|next| !next.is_whitespace());
    }

    /// Advances past the next `end` and returns its offset. Fails with `message` if there is none.
    fn skip_past(&mut self, end: &str, message: &'static str) -> ScanResult<usize> {
        self.offset += self.rest().find(end).ok_or((self.offset, message))? + end.len();
        Ok(self.offset - end.len())
    }

    fn read_name(&mut self) -> &'s str {
        self.take_until(|next| next.is_whitespace() || "/>=".contains(next))
    }

    /// Also closes the elements whose end tags are omitted.
    fn close_element(&mut self, name: &str) {
        let index = self.open_elements.iter().rposition(|open| *open == name);
        self.open_elements.truncate(index.unwrap_or(usize::MAX));
    }

    fn scan_element(&mut self) -> ScanResult {
        self.offset += 1;
        let name = self.read_name();
        let is_top_level = self.open_elements.is_empty() && ["script", "style"].contains(&name);
        let mut attributes = ScriptAttributes::default();
        let is_empty = loop {
            self.skip_whitespace();
            if self.consume("/>") {
                break true;
            } else if self.consume(">") {
                break VOID_ELEMENTS.contains(&name) || name.starts_with('!');
            } else if self.consume("//") {
                self.take_until(|next| next == '\n');
            } else if self.consume("/*") {
                self.skip_past("*/", "Unterminated comment")?;
            } else if self.consume("{") {
                self.skip_whitespace();
                _ = self.consume("...") || self.consume("@attach");
                self.scan_expression(None)?;
            } else {
                self.scan_attribute(name, is_top_level, &mut attributes)?;
            }
        };
        match name {
            _ if is_empty => {}
            "style" => _ = self.skip_past("</style", "Unterminated style")?,
            "script" => {
                let (start, end) = (self.offset, self.skip_past("</script", "Unterminated script")?);
                let role = match () {
                    _ if !is_top_level => RegionRole::Rendered,
                    _ if attributes.is_module => RegionRole::Module,
                    _ => RegionRole::Instance,
                };
                if is_top_level || attributes.has_inline_code() {
                    self.regions.push(attributes.into_region(start, end, role));
                }
            }
            _ => self.open_elements.push(name),
        }
        Ok(())
    }

    /// Braces are literal in the attributes of a top-level `<script>` or `<style>`.
    fn scan_attribute(&mut self, element: &str, is_top_level: bool, attributes: &mut ScriptAttributes) -> ScanResult {
        let name = self.read_name();
        if name.is_empty() {
            return Err((self.offset, "Expected an attribute or the end of the tag"));
        }
        let role = match (element, name) {
            ("svelte:options", _) => Some(RegionRole::Option),
            ("svelte:component" | "svelte:element", "this") => None,
            _ if name.split_once(':').is_some_and(|(prefix, _)| UNMUTATED_DIRECTIVES.contains(&prefix)) => None,
            _ => Some(RegionRole::Expression),
        };
        self.skip_whitespace();
        let mut value = "";
        if self.consume("=") {
            self.skip_whitespace();
            let quote = ["\"", "'"].into_iter().find(|quote| self.consume(quote));
            let is_end = |rest: &str| match quote {
                Some(quote) => rest.starts_with(quote),
                None => rest.starts_with("/>") || rest.starts_with(|next: char| next.is_whitespace() || next == '>'),
            };
            let start = self.offset;
            while !is_end(self.rest()) {
                let next = self.rest().chars().next().ok_or((start, "Unterminated value"))?;
                self.offset += next.len_utf8();
                if next == '{' && !is_top_level {
                    self.scan_expression(role)?;
                }
            }
            value = &self.source[start..self.offset];
            self.offset += quote.map_or(0, str::len);
        }
        attributes.set(name, value);
        Ok(())
    }

    /// Scans the tag that follows a `{` in text content.
    fn scan_tag(&mut self) -> ScanResult {
        let start = self.offset;
        self.skip_whitespace();
        let is_comment = self.rest().starts_with("/*") || self.rest().starts_with("//");
        let sigil = ["#", ":", "@", "/"].into_iter().find(|sigil| !is_comment && self.consume(sigil));
        let word_start = self.offset;
        let word = self.take_until(|next| !is_identifier_part(next));
        self.skip_whitespace();
        match sigil {
            Some("#") => self.open_elements.push("#"),
            Some("/") => self.close_element("#"),
            _ => {}
        }
        match (sigil, word) {
            (Some("#"), "if" | "key") | (Some("@"), "html") => self.scan_expression(Some(RegionRole::Expression)),
            (Some(":"), "else") if self.consume("if") => self.scan_expression(Some(RegionRole::Expression)),
            (Some("@"), "render") => self.scan_expression(None),
            (Some("#"), "await" | "each") => {
                let (start, parsed) = (self.offset, &self.source[self.offset..self.find_expression_end()]);
                self.offset += if word == "each" { find_list_length(parsed) } else { parsed.len() };
                self.push_region(Some(RegionRole::Expression), start);
                self.skip_past_unnested('}')
            }
            (Some("@"), "const") | (None, "const" | "let") => {
                self.skip_past_unnested('=')?;
                self.offset = self.find_expression_end();
                self.push_region(sigil.map(|_| RegionRole::Declaration), word_start);
                self.skip_past_unnested('}')
            }
            (Some(_), _) => self.skip_past_unnested('}'),
            (None, _) => {
                self.offset = start;
                self.scan_expression(Some(RegionRole::Expression))
            }
        }
    }

    fn find_expression_end(&self) -> usize {
        find_expression_error(self.rest()).map_or(self.source.len(), |length| self.offset + length)
    }

    /// Records the code from `start` to the current offset, unless `role` is `None`.
    fn push_region(&mut self, role: Option<RegionRole>, start: usize) {
        self.regions.extend(role.map(|role| ScriptAttributes::default().into_region(start, self.offset, role)));
    }

    /// Scans an expression and its closing `}`. If `role` is `None`, no region is recorded.
    fn scan_expression(&mut self, role: Option<RegionRole>) -> ScanResult {
        let start = self.offset;
        self.offset = self.find_expression_end();
        self.push_region(role, start);
        if self.consume("}") { Ok(()) } else { Err((self.offset, "Expected the end of the expression")) }
    }

    /// Advances past the next `end` that is outside brackets and quotes.
    fn skip_past_unnested(&mut self, end: char) -> ScanResult {
        let (mut depth, mut quote, mut is_escaped) = (0, None, false);
        let is_end = |next: char| {
            match (quote, next) {
                (Some(_), _) if is_escaped || next == '\\' => is_escaped = !is_escaped,
                (Some(open), _) => quote = (next != open).then_some(open),
                _ if next == end && depth == 0 => return true,
                (_, '"' | '\'' | '`') => quote = Some(next),
                (_, '{' | '[' | '(') => depth += 1,
                (_, '}' | ']' | ')') => depth -= 1,
                _ => {}
            }
            false
        };
        self.offset += 1 + self.rest().find(is_end).ok_or((self.offset, "Unterminated tag"))?;
        Ok(())
    }
}

/// The length of the list expression in `parsed`, which includes the `as item, index` of an `each` block because that
/// is valid TypeScript too.
fn find_list_length(parsed: &str) -> usize {
    let keywords = parsed.rmatch_indices("as").filter(|&(start, _)| {
        !parsed[..start].ends_with(is_identifier_part) && !parsed[start + 2..].starts_with(is_identifier_part)
    });
    let mut ends = keywords.chain(parsed.match_indices(',')).map(|(offset, _)| offset);
    ends.find(|&end| find_expression_error(&format!("({})", &parsed[..end])).is_none()).unwrap_or(parsed.len())
}

#[test]
fn finds_scripts_and_mutated_template_expressions() {
    super::region::assert_regions(
        find_regions,
        &[
            (
                "{a}{b > '}' ? `${c}}` : /}/}<!-- {d} --><style>p { color: red }</style>",
                &["a", "b > '}' ? `${c}}` : /}/"],
            ),
            (
                "<p {a} {...b} c={d} e=\"f {\"g\"}\" on:h={() => i > 1} style:j={k} bind:l={m} class:n={o}/>",
                &["d", "\"g\"", "() => i > 1", "k"],
            ),
            (
                "{#if a}{:else if b}{:else}{@html c}{/if}{#key d}{@render e({ f })}{@debug g}{/key}",
                &["a", "b", "c", "d"],
            ),
            (
                "{#each a as { b = '}' }, i (c(b))}{/each}{#each d as T[] as e}{/each}{#each f(g, h), i}{/each}",
                &["a", "d as T[]", "f(g, h)"],
            ),
            ("{#await a then { b }}{:catch c}{/await}{#snippet d({ e = 1 })}{f}{/snippet}", &["a", "f"]),
            (
                "{#if a}{@const { b = 1 }: T = c(/'/)}{const d = e}{letter}{/if}",
                &["a", "const { b = 1 }: T = c(/'/)", "letter"],
            ),
            (
                "<script generics=\"T extends { a: B<C> }\">a</script><textarea><p>{b}</textarea><br><script module>c</script>",
                &["a", "b", "c"],
            ),
            ("<svelte:head><script type=\"application/ld+json\">{a}</script><script src={b} /></svelte:head>", &["b"]),
            ("<svelte:element this={a} // it's {b}\n c={/* } */ d} />", &["/* } */ d"]),
        ],
    );
}
