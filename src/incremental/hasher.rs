//! Computes the current digest of each input that a verdict can depend on.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::Bound;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use rayon::prelude::*;

use super::renames::Renames;
use super::{configs, packages};
use crate::config::{Options, RunRequest};
use crate::digest::Digest;
use crate::fingerprint::{ScriptFingerprint, environment, hash_type_declarations};
use crate::model::{Host, InputKind, Inputs, MutatedFile, Snapshot};
use crate::parallel::lock;
use crate::paths::normalize_path;
use crate::platform;
use crate::project::Project;
use crate::syntax;

pub type InputNames = BTreeSet<(InputKind, String)>;

/// A file that is loaded as a module.
pub struct Script {
    pub text: String,
    /// `None` for JSON, CSS and any other file that is hashed by its bytes.
    pub fingerprint: Option<ScriptFingerprint>,
    pub syntax: Digest,
}

pub struct InputHasher<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub host: &'a Host,
    /// False when no test is to run. The machine and the options are then assumed to be unchanged.
    pub may_run_tests: bool,
    pub files: &'a [MutatedFile],
    /// Salts the digests of variables in the current snapshot.
    pub salt: Digest,
    mutated_files: HashMap<&'a str, &'a MutatedFile>,
    paths: BTreeSet<&'a str>,
    scripts: Mutex<HashMap<String, Arc<Script>>>,
    digests: Mutex<HashMap<(InputKind, String), Digest>>,
    types_digest: OnceLock<Digest>,
}

/// The lock is not held during `compute`, which may use `cache` too.
fn get_or_compute<K: Hash + Eq, V: Clone>(cache: &Mutex<HashMap<K, V>>, key: K, compute: impl FnOnce() -> V) -> V {
    let cached = lock(cache).get(&key).cloned();
    cached.unwrap_or_else(|| {
        let value = compute();
        lock(cache).entry(key).or_insert(value).clone()
    })
}

impl<'a> InputHasher<'a> {
    pub fn new(
        project: &'a Project,
        files: &'a [MutatedFile],
        options: &'a Options,
        request: &RunRequest,
        host: &'a Host,
        may_run_tests: bool,
        stored: &[Snapshot],
    ) -> Self {
        // A project's salt is random, and stays with its store. If no test is to run, the stored digests of variables are
        // copied unchanged, so their salt must be too.
        let salt = match stored.iter().find(|snapshot| !snapshot.is_migrated()) {
            // Shards must agree on a salt without a common store.
            _ if may_run_tests && request.filter.shard.is_some() => {
                files.iter().map(|file| Digest::hash_bytes(&file.source)).collect()
            }
            Some(newest) => newest.salt,
            None => Digest::hash_bytes(RandomState::new().hash_one(SystemTime::now()).to_le_bytes()),
        };
        let hasher = Self {
            salt,
            mutated_files: files.iter().map(|file| (file.path.as_str(), file)).collect(),
            paths: project.files.iter().map(String::as_str).collect(),
            scripts: Mutex::default(),
            digests: Mutex::default(),
            types_digest: OnceLock::new(),
            project,
            options,
            host,
            may_run_tests,
            files,
        };
        files.par_iter().for_each(|file| drop(hasher.get_script(&file.path)));
        hasher
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub fn get_mutated_file(&self, path: &str) -> Option<&'a MutatedFile> {
        self.mutated_files.get(path).copied()
    }

    pub fn is_instrumented(&self, path: &str) -> bool {
        self.get_mutated_file(path).is_some_and(|file| file.schemata.is_some())
    }

    pub fn get_script(&self, path: &str) -> Arc<Script> {
        get_or_compute(&self.scripts, path.to_owned(), || {
            let (bytes, digest) = self.read_file(path);
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let fingerprint = ScriptFingerprint::compute(path, &text).filter(|_| digest != Digest::UNKNOWN);
            let syntax = fingerprint.as_ref().map_or(digest, |fingerprint| fingerprint.whole_script);
            Arc::new(Script { text, fingerprint, syntax })
        })
    }

    /// The digest of each of a file's functions.
    pub fn hash_functions(&self, file: &MutatedFile) -> Vec<Digest> {
        let script = self.get_script(&file.path);
        let Some(fingerprint) = &script.fingerprint else { return vec![script.syntax; file.functions.len()] };
        let get_digest = |body| *fingerprint.function_bodies.get(body).unwrap_or(&fingerprint.whole_script);
        let bodies = file.functions[1..].iter().map(|function| get_digest(&function.body));
        [fingerprint.top_level].into_iter().chain(bodies).collect()
    }

    pub fn hash_input(&self, kind: InputKind, name: &str) -> Digest {
        get_or_compute(&self.digests, (kind, name.to_owned()), || match kind {
            InputKind::Settings => configs::hash_settings(self),
            InputKind::Machine => configs::hash_machine(self),
            InputKind::Configs => configs::hash_files(self),
            InputKind::Syntax => self.get_script(name).syntax,
            InputKind::Imports => self.hash_imports(name, &Renames::default()),
            InputKind::Data => self.read_file(name).1,
            InputKind::Presence => {
                Digest::hash_bytes([self.has_file(name), self.project.directory.join(name).exists()].map(u8::from))
            }
            InputKind::Listing => self.hash_listing(name),
            InputKind::Variable => environment::hash_variable(name),
            InputKind::VariablesIn => environment::hash_named_variables(&self.get_script(name).text),
            InputKind::Package => packages::hash_package(&self.project.directory, name),
            InputKind::Tree => self.hash_tree(false),
            InputKind::Project => self.hash_tree(true),
        })
    }

    /// The input's digest as it is stored in a snapshot with this `salt`.
    pub fn get_stored_digest(&self, kind: InputKind, name: &str, salt: Digest) -> Digest {
        let has_variables = matches!(kind, InputKind::Machine | InputKind::Variable | InputKind::VariablesIn);
        let digest = self.hash_input(kind, name);
        if has_variables { environment::apply_salt(digest, salt) } else { digest }
    }

    pub fn hash_inputs(&self, names: &InputNames) -> Inputs {
        let entries =
            names.par_iter().map(|(kind, name)| (*kind, name, self.get_stored_digest(*kind, name, self.salt)));
        entries.collect::<Vec<_>>().into_iter().collect()
    }

    /// Hashes the old paths of the files that a module's imports may resolve to, and of those that could shadow it.
    pub fn hash_imports(&self, path: &str, renames: &Renames) -> Digest {
        let script = self.get_script(path);
        let hash_files = |paths: Vec<&str>| {
            // A script's content is a separate input. Other files can be loaded without an observed access.
            let hash_content = |path| {
                if syntax::is_module(path) { Digest::hash_bytes("") } else { self.hash_input(InputKind::Data, path) }
            };
            let files: BTreeSet<_> =
                paths.into_iter().map(|path| (renames.get_old_path(path), hash_content(path))).collect();
            files.into_iter().map(|(path, content)| content.chain_bytes(path)).collect::<Digest>()
        };
        let stem = strip_extension(path);
        let mut alternatives = self.list_candidates(stem.strip_suffix("/index").unwrap_or(stem));
        alternatives.retain(|path| syntax::get_source_type(path).is_some());
        let mut digest = hash_files(alternatives);
        for specifier in script.fingerprint.iter().flat_map(|fingerprint| &fingerprint.relative_imports) {
            let suffix = &specifier[strip_extension(specifier).len()..];
            digest = digest.chain_bytes(suffix).chain_digest(hash_files(self.resolve_import(path, specifier)));
            // Queries such as `?raw` import a file as text.
            if let Some((target, _)) = specifier.split_once('?') {
                let target = normalize_path(&format!("{path}/../{target}"));
                digest = digest.chain_digest(self.hash_input(InputKind::Data, &target));
            }
        }
        if ["__filename", "__dirname", "import.meta", "module.id"].iter().any(|name| script.text.contains(name)) {
            digest = digest.chain_bytes(path);
        }
        let Some(fingerprint) = &script.fingerprint else { return digest };
        if fingerprint.depends_on_types {
            digest = digest.chain_digest(self.hash_types());
        }
        if fingerprint.has_dynamic_imports {
            digest = digest.chain_digest(self.hash_script_paths(&["json", "node"]));
        }
        digest
    }

    /// Hashes all types in the project, because aliases and globals hide which of them define a component's props.
    fn hash_types(&self) -> Digest {
        let hash_file = |path: &&str| match self.read_file(path) {
            (_, Digest::UNKNOWN) => Digest::UNKNOWN,
            (bytes, _) => hash_type_declarations(path, &String::from_utf8_lossy(&bytes)),
        };
        let typed = self.paths.iter().filter(|path| ["ts", "tsx", "mts", "cts", "vue"].contains(&get_extension(path)));
        *self.types_digest.get_or_init(|| typed.map(hash_file).collect())
    }

    /// Every file that a relative import in `path` could resolve to, under any resolver.
    pub fn resolve_import(&self, path: &str, specifier: &str) -> Vec<&'a str> {
        let target = normalize_path(&format!("{path}/../{}", specifier.split('?').next().unwrap_or(specifier)));
        let stem = if syntax::get_source_type(&target).is_some() { strip_extension(&target) } else { &target };
        self.list_candidates(stem)
    }

    fn list_candidates(&self, stem: &str) -> Vec<&'a str> {
        let has_one_extension = |path: &&str, prefix: &str| !path[prefix.len()..].contains(['.', '/']);
        let mut candidates: Vec<_> = self.paths.get(stem).copied().into_iter().collect();
        for prefix in [format!("{stem}."), to_prefix(stem) + "index."] {
            candidates.extend(self.list_paths_with_prefix(&prefix).filter(|path| has_one_extension(path, &prefix)));
        }
        candidates.retain(|path| !path.ends_with(".md"));
        candidates
    }

    fn list_paths_with_prefix<'s>(&'s self, prefix: &'s str) -> impl Iterator<Item = &'a str> + 's {
        let following = self.paths.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        following.copied().take_while(move |path| path.starts_with(prefix))
    }

    /// Hashes the paths of all scripts, and of the files with one of the other `extensions`.
    pub fn hash_script_paths(&self, extensions: &[&str]) -> Digest {
        let is_selected = |path: &&&str| syntax::is_module(path) || extensions.contains(&get_extension(path));
        self.paths.iter().filter(is_selected).map(Digest::hash_bytes).collect()
    }

    /// Hashes the paths of all descendants of `directory`, because it may have been listed recursively.
    fn hash_listing(&self, directory: &str) -> Digest {
        let prefix = to_prefix(directory);
        let mut digests: Vec<_> = self.list_paths_with_prefix(&prefix).map(Digest::hash_bytes).collect();
        if digests.is_empty() {
            let entries = std::fs::read_dir(self.project.directory.join(directory)).into_iter().flatten().flatten();
            digests.extend(entries.map(|entry| Digest::hash_bytes(entry.file_name().as_encoded_bytes())));
            digests.sort_unstable();
        }
        digests.into_iter().collect()
    }

    /// Hashes every file. Instrumented files report their coverage, so only their top level is hashed unless `is_whole`.
    fn hash_tree(&self, is_whole: bool) -> Digest {
        let hash_file = |path: &String| match self.get_mutated_file(path).filter(|file| file.schemata.is_some()) {
            Some(_) if is_whole => self.get_script(path).syntax.chain_digest(self.hash_input(InputKind::Imports, path)),
            Some(file) => self.hash_functions(file)[0].chain_digest(self.hash_input(InputKind::Imports, path)),
            None => self.read_file(path).1,
        };
        let files = self.project.files.par_iter().filter(|path| get_extension(path) != "log");
        files.map(|path| hash_file(path).chain_bytes(path)).collect::<Vec<_>>().into_iter().collect()
    }

    /// A file that has changed since the project scan may differ from what the tests read, so its digest is unknown.
    fn read_file(&self, path: &str) -> (Vec<u8>, Digest) {
        if let Some(file) = self.get_mutated_file(path) {
            return (file.source.clone().into_bytes(), Digest::hash_bytes(&file.source));
        }
        let file = self.project.directory.join(path);
        let bytes = file.is_file().then(|| std::fs::read(&file).ok()).flatten();
        let digest = match (&bytes, std::fs::metadata(&file)) {
            (Some(_), _) if platform::has_changed_since(&file, self.project.scanned_at) => Digest::UNKNOWN,
            (Some(bytes), _) => Digest::hash_bytes(bytes),
            (None, _) if self.has_file(path) && !file.exists() => Digest::UNKNOWN,
            (None, metadata) => Digest::hash_bytes("").chain_bytes([u8::from(metadata.is_ok())]),
        };
        (bytes.unwrap_or_default(), digest)
    }
}

pub fn get_extension(path: &str) -> &str {
    path[strip_extension(path).len()..].trim_start_matches('.')
}

fn strip_extension(path: &str) -> &str {
    let name_start = path.rfind('/').map_or(0, |index| index + 1);
    let dot_index = path[name_start..].rfind('.').filter(|&index| index > 0 && !path.ends_with(".."));
    dot_index.map_or(path, |index| &path[..name_start + index])
}

fn to_prefix(directory: &str) -> String {
    if directory.is_empty() { String::new() } else { format!("{directory}/") }
}
