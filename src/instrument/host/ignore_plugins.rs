//! Runs the Ignore plugins. They require Node and Babel, so `js/plugins/ignore.ts` hosts them.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::call_host_script;
use super::syntax_check::CheckedSources;
use crate::config::Options;
use crate::error::Result;
use crate::instrument::IgnoredNode;
use crate::model::{Host, SourceFile};
use crate::syntax::{CodeRegion, FlowSpan, LineIndex, ParserInput, with_tree};

/// Returns the ignored nodes by file path. Starts no process if `names` is empty.
pub fn run_ignore_plugins(
    names: &[&String],
    sources: &CheckedSources,
    options: &Options,
    host: &Host,
) -> Result<HashMap<String, Vec<IgnoredNode>>> {
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let get_flow_spans = |file: &SourceFile| sources.flow_spans.get(&file.path).map_or_default(Vec::as_slice);
    let files: Vec<_> =
        sources.files.iter().map(|file| serialize_file(file, get_flow_spans(file))).collect::<Result<_>>()?;
    let request = json!({ "dir": host.dir, "options": options, "names": names, "files": files });
    call_host_script(host, "ignore.js", &request, "Check \"ignorers\".")
}

fn serialize_file(file: &SourceFile, flow_spans: &[FlowSpan]) -> Result<Value> {
    let input = ParserInput::new(&file.path, &file.text)?.erase_flow(flow_spans);
    // Parsing here refuses a file above the nesting limit with the same message as without plugins.
    let source_type = with_tree(&input, |tree| *tree.semantic.source_type())?;
    let lines = LineIndex::new(&file.text);
    let serialize_script = |offset: u32, code: &str| {
        let position = lines.get_position(offset);
        json!({ "code": code, "offset": offset, "line": position.line, "column": position.column - 1 })
    };
    let serialize_region = |region: &CodeRegion| match region.span.source_text(&file.text) {
        code if region.role.is_expression() => serialize_script(region.span.start - 1, &format!("({code})")),
        code => serialize_script(region.span.start, code),
    };
    let scripts = match &input.document {
        Some(document) => document.regions.iter().map(serialize_region).collect(),
        None => vec![serialize_script(0, &file.text)],
    };
    let syntax_plugins =
        [("typescript", source_type.is_typescript()), ("flow", !flow_spans.is_empty()), ("jsx", source_type.is_jsx())];
    let syntax_plugins: Vec<_> = syntax_plugins.iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect();
    Ok(json!({ "path": file.path, "syntaxPlugins": syntax_plugins, "scripts": scripts }))
}
