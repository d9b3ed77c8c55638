//! Separates the files that parse from those that do not. `js/plugins/flow.ts` locates the types in Flow files.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::call_host_script;
use crate::error::{Error, Result};
use crate::model::{Host, SourceFile};
use crate::syntax::{FlowSpan, SyntaxError, find_syntax_error, has_flow_pragma, supports_flow};

const MISSING_PARSER_HINT: &str =
    "Fix the syntax if it is invalid. For Flow types, run: npm install --save-dev @babel/parser.";

#[derive(Default)]
pub struct CheckedSources {
    /// The files that have no syntax error. They can still exceed a size or nesting limit.
    pub files: Vec<SourceFile>,
    /// By file path.
    pub flow_spans: HashMap<String, Vec<FlowSpan>>,
    /// The first syntax error of each other file, by its path.
    pub syntax_errors: BTreeMap<String, Error>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum FlowResult {
    Spans(Vec<FlowSpan>),
    Error { offset: u32, message: String },
    NoParser,
}

/// Starts a process only if a JavaScript file has a syntax error or an `@flow` pragma.
pub fn check_syntax(files: Vec<SourceFile>, host: &Host) -> Result<CheckedSources> {
    check_syntax_with(files, |candidates| {
        let files = Vec::from_iter(candidates.iter().map(|file| json!({ "path": file.path, "text": file.text })));
        call_host_script(host, "flow.js", &json!({ "files": files }), "Exclude the Flow files from \"mutate\".")
    })
}

fn check_syntax_with(
    files: Vec<SourceFile>,
    parse_flow: impl FnOnce(&[&SourceFile]) -> Result<HashMap<String, FlowResult>>,
) -> Result<CheckedSources> {
    let errors: Vec<_> = files.par_iter().map(|file| find_syntax_error(&file.path, &file.text, &[])).collect();
    let may_be_flow = |(file, error): &(&SourceFile, &Option<SyntaxError>)| {
        (error.is_some() && supports_flow(&file.path)) || has_flow_pragma(&file.path, &file.text)
    };
    let candidates: Vec<_> = files.iter().zip(&errors).filter(may_be_flow).map(|(file, _)| file).collect();
    let mut flow_results = if candidates.is_empty() { HashMap::new() } else { parse_flow(&candidates)? };
    let mut checked = CheckedSources::default();
    for (file, error) in files.into_iter().zip(errors) {
        let error = match (flow_results.remove(&file.path), error) {
            (Some(FlowResult::Spans(spans)), _) if !spans.is_empty() => {
                let error = find_syntax_error(&file.path, &file.text, &spans);
                checked.flow_spans.insert(file.path.clone(), spans);
                error
            }
            // oxc has stopped at a valid annotation before the actual error.
            (Some(FlowResult::Error { offset, message }), Some(error)) if offset > error.get_offset() => {
                Some(SyntaxError::new(offset, message))
            }
            (Some(FlowResult::NoParser), Some(error)) => Some(error.with_hint(MISSING_PARSER_HINT)),
            (_, error) => error,
        };
        match error {
            Some(error) => {
                _ = checked.syntax_errors.insert(file.path.clone(), error.into_error(&file.path, &file.text))
            }
            None => checked.files.push(file),
        }
    }
    Ok(checked)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `flow_results` is the response of `flow.js`, and must have an entry for exactly the files that are sent to it.
    fn check_files(files: &[(&str, &str)], flow_results: serde_json::Value) -> CheckedSources {
        let files = files.iter().map(|&(path, text)| SourceFile { path: path.into(), text: text.into(), ranges: None });
        let parse_flow = |candidates: &[&SourceFile]| {
            assert!(candidates.iter().map(|file| &file.path).eq(flow_results.as_object().unwrap().keys()));
            Ok(serde_json::from_value(flow_results).unwrap())
        };
        check_syntax_with(files.collect(), parse_flow).unwrap()
    }

    fn list_paths(checked: &CheckedSources) -> Vec<&str> {
        checked.files.iter().map(|file| file.path.as_str()).collect()
    }

    #[test]
    fn separates_files_with_syntax_errors_and_keeps_those_above_a_limit() {
        let (nested, large) = ("(".repeat(20_000), "?".repeat(5 << 20));
        let files =
            [("a.js", "a + b"), ("b.ts", "\nlet b = ;"), ("c.svelte", "{#if a"), ("d.js", &nested), ("e.js", &large)];
        let checked = check_files(&files, json!({}));
        assert_eq!(list_paths(&checked), ["a.js", "d.js", "e.js"]);
        assert_eq!(Vec::from_iter(checked.syntax_errors.keys()), ["b.ts", "c.svelte"]);
        let message = checked.syntax_errors["b.ts"].to_string();
        assert!(message.starts_with("Cannot parse b.ts:2:9") && message.contains("let b = ;"), "{message}");
    }

    #[test]
    fn applies_the_results_of_the_flow_parser() {
        let files =
            [("a.js", "let a: T;"), ("b.js", "let b: T;\nb = ;"), ("c.js", "let c: T;"), ("d.js", "// @flow\nd()")];
        let flow_results = json!({
            "a.js": { "spans": [{ "start": 5, "end": 8, "kind": "annotation" }] },
            "b.js": { "error": { "offset": 14, "message": "Unexpected token" } },
            "c.js": "noParser",
            "d.js": "noParser",
        });
        let checked = check_files(&files, flow_results);
        assert_eq!(list_paths(&checked), ["a.js", "d.js"]);
        assert!(checked.syntax_errors["b.js"].to_string().starts_with("Cannot parse b.js:2:5"));
        assert!(checked.syntax_errors["c.js"].to_string().contains("--save-dev @babel/parser"));
    }
}
