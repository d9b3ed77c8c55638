//! Finds and reads the project's npm packages.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::read_json;
use crate::error::{Error, Result};

pub struct Package {
    directory: PathBuf,
    manifest: Value,
    pub version: String,
}

impl Package {
    pub fn resolve(base_directory: &Path, name: &str) -> Result<Self> {
        let Some(directory) = find_installed_package(base_directory, name) else {
            return Err(Error::Config(match uses_plug_n_play(base_directory) {
                true => format!("Under Yarn's Plug'n'Play, the \"test\" script must start {name}. Add it there."),
                false => format!("{name} is not installed in this project. Install it: npm install --save-dev {name}"),
            }));
        };
        let manifest = Value::Object(read_json(&directory.join("package.json"))?);
        Ok(Self { directory, version: manifest["version"].as_str().unwrap_or_default().to_owned(), manifest })
    }

    /// The entry of `bin` that has the package's name, or else the first entry.
    pub fn get_program(&self) -> Option<PathBuf> {
        let bin = &self.manifest["bin"];
        let get_entry = || bin.get(self.manifest["name"].as_str()?).or(bin.as_object()?.values().next())?.as_str();
        bin.as_str().or_else(get_entry).map(|path| self.directory.join(path))
    }

    pub fn into_program_and_version(self) -> (Option<PathBuf>, Option<String>) {
        (self.get_program(), Some(self.version))
    }
}

pub fn parse_major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// The canonical directory of the package `name`, as Node resolves it from `base_directory`.
pub fn find_installed_package(base_directory: &Path, name: &str) -> Option<PathBuf> {
    let mut candidates = base_directory.ancestors().map(|path| path.join("node_modules").join(name));
    dunce::canonicalize(candidates.find(|path| path.is_dir())?).ok()
}

pub fn uses_plug_n_play(directory: &Path) -> bool {
    directory.ancestors().any(|path| path.join(".pnp.cjs").exists())
}

/// Reads the `package.json` in `directory`. Returns `Value::Null` if there is none.
pub fn read_manifest(directory: &Path) -> Result<Value> {
    let path = directory.join("package.json");
    Ok(if path.exists() { Value::Object(read_json(&path)?) } else { Value::Null })
}

pub fn has_dependency(manifest: &Value, name: &str) -> bool {
    ["devDependencies", "dependencies"].iter().any(|section| manifest[section].get(name).is_some())
}
