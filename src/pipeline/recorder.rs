//! Passes each result from the engine to the store, the snapshot and the reporters, in that order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Mutex;

use oxc_index::IndexVec;

use super::SnapshotWriter;
use super::requests::MutantRequests;
use crate::checker::CheckCoordinator;
use crate::engine::{MutantRequest, VerdictListener};
use crate::incremental::InputRecorder;
use crate::model::*;
use crate::parallel::lock;
use crate::report::{MutantResult, Reporters, sanitize_message};

/// What a run has found, besides what is in its snapshot.
#[derive(Default)]
pub struct RunLog {
    /// The mutants that have had a verdict in this run.
    pub decided: HashSet<Key>,
    /// A line for each valid stored verdict that was tested again and differed.
    pub changed_verdicts: BTreeMap<MutantIndex, String>,
    pub samples: HashMap<Key, Vec<ValueSample>>,
    /// The number of mutants that have survived in this run.
    pub survived_count: usize,
    pub audit: Audit,
    /// The snapshot has the baseline of the current code.
    pub has_baseline: bool,
    /// Relative to the last run.
    pub changes: Option<Changes>,
    /// The mutants whose report waits for a checker, and how many results the checkers had at the last attempt.
    unreported: BTreeSet<MutantIndex>,
    check_count: usize,
}

pub struct VerdictRecorder<'r, 'a> {
    pub requests: &'r MutantRequests<'a>,
    pub checks: &'r CheckCoordinator<'r>,
    pub state: Mutex<RecorderState<'r, 'a>>,
    pub reporters: &'r Reporters<'r>,
    inputs: &'r InputRecorder<'r>,
    /// All files that are loaded as modules.
    modules: HashSet<String>,
    /// The test files and the modules of each group.
    group_files: IndexVec<GroupIndex, (Vec<String>, BTreeSet<String>)>,
    first_test_ids: IndexVec<GroupIndex, usize>,
}

pub struct RecorderState<'r, 'a> {
    pub snapshot: &'r mut Snapshot,
    pub writer: &'r mut SnapshotWriter<'a>,
    pub log: &'r mut RunLog,
}

impl RecorderState<'_, '_> {
    pub fn apply(&mut self, entry: JournalEntry) {
        self.writer.apply(self.snapshot, entry);
    }
}

impl<'r, 'a> VerdictRecorder<'r, 'a> {
    pub fn new(
        state: RecorderState<'r, 'a>,
        requests: &'r MutantRequests<'a>,
        checks: &'r CheckCoordinator,
        reporters: &'r Reporters,
        inputs: &'r InputRecorder,
    ) -> Self {
        let group_files =
            state.snapshot.groups.iter().map(|group| (group.list_paths(), group.modules.clone())).collect();
        let (modules, first_test_ids) = (state.snapshot.list_modules(), state.snapshot.list_first_test_ids());
        Self { requests, checks, state: Mutex::new(state), reporters, inputs, modules, group_files, first_test_ids }
    }

    /// Announces the mutants to test with their `costs`, and reports those in `scope` that are new and need no test.
    pub fn report_plan(&self, costs: BTreeMap<MutantIndex, f64>, scope: &BTreeSet<Key>) {
        let (state, reuses_verdicts) = (&mut lock(&self.state), self.reporters.context.request.reuses_verdicts());
        let checks = self.checks.lock_state();
        let is_new = |request: &&MutantRequest| match request.mutant.get_key() {
            key if !scope.contains(&key) || costs.contains_key(&request.mutant.index) => false,
            key if checks.get_status(key) != CheckStatus::Passed => !checks.is_reused_rejection(key),
            _ => request.selection.verdict.is_some() && !(reuses_verdicts && request.stored.verdict.is_some()),
        };
        let untested: Vec<_> = self.requests.iter().filter(is_new).map(|request| request.mutant).collect();
        drop(checks);
        let mut ignored = Vec::new();
        for (path, file) in state.snapshot.files.iter().filter(|_| !reuses_verdicts) {
            let mutants = file.mutants.iter().filter(|mutant| mutant.ignored.is_some() && scope.contains(&mutant.key));
            ignored.extend(mutants.map(|mutant| (path, mutant)));
        }
        let untested_keys =
            untested.iter().map(EnabledMutant::get_key).chain(ignored.iter().map(|(_, mutant)| mutant.key));
        let tested = costs.iter().map(|(&mutant, &cost)| (self.requests[mutant].mutant.get_key(), cost));
        self.reporters.start(untested_keys.map(|key| (key, 0.0)).chain(tested).collect());
        for (path, mutant) in ignored {
            let result = MutantResult::new(mutant, CheckStatus::Passed, None, &self.first_test_ids);
            self.reporters.report_mutant(mutant.key, path, &result);
        }
        for mutant in untested {
            state.log.decided.insert(mutant.get_key());
            self.report(mutant.index, state);
        }
    }

    /// Reports the mutants whose checks have finished since the last call.
    pub fn report_checked(&self) {
        let state = &mut lock(&self.state);
        let check_count = self.checks.lock_state().new_results.len();
        if std::mem::replace(&mut state.log.check_count, check_count) != check_count {
            std::mem::take(&mut state.log.unreported).into_iter().for_each(|mutant| self.report(mutant, state));
        }
    }

    /// Reports `mutant` now, or else when the checkers have finished it.
    fn report(&self, mutant: MutantIndex, state: &mut RecorderState) {
        let (EnabledMutant { file, mutant: source, .. }, checks) =
            (self.requests[mutant].mutant, self.checks.lock_state());
        let checked = checks.get_status(source.key);
        if checked == CheckStatus::Pending {
            state.log.unreported.insert(mutant);
            return;
        }
        let result =
            MutantResult::new(&source.into(), checked, state.snapshot.verdicts.get(&source.key), &self.first_test_ids);
        drop(checks);
        self.reporters.report_mutant(source.key, &file.path, &result);
    }

    /// Saves the snapshot. `common_inputs` belong to no group. A run that `is_broken` keeps none of its results.
    pub fn finish(&self, common_inputs: Vec<ObservedInput>, is_broken: bool) {
        self.add_inputs(None, self.inputs.hash_common_inputs(common_inputs, &self.modules));
        self.report_checked();
        let state = &mut *lock(&self.state);
        state.snapshot.checks.clone_from(&self.checks.lock_state().records);
        if is_broken {
            state.apply(JournalEntry::Discarded);
        }
        state.writer.save(state.snapshot);
    }

    fn add_inputs(&self, group: Option<GroupIndex>, inputs: Inputs) {
        let mut state = lock(&self.state);
        let recorded = state.snapshot.get_inputs_mut(group);
        let new: Inputs = inputs.iter().filter(|&(kind, name, _)| recorded.get(kind, name).is_none()).collect();
        if !new.is_empty() {
            state.apply(JournalEntry::Inputs(group, new));
        }
    }
}

impl VerdictListener for VerdictRecorder<'_, '_> {
    fn on_inputs(&self, group: GroupIndex, inputs: Vec<ObservedInput>) {
        let (test_files, modules) = &self.group_files[group];
        let inputs = self.inputs.hash_mutant_inputs(&inputs, test_files, modules, &self.modules);
        self.add_inputs(Some(group), inputs.group);
        self.add_inputs(None, inputs.common);
    }

    fn on_verdict(&self, mutant: MutantIndex, mut verdict: Verdict, samples: Vec<ValueSample>) -> ControlFlow<()> {
        let (request, context) = (&self.requests[mutant], &self.reporters.context);
        verdict.reason = verdict.reason.map(|reason| self.inputs.remove_sandbox_path(&reason));
        verdict.has_all_killers = context.options.finds_all_killers();
        if verdict.isolation_level == Some(IsolationLevel::Edit) {
            verdict.code_digest =
                verdict.code_digest.chain_digest(self.inputs.hasher.hash_input(InputKind::Project, ""));
        }
        self.report_checked();
        let (state, key, status) = (&mut lock(&self.state), request.mutant.get_key(), verdict.status);
        if let Some(stored) = &request.stored.verdict
            && stored.status.is_detected() != status.is_detected()
        {
            let line = format!("{} was {:?}, and is now {status:?}", request.mutant.get_name(), stored.status);
            state.log.changed_verdicts.insert(mutant, line);
        }
        state.log.survived_count += usize::from(status == Status::Survived);
        state.log.decided.insert(key);
        state.log.samples.extend(context.request.takes_samples.then_some((key, samples)));
        state.apply(JournalEntry::Verdict(key, verdict));
        self.report(mutant, state);
        let is_limit_reached =
            context.request.max_alive.is_some_and(|limit| state.log.survived_count >= limit as usize);
        if is_limit_reached { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn on_invalidated(&self, mutant: MutantIndex) {
        let (state, key) = (&mut *lock(&self.state), self.requests[mutant].mutant.get_key());
        state.log.survived_count -=
            usize::from(state.snapshot.verdicts.get(&key).is_some_and(|verdict| verdict.status == Status::Survived));
        state.log.unreported.remove(&mutant);
        state.log.changed_verdicts.remove(&mutant);
        state.apply(JournalEntry::Invalidated(key));
    }

    fn on_test_output(&self, mutant: MutantIndex, output: &str) {
        let EnabledMutant { file, mutant, .. } = self.requests[mutant].mutant;
        let (Position { line, column }, output) = (mutant.location.start, self.inputs.remove_sandbox_path(output));
        let text =
            format!("The tests' output with the edit at {}:{line}:{column}:\n\n{}\n", file.path, output.trim_end());
        self.reporters.context.print(&sanitize_message(&text));
    }
}
