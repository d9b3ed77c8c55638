//! Which mutants a run tests, and what it says about them before it begins.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::MutationRun;
use crate::checker::CheckStage;
use crate::config::LogLevel;
use crate::engine::MutantRequest;
use crate::error::{Error, Result};
use crate::model::{Changes, MutantIndex, Status};
use crate::pipeline::plan_events;
use crate::pipeline::requests::{MutantRequests, create_requests, list_known_verdicts};
use crate::report::RunContext;

impl MutationRun<'_> {
    pub(super) fn submit_checks(&self) {
        self.checks.submit(if self.context.request.is_dry_run { const { &BTreeSet::new() } } else { &self.scope.keys });
    }

    /// Recomputes `requests` and `undecided` from the baselines that the snapshot has.
    pub(super) fn update_requests(&mut self) {
        let (hasher, run_request) = (self.builder.hasher, self.context.request);
        if self.builder.is_coverage_current() {
            self.scope.expand_for_changed_tests(&self.builder.snapshot, |path| hasher.get_script(path).text.clone());
        }
        self.submit_checks();
        self.requests = create_requests(&self.builder);
        let checks = self.checks.lock_state();
        let is_candidate = |key| self.scope.keys.contains(&key) && !checks.get_status(key).is_rejected();
        let candidates = self.requests.iter().filter(|request| is_candidate(request.mutant.get_key()));
        let get_age = |request: &MutantRequest| {
            let verdict = request.stored.verdict.as_ref().filter(|verdict| verdict.isolation_level.is_some())?;
            Some((verdict.measured_at, request.mutant.index))
        };
        let by_age: BTreeSet<_> = candidates.clone().filter_map(get_age).collect();
        let oldest: HashSet<_> =
            by_age.iter().take(run_request.count_retests(by_age.len())).map(|(_, mutant)| *mutant).collect();
        let is_retested = |mutant: &MutantIndex| !run_request.reuses_verdicts() || oldest.contains(mutant);
        let undecided =
            candidates.filter(|request| request.stored.verdict.is_none() || is_retested(&request.mutant.index));
        self.undecided = undecided.map(|request| request.mutant.index).collect();
        for mutant in self.undecided.iter().copied().filter(is_retested) {
            self.requests[mutant].stored.passes = None;
        }
    }

    /// The undecided mutants, except those that the baseline decides.
    pub(super) fn list_mutants_to_test(&self) -> impl Iterator<Item = MutantIndex> {
        self.undecided.iter().copied().filter(|&mutant| self.requests[mutant].selection.verdict.is_none())
    }

    /// Adds all that is known without testing a mutant to the snapshot.
    pub(super) fn complete_snapshot(&mut self) {
        self.builder.complete(list_known_verdicts(&self.requests));
        let snapshot = &mut self.builder.snapshot;
        snapshot.checks.clone_from(&self.checks.lock_state().records);
        self.undecided.retain(|&mutant| {
            snapshot.get_status(self.requests[mutant].mutant.get_key()) != Some(Status::CompileError)
        });
    }

    /// Waits until the checkers reach `stage`. Then saves the snapshot and logs the plan, even if the time has expired.
    pub(super) fn publish_plan(&mut self, stage: CheckStage) -> Result<()> {
        self.checks.close();
        let wait_result = self.checks.wait_until(stage, self.stop, || {});
        if !matches!(wait_result, Ok(()) | Err(Error::MaxRuntimeExceeded)) {
            return wait_result;
        }
        let (context, request) = (self.context, self.context.request);
        let reports_scope = self.scope.is_partial && (!request.is_incremental || request.filter.shard.is_some());
        self.builder.snapshot.shard = request.filter.shard;
        self.builder.snapshot.reported = reports_scope.then(|| self.scope.keys.clone());
        self.complete_snapshot();
        let (snapshot, last_run) = (&self.builder.snapshot, self.builder.get_last_run());
        self.log.changes = last_run.map(|last_run| Changes::between(last_run, snapshot));
        self.log.has_baseline = self.builder.is_coverage_current();
        if self.log.has_baseline && (self.writer.superseded.len() != 1 || last_run != Some(snapshot)) {
            self.writer.save(snapshot);
        }
        let keys_to_test = self.list_mutants_to_test().map(|mutant| self.requests[mutant].mutant.get_key());
        plan_events::emit_planned_mutants(snapshot, &self.scope.keys, keys_to_test, context);
        if self.scope.is_partial {
            context.log(LogLevel::Info, &format!("{} mutants are in scope.", self.scope.keys.len()));
        }
        if let Some(changes) = self.log.changes.filter(|_| request.is_incremental) {
            let cause = match context.options.build_command {
                _ if !self.builder.are_all_runs_invalid() => "",
                Some(_) => " With \"buildCommand\", any change to the project counts for every mutant.",
                None => " The options, a config file, the dependencies or the environment have changed.",
            };
            let counts = format!("Reused {} results; {} to test.", self.count_reused(), self.undecided.len());
            context.log(LogLevel::Info, &format!("{changes}{cause} {counts}"));
        }
        wait_result
    }

    pub(super) fn count_reused(&self) -> usize {
        let checks = self.checks.lock_state();
        let is_reused = |request: &&MutantRequest| match request.mutant.get_key() {
            key if self.builder.snapshot.reported.is_some() && !self.scope.keys.contains(&key) => false,
            key if checks.get_status(key).is_rejected() => checks.is_reused_rejection(key),
            _ => request.stored.verdict.is_some() && self.undecided.binary_search(&request.mutant.index).is_err(),
        };
        self.requests.iter().filter(is_reused).count()
    }

    pub(super) fn warn_of_missing_coverage(&self) {
        let warning = if self.builder.snapshot.policy.edits_all_mutants {
            "The test command ran no instrumented code in Node, so each mutant is tested by a source edit."
        } else if !self.requests.is_empty() && !self.requests.iter().any(|request| request.selection.is_covered) {
            "No test covers any mutant. Check that \"mutate\" names the files that the tests load, or set \"buildCommand\"."
        } else {
            return;
        };
        self.context.log(LogLevel::Warn, warning);
    }
}

/// Warns if static mutants are expected to take much of the time, and each much more than another mutant.
pub fn warn_of_static_mutants(costs_ms: &BTreeMap<MutantIndex, f64>, requests: &MutantRequests, context: &RunContext) {
    let [(static_count, static_ms), (other_count, other_ms)] = [true, false].map(|is_static| {
        let costs = costs_ms
            .iter()
            .filter(|(mutant, cost_ms)| requests[**mutant].selection.is_static == is_static && **cost_ms > 0.0);
        costs.fold((0.0, 0.0), |(count, total_ms), (_, cost_ms)| (count + 1.0, total_ms + cost_ms))
    });
    let time_share = static_ms / (static_ms + other_ms);
    let is_slow = time_share >= 0.4 && static_ms / static_count >= 2.0 * other_ms / other_count;
    if is_slow && context.request.warns_of_static_mutants {
        let message = format!(
            "{static_count} static mutants ({:.0}% of those to test) are estimated to take {:.0}% of the time. \
             \"ignoreStatic\" skips them, and \"warnings.slow: false\" silences this.",
            100.0 * static_count / (static_count + other_count),
            100.0 * time_share
        );
        context.log(LogLevel::Warn, &message);
    }
}
