//! Hashes the inputs of every verdict: the options, the machine, and the files that configure tools.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::hasher::InputHasher;
use super::packages;
use crate::digest::Digest;
use crate::fingerprint::environment::{hash_named_variables, hash_variable, join_shell_commands};
use crate::glob::Glob;
use crate::paths::normalize_path;
use crate::runner::{find_flag_value, list_reachable_scripts};
use crate::syntax;

/// Tools search for these files in ways that cannot be observed, so adding one is a change too.
const CONFIG_NAMES: &str = "{package.json,package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,bun.lock,\
    @(ts|js)config*.json,.babelrc*,.swcrc,.browserslistrc,.mocharc*,mocha.opts,jasmine.@(json|js|mjs),.env,.env.*,\
    @(babel|jest|vite|vitest|postcss).@(config|workspace|projects).*,.postcssrc*,*.patch}";
/// The keys of `package.json` that no test run depends on, separated by spaces.
const IGNORED_MANIFEST_KEYS: &str = "version description keywords author contributors license repository bugs homepage \
    funding files publishConfig private engines";
const GLOBAL_VARIABLES: &[&str] = &["NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "BABEL_ENV", "TZ", "LANG", "LC_ALL"];

pub fn is_config(path: &str) -> bool {
    static NAMES: LazyLock<Glob> = LazyLock::new(|| Glob::new_permissive(CONFIG_NAMES).expect("the pattern is valid"));
    NAMES.is_match(path.rsplit('/').next().unwrap_or(path))
}

pub fn hash_settings(hasher: &InputHasher) -> Digest {
    let mut options = hasher.options.list_verdict_options();
    // Of the plugins, only a runner affects the tests. A reporter's settings may change with each build.
    let is_built_in =
        |name: &String| crate::runner::list_runner_names().any(|built_in| built_in.eq_ignore_ascii_case(name));
    if hasher.options.test_runner.as_ref().is_none_or(is_built_in) {
        options.retain(|name, _| !["appendPlugins", "pluginOptions", "plugins"].contains(&name.as_str()));
    }
    let text = serde_json::json!(options).to_string();
    Digest::hash_bytes(text.replace(&*hasher.project.directory.to_string_lossy(), ""))
}

pub fn hash_machine(hasher: &InputHasher) -> Digest {
    let versions = [env!("CARGO_PKG_VERSION"), &hasher.host.node_version, std::env::consts::OS].map(Digest::hash_bytes);
    let variables = GLOBAL_VARIABLES.iter().map(|name| hash_variable(name));
    let commands = join_shell_commands(hasher.options, &hasher.get_script("package.json").text);
    let others = [packages::hash_dependency_versions(&hasher.project.directory), hash_named_variables(&commands)];
    versions.into_iter().chain(variables).chain(others).collect()
}

/// The config files, the one in `runner_args`, and the data files that the test script names, such as an env file.
pub fn list_paths<'a>(hasher: &InputHasher<'a>, runner_args: &[String]) -> BTreeSet<&'a str> {
    let commands = join_shell_commands(hasher.options, &hasher.get_script("package.json").text);
    let words = commands.split(|character: char| character.is_whitespace() || "='\"".contains(character));
    let data_files = words.filter(|word| !syntax::is_module(word));
    let named: Vec<_> =
        data_files.chain(find_flag_value(runner_args, &["--config", "-c"])).map(normalize_path).collect();
    hasher.project.files.iter().filter(|path| is_config(path) || named.contains(path)).map(String::as_str).collect()
}

pub fn hash_files(hasher: &InputHasher) -> Digest {
    let hash_content = |path: &str| {
        let script = hasher.get_script(path);
        let is_manifest = path.ends_with("package.json") && script.syntax != Digest::UNKNOWN;
        match is_manifest.then(|| serde_json::from_str(script.text.trim_start_matches('\u{feff}'))) {
            Some(Ok(Value::Object(mut manifest))) => {
                let scripts =
                    serde_json::json!(list_reachable_scripts(manifest.get("scripts").unwrap_or(&Value::Null)));
                manifest.insert("scripts".to_owned(), scripts);
                manifest.retain(|key, _| !IGNORED_MANIFEST_KEYS.split(' ').any(|ignored| ignored == key));
                Digest::hash_json(&manifest)
            }
            _ => script.syntax,
        }
    };
    let paths = hasher.project.files.iter();
    // A new file there replaces a module although no test imports it.
    let mocks = paths.clone().filter(|path| path.contains("__mocks__/")).map(Digest::hash_bytes);
    paths.filter(|path| is_config(path)).map(|path| hash_content(path).chain_bytes(path)).chain(mocks).collect()
}
