//! Declares a file's hook: the function through which its schemata call the worker's runtime.

use oxc_ast::AstKind;
use serde_json::json;

use super::compilers::CompilerConstraints;
use crate::syntax::{Insertions, MarkupDocument, MarkupFormat, Printer, RegionRole, SyntaxTree};

/// Jest lets a hoisted mock factory reference only outer names that start with `mock`.
pub const HOOK_PREFIX: &str = "mockHotmut_";

/// Identifies a file in its schemata and in worker messages.
pub fn get_file_key(path: &str) -> String {
    format!("{:010x}", xxhash_rust::xxh3::xxh3_64(path.as_bytes()) >> 24)
}

pub fn get_hook_name(path: &str) -> String {
    format!("{HOOK_PREFIX}{}", get_file_key(path))
}

/// `kinds` has one letter for each switch index: `f` for a function body, `s` for another switch, `l` for a loop.
pub fn print_hook(path: &str, kinds: &str, standalone_runtime: Option<&str>) -> String {
    let (hook, key) = (get_hook_name(path), get_file_key(path));
    // Deno may deny the access to the runtime, so its tests get source edits.
    let load = standalone_runtime.map(|path| json!(path)).map_or_default(|path| {
        format!(r#"if(!r&&p&&p.getBuiltinModule&&!globalThis.Deno)r=p.getBuiltinModule("module").createRequire({path})({path}).runtime;"#)
    });
    format!(
        "\n;function {hook}(s,t){{var r={hook}.r;if(r===void 0){{var p=globalThis.process;r=globalThis.__hotmut__;\
         {load}r={hook}.r=r?r.attach({hook},\"{key}\",\"{kinds}\"):null}}return r?r(s,t):!1}}{hook}(-1);\n"
    )
}

/// Inserts `declaration` at the end of each module script of a document. Returns the text to append to the file.
pub fn declare_hook(
    insertions: &mut Insertions,
    tree: &SyntaxTree,
    printer: &Printer,
    constraints: &CompilerConstraints,
    declaration: String,
) -> String {
    let Some(MarkupDocument { format, regions }) = &tree.input.document else { return declaration };
    let declaration = declaration.trim();
    let modules = regions.iter().filter(|region| region.role == RegionRole::Module);
    let mut offsets: Vec<_> = modules.map(|region| region.span.start).collect();
    // A script can end with a line comment, so the declaration goes directly after the last statement.
    for statement in tree.nodes().filter(|node| matches!(node.parent().kind(), AstKind::Program(_))) {
        if statement.role() == Some(RegionRole::Module) {
            let script_index = offsets.partition_point(|&offset| offset <= statement.span().start) - 1;
            offsets[script_index] = statement.span().end;
        }
    }
    offsets.iter().for_each(|&offset| insertions.close(0, offset, declaration));
    match format {
        MarkupFormat::Vue if offsets.is_empty() => {
            // A second script disables Vue's hoisting, so the constants are copied to it. Blocks hide the originals.
            let mut constants = String::new();
            for &statement in &constraints.hoisted_constants {
                insertions.wrap(statement, statement.span(), "{", "}");
                constants += &(printer.print_single_line(&[statement.span().into()]).unwrap_or_default() + ";");
            }
            let lang = regions.iter().find_map(|region| Some(format!(" lang=\"{}\"", region.lang.as_ref()?)));
            format!("<script{}>{constants}{declaration}</script>", lang.unwrap_or_default())
        }
        MarkupFormat::Svelte if offsets.is_empty() => {
            let attribute = if constraints.uses_runes { "module" } else { "context=\"module\"" };
            format!("<script {attribute}>{declaration}</script>")
        }
        _ => String::new(),
    }
}
