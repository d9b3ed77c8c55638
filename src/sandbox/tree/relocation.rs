//! Rewrites absolute paths from the user's workspace to a sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::layout::{ExpectedEntry, Layout, NODE_MODULES, is_in_node_modules};
use crate::platform;

/// A larger file is data, and is not searched for paths.
const MAX_SEARCHED_BYTES: u64 = 1 << 20;

/// Whether the variable is known to contain paths. Another could equal a short workspace path such as `/app` by chance.
pub fn is_path_variable(name: &str) -> bool {
    ["PATH", "NODE_PATH", "NODE_OPTIONS", "INIT_CWD", "PROJECT_CWD"].contains(&name) || name.starts_with("npm_")
}

pub fn list_variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

/// The real path of a variable's `value`, if that is an absolute path. Its last component need not exist.
pub fn resolve_value(value: &str) -> Option<PathBuf> {
    let path = Some(Path::new(value)).filter(|path| path.is_absolute())?;
    dunce::canonicalize(path).ok().or_else(|| Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?)))
}

/// Replaces the directory `from` at the start of each absolute path in `text`. Paths into its `node_modules` are
/// unchanged, because they resolve to the same packages either way.
pub fn replace_directory(text: &str, from: &Path, to: &Path) -> String {
    let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
    let is_name_character = |character: char| character.is_alphanumeric() || "._-~@".contains(character);
    let (mut result, mut copied_length) = (String::new(), 0);
    for (start, _) in text.match_indices(&*from) {
        let (before, after) = (&text[..start], &text[start + from.len()..]);
        let continues_path = before.ends_with(|character| is_name_character(character) || ">})*".contains(character));
        let is_package =
            after.strip_prefix(std::path::is_separator).is_some_and(|suffix| suffix.starts_with(NODE_MODULES));
        // The temporary directory, and so the sandbox, can be inside the workspace.
        let is_relocated = text[start..].starts_with(&*to);
        if !is_relocated && !continues_path && !after.starts_with(is_name_character) && !is_package {
            result.extend([&text[copied_length..start], &to]);
            copied_length = start + from.len();
        }
    }
    result + &text[copied_length..]
}

impl Layout {
    /// Applies `relocate` to each text file outside `node_modules`. Returns whether that changes any.
    pub fn relocate_files(&mut self, relocate: impl Fn(&str) -> String + Sync) -> bool {
        let edit_entry = |(location, entry): (&PathBuf, &ExpectedEntry)| {
            let (ExpectedEntry::Copy(source) | ExpectedEntry::Link(source)) = entry else { return None };
            let is_searched = source.is_absolute()
                && !source.starts_with(&self.base_directory)
                && !is_in_node_modules(location)
                && source.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_SEARCHED_BYTES);
            let text = is_searched.then(|| fs::read_to_string(source).ok()).flatten()?;
            let relocated = Some(relocate(&text)).filter(|relocated| *relocated != text)?;
            Some((location.clone(), ExpectedEntry::EditedCopy(source.clone(), relocated)))
        };
        let mut edited: BTreeMap<_, _> = self.entries.par_iter().filter_map(edit_entry).collect();
        let has_edited = !edited.is_empty();
        self.entries.append(&mut edited);
        has_edited
    }

    /// For each of `paths` that is outside the workspace, finds the variable, such as `HOME`, whose value is its
    /// nearest ancestor. Isolates that ancestor, and adds its location to `overrides`. Returns whether it added any.
    pub fn relocate_outside_variables(
        &mut self,
        paths: &BTreeSet<PathBuf>,
        overrides: &mut BTreeMap<String, String>,
    ) -> bool {
        let is_excluded = |name: &str| ["PWD", "OLDPWD"].contains(&name) || platform::TEMP_VARIABLES.contains(&name);
        let candidates: Vec<_> = list_variables()
            .filter(|(name, _)| !overrides.contains_key(name) && !is_excluded(name))
            .filter_map(|(name, value)| Some((resolve_value(&value).filter(|path| path.parent().is_some())?, name)))
            .collect();
        let (override_count, workspace) = (overrides.len(), self.workspace_directory.clone());
        for path in paths.iter().filter(|path| !path.starts_with(&workspace)) {
            let ancestors = candidates.iter().map(|(value, _)| value).filter(|value| path.starts_with(value));
            let Some(nearest) = ancestors.max() else { continue };
            self.isolate_path(nearest, path, false);
            let value = self.locate(nearest).display().to_string();
            let names = candidates.iter().filter(|(value, _)| value == nearest).map(|(_, name)| name.clone());
            overrides.extend(names.map(|name| (name, value.clone())));
        }
        overrides.len() > override_count
    }
}

#[test]
fn replaces_only_whole_directories_at_the_start_of_a_path() {
    let replace = |text| replace_directory(text, Path::new("/app"), Path::new("/copy/app"));
    assert_eq!(
        replace("/app:/app/src --root=/app 'file:///app/a'"),
        "/copy/app:/copy/app/src --root=/copy/app 'file:///copy/app/a'"
    );
    let unrelated = "./app /srv/app/x /apple /app-2 <rootDir>/app ${base}/app **/app /app/node_modules/.bin";
    assert_eq!(replace(unrelated), unrelated);
}
