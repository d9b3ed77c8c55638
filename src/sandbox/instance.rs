//! One sandbox, shared or private: its creation, its paths, and the restoration of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;

use super::containment::monitor::{WriteMonitor, WriterId};
use super::containment::policy::Role;
use super::containment::spawn::{Interceptor, SpawnPermissions};
use super::sources::{RewrittenFile, list_rewritten_files};
use super::storage::backups::Backups;
use super::storage::root::{Retention, SandboxRoot};
use super::tree::layout::{ExpectedEntry, Layout, NODE_MODULES, list_subtree};
use super::tree::plan::plan_sandbox;
use super::tree::relocation::{is_path_variable, list_variables, replace_directory, resolve_value};
use super::tree::synchronization::write_if_changed;
use crate::config::Options;
use crate::error::Result;
use crate::model::MutatedFile;
use crate::parallel::lock;
use crate::paths::resolve_path;
use crate::project::Project;

/// The properties of a test runner that affect the sandbox.
#[derive(Clone, Copy, Default)]
pub struct RunnerProperties {
    /// A compiler that hotmut cannot configure reads the files.
    pub has_external_compiler: bool,
    /// The tests have no file system. Their browser may need privileges that kernel confinement drops.
    pub runs_in_browser: bool,
}

/// The state that all sandboxes of a run share.
pub(super) struct SandboxContext {
    project_directory: PathBuf,
    pub workspace_directory: PathBuf,
    rewritten_files: Vec<RewrittenFile>,
    interceptor: Interceptor,
    shared_name: String,
    /// Set with `inPlace`, which has no copy.
    backups: Option<Backups>,
    pub root: Arc<SandboxRoot>,
}

pub struct Sandbox {
    /// The project's directory in the sandbox.
    pub project_directory: PathBuf,
    /// The workspace's directory in the sandbox.
    pub workspace_directory: PathBuf,
    /// Contains the whole sandbox. Empty with `inPlace`.
    pub base_directory: PathBuf,
    /// `base_directory`, or the user's workspace with `inPlace`.
    pub(super) writable_directory: PathBuf,
    /// The file name of `base_directory`.
    pub name: String,
    /// For the files of one run: sockets and logs.
    pub run_directory: PathBuf,
    /// For the files that runners keep between runs.
    pub cache_directory: PathBuf,
    /// The writer of a build, a global setup and a runner's main process.
    pub(super) setup_writer_id: WriterId,
    pub(super) layout: Arc<Mutex<Layout>>,
    /// The environment variables whose paths have been relocated.
    pub(super) variables: Mutex<BTreeMap<String, String>>,
    /// Whether the paths in the text of its files have been relocated.
    has_relocated_files: AtomicBool,
    pub(super) context: Arc<SandboxContext>,
}

impl Sandbox {
    /// Creates the shared sandbox. `root` is the root of an earlier sandbox in which warm workers are waiting.
    pub fn create(
        project: &Project,
        files: &[MutatedFile],
        options: &Options,
        in_place: bool,
        runner: RunnerProperties,
        root: Option<Arc<SandboxRoot>>,
    ) -> Result<Arc<Self>> {
        let root = root.map_or_else(|| SandboxRoot::acquire(&project.directory, options).map(Arc::new), Ok)?;
        let has_external_compiler = runner.has_external_compiler || options.build_command.is_some();
        let rewritten_files = list_rewritten_files(project, files, options, has_external_compiler)?;
        let originals = rewritten_files.iter().map(|file| resolve_path(&project.directory, &file.path));
        let backups = in_place.then(|| Backups::create(&project.directory, originals)).transpose()?;
        let mut layout = Layout { base_directory: root.get_sandbox_directory(0), ..Layout::default() };
        if !in_place {
            plan_sandbox(&mut layout, project, options.symlink_node_modules);
        }
        let context = SandboxContext {
            project_directory: project.directory.clone(),
            workspace_directory: project.root.clone(),
            interceptor: Interceptor::select(in_place || runner.runs_in_browser),
            shared_name: layout.get_name(),
            rewritten_files,
            backups,
            root,
        };
        let sandbox = Self::new(Arc::new(context), layout);
        let retention = &sandbox.context.root.retention;
        *lock(retention) = Retention { layout: Arc::clone(&sandbox.layout), ..Retention::default() };
        sandbox.configure_monitor(files)?;
        sandbox.relocate_workspace_variables(is_path_variable);
        let byte_count = sandbox.synchronize()?;
        lock(retention).byte_count = byte_count;
        Ok(Arc::new(sandbox))
    }

    fn new(context: Arc<SandboxContext>, mut layout: Layout) -> Self {
        let locate = |path: &Path| if context.backups.is_some() { path.to_owned() } else { layout.locate(path) };
        let (project, workspace) = (locate(&context.project_directory), locate(&context.workspace_directory));
        let writable_directory = if context.backups.is_some() { &workspace } else { &layout.base_directory }.clone();
        let rewritten_paths = context.rewritten_files.iter().map(|file| resolve_path(&project, &file.path));
        layout.rewritten_indexes = rewritten_paths.zip(0..).collect();
        Self {
            setup_writer_id: context.root.monitor.add_writer(Role::Setup, Some(writable_directory.clone()), None),
            project_directory: project,
            workspace_directory: workspace,
            writable_directory,
            base_directory: layout.base_directory.clone(),
            name: layout.get_name(),
            run_directory: context.root.run_directory.clone(),
            cache_directory: context.root.cache_directory.clone(),
            layout: Arc::new(Mutex::new(layout)),
            variables: Mutex::default(),
            has_relocated_files: AtomicBool::new(false),
            context,
        }
    }

    /// Creates the private sandbox of a worker from the current content of the shared one.
    pub(super) fn create_clone(&self, worker_index: usize) -> Result<Arc<Self>> {
        let layout = lock(&self.layout).plan_clone(self.context.root.get_sandbox_directory(worker_index + 1));
        let clone = Self::new(Arc::clone(&self.context), layout);
        let variables =
            self.get_variable_overrides().into_iter().map(|(name, value)| (name, clone.relocate_paths(&value)));
        *lock(&clone.variables) = variables.collect();
        if self.has_relocated_files.load(Ordering::Relaxed) {
            clone.relocate_files();
        }
        clone.synchronize().map(|_| Arc::new(clone))
    }

    fn configure_monitor(&self, files: &[MutatedFile]) -> Result<()> {
        let SandboxContext { project_directory, workspace_directory, interceptor, root, .. } = &*self.context;
        self.protect_link_targets();
        let mutated_files = files.iter().filter(|file| !file.mutants.is_empty() && !self.is_in_place());
        let policy = &mut root.monitor.lock_state().policy;
        policy.is_permissive = self.is_in_place();
        policy.protected_paths.extend([workspace_directory.clone(), root.directory.clone()]);
        policy.originals = mutated_files.map(|file| resolve_path(project_directory, &file.path)).collect();
        policy.original_names = policy.originals.iter().filter_map(|path| path.file_name()).map(Into::into).collect();
        let is_output = |path: &PathBuf| path.starts_with(workspace_directory) && !policy.originals.contains(path);
        policy.variable_paths =
            list_variables().filter_map(|(_, value)| resolve_value(&value)).filter(is_output).collect();
        if *interceptor == Interceptor::Seccomp { Ok(()) } else { root.monitor.listen(&self.run_directory.join("w")) }
    }

    /// Blocks writes to the target of each shared link, or to the outermost `node_modules` that contains it.
    pub(super) fn protect_link_targets(&self) {
        let widen = |(_, target): (_, &Path)| {
            target.ancestors().filter(|ancestor| ancestor.ends_with(NODE_MODULES)).last().unwrap_or(target).into()
        };
        let targets: BTreeSet<PathBuf> = lock(&self.layout).list_shared_links().map(widen).collect();
        self.get_monitor().lock_state().policy.protected_paths.extend(targets);
    }

    pub(super) fn get_monitor(&self) -> &WriteMonitor {
        &self.context.root.monitor
    }

    pub fn get_interceptor(&self) -> Interceptor {
        self.context.interceptor
    }

    /// The permissions of a process that has not started to run tests.
    pub fn get_setup_permissions(&self) -> SpawnPermissions {
        SpawnPermissions {
            writer_id: self.setup_writer_id,
            monitor: Arc::clone(&self.context.root.monitor),
            interceptor: self.context.interceptor,
            reports_reads: false,
            writable_directories: None,
        }
    }

    pub fn is_in_place(&self) -> bool {
        self.context.backups.is_some()
    }

    pub fn get_shared_name(&self) -> &str {
        &self.context.shared_name
    }

    pub fn is_private(&self) -> bool {
        self.name != self.context.shared_name
    }

    /// The absolute path in the sandbox of a path that is relative to the project.
    pub fn resolve_path(&self, relative_path: &str) -> PathBuf {
        resolve_path(&self.project_directory, relative_path)
    }

    /// The sandbox's copy of the file `original`, or `original` if there is none.
    pub fn find_copy(&self, original: &Path) -> PathBuf {
        let layout = lock(&self.layout);
        let copy = dunce::canonicalize(original).map(|real_path| layout.locate(&real_path)).ok();
        let is_copied = |copy: &PathBuf| matches!(layout.entries.get(copy), Some(ExpectedEntry::Copy(_)));
        copy.filter(is_copied).unwrap_or_else(|| original.to_owned())
    }

    /// Rewrites the absolute paths in `text` from the user's workspace and the shared sandbox to this sandbox.
    pub fn relocate_paths(&self, text: &str) -> String {
        replace_directory(&self.to_private_paths(text), &self.context.workspace_directory, &self.workspace_directory)
    }

    /// Rewrites the paths in `text` from the shared sandbox to this sandbox.
    pub fn to_private_paths(&self, text: &str) -> String {
        text.replace(&self.context.shared_name, &self.name)
    }

    /// Rewrites the paths in `text` from this sandbox to the shared sandbox.
    pub fn to_shared_paths(&self, text: &str) -> String {
        text.replace(&self.name, &self.context.shared_name)
    }

    /// Relocates the paths in each string in `value`.
    pub fn relocate_json_paths(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.relocate_paths(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.relocate_json_paths(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.relocate_json_paths(field)),
            _ => {}
        }
    }

    /// Relocates the paths in the variables whose names pass `is_selected`. Returns whether that added an override.
    pub(super) fn relocate_workspace_variables(&self, is_selected: fn(&str) -> bool) -> bool {
        let mut overrides = lock(&self.variables);
        let override_count = overrides.len();
        // These describe the shell that started hotmut. Each process gets its own `PWD`.
        let is_shell_variable = |name: &str| ["PWD", "OLDPWD", "_"].contains(&name);
        for (name, value) in list_variables().filter(|(name, _)| is_selected(name) && !is_shell_variable(name)) {
            let real_path = resolve_value(&value).filter(|path| path.starts_with(&self.context.workspace_directory));
            let real_value = real_path.map_or(value, |path| path.display().to_string());
            let relocated = self.relocate_paths(&real_value);
            if relocated != real_value {
                overrides.entry(name).or_insert(relocated);
            }
        }
        overrides.len() > override_count
    }

    /// Relocates the paths in the sandbox's text files, on the first call only. Returns whether any file changes.
    pub(super) fn relocate_files(&self) -> bool {
        let contains_path = |file: &RewrittenFile| self.relocate_paths(&file.original) != file.original;
        !self.has_relocated_files.swap(true, Ordering::Relaxed)
            && (lock(&self.layout).relocate_files(|text| self.relocate_paths(text))
                || self.context.rewritten_files.iter().any(contains_path))
    }

    /// The variables that override hotmut's own environment.
    pub fn get_variable_overrides(&self) -> BTreeMap<String, String> {
        lock(&self.variables).clone()
    }

    /// Discards the runners' caches after the run if one of the modules at `paths` is a transient file.
    pub fn record_loaded_modules<'p>(&self, paths: impl Iterator<Item = &'p Path>) {
        let retention = &mut *lock(&self.context.root.retention);
        let layout = lock(&self.layout);
        let copies: BTreeSet<_> = layout.transient_paths.iter().map(|path| layout.locate(path)).collect();
        retention.discards_cache |= paths.flat_map(Path::ancestors).any(|path| copies.contains(path));
    }

    /// Whether a file in the workspace, outside its packages, has been written since `time`.
    pub fn has_changed_since(&self, time: SystemTime) -> bool {
        let entries = WalkDir::new(&self.workspace_directory).into_iter();
        let mut entries = entries.filter_entry(|entry| entry.file_name() != NODE_MODULES).flatten();
        entries.any(|entry| !entry.file_type().is_dir() && crate::platform::has_changed_since(entry.path(), time))
    }

    /// Undoes all changes to the sandbox, including those of a build and a global setup.
    pub fn reset(&self) -> Result<()> {
        self.synchronize().map(drop)
    }

    /// Restores the project's files, and keeps those from a build or a global setup. Returns whether any differed.
    pub fn restore_project_files(&self) -> Result<bool> {
        let summary = lock(&self.layout).create_entries(&self.base_directory)?;
        self.write_schemata(&self.workspace_directory).map(|()| summary.has_copied)
    }

    /// Returns the total size of the copies in bytes.
    fn synchronize(&self) -> Result<u64> {
        let summary = lock(&self.layout).synchronize(&self.base_directory)?;
        self.write_schemata(&self.workspace_directory).map(|()| summary.byte_count)
    }

    /// Undoes the writes to `paths`. With `inPlace`, only the sources are restored. Returns whether the project's
    /// directory may have been recreated, which invalidates the working directory of a running process.
    pub(super) fn restore_paths(&self, paths: &BTreeSet<PathBuf>) -> Result<bool> {
        if self.is_in_place() {
            return self.write_schemata(&self.workspace_directory).map(|()| false);
        }
        let restored = lock(&self.layout).restore_paths(paths)?;
        restored.into_iter().try_for_each(|path| self.write_schemata(path))?;
        Ok(paths.iter().any(|path| self.project_directory.starts_with(path) && *path != self.base_directory))
    }

    pub(super) fn write_schemata(&self, subtree: &Path) -> Result<()> {
        self.write_sources(subtree, |file| &file.instrumented)
    }

    /// Writes the result of `get_text` to each rewritten file at or below `subtree`.
    pub(super) fn write_sources<'s>(
        &'s self,
        subtree: &Path,
        get_text: impl Fn(&'s RewrittenFile) -> &'s str,
    ) -> Result<()> {
        for (path, &index) in list_subtree(&lock(&self.layout).rewritten_indexes, subtree) {
            let file = &self.context.rewritten_files[index];
            let mut text = file.render(get_text(file));
            if self.has_relocated_files.load(Ordering::Relaxed) {
                text = self.relocate_paths(&text).into();
            }
            write_if_changed(path, &text)?;
        }
        Ok(())
    }
}
