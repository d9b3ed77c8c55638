//! SARIF 2.1.0, with a rule for each mutator and a result for each undetected mutant.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::config::LogLevel;
use crate::error::Result;
use crate::model::{Location, Status};
use crate::report::excerpt::truncate_text;
use crate::report::render::markdown::render_code;
use crate::report::undetected::{UndetectedMutant, rank_mutants};
use crate::report::{Report, RunContext, pluralize};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const PATH_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const MAX_GITHUB_RESULTS: usize = 25_000;
const MAX_REPLACEMENT_LENGTH: usize = 1000;

pub fn write_report(report: &Report, context: &RunContext) -> Result<()> {
    let text = render_report(report, context);
    context.write_report(&context.options.get_report_path("sarif"), "SARIF", text.as_bytes())
}

pub fn render_report(report: &Report, context: &RunContext) -> String {
    let (undetected, to_repository_path) = (report.list_undetected(), report.create_repository_path_mapper());
    if undetected.len() > MAX_GITHUB_RESULTS {
        let message = format!("GitHub rejects SARIF with over {MAX_GITHUB_RESULTS} results. Narrow the scope.");
        context.log(LogLevel::Warn, &message);
    }
    let mutators: BTreeSet<_> = undetected.iter().map(|mutant| mutant.result.mutator_name.as_str()).collect();
    let results = rank_mutants(&undetected).into_iter().map(|mutant| {
        let rule_index = mutators.range(..mutant.result.mutator_name.as_str()).count();
        serialize_result(mutant, rule_index, &to_repository_path(mutant.path))
    });
    let counts = report.count_statuses();
    let notification = Some(counts.get(Status::Pending)).filter(|&count| count > 0).map(|count| {
        let text = format!("The results exclude {}.", pluralize(count, "untested mutant"));
        json!({ "level": "warning", "message": { "text": text } })
    });
    let rules: Value = mutators.iter().copied().map(serialize_rule).collect();
    let run = json!({
        "tool": { "driver": { "name": "hotmut", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notification.as_slice() }],
        "columnKind": "utf16CodeUnits",
        "results": results.collect::<Value>(),
        "properties": { "score": counts.get_score(), "counts": counts },
    });
    format!("{:#}\n", json!({ "version": "2.1.0", "$schema": SCHEMA, "runs": [run] }))
}

fn serialize_rule(mutator: &str) -> Value {
    json!({
        "id": mutator,
        "shortDescription": { "text": format!("Undetected {mutator} mutant") },
        "fullDescription": { "text": format!("The {mutator} mutator changed this code, and no test failed.") },
        "help": { "text": "Add a test that fails with the change. \"hotmut explain\" with the mutant's id shows what it needs." },
        "defaultConfiguration": { "level": "warning" },
    })
}

fn serialize_result(mutant: &UndetectedMutant, rule_index: usize, path: &str) -> Value {
    let (result, Location { start, end }) = (mutant.result, mutant.result.location);
    let mut location = json!({ "physicalLocation": {
        "artifactLocation": { "uri": utf8_percent_encode(path, PATH_ESCAPES).to_string(), "uriBaseId": "%SRCROOT%" },
        "region": { "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column },
    } });
    if let Some(name) = &mutant.function_name {
        location["logicalLocations"] = json!([{ "name": name, "kind": "function" }]);
    }
    let replacement = truncate_text(&result.replacement, MAX_REPLACEMENT_LENGTH);
    // Single braces would mark placeholders.
    let message = mutant.format_message(render_code).replace('{', "{{").replace('}', "}}");
    json!({
        "ruleId": result.mutator_name,
        "ruleIndex": rule_index,
        "level": "warning",
        "message": { "text": escape_links(&message), "markdown": message },
        "locations": [location],
        "partialFingerprints": { "mutant/v1": json!(mutant.fingerprint).to_string() },
        "properties": { "id": result.id, "status": result.status, "replacement": replacement },
    })
}

/// SARIF parses `handlers[0](1)` as a link even in plain text.
fn escape_links(text: &str) -> String {
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text.into() }
}

#[test]
fn escapes_links_placeholders_and_paths() {
    let source = "function f() { a[0](1) }";
    let report = crate::report::fixture::create_survived_report("a.js", source, &["BlockStatement"]);
    let result = serialize_result(&report.list_undetected()[0], 0, "é #/a.js");
    assert!(result["message"]["text"].as_str().unwrap().contains(r"`{{ a\[0\](1) }}` becomes `{{}}`"));
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "%C3%A9%20%23/a.js");
}
