//! The files whose text in the sandbox differs from the user's: the schemata, and files with type checks disabled.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;

use crate::config::{FlagOrGlob, Options};
use crate::error::Result;
use crate::glob::Glob;
use crate::model::MutatedFile;
use crate::project::Project;
use crate::syntax::{MarkupFormat, ParserInput};

pub struct RewrittenFile {
    /// Relative to the project.
    pub path: String,
    pub original: String,
    pub instrumented: String,
    is_unchecked: bool,
}

impl RewrittenFile {
    /// The content to write for `text`, which is a version of this file.
    pub fn render<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_unchecked { disable_type_checks(&self.path, text).into() } else { text.into() }
    }
}

/// Type checks are disabled only with `has_external_compiler`: a compiler that hotmut cannot configure reads the files.
pub fn list_rewritten_files(
    project: &Project,
    files: &[MutatedFile],
    options: &Options,
    has_external_compiler: bool,
) -> Result<Vec<RewrittenFile>> {
    let glob = match &options.disable_type_checks {
        FlagOrGlob::Glob(pattern) if has_external_compiler => Some(Glob::new(pattern)?),
        FlagOrGlob::Flag(true) if has_external_compiler => Some(Glob::new("**/*.{ts,tsx,mts,cts,vue,svelte}")?),
        _ => None,
    };
    let is_unchecked = |path: &str| glob.as_ref().is_some_and(|glob| glob.is_match(path)) && !path.ends_with(".d.ts");
    let mut rewritten_files = BTreeMap::new();
    let mut add_file = |path: &str, original: &str, instrumented: &str| {
        let (original, instrumented, is_unchecked) = (original.into(), instrumented.into(), is_unchecked(path));
        rewritten_files
            .insert(path.to_owned(), RewrittenFile { path: path.into(), original, instrumented, is_unchecked });
    };
    // A mutant can change an inferred type, and so cause a type error in any file.
    for path in project.files.iter().filter(|path| is_unchecked(path)) {
        fs::read_to_string(project.directory.join(path)).iter().for_each(|text| add_file(path, text, text));
    }
    for file in files.iter().filter(|file| !file.mutants.is_empty()) {
        add_file(&file.path, &file.source, file.schemata.as_ref().unwrap_or(&file.source));
    }
    Ok(rewritten_files.into_values().collect())
}

/// Implements `disableTypeChecks` for each script of the file at `path`.
fn disable_type_checks(path: &str, text: &str) -> String {
    let Some(document) = MarkupFormat::from_path(path).map(|_| ParserInput::new(path, text).ok()?.document) else {
        return insert_nocheck_comment(text);
    };
    let mut text = text.to_owned();
    let regions = document.iter().flat_map(|document| &document.regions);
    for script in regions.rev().filter(|region| region.role.is_script()) {
        let range = script.span.start as usize..script.span.end as usize;
        text.replace_range(range.clone(), &insert_nocheck_comment(&text[range]));
    }
    text
}

/// Line numbers are preserved if `script` starts with a blank line, or with a block comment that ends its line.
fn insert_nocheck_comment(script: &str) -> String {
    let script = script.trim_start_matches('\u{feff}');
    // A shebang or a docblock must stay first. Jest and Babel read pragmas from the docblock.
    let offset = match script {
        _ if script.starts_with("#!") => script.find('\n').map_or(script.len(), |index| index + 1),
        _ if script.trim_start().starts_with("/*") => script.find("*/").map_or(0, |index| index + 2),
        _ => 0,
    };
    let (header, body) = script.split_at(offset);
    let separator = if body.lines().next().is_none_or(|line| line.trim().is_empty()) { "" } else { "\n" };
    format!("{header}// @ts-nocheck{separator}{}", body.replace("// @ts-check", "//"))
}

#[test]
fn inserts_the_comment_after_the_header_of_each_script() {
    for (text, expected) in [
        ("a", "// @ts-nocheck\na"),
        ("#!/bin/node\na", "#!/bin/node\n// @ts-nocheck\na"),
        ("/** @jest-environment jsdom */\na", "/** @jest-environment jsdom */// @ts-nocheck\na"),
    ] {
        assert_eq!(disable_type_checks("a.ts", text), expected);
    }
    let build_component =
        |head: &str| format!("<p>{{a}}</p><script lang=ts>{head}\nb</script><script module>{head}\nc</script>");
    assert_eq!(disable_type_checks("a.svelte", &build_component("")), build_component("// @ts-nocheck"));
}
