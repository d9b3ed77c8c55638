//! Converts the engine's observations to records that stay meaningful after edits: paths, keys and digests.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::hasher::{InputHasher, InputNames};
use super::{configs, packages};
use crate::digest::Digest;
use crate::fingerprint::TestFileFingerprint;
use crate::model::*;
use crate::paths::to_relative_path;
use crate::runner::Runner;
use crate::sandbox::Sandbox;
use crate::syntax;

pub struct InputRecorder<'a> {
    pub hasher: &'a InputHasher<'a>,
    pub runner: &'a Runner,
    sandbox: &'a Sandbox,
    pub switch_keys: SwitchKeys,
}

/// The inputs of one test group, and those that it has accessed on behalf of all groups.
pub struct ClassifiedInputs {
    pub group: Inputs,
    pub common: Inputs,
    modules: BTreeSet<String>,
}

impl<'a> InputRecorder<'a> {
    pub fn new(hasher: &'a InputHasher<'a>, runner: &'a Runner, sandbox: &'a Sandbox) -> Self {
        Self { hasher, runner, sandbox, switch_keys: SwitchKeys::new(hasher.files) }
    }

    /// Makes a path in the sandbox relative to the project. Other paths stay absolute.
    pub fn to_project_path(&self, path: &Path) -> String {
        match path.starts_with(&self.sandbox.workspace_directory) {
            true => to_relative_path(path, &self.sandbox.project_directory),
            false => path.to_string_lossy().into_owned(),
        }
    }

    /// Makes a test's message independent of this machine.
    pub fn remove_sandbox_path(&self, text: &str) -> String {
        text.replace(&*self.sandbox.project_directory.to_string_lossy(), ".")
    }

    /// The functions and mutants that are covered when `switch` is, including those that loading its file covers.
    pub fn list_covered_keys(&self, switch: SwitchId) -> impl Iterator<Item = Key> {
        let keys = &self.switch_keys;
        keys.get_functions_and_mutants(switch).chain(keys.get_load_functions(switch.file)).copied()
    }

    /// The paths of the project's modules among `observed`.
    pub fn list_modules(&self, observed: &[ObservedInput]) -> impl Iterator<Item = String> {
        observed.iter().filter(|input| input.kind == AccessKind::Module).map(|input| self.to_module_path(&input.name))
    }

    fn to_module_path(&self, name: &str) -> String {
        let path = self.to_project_path(Path::new(name));
        if self.hasher.has_file(&path) { path } else { path.split('?').next().unwrap_or_default().to_owned() }
    }

    /// The inputs of every verdict that are known before any test runs.
    pub fn hash_initial_inputs(&self) -> Inputs {
        let kinds = [InputKind::Settings, InputKind::Machine, InputKind::Configs];
        let mut names = InputNames::from(kinds.map(|kind| (kind, String::new())));
        let is_module = |path: &&str| !configs::is_config(path) || syntax::get_source_type(path).is_some();
        for path in configs::list_paths(self.hasher, &self.runner.args).into_iter().filter(is_module) {
            self.add_module_graph(path.to_owned(), &mut names);
        }
        if self.hasher.options.build_command.is_some() {
            self.add_tree(&mut names);
        }
        self.hasher.hash_inputs(&names)
    }

    /// Inputs that are accessed outside any group affect all of them.
    pub fn hash_common_inputs(&self, mut observed: Vec<ObservedInput>, all_modules: &HashSet<String>) -> Inputs {
        observed.iter_mut().for_each(|input| input.is_common = true);
        self.classify(&observed, &[], |_| false, all_modules).common
    }

    /// For accesses with a mutant active. `test_files` and `modules` are those of the group's baseline.
    pub fn hash_mutant_inputs(
        &self,
        observed: &[ObservedInput],
        test_files: &[String],
        modules: &BTreeSet<String>,
        all_modules: &HashSet<String>,
    ) -> ClassifiedInputs {
        // The baseline has no coverage of a file that the group loads only with a mutant active.
        let has_coverage = |path: &str| modules.contains(path) && self.hasher.is_instrumented(path);
        self.classify(observed, test_files, has_coverage, all_modules)
    }

    /// Omits `test_files`, which have their own records. `all_modules` are the files that any group loads.
    fn classify(
        &self,
        observed: &[ObservedInput],
        test_files: &[String],
        has_coverage: impl Fn(&str) -> bool,
        all_modules: &HashSet<String>,
    ) -> ClassifiedInputs {
        let (mut group_names, mut common_names, mut modules) = (InputNames::new(), InputNames::new(), BTreeSet::new());
        for ObservedInput { kind, name, is_common } in observed {
            let names = if *is_common { &mut common_names } else { &mut group_names };
            let path = self.to_project_path(Path::new(name));
            match kind {
                AccessKind::Module if *is_common => self.add_module_graph(self.to_module_path(name), names),
                AccessKind::Module => {
                    let path = self.to_module_path(name);
                    let is_test = test_files.contains(&path);
                    modules.extend(self.add_module(&path, is_test || has_coverage(&path), names));
                    names.extend((!is_test).then(|| (InputKind::Imports, path.clone())));
                    modules.extend((!is_test).then_some(path));
                }
                AccessKind::Loaded if configs::is_config(&path) || all_modules.contains(&path) => {}
                AccessKind::Loaded | AccessKind::Data => _ = names.insert((InputKind::Data, path)),
                AccessKind::Presence => _ = names.insert((InputKind::Presence, path)),
                AccessKind::Listing => _ = names.insert((InputKind::Listing, path)),
                AccessKind::Variable => _ = names.insert((InputKind::Variable, name.clone())),
                AccessKind::Tree => self.add_tree(names),
                AccessKind::OwnOutput => {}
            }
        }
        let [group, common] = [group_names, common_names].map(|names| self.hasher.hash_inputs(&names));
        ClassifiedInputs { group, common, modules }
    }

    /// Returns the packages that the module imports. Its syntax is an input unless its code `is_tracked` in another way.
    fn add_module(&self, path: &str, is_tracked: bool, names: &mut InputNames) -> Vec<String> {
        let script = self.hasher.get_script(path);
        names.extend((!is_tracked).then(|| (InputKind::Syntax, path.to_owned())));
        names.extend(may_read_variables(&script.text).then(|| (InputKind::VariablesIn, path.to_owned())));
        let directory = path.rsplit_once('/').map_or("", |(directory, _)| directory);
        let specifiers = script.fingerprint.iter().flat_map(|fingerprint| &fingerprint.package_imports);
        let project_directory = &self.hasher.project.directory;
        let ids: Vec<_> = specifiers.filter_map(|name| packages::find_id(project_directory, directory, name)).collect();
        names.extend(ids.iter().map(|id| (InputKind::Package, id.clone())));
        ids
    }

    /// For a module whose imports may have been loaded without an observed access.
    fn add_module_graph(&self, root_path: String, names: &mut InputNames) {
        let mut pending = vec![root_path];
        while let Some(path) = pending.pop() {
            if path.ends_with("package.json") || !names.insert((InputKind::Imports, path.clone())) {
                continue;
            }
            names.insert((InputKind::Syntax, path.clone()));
            let script = self.hasher.get_script(&path);
            names.extend(may_read_variables(&script.text).then(|| (InputKind::VariablesIn, path.clone())));
            for specifier in script.fingerprint.iter().flat_map(|fingerprint| &fingerprint.relative_imports) {
                pending.extend(self.hasher.resolve_import(&path, specifier).into_iter().map(String::from));
            }
        }
    }

    fn add_tree(&self, names: &mut InputNames) {
        if names.insert((InputKind::Tree, String::new())) {
            let is_script = |path: &&String| syntax::is_module(path) || path.ends_with(".sh");
            self.hasher.project.files.iter().filter(is_script).for_each(|path| _ = self.add_module(path, true, names));
        }
    }

    /// Also returns the inputs that `group` has accessed on behalf of all groups.
    pub fn describe_group(
        &self,
        group: &TestGroup,
        runs_commands: bool,
        all_modules: &HashSet<String>,
    ) -> (GroupRecord, Inputs) {
        let paths: Vec<_> = group.spec.files.iter().map(|file| self.to_project_path(file)).collect();
        let to_module_input = |path: PathBuf| ObservedInput::new(AccessKind::Module, &path);
        let loaded =
            group.loaded_files.iter().map(|&file| self.sandbox.resolve_path(&self.hasher.files[file.index()].path));
        let mut observed = group.inputs.clone();
        observed.extend(loaded.chain(group.spec.files.clone()).map(to_module_input));
        observed.extend(runs_commands.then(|| ObservedInput::new(AccessKind::Tree, Path::new(""))));
        let ClassifiedInputs { group: inputs, common, mut modules } =
            self.classify(&observed, &paths, |path| self.hasher.is_instrumented(path), all_modules);
        // A file with in-source tests is both a test file and a module.
        modules.extend(paths.iter().filter(|path| self.hasher.is_instrumented(path)).cloned());
        // A file that a test writes affects later tests only if something reads it.
        let reads_output = observed.iter().any(|input| matches!(input.kind, AccessKind::Tree | AccessKind::OwnOutput));
        let tests = group.tests.iter().map(|test| TestRecord {
            name: test.info.name.clone(),
            file: test.info.file.as_deref().map(|file| self.to_project_path(file)).unwrap_or_default(),
            is_skipped: test.info.skipped,
            writes_state: test.writes_state
                || test.uses_shared_resource
                || test.binds_port
                || (test.has_external_state && reads_output)
                || !group.are_writers_known,
            ..TestRecord::default()
        });
        let mut tests: Vec<_> = tests.collect();
        let files: Vec<_> = paths.iter().map(|path| self.describe_test_file(path, &mut tests)).collect();
        let files_digest = files.iter().map(|file| file.syntax.chain_digest(file.imports)).collect();
        tests.iter_mut().filter(|test| !paths.contains(&test.file)).for_each(|test| test.digest = files_digest);
        (GroupRecord { files, tests: tests.into(), modules, inputs, coverage: self.describe_coverage(group) }, common)
    }

    /// Also sets the digests of the file's `tests`.
    fn describe_test_file(&self, path: &str, tests: &mut [TestRecord]) -> TestFileRecord {
        let script = self.hasher.get_script(path);
        let fingerprint = TestFileFingerprint::compute(path, &script.text);
        let tests: Vec<_> = tests.iter_mut().filter(|test| test.file == path).collect();
        // A call that looks like a test but matches none may be code that runs while the file loads.
        let unmatched =
            fingerprint.tests.iter().filter(|call| !tests.iter().any(|test| test.name.ends_with(&call.title)));
        let unmatched: Vec<_> = unmatched.map(|call| call.digest).collect();
        let has_effects = !fingerprint.is_side_effect_free || !unmatched.is_empty();
        let shared_digest = match script.syntax {
            Digest::UNKNOWN => Digest::UNKNOWN,
            _ => fingerprint.shared_code.chain_digest(unmatched.into_iter().collect()),
        };
        for test in tests {
            let calls = fingerprint.tests.iter().filter(|call| test.name.ends_with(&call.title));
            test.digest = shared_digest.chain_digest(calls.map(|call| call.digest).collect());
        }
        let (imports, effects) =
            (self.hasher.hash_input(InputKind::Imports, path), has_effects.then_some(shared_digest));
        TestFileRecord { path: path.to_owned(), syntax: script.syntax, imports, effects }
    }

    fn describe_coverage(&self, group: &TestGroup) -> Vec<CoverageRecord> {
        let mut keys_by_coverage = BTreeMap::<_, BTreeSet<Key>>::new();
        for (&switch, coverage) in &group.coverage {
            let keys = keys_by_coverage.entry((&coverage.tests[..], coverage.is_static, coverage.needs_new_state));
            keys.or_default().extend(self.switch_keys.get_functions_and_mutants(switch));
        }
        let load_functions = group.loaded_files.iter().flat_map(|&file| self.switch_keys.get_load_functions(file));
        keys_by_coverage.entry((&[], true, false)).or_default().extend(load_functions);
        let records = keys_by_coverage.into_iter().map(|((tests, is_static, needs_new_state), keys)| CoverageRecord {
            tests: tests.to_vec(),
            is_static,
            needs_new_state,
            keys: Vec::from_iter(keys),
        });
        records.collect()
    }
}

fn may_read_variables(text: &str) -> bool {
    text.contains(".env") || (text.contains("process") && text.contains("env")) || text.starts_with("#!/bin/")
}
