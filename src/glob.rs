//! Globs with braces and extglobs, in minimatch's syntax. No glob crate supports `!(…)`, so they compile to regexes.

use fancy_regex::Regex;

use crate::error::{Error, Result};

const MAX_PATTERN_BYTES: usize = 64 << 10;
const MAX_GROUP_DEPTH: usize = 32;
/// Each `!(…)` repeats the rest of its path segment, so it doubles the size of the regex.
const MAX_NEGATIONS_PER_SEGMENT: usize = 6;
/// The limit on the total length of a pattern's brace expansions, and on that of its regex.
const MAX_EXPANDED_BYTES: usize = 1 << 20;
const TOO_MANY_ALTERNATIVES: &str = "it has too many alternatives";

pub struct Glob(Regex);

impl Glob {
    /// Case-sensitive, with wildcards that skip dot files.
    pub fn new(pattern: &str) -> Result<Self> {
        Self::compile(pattern, "", r"(?!\.)")
    }

    /// Case-insensitive, with wildcards that match dot files.
    pub fn new_permissive(pattern: &str) -> Result<Self> {
        Self::compile(pattern, "(?i)", "")
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.0.is_match(path).unwrap_or(false)
    }

    pub fn has_wildcards(pattern: &str) -> bool {
        pattern.contains(['*', '?', '{']) || ["+(", "@(", "!("].iter().any(|extglob| pattern.contains(extglob))
    }

    /// `dot_guard` is the regex that precedes each path segment whose pattern does not start with a dot.
    fn compile(pattern: &str, flags: &str, dot_guard: &str) -> Result<Self> {
        let create_error = |cause: &str| {
            Error::Config(format!("The pattern \"{pattern:.200}\" is not a valid glob ({cause}). Fix it."))
        };
        // A name such as `@(a).ts` also matches itself.
        let mut regex = fancy_regex::escape(pattern.trim_start_matches("./")).into_owned();
        for expansion in expand_braces(pattern).map_err(|cause| create_error(&cause))? {
            if expansion.split('/').any(|segment| segment.matches("!(").count() > MAX_NEGATIONS_PER_SEGMENT) {
                return Err(create_error(&format!("a name has more than {MAX_NEGATIONS_PER_SEGMENT} negated groups")));
            }
            regex.extend(["|", &translate_path(expansion.trim_start_matches("./"), dot_guard)]);
            if regex.len() > MAX_EXPANDED_BYTES {
                return Err(create_error(TOO_MANY_ALTERNATIVES));
            }
        }
        Regex::new(&format!("{flags}^(?:{regex})$")).map(Self).map_err(|cause| create_error(&cause.to_string()))
    }
}

/// The `paths` that match `patterns`, in input order. The last matching pattern decides, and a leading `!` excludes.
pub fn filter_paths<'a>(patterns: &[String], paths: impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>> {
    let compile = |pattern: &String| Ok((Glob::new(pattern.trim_prefix('!'))?, !pattern.starts_with('!')));
    let rules: Vec<_> = patterns.iter().map(compile).collect::<Result<_>>()?;
    let find_rule = |path| rules.iter().rfind(|(glob, _)| glob.is_match(path));
    Ok(paths.filter(|path| matches!(find_rule(path), Some((_, true)))).collect())
}

/// The characters of `text` with their offsets, without each backslash and the character that it escapes.
fn list_unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    text.char_indices().filter(move |&(_, character)| {
        let was_escaped = is_escaped;
        is_escaped = character == '\\' && !was_escaped;
        !was_escaped && !is_escaped
    })
}

/// The unescaped characters of `text` with their offsets, and the number of groups that are open after each.
fn list_with_depth(text: &str, opening: &str, closing: &str) -> impl Iterator<Item = (usize, char, usize)> {
    list_unescaped(text).scan(0usize, move |depth, (offset, character)| {
        *depth = (*depth + usize::from(opening.contains(character))).saturating_sub(closing.contains(character).into());
        Some((offset, character, *depth))
    })
}

/// Splits `text` at each `separator` that is outside braces and parentheses.
pub fn split_outside_groups(text: &str, separator: char) -> Vec<&str> {
    let separators = list_with_depth(text, "{(", "})").filter(|&(_, other, depth)| other == separator && depth == 0);
    let mut start = 0;
    let ends = separators.map(|(offset, ..)| offset).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end + separator.len_utf8())..end]).collect()
}

/// The content of the balanced group at the start of `text`, and the text after it.
fn split_group<'t>(text: &'t str, opening: &str, closing: &str) -> Option<(&'t str, &'t str)> {
    text.strip_prefix(opening)?;
    let (end, ..) = list_with_depth(text, opening, closing).find(|&(.., depth)| depth == 0)?;
    Some((&text[opening.len()..end], &text[end + closing.len()..]))
}

/// The error describes the limit that `pattern` exceeds.
fn expand_braces(pattern: &str) -> Result<Vec<String>, String> {
    let is_too_deep =
        |opening, closing| list_with_depth(pattern, opening, closing).any(|(.., depth)| depth > MAX_GROUP_DEPTH);
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is longer than {} KiB", MAX_PATTERN_BYTES >> 10));
    } else if is_too_deep("{", "}") || is_too_deep("(", ")") {
        return Err(format!("it is nested more than {MAX_GROUP_DEPTH} levels deep"));
    }
    let (mut pending, mut expansions, mut total_bytes) = (vec![pattern.to_owned()], Vec::new(), 0);
    while let Some(text) = pending.pop() {
        let group = list_unescaped(&text).find_map(|(start, _)| {
            let (content, suffix) = split_group(&text[start..], "{", "}").filter(|group| group.0.contains(','))?;
            Some((&text[..start], content, suffix))
        });
        let Some((prefix, content, suffix)) = group else {
            expansions.push(text);
            continue;
        };
        for alternative in split_outside_groups(content, ',') {
            total_bytes += prefix.len() + alternative.len() + suffix.len();
            if total_bytes > MAX_EXPANDED_BYTES {
                return Err(TOO_MANY_ALTERNATIVES.to_owned());
            }
            pending.push([prefix, alternative, suffix].concat());
        }
    }
    Ok(expansions)
}

fn translate_path(pattern: &str, dot_guard: &str) -> String {
    let translate = |segment: &str| match segment {
        "**/" => format!("(?:{dot_guard}[^/]+/)*"),
        "**" => format!("(?:{dot_guard}[^/]+/)*{dot_guard}[^/]+"),
        _ => {
            let guard = if segment.starts_with('.') { "" } else { dot_guard };
            let separator = if segment.ends_with('/') { "/" } else { "" };
            format!("{guard}{}{separator}", translate_segment(segment.trim_suffix('/')))
        }
    };
    pattern.split_inclusive('/').map(translate).collect()
}

fn translate_segment(mut rest: &str) -> String {
    let mut regex = String::new();
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        regex += &match character {
            '?' | '*' | '+' | '@' | '!' if let Some((content, suffix)) = split_group(rest, "(", ")") => {
                rest = suffix;
                let choices = Vec::from_iter(split_outside_groups(content, '|').into_iter().map(translate_segment));
                match character {
                    '!' => format!("(?!(?:{}){}(?:/|$))[^/]*", choices.join("|"), translate_segment(suffix)),
                    // A regex cannot repeat an empty group.
                    _ if choices.iter().all(String::is_empty) => String::new(),
                    '@' => format!("(?:{})", choices.join("|")),
                    quantifier => format!("(?:{}){quantifier}", choices.join("|")),
                }
            }
            '[' if let Some((end, _)) = list_unescaped(rest).find(|&(offset, other)| other == ']' && offset > 0) => {
                let class = &rest[..end];
                rest = &rest[end + 1..];
                // A route parameter such as `[id]` also matches itself.
                format!(r"(?:\[{}\]{})", fancy_regex::escape(class), translate_class(class).unwrap_or_default())
            }
            '\\' if let Some(escaped) = rest.chars().next() => {
                rest = &rest[escaped.len_utf8()..];
                escape_character(escaped)
            }
            '*' if regex.ends_with("[^/]*") => String::new(),
            '*' => "[^/]*".to_owned(),
            '?' => "[^/]".to_owned(),
            _ => escape_character(character),
        };
    }
    regex
}

fn escape_character(character: char) -> String {
    fancy_regex::escape(&character.to_string()).into_owned()
}

/// The regex alternative for the content of `[…]`, or `None` if it has no members. A reversed range is empty.
fn translate_class(class: &str) -> Option<String> {
    let (negation, members) = class.strip_prefix(['!', '^']).map_or(("", class), |members| ("^", members));
    let (characters, mut ranges) = (Vec::from_iter(members.chars()), String::new());
    let mut rest = &characters[..];
    while let ['\\', first @ last, tail @ ..] | [first, '-', last, tail @ ..] | [first @ last, tail @ ..] = rest {
        ranges.extend((first <= last).then(|| format!(r"\x{{{:x}}}-\x{{{:x}}}", *first as u32, *last as u32)));
        rest = tail;
    }
    (!ranges.is_empty()).then(|| format!("|(?!/)[{negation}{ranges}]"))
}

#[test]
fn matches_wildcards_classes_braces_and_extglobs() {
    let sources = "{src,lib}/**/!(*.+(s|S)pec|*.+(t|T)est).+(js|ts|jsx)";
    for (pattern, path, expected) in [
        (sources, "src/a.ts", true),
        (sources, "lib/deep/größe 🙂.js", true),
        (sources, "src/a.spec.ts", false),
        (sources, "src/a.Test.jsx", false),
        (sources, "src/contest.js", true),
        (sources, "src/.hidden/a.js", false),
        ("./lib/[0-5]*.js", "lib/4array.js", true),
        ("lib/[!0-5]*.js", "lib/4array.js", false),
        ("pages/[id].ts", "pages/[id].ts", true),
        ("app/(auth)/*.ts", "app/(auth)/page.ts", true),
        ("app/(shop)/[user-id]/*.ts", "app/(shop)/[user-id]/page.ts", true),
        ("app/**/[[...slug]].ts", "app/a/[[...slug]].ts", true),
        (r"pages/\[id\].ts", "pages/[id].ts", true),
        (r"pages/\[id\].ts", "pages/i.ts", false),
        (r"{a\,b,c}.js", "a,b.js", true),
        ("a[+-9]b", "a/b", false),
        ("src/*.(js|ts)", "src/a.js", false),
        ("src/*.js", "src/a/b.js", false),
        ("{a/**,b}.@(js|ts)", "a/x.ts", true),
        ("{a,{b,c}}?(x).js", "cx.js", true),
        ("../src/**", "../src/a/b.js", true),
    ] {
        assert_eq!(Glob::new(pattern).unwrap().is_match(path), expected, "{pattern} on {path}");
    }
}

#[test]
fn the_last_matching_pattern_decides() {
    let patterns = ["*.js", "!a*", "ab.js"].map(String::from);
    assert_eq!(filter_paths(&patterns, ["b.js", "a.js", "ab.js", "c.ts"].into_iter()).unwrap(), ["b.js", "ab.js"]);
}

#[test]
fn rejects_patterns_that_exceed_a_limit() {
    for (pattern, cause) in [
        ("{a,b}".repeat(40), "too many alternatives"),
        ("@(".repeat(5_000) + &")".repeat(5_000), "nested more than 32"),
        ("!(a)".repeat(40), "more than 6 negated groups"),
        ("a".repeat(70_000), "longer than 64 KiB"),
    ] {
        assert!(Glob::new(&pattern).err().unwrap().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn compiles_any_text_to_a_glob_that_matches_the_text() {
    let fragments = Vec::from_iter(r"( ) { } [ ] | , * ** ? + @ ! ^ - \ / . $ && a z é 🙂 !( @( *( [! [:".split(' '));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let text: String = (0..random.usize(1..9)).filter_map(|_| random.choice(&fragments).copied()).collect();
        let glob = Glob::new(&text).unwrap_or_else(|error| panic!("{error}"));
        assert!(glob.is_match(text.trim_start_matches("./")), "{text}");
        assert_eq!(split_outside_groups(&text, ',').join(","), text);
    }
}

#[test]
fn matches_a_path_with_any_pattern_that_is_derived_from_it() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let (mut path, mut pattern) = ("x".to_owned(), "x".to_owned());
        for _ in 0..random.usize(1..6) {
            let character = random.choice(Vec::from_iter(r"ab(){}[]|,*?+@!^-\$é".chars())).unwrap();
            let (name, part) = match random.usize(..8) {
                0 => (character.to_string(), "?".to_owned()),
                1 => (character.to_string().repeat(random.usize(..3)), "*".to_owned()),
                2 => (character.to_string(), format!(r"{{y,\{character}}}")),
                3 => (character.to_string(), format!(r"@(\{character}|y)")),
                4 => (character.to_string(), format!(r"[y\{character}]")),
                5 => (character.to_string(), "[!x-z]".to_owned()),
                6 => (format!("/{}x", "d/".repeat(random.usize(..3))), "/**/x".to_owned()),
                _ => (character.to_string(), format!(r"\{character}")),
            };
            (path, pattern) = (path + &name, pattern + &part);
        }
        let glob = Glob::new(&format!("{pattern}.js")).unwrap();
        assert!(glob.is_match(&format!("{path}.js")), "{pattern} on {path}");
        assert!(!glob.is_match(&format!("{path}.ts")) && !glob.is_match(&format!("y{path}.js")), "{pattern} on {path}");
    }
}
