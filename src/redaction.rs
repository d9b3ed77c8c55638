//! Replaces the values of environment variables and of entries in env files with their names.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use fancy_regex::Regex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::project::{Project, is_env_file};
use crate::syntax::is_module;

/// A variable whose name contains one of these is a secret.
const SECRET_WORDS: &[&str] = &["PASS", "PWD", "SECRET", "TOKEN", "KEY", "CREDENTIAL"];
/// Values that are not secret and often occur in messages, separated by spaces.
const COMMON_VALUES: &str = "admin default development disabled enabled example false localhost none null password \
    postgres production root runner secret staging test testing token true undefined user 0.0.0.0 127.0.0.1";
const MIN_SECRET_LENGTH: usize = 4;
const MIN_VALUE_LENGTH: usize = 6;
/// Messages and mutants truncate values, so any substring of a secret with this length is redacted. A shorter
/// alphabetic value is redacted only where it is not part of a longer word.
const FRAGMENT_LENGTH: usize = 12;
/// The characters that `encodeURIComponent` encodes.
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// The password in a URL, or else the whole value of a variable whose `name` marks it as a secret.
pub fn find_secret<'v>(name: &str, value: &'v str) -> Option<&'v str> {
    let url_password = value.split_once("://").and_then(|(_, rest)| Some(rest.rsplit_once('@')?.0.split_once(':')?.1));
    url_password.or(SECRET_WORDS.iter().any(|word| name.to_uppercase().contains(word)).then_some(value))
}

struct Variable {
    name: String,
    value: String,
    is_secret: bool,
    /// Whether the project's code also contains `value`, so that messages quote it regardless.
    is_in_code: OnceLock<bool>,
}

#[derive(Default)]
pub struct Redactor {
    variables: Vec<Variable>,
    /// The automaton, and the index in `variables` for each of its patterns. It is built lazily, because most runs have
    /// no failure to redact before the first mutant.
    searcher: OnceLock<Option<(AhoCorasick, Vec<usize>)>>,
    code_paths: Vec<PathBuf>,
}

impl Redactor {
    pub fn for_project(project: &Project) -> Self {
        let environment = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
        let filter_files = |is_selected: fn(&str) -> bool| project.files.iter().filter(move |path| is_selected(path));
        let env_files = filter_files(|path| path.contains("env") && is_env_file(Path::new(path)));
        let entries = env_files.flat_map(|path| parse_env_file(&read_text(&project.directory.join(path))));
        let code_files = filter_files(|path| is_module(path) || path.ends_with("package.json"));
        Self::new(environment.chain(entries), code_files.map(|path| project.directory.join(path)).collect())
    }

    fn new(entries: impl Iterator<Item = (String, String)>, code_paths: Vec<PathBuf>) -> Self {
        let mut variables = Vec::new();
        for (name, value) in entries {
            // Stack traces quote such paths.
            if Path::new(&value).is_absolute() && Path::new(&value).exists() {
                continue;
            }
            let secret = find_secret(&name, &value);
            let whole_value = (secret != Some(&value)).then_some((value.as_str(), false));
            for (text, is_secret) in whole_value.into_iter().chain(secret.map(|secret| (secret, true))) {
                let min_length = if is_secret { MIN_SECRET_LENGTH } else { MIN_VALUE_LENGTH };
                let is_common = COMMON_VALUES.split(' ').any(|common| common.eq_ignore_ascii_case(text));
                if text.trim().chars().count() >= min_length && !is_common {
                    let (name, value) = (name.clone(), text.to_owned());
                    variables.push(Variable { name, value, is_secret, is_in_code: OnceLock::new() });
                }
            }
        }
        Self { variables, searcher: OnceLock::new(), code_paths }
    }

    /// Replaces each value in `text` with `${NAME}`.
    pub fn redact(&self, text: &str) -> String {
        self.replace_values(text, |variable| {
            let is_in_code = || self.code_paths.iter().any(|path| read_text(path).contains(&variable.value));
            variable.is_secret || !variable.is_in_code.get_or_init(is_in_code)
        })
    }

    /// Replaces only secrets. A test name must not depend on other variables, such as a branch name.
    pub fn redact_secrets(&self, text: &str) -> String {
        self.replace_values(text, |variable| variable.is_secret)
    }

    fn replace_values(&self, text: &str, is_redacted: impl Fn(&Variable) -> bool) -> String {
        let Some((searcher, variable_indexes)) = self.searcher.get_or_init(|| self.build_searcher()) else {
            return String::new();
        };
        let is_in_word = |range: &Range<usize>| {
            let (before, after) = (&text.as_bytes()[..range.start], &text.as_bytes()[range.end..]);
            // An escape such as `\n` or `%3A` separates words too.
            let follows_escape = matches!(before, [.., b'\\', _] | [.., b'%', _, _]);
            let mut neighbors = before.last().filter(|_| !follows_escape).into_iter().chain(after.first());
            range.len() < FRAGMENT_LENGTH && neighbors.any(u8::is_ascii_alphabetic)
        };
        let is_word = |value: &str| value.bytes().all(|byte| byte.is_ascii_alphabetic());
        let mut matches: Vec<_> = searcher
            .find_overlapping_iter(text)
            .map(|occurrence| (occurrence.range(), &self.variables[variable_indexes[occurrence.pattern().as_usize()]]))
            .filter(|(range, variable)| !(is_word(&variable.value) && is_in_word(range)) && is_redacted(variable))
            .collect();
        matches.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut result, mut position) = (String::new(), 0);
        for (range, variable) in matches {
            if range.start >= position {
                result.extend([&text[position..range.start], "${", &variable.name, "}"]);
            }
            position = position.max(range.end);
        }
        result + &text[position..]
    }

    fn build_searcher(&self) -> Option<(AhoCorasick, Vec<usize>)> {
        let list_patterns = |(index, variable)| list_encodings(variable).into_iter().map(move |text| (text, index));
        let (patterns, indexes): (Vec<_>, _) = self.variables.iter().enumerate().flat_map(list_patterns).unzip();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA));
        Some((builder.build(patterns).ok()?, indexes))
    }
}

/// The forms in which a message may quote a value.
fn list_encodings(Variable { value, is_secret, .. }: &Variable) -> Vec<String> {
    let json = serde_json::Value::from(value.as_str()).to_string();
    let mut encodings = vec![
        value.clone(),
        json[1..json.len() - 1].to_owned(),
        utf8_percent_encode(value, URI_COMPONENT).to_string(),
        percent_decode_str(value).decode_utf8_lossy().into_owned(),
    ];
    encodings.dedup();
    let list_fragments = |encoding: &String| {
        let characters: Vec<_> = encoding.chars().collect();
        Vec::from_iter(characters.windows(FRAGMENT_LENGTH.min(characters.len())).map(String::from_iter))
    };
    if *is_secret { encodings.iter().flat_map(list_fragments).collect() } else { encodings }
}

fn read_text(path: &Path) -> String {
    String::from_utf8_lossy_owned(fs::read(path).unwrap_or_default())
}

/// Parses entries as Node and the `dotenv` package do, with no expansion. The crates for this format follow the shell,
/// which rejects spaces and expands `$`.
fn parse_env_file(text: &str) -> Vec<(String, String)> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?m)^[\s\x{feff}]*(?:export\s+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\r\n]*))"#,
        )
        .expect("the pattern is valid")
    });
    let read_entry = |groups: fancy_regex::Captures<str>| {
        let value = (2..=5).find_map(|index| groups.get(index))?.as_str().trim().replace("\r\n", "\n");
        Some((groups[1].to_owned(), if groups.get(2).is_some() { value.replace("\\n", "\n") } else { value }))
    };
    ENTRY.captures_iter(text).flatten().filter_map(read_entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_redactor(env_file: &str) -> Redactor {
        Redactor::new(parse_env_file(env_file).into_iter(), Vec::new())
    }

    #[test]
    fn replaces_a_value_in_each_encoding() {
        let redactor = create_redactor(
            "\u{feff}DB_PASSWORD=hunter2 # comment\r\nexport API_KEY='a$b c\"/0123456789xyz'\r\n\
             DATABASE_URL=mysql://me:s3cr%21t@db/app\nCUSTOMER=\"Acme Ltd\"",
        );
        for (text, expected) in [
            ("'app:hunter2@db' to match", "'app:${DB_PASSWORD}@db' to match"),
            ("HUNTER2db", "${DB_PASSWORD}db"),
            (r#"{"key":"a$b c\"/0123456789xyz"}"#, r#"{"key":"${API_KEY}"}"#),
            ("?key=a%24b%20c%22%2F0123456789xyz", "?key=${API_KEY}"),
            ("expected 'b c\"/01234567…'", "expected '${API_KEY}…'"),
            ("mysql://me:s3cr%21t@db/app, s3cr!t", "${DATABASE_URL}, ${DATABASE_URL}"),
            ("Dear Acme Ltd", "Dear ${CUSTOMER}"),
        ] {
            assert_eq!(redactor.redact(text), expected);
        }
        assert_eq!(redactor.redact_secrets("Acme Ltd hunter2"), "Acme Ltd ${DB_PASSWORD}");
    }

    #[test]
    fn keeps_short_and_common_values_and_parts_of_words() {
        let redactor =
            create_redactor("CI=1\nMODE=test\nNODE_ENV=production\nDB_PASSWORD=postgres\nPIN_KEY=pass\nPORT=3000");
        let text = "1 test passed in production at postgres://localhost:3000";
        assert_eq!(redactor.redact(text), text);
    }

    #[test]
    fn keeps_a_value_that_occurs_in_the_code_unless_it_is_a_secret() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "const names = ['mutation', 'hunter2'];").unwrap();
        let redactor =
            Redactor::new(parse_env_file("JOB=mutation\nTOKEN=hunter2").into_iter(), vec![file.path().into()]);
        assert_eq!(redactor.redact("mutation hunter2"), "mutation ${TOKEN}");
    }
}
