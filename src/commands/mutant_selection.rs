//! Finds the mutants that a user names by ids or locations, and builds the request for a run of only those.

use std::collections::HashMap;
use std::path::Path;

use crate::config::{LogLevel, MutantFilter, Persistence, RunRequest, Targets};
use crate::error::{Error, Result};
use crate::model::{Key, Mutant, MutatedFile, Snapshot};
use crate::paths::{resolve_path, to_relative_path};
use crate::pipeline::{Measurements, ProjectAnalysis, SnapshotHistory};
use crate::project::FileSelection;
use crate::report::{Explanation, RunContext};

const LOCATION_EXAMPLE: &str = "a location such as src/sum.js:12";

pub struct MutantSelection {
    /// Each file with its selected mutants, which have the ids that the last run assigned.
    pub files: Vec<(MutatedFile, Vec<Mutant>)>,
    /// For a run of these mutants that reuses the stored results.
    pub request: RunRequest,
}

enum Selector {
    Id(u32),
    Location { path: String, line: u32, column: Option<u32> },
}

impl Selector {
    /// Each selector ends with a digit, so any other comma is part of a path.
    fn parse_list(text: &str, project_directory: &Path) -> Result<Vec<Self>> {
        let mut follows_digit = false;
        let items = text.trim_suffix(',').split(|character: char| {
            std::mem::replace(&mut follows_digit, character.is_ascii_digit()) && character == ','
        });
        items.map(|item| Self::parse(item.trim(), project_directory)).collect()
    }

    fn parse(text: &str, project_directory: &Path) -> Result<Self> {
        if let Ok(id) = text.parse() {
            return Ok(Self::Id(id));
        }
        let split_number = |text| str::rsplit_once(text, ':').and_then(|(rest, last)| Some((rest, last.parse().ok()?)));
        let (rest, last) = split_number(text)
            .ok_or_else(|| Error::Config(format!("\"{text}\" names no mutant. Give an id, or {LOCATION_EXAMPLE}.")))?;
        let (path, line, column) =
            split_number(rest).map_or((rest, last, None), |(path, line)| (path, line, Some(last)));
        let path = to_relative_path(&resolve_path(project_directory, path), project_directory);
        Ok(Self::Location { path, line, column })
    }

    fn matches(&self, file: &MutatedFile, mutant: &Mutant, id: Option<u32>) -> bool {
        let start = mutant.location.start;
        match self {
            Self::Id(selected_id) => id == Some(*selected_id),
            Self::Location { path, line, column } => {
                file.path == *path && start.line == *line && column.is_none_or(|column| column == start.column)
            }
        }
    }

    fn describe_mismatch(&self, files: &[MutatedFile], last_ids: Option<&HashMap<Key, u32>>) -> String {
        match self {
            Self::Id(id) if last_ids.is_some_and(|ids| ids.values().any(|last_id| last_id == id)) => format!(
                "The code of mutant {id} has changed since the last run. Run hotmut again, or give {LOCATION_EXAMPLE}."
            ),
            Self::Id(id) => format!("There is no mutant {id}. \"hotmut report\" and \"hotmut list\" show the ids."),
            Self::Location { path, line, .. } => match files.iter().find(|file| file.path == *path) {
                None => format!("{path} is not among the mutated files. Check the path, and \"mutate\"."),
                Some(file) => {
                    let starts = file.mutants.iter().map(|mutant| mutant.location.start);
                    let nearest = starts.min_by_key(|start| start.line.abs_diff(*line));
                    let hint =
                        nearest.map(|start| format!(" The nearest is at {path}:{}:{}.", start.line, start.column));
                    format!("No mutant begins at that location in {path}.{}", hint.unwrap_or_default())
                }
            },
        }
    }
}

impl MutantSelection {
    /// `text` is a comma-separated list of ids and locations.
    pub fn find(text: &str, context: &RunContext) -> Result<Self> {
        let (selectors, options) = (Selector::parse_list(text, &context.host.dir)?, context.options);
        let stored = SnapshotHistory::open(context)?.snapshots;
        let mut request = RunRequest { filter: MutantFilter::default(), ..context.request.clone() };
        // Ids are assigned across the files of the run that displayed them.
        let mut last_run = stored.first().filter(|last_run| {
            let is_new = |selector: &Selector| matches!(selector, Selector::Location { path, .. } if !last_run.files.contains_key(path));
            !selectors.iter().any(is_new) || selectors.iter().any(|selector| matches!(selector, Selector::Id(_)))
        });
        // The caller's `mutate` assigns the ids only if it selects code that the last run has not mutated.
        if let Some(snapshot) = last_run.filter(|_| options.is_overridden("mutate")) {
            let combined = ProjectAnalysis::new(&RunContext { request: &request, ..*context }, &stored[..1])?.mutate;
            last_run = combined.is_subset(&snapshot.mutate).then_some(snapshot);
        }
        let pattern_lists = Vec::from_iter(last_run.iter().flat_map(|last_run| &last_run.mutate));
        if let Some(patterns) = pattern_lists.first() {
            request.mutate.clone_from(patterns);
        }
        let has_several_lists = pattern_lists.len() > 1;
        let included_runs = &stored[..usize::from(has_several_lists)];
        let ProjectAnalysis { project, files, .. } =
            ProjectAnalysis::new(&RunContext { request: &request, ..*context }, included_runs)?;
        let list_ids = |snapshot: &Snapshot| snapshot.mutants().map(|mutant| (mutant.key, mutant.id)).collect();
        let last_ids: Option<HashMap<_, _>> = last_run.filter(|last_run| !last_run.is_migrated()).map(list_ids);
        let get_id = |mutant: &Mutant| last_ids.as_ref().map_or(Some(mutant.id), |ids| ids.get(&mutant.key).copied());
        let have_ids_changed =
            files.iter().flat_map(|file| &file.mutants).any(|mutant| get_id(mutant) != Some(mutant.id));
        let has_match = |selector: &Selector| {
            files.iter().any(|file| file.mutants.iter().any(|mutant| selector.matches(file, mutant, get_id(mutant))))
        };
        if let Some(selector) = selectors.iter().find(|selector| !has_match(selector)) {
            return Err(Error::Config(selector.describe_mismatch(&files, last_ids.as_ref())));
        }
        let select_mutants = |file: MutatedFile| {
            let is_selected =
                |mutant: &&Mutant| selectors.iter().any(|selector| selector.matches(&file, mutant, get_id(mutant)));
            let renumber = |mutant: &Mutant| Mutant { id: get_id(mutant).unwrap_or(mutant.id), ..mutant.clone() };
            let mutants: Vec<_> = file.mutants.iter().filter(is_selected).map(renumber).collect();
            (!mutants.is_empty()).then_some((file, mutants))
        };
        let files: Vec<_> = files.into_iter().filter_map(select_mutants).collect();
        let mutants = files.iter().flat_map(|(file, mutants)| mutants.iter().map(|mutant| (&*file.path, mutant)));
        if have_ids_changed {
            let message = "The mutants have changed since the last run. Ids are those of that run until the next.";
            context.log(LogLevel::Warn, message);
        }
        let selects_mutants = |patterns: &&Vec<String>| {
            FileSelection::from_patterns(&project, patterns)
                .is_ok_and(|selection| mutants.clone().all(|(path, mutant)| selection.contains(path, mutant.location)))
        };
        let mutate = match pattern_lists.into_iter().find(selects_mutants) {
            Some(patterns) => patterns.clone(),
            None if has_several_lists => files.iter().map(|(file, _)| file.path.clone()).collect(),
            None => request.mutate.clone(),
        };
        let targets = Some(Targets::from_keys(mutants.map(|(path, mutant)| (path, mutant.key))));
        // With the caller's `mutate`, an incremental run also mutates the files of all stored runs.
        let adds_stored_files = options.is_overridden("mutate")
            && stored.iter().flat_map(|snapshot| &snapshot.mutate).any(|patterns| *patterns != request.mutate);
        let changes_ids = have_ids_changed || has_several_lists || adds_stored_files;
        let request = RunRequest {
            mutate,
            filter: MutantFilter { targets, ..MutantFilter::default() },
            is_incremental: true,
            // The user's next id comes from the same list, so a snapshot with other ids must not be saved.
            persistence: if changes_ids { Persistence::None } else { Persistence::StoreOnly },
            retest_oldest: None,
            max_alive: None,
            is_dry_run: false,
            reporters: if options.is_overridden("reporters") { request.reporters.clone() } else { Vec::new() },
            ..request.with_quiet_log()
        };
        Ok(Self { files, request })
    }

    pub fn explain(&self, measurements: &Measurements, context: &RunContext) -> Vec<Explanation> {
        let Measurements { snapshot, samples, .. } = measurements;
        let explain_file = |(file, mutants): &(MutatedFile, Vec<Mutant>)| {
            Explanation::for_mutants(file, mutants, snapshot, samples, context.options, &context.host.dir)
        };
        self.files.iter().flat_map(explain_file).collect()
    }
}
