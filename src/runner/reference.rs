//! Finds the reference command: the one with which the user runs the tests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::package::read_manifest;
use super::{known, script};
use crate::error::Result;
use crate::project::Project;

/// Each package manager, with the files that show that it has installed a project.
const PACKAGE_MANAGERS: [(&str, &[&str]); 4] = [
    ("npm", &["node_modules/.package-lock.json"]),
    ("pnpm", &["node_modules/.modules.yaml"]),
    ("yarn", &[".pnp.cjs", "node_modules/.yarn-state.yml", "node_modules/.yarn-integrity"]),
    ("bun", &["bun.lock", "bun.lockb"]),
];

#[derive(Debug, Clone, PartialEq)]
pub struct ReferenceCommand {
    /// For a shell.
    pub script: String,
    /// The project's directory, or that of an enclosing package.
    pub directory: PathBuf,
    /// The script is one command, so that it runs no program that hotmut cannot observe.
    pub is_single_step: bool,
}

impl ReferenceCommand {
    /// A package with no test script and no runner of its own is tested by the command of its workspace.
    pub fn find(project: &Project) -> Result<Option<Self>> {
        for directory in project.directory.ancestors().take_while(|path| path.starts_with(&project.root)) {
            let manifest = read_manifest(directory)?;
            if let Some(script) = find_script(directory, &manifest, project) {
                let is_single_step = script::is_single_step(&manifest["scripts"]);
                return Ok(Some(Self { script, directory: directory.to_owned(), is_single_step }));
            } else if known::find_dependency(&manifest).is_some() {
                break;
            }
        }
        Ok(None)
    }
}

fn find_script(directory: &Path, manifest: &Value, project: &Project) -> Option<String> {
    if manifest["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified")) {
        return Some(format!("{} run test", select_package_manager(directory, manifest, project)));
    }
    let read_text = |name: &str| std::fs::read_to_string(directory.join(name)).ok();
    if let Some(config) = read_text("deno.json").or_else(|| read_text("deno.jsonc")) {
        // `tasks.test` is a string, or an object with a `command`. The top-level `test` has neither.
        let has_task = config.split("\"test\"").skip(1).any(|rest| {
            let value = rest.trim_start().trim_prefix(':').trim_start();
            value.starts_with('"') || value.split('}').next().is_some_and(|object| object.contains("\"command\""))
        });
        return Some(if has_task { "deno task test" } else { "deno test" }.to_owned());
    }
    let uses_bun = ["bun.lock", "bun.lockb", "bunfig.toml"].iter().any(|name| directory.join(name).exists());
    (uses_bun && known::find_dependency(manifest).is_none()).then(|| "bun test".to_owned())
}

/// The one that has installed the packages, or else the one that `packageManager` names, if it is available.
fn select_package_manager(directory: &Path, manifest: &Value, project: &Project) -> String {
    let directories: Vec<_> = directory.ancestors().take_while(|path| path.starts_with(&project.root)).collect();
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let is_available = |name: &&str| {
        let bins = directories.iter().map(|directory| directory.join("node_modules/.bin"));
        let mut candidates = bins.chain(std::env::split_paths(&search_path)).map(|bin| bin.join(name));
        candidates.any(|path| path.exists() || path.with_extension("exe").exists())
    };
    let has_file = |name: &&str| directories.iter().any(|directory| directory.join(name).exists());
    let installers = PACKAGE_MANAGERS.iter().filter(|(_, files)| files.iter().any(has_file)).map(|(name, _)| *name);
    let declared = manifest["packageManager"].as_str().and_then(|value| value.split('@').next());
    let is_known = |name: &&str| PACKAGE_MANAGERS.iter().any(|(known_name, _)| known_name == name);
    installers.chain(declared.filter(is_known)).find(is_available).unwrap_or("npm").to_owned()
}
