//! Infers the files to mutate where the default patterns match none: the project's own modules that its tests load or
//! that it publishes.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Project, create_state_directory, list_ignored_entries};
use crate::config::read_json;
use crate::digest::Digest;
use crate::error::{IoContext, Result};
use crate::glob::{Glob, filter_paths};
use crate::paths::normalize_path;
use crate::syntax::is_module;

/// Tests, fixtures, examples, tools, configs and build output.
const OTHER_FILES: [&str; 4] = [
    "**/@(test?(s)|spec?(s)|__*__|?(test-)fixture?(s)|test-@(d|util?(s)|helper?(s))|e2e|cypress|step_definitions)/**",
    "{,@(packages|apps|libs)/*/}@(dist|build|out|coverage|example?(s)|bench?(mark?(s))|script?(s)|doc?(s)|vendor)/**",
    "{**/.*/**,**/.*,features/support/**}",
    "**/@(?(*[._-])@(test?(s)|spec)|test[._-]*|*.@(test-d|config|conf|setup|workspace|d|min|stories|bench)|*.config.*|\
     setup?([._-])@(test?(s)|jest|vitest)|@(jest|vitest)[._-]*|gulpfile|gruntfile|build).*",
];
const ENTRY_POINT_KEYS: [&str; 6] = ["main", "module", "exports", "bin", "browser", "source"];

/// The modules that the reference command has loaded.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoadedModules {
    /// Of the project's script paths and `package.json` at that time.
    listing: Digest,
    paths: BTreeSet<String>,
}

impl Project {
    fn get_loaded_modules_path(&self) -> PathBuf {
        self.directory.join(".hotmut/loaded-modules.json")
    }

    fn read_loaded_modules(&self) -> Option<LoadedModules> {
        serde_json::from_slice(&std::fs::read(self.get_loaded_modules_path()).ok()?).ok()
    }

    fn hash_listing(&self) -> Digest {
        let paths: Digest = self.files.iter().filter(|path| is_module(path)).map(Digest::hash_bytes).collect();
        paths.chain_bytes(std::fs::read(self.directory.join("package.json")).unwrap_or_default())
    }

    /// Whether the loaded modules have been saved since the last change to the list of scripts.
    pub fn are_loaded_modules_known(&self) -> bool {
        self.read_loaded_modules().is_some_and(|modules| modules.listing == self.hash_listing())
    }

    /// `paths` are relative to the project. Commands that run no tests infer the same sources from them.
    pub fn save_loaded_modules(&self, paths: BTreeSet<String>) -> Result<()> {
        create_state_directory(&self.directory)?;
        let (text, path) =
            (serde_json::json!(LoadedModules { listing: self.hash_listing(), paths }), self.get_loaded_modules_path());
        std::fs::write(&path, text.to_string()).with_action("write", &path)
    }

    /// In the order of `files`.
    pub fn infer_sources(&self) -> Vec<String> {
        static OTHER: LazyLock<[Glob; 4]> =
            LazyLock::new(|| OTHER_FILES.map(|pattern| Glob::new_permissive(pattern).expect("the pattern is valid")));
        let ignored: HashSet<_> = list_ignored_entries(self).into_iter().map(|(path, _)| path).collect();
        let is_own = |path: &&str| {
            !path.starts_with("../")
                && !OTHER.iter().any(|glob| glob.is_match(path))
                && !ignored.contains(&self.directory.join(path))
        };
        let own_files = self.files.iter().map(String::as_str).filter(is_own);
        let (manifests, modules): (Vec<_>, Vec<_>) = own_files
            .filter(|path| is_module(path) || path.ends_with("package.json"))
            .partition(|path| path.ends_with("package.json"));
        let published: HashSet<_> = manifests.iter().flat_map(|path| self.list_published(path, &modules)).collect();
        let loaded = self.read_loaded_modules().map(|modules| modules.paths);
        // Tests that run outside Node, as under Bun or in a browser, load modules unobserved.
        let is_loaded = |path: &str| loaded.as_ref().is_some_and(|paths| paths.is_empty() || paths.contains(path));
        let is_output = |path: &&String| !self.directory.join(path).exists() || !is_own(&path.as_str());
        let outputs = loaded.iter().flatten().filter(is_output).map(|path| get_output_key(path));
        let output_keys: HashSet<_> = outputs.collect();
        // A native compiler reads its sources unobserved.
        let has_loaded_output = |path: &str| list_source_keys(path).iter().any(|key| output_keys.contains(key));
        let is_compiled = |path: &str| {
            std::fs::read_to_string(self.directory.join(path))
                .is_ok_and(|text| text.contains("\n//# sourceMappingURL="))
        };
        let sources = modules.iter().filter(|path| {
            (published.contains(*path) || is_loaded(path) || has_loaded_output(path)) && !is_compiled(path)
        });
        sources.map(|path| path.to_string()).collect()
    }

    /// Those of `modules` that are entry points of the package at `manifest_path`, or that its `files` select.
    fn list_published<'m>(&self, manifest_path: &str, modules: &[&'m str]) -> Vec<&'m str> {
        let manifest = Value::Object(read_json(&self.directory.join(manifest_path)).unwrap_or_default());
        let mut values = Vec::from_iter(ENTRY_POINT_KEYS.iter().map(|key| &manifest[key]));
        let mut names = Vec::from_iter(values.iter().all(|value| value.is_null()).then(|| "index.js".to_owned()));
        while let Some(value) = values.pop() {
            match value {
                // In `exports`, a wildcard also matches slashes.
                Value::String(text) => names.push(text.replace("/*", "/**/*")),
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values()),
                _ => {}
            }
        }
        names.extend(manifest["files"].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from));
        let to_pattern = |name: &String| {
            let path = normalize_path(&format!("{manifest_path}/../{}", name.trim_prefix('!')));
            format!("{}{path}{{,.js,/**}}", if name.starts_with('!') { "!" } else { "" })
        };
        filter_paths(&Vec::from_iter(names.iter().map(to_pattern)), modules.iter().copied()).unwrap_or_default()
    }
}

/// `path` without its extension and its output directory.
fn get_output_key(path: &str) -> String {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    Vec::from_iter(stem.split('/').filter(|name| !["dist", "build", "out", "lib"].contains(name))).join("/")
}

/// The keys of the outputs that a TypeScript file may have, since any one of its directories may be the root.
fn list_source_keys(path: &str) -> Vec<String> {
    let is_typescript = |(_, extension): &(&str, &str)| ["ts", "tsx", "mts", "cts"].contains(extension);
    let names = path.rsplit_once('.').filter(is_typescript).map_or_default(|(stem, _)| Vec::from_iter(stem.split('/')));
    let omit_directory = |index: usize| [&names[..index - 1], &names[index..]].concat().join("/");
    (1..names.len()).map(omit_directory).chain((!names.is_empty()).then(|| names.join("/"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Options;

    /// `loaded` and the other `paths` are separated by spaces.
    fn infer(manifest: &str, loaded: &str, paths: &str) -> String {
        let directory = tempfile::tempdir().unwrap();
        for path in loaded.split(' ').chain(paths.split(' ')) {
            std::fs::create_dir_all(directory.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(directory.path().join(path), "{}").unwrap();
        }
        std::fs::write(directory.path().join("package.json"), manifest).unwrap();
        std::fs::write(directory.path().join(".gitignore"), "generated\n").unwrap();
        let project = Project::scan(directory.path(), &Options::default(), &[]).unwrap();
        assert!(!project.are_loaded_modules_known());
        project.save_loaded_modules(loaded.split(' ').map(String::from).collect()).unwrap();
        assert!(project.are_loaded_modules_known());
        project.infer_sources().join(" ")
    }

    #[test]
    fn omits_loaded_tests_fixtures_configs_and_build_output() {
        let loaded = "app/a.ts app/a.test.ts app/build/b.js app/latest.js test.js test/helper.js app/__mocks__/m.js \
                      jest.config.js .mocharc.cjs dist/a.js packages/p/dist/a.js generated/a.js vitest.setup.ts";
        assert_eq!(infer("{}", loaded, "app/unused.ts"), "app/a.ts app/build/b.js app/latest.js");
    }

    #[test]
    fn adds_the_typescript_sources_of_loaded_output() {
        let paths = "source/a.ts source/b.ts packages/p/code/x/c.ts generated/d.ts";
        assert_eq!(infer("{}", "dist/a.js packages/p/dist/x/c.js", paths), "packages/p/code/x/c.ts source/a.ts");
    }

    #[test]
    fn adds_the_published_modules_of_each_package() {
        let manifest = r#"{ "main": "main", "exports": { "./*": { "import": "./source/*.js" } },
            "files": ["extra/", "!extra/b.js", "index.d.ts"] }"#;
        let paths = "main.js index.js index.d.ts source/x/a.js extra/a.js extra/b.js p/package.json p/index.js";
        assert_eq!(infer(manifest, "test/a.js", paths), "extra/a.js main.js p/index.js source/x/a.js");
    }
}
