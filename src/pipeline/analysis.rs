//! Finds a project's files and mutants, and which of them are in scope.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::bisection::list_keys;
use crate::error::{Error, Result};
use crate::filter::MutantScope;
use crate::instrument::{InstrumentOptions, check_syntax, find_angular_constants, instrument, run_ignore_plugins};
use crate::model::{Key, MutatedFile, Snapshot};
use crate::project::{FileSelection, Project};
use crate::report::RunContext;
use crate::sandbox::restore_backups;

pub struct ProjectAnalysis {
    pub project: Project,
    pub files: Vec<MutatedFile>,
    /// The values of `mutate` that together select `files`.
    pub mutate: BTreeSet<Vec<String>>,
    pub scope: MutantScope,
    /// No flag or syntax error excludes mutants or tests that the config file selects.
    pub is_whole: bool,
    /// The files in scope that have a syntax error, and are therefore missing from `files`.
    pub unparsed_files: BTreeSet<String>,
    pub warnings: Vec<String>,
    /// The mutants that have no switch, because the tests fail with it.
    pub edited_mutants: BTreeSet<Key>,
}

/// A project's files, and the warnings from restoring them after an interrupted run.
pub struct ScannedProject(pub Project, Vec<String>);

impl ScannedProject {
    pub fn new(&RunContext { options, request, host, .. }: &RunContext) -> Result<Self> {
        let warnings = restore_backups(&host.dir)?;
        Ok(Self(Project::scan(&host.dir, options, &request.mutate)?, warnings))
    }
}

pub struct FoundMutants {
    pub files: Vec<MutatedFile>,
    /// The first syntax error of each file that does not parse, by its path.
    pub syntax_errors: BTreeMap<String, Error>,
}

impl ProjectAnalysis {
    /// The files of the `stored` runs are mutated too, but are out of scope.
    pub fn new(context: &RunContext, stored: &[Snapshot]) -> Result<Self> {
        Self::with_scope(context, stored, false)
    }

    /// In an incremental run, the caller's `mutate` only narrows the scope within the files of the `stored` runs.
    pub fn for_run(scanned: ScannedProject, context: &RunContext, stored: &[Snapshot]) -> Result<Self> {
        let includes_stored_files = context.request.is_incremental && context.options.is_overridden("mutate");
        Self::analyze(scanned, context, stored, includes_stored_files.then_some(false))
    }

    /// The files of the `stored` runs are mutated too, and are in scope if `is_stored_in_scope`.
    pub fn with_scope(context: &RunContext, stored: &[Snapshot], is_stored_in_scope: bool) -> Result<Self> {
        Self::analyze(ScannedProject::new(context)?, context, stored, Some(is_stored_in_scope))
    }

    /// `stored_files` is `None` if the files of the `stored` runs are not mutated, or else whether they are in scope.
    fn analyze(
        ScannedProject(project, mut warnings): ScannedProject,
        context: &RunContext,
        stored: &[Snapshot],
        stored_files: Option<bool>,
    ) -> Result<Self> {
        let (options, mut request) = (context.options, context.request.clone());
        let trusted = stored.iter().filter(|_| !request.is_forced);
        request.edited_mutants.extend(Vec::from_iter(trusted.flat_map(|snapshot| &snapshot.edited_mutants)));
        let (request, context) = (&request, &RunContext { request: &request, ..*context });
        let (stored, is_stored_in_scope) = (stored_files.map_or(&[][..], |_| stored), stored_files == Some(true));
        let requested =
            FileSelection::from_patterns(&project, &request.mutate)?.validate(&request.mutate, &mut warnings)?;
        let (mut all, mut mutate) = (FileSelection::default(), BTreeSet::new());
        for patterns in stored.iter().flat_map(|snapshot| &snapshot.mutate) {
            if all.merge(FileSelection::from_patterns(&project, patterns)?) {
                mutate.insert(patterns.clone());
            }
        }
        if all.merge(requested.clone()) {
            mutate.insert(request.mutate.clone());
        }
        let FoundMutants { files, syntax_errors } = find_mutants(&project, &all, context, &mut warnings)?;
        let selection = if is_stored_in_scope { &all } else { &requested };
        let scope = MutantScope::new(&project, &request.filter, selection, &files)?;
        let is_selected = |path: &String| {
            selection.contains_file(path)
                && request.filter.targets.as_ref().is_none_or(|targets| targets.includes_file(path))
        };
        let selected_errors: Vec<_> = syntax_errors.iter().filter(|(path, _)| is_selected(path)).collect();
        if !selected_errors.is_empty() && !files.iter().any(|file| is_selected(&file.path)) {
            let messages: Vec<_> = selected_errors.iter().map(|(_, error)| error.to_string()).collect();
            return Err(Error::Source(messages.join("\n\n")));
        }
        let is_in_diff = |path: &String| scope.changes.as_ref().is_none_or(|changes| changes.files.contains_key(path));
        let unparsed_files = selected_errors.into_iter().map(|(path, _)| path.clone()).filter(is_in_diff).collect();
        let select = |patterns: Vec<String>| FileSelection::from_patterns(&project, &patterns);
        let configured = options.get_configured_mutate().map(select).transpose()?;
        let is_whole = !scope.is_partial
            && syntax_errors.is_empty()
            && !options.is_overridden("testFiles")
            && !configured.is_some_and(|selection| all.merge(selection));
        let edited_mutants = &request.edited_mutants & &list_keys(&files);
        Ok(Self { project, files, mutate, scope, is_whole, unparsed_files, warnings, edited_mutants })
    }
}

/// A file with a syntax error is skipped, and its code frame is added to `warnings`.
pub fn find_mutants(
    project: &Project,
    selection: &FileSelection,
    &RunContext { options, request, host, .. }: &RunContext,
    warnings: &mut Vec<String>,
) -> Result<FoundMutants> {
    let sources = check_syntax(selection.read_sources(project)?, host)?;
    warnings.extend(sources.syntax_errors.values().map(Error::to_string));
    let (angular, plugins): (Vec<_>, Vec<_>) =
        options.ignorers.iter().partition(|name| name.eq_ignore_ascii_case("angular"));
    let sampled_targets = request.filter.targets.as_ref().filter(|_| request.takes_samples);
    let is_sampled = |path: &String| sampled_targets.is_some_and(|targets| targets.includes_file(path));
    let instrument_options = InstrumentOptions {
        excluded_mutations: options.mutator.excluded_mutations.clone(),
        ignore_calls: options.ignore_calls.clone(),
        ignores_angular_options: !angular.is_empty(),
        ignored_nodes: run_ignore_plugins(&plugins, &sources, options, host)?,
        angular_constants: read_angular_constants(project)?,
        sampled_files: sources.files.iter().map(|source| source.path.clone()).filter(is_sampled).collect(),
        flow_spans: sources.flow_spans,
        edited_mutants: request.edited_mutants.clone(),
        standalone_runtime: Some(host.worker_dir.join("standalone.js").display().to_string()),
    };
    let output = instrument(sources.files, &instrument_options)?;
    warnings.extend(output.warnings);
    Ok(FoundMutants { files: output.files, syntax_errors: sources.syntax_errors })
}

/// Reads all TypeScript files, because one that is not mutated may import a constant too.
fn read_angular_constants(project: &Project) -> Result<HashSet<String>> {
    if !project.directory.ancestors().any(|directory| directory.join("node_modules/@angular/compiler-cli").exists()) {
        return Ok(HashSet::new());
    }
    Ok(find_angular_constants(&FileSelection::from_patterns(project, &["**/*.ts".to_owned()])?.read_sources(project)?))
}
