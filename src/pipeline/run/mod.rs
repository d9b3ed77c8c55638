//! Finds the mutants that need a test, and has the engine test only those.

mod baseline;
mod planning;

use std::time::SystemTime;

use super::audit::{Auditor, ComparableRun};
use super::incremental_file::{is_incremental_file_used, write_incremental_file};
use super::priorities::{Priorities, match_imported_kills};
use super::recorder::{RecorderState, RunLog, VerdictRecorder};
use super::requests::MutantRequests;
use super::{
    Measurements, RunnerSelector, SelectedRunner, SnapshotWriter, WarmWorkerPool, create_report, with_sandbox,
};
use crate::cancellation::StopCondition;
use crate::checker::{CheckCoordinator, CheckStage};
use crate::config::{LogLevel, Persistence};
use crate::engine::{Engine, MutationPhase, with_engine};
use crate::error::{Error, Result};
use crate::filter::MutantScope;
use crate::incremental::{InputRecorder, SnapshotBuilder};
use crate::model::{JournalEntry, MutantIndex, Stopwatch};
use crate::parallel::lock;
use crate::report::{Reporters, RunContext, Summary};
use crate::store::EmbeddedSnapshot;

const EXPIRED_BEFORE_BASELINE_WARNING: &str =
    "\"maxRuntime\" expired before the unmutated tests had run, so there is no new verdict. Allow more time.";

pub struct MutationRun<'a> {
    builder: SnapshotBuilder<'a>,
    scope: MutantScope,
    writer: SnapshotWriter<'a>,
    checks: &'a CheckCoordinator<'a>,
    reporters: &'a Reporters<'a>,
    context: &'a RunContext<'a>,
    stop: StopCondition<'a>,
    priorities: Priorities,
    requests: MutantRequests<'a>,
    /// The mutants that get a new verdict in this run, in ascending order.
    undecided: Vec<MutantIndex>,
    log: RunLog,
}

impl<'a> MutationRun<'a> {
    pub fn new(
        builder: SnapshotBuilder<'a>,
        scope: MutantScope,
        writer: SnapshotWriter<'a>,
        checks: &'a CheckCoordinator<'a>,
        reporters: &'a Reporters<'a>,
        stop: StopCondition<'a>,
    ) -> Result<Self> {
        let (context, priorities) = (&reporters.context, Priorities::new(builder.hasher, &reporters.context)?);
        let (requests, undecided, log) = Default::default();
        Ok(Self { builder, scope, writer, checks, reporters, context, stop, priorities, requests, undecided, log })
    }

    /// `None` if there is nothing to report. `selected` is set if tests must run.
    pub fn execute(
        mut self,
        selected: &mut Option<SelectedRunner>,
        warm_pool: Option<&WarmWorkerPool>,
        stopwatch: &Stopwatch,
    ) -> Result<Option<Measurements>> {
        let outcome = self.checks.run_during(|| {
            let outcome = self.decide_mutants(selected, warm_pool, stopwatch);
            if matches!(outcome, Err(Error::MaxRuntimeExceeded)) && !self.log.has_baseline {
                self.context.log(LogLevel::Warn, EXPIRED_BEFORE_BASELINE_WARNING);
                self.update_requests();
                self.complete_snapshot();
            }
            outcome
        });
        self.reporters.stop();
        let snapshot = &self.builder.snapshot;
        if is_incremental_file_used(self.context.request) && self.log.has_baseline && !snapshot.groups.is_empty() {
            let write_result = write_incremental_file(snapshot, &self.writer.store.imported_kills, self.context);
            // The run's own error takes precedence.
            outcome.as_ref().map_or(Ok(()), |_| write_result)?;
        }
        match outcome {
            Ok(has_results) => Ok(has_results.then(|| self.finish(stopwatch))),
            Err(error @ Error::MaxRuntimeExceeded) => {
                self.context.log(LogLevel::Info, &error.to_string());
                Ok(Some(self.finish(stopwatch)))
            }
            Err(error) => Err(error),
        }
    }

    /// Returns whether there is anything to report.
    fn decide_mutants(
        &mut self,
        selected: &mut Option<SelectedRunner>,
        warm_pool: Option<&WarmWorkerPool>,
        stopwatch: &Stopwatch,
    ) -> Result<bool> {
        let (hasher, checks, stop, request) = (self.builder.hasher, self.checks, self.stop, self.context.request);
        self.submit_checks();
        // A mutant that is known not to compile needs no baseline.
        if request.reuses_verdicts() && self.builder.get_last_run().is_some() {
            checks.wait_until(CheckStage::CacheLoaded, stop, || {})?;
        }
        self.update_requests();
        let needs_baseline = !(request.reuses_verdicts() && self.builder.is_coverage_current())
            && (!self.scope.is_partial || self.scope.can_expand());
        if self.undecided.is_empty() && !needs_baseline && !request.is_dry_run && request.audit_count.is_none() {
            self.publish_plan(if self.scope.keys.is_empty() { CheckStage::CacheLoaded } else { CheckStage::Done })?;
            self.reporters.start(Vec::new());
            return Ok(true);
        }
        // The checkers read the project's own files, which are about to be instrumented.
        if request.in_place {
            if self.scope.can_expand() {
                checks.submit(&self.builder.mutants.iter().map(|mutant| mutant.get_key()).collect());
            }
            checks.wait_until(CheckStage::Done, stop, || {})?;
        }
        let selector = RunnerSelector { project: hasher.project, context: self.context, stop };
        let verifies_adapter = !self.builder.is_adapter_verified() && selector.find_reference()?.is_some();
        let warm = warm_pool.and_then(|pool| pool.take(hasher)).filter(|_| !verifies_adapter && selected.is_none());
        let ((pool, warm_runner), is_selected) = (warm.unzip(), selected.is_some());
        let runner = selected.take().or(warm_runner).map_or_else(|| selector.select_runner(verifies_adapter), Ok)?;
        let selected = &*selected.insert(runner);
        // A later attempt has the same runner.
        if self.builder.snapshot.edited_mutants.is_empty() || !is_selected {
            self.context.log_warnings(&selected.runner.warnings);
            self.context.log(LogLevel::Info, &format!("Testing with {}.", selected.runner.description));
        }
        with_sandbox(hasher.project, hasher.files, selected, self.context, stop, stopwatch, |context| {
            let inputs = &InputRecorder::new(hasher, &selected.runner, context.sandbox);
            with_engine(context, hasher.files, pool, |engine| {
                let has_mutation_phase = self.measure_baseline(engine, inputs)?;
                match has_mutation_phase {
                    true => self.test_mutants(engine, inputs)?,
                    false => checks.wait_until(CheckStage::Done, stop, || {})?,
                }
                Ok(has_mutation_phase)
            })
        })
    }

    fn test_mutants(&mut self, engine: &mut Engine, inputs: &InputRecorder) -> Result<()> {
        // A mutant counts for `maxAlive` only if it compiles.
        let has_alive_limit = self.context.request.max_alive.is_some();
        self.publish_plan(if has_alive_limit { CheckStage::Done } else { CheckStage::SlowChecks })?;
        self.warn_of_missing_coverage();
        let imported_kills =
            match_imported_kills(&self.writer.store.imported_kills, &self.requests, &self.builder.snapshot);
        for &(mutant, group, _) in &imported_kills {
            self.requests[mutant].stored.killing_group.get_or_insert(group);
        }
        let batches = self.priorities.create_batches(self.list_mutants_to_test().collect(), &self.requests);
        let (comparable_run, trusts_coverage) =
            (self.find_comparable_run(), self.builder.snapshot.policy.trusts_coverage);
        let start_time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);

        let state =
            RecorderState { snapshot: &mut self.builder.snapshot, writer: &mut self.writer, log: &mut self.log };
        let recorder = VerdictRecorder::new(state, &self.requests, self.checks, self.reporters, inputs);
        let mut phase =
            MutationPhase::new(engine, &self.requests, batches, &inputs.switch_keys, trusts_coverage, &recorder);
        imported_kills.into_iter().for_each(|(mutant, group, test)| phase.suggest_killer(mutant, group, test));
        let costs = phase.get_plans().iter().map(|(&mutant, plan)| (mutant, plan.cost_ms)).collect();
        planning::warn_of_static_mutants(&costs, &self.requests, self.context);
        recorder.report_plan(costs, &self.scope.keys);
        let outcome = phase.decide_all().and_then(|audit| {
            lock(&recorder.state).log.audit = audit;
            Auditor {
                recorder: &recorder,
                scope: &self.scope,
                comparable_run,
                has_new_verdicts: !self.undecided.is_empty(),
            }
            .run(&mut phase)
        });
        for (group, test) in phase.list_flaky_tests() {
            lock(&recorder.state).apply(JournalEntry::FlakyTest(group, test, start_time));
        }
        drop(phase);
        let outcome =
            outcome.and_then(|()| self.checks.wait_until(CheckStage::Done, self.stop, || recorder.report_checked()));
        recorder.finish(engine.take_common_inputs(), matches!(outcome, Err(Error::InvalidResults(_))));
        outcome
    }

    fn find_comparable_run(&self) -> Option<ComparableRun> {
        self.log.changes.filter(|changes| self.writer.is_whole && changes.are_minor(&self.builder.snapshot))?;
        let detected = self.builder.get_last_run()?.verdicts.iter().filter(|(_, verdict)| verdict.status.is_detected());
        Some(ComparableRun {
            score: self.writer.store.scores.last()?.counts.get_score()?,
            detected: detected.map(|(key, _)| *key).collect(),
        })
    }

    /// Makes the report, and adds the score of a whole run to the history.
    fn finish(mut self, stopwatch: &Stopwatch) -> Measurements {
        let (request, reused_count, mut snapshot) = (self.context.request, self.count_reused(), self.builder.snapshot);
        if !request.is_incremental {
            snapshot.verdicts.retain(|key, _| self.log.decided.contains(key));
        }
        if !is_incremental_file_used(request) {
            snapshot.reported = self.scope.is_partial.then_some(self.scope.keys);
        }
        let mut report = create_report(&snapshot, self.context);
        report.embedded_snapshot = snapshot.shard.map(|_| EmbeddedSnapshot::new(&snapshot));
        let summary = Summary {
            audit: self.log.audit,
            reused: if request.is_incremental { reused_count } else { 0 },
            changes: self.log.changes.filter(|_| request.is_incremental),
            changed_verdicts: self.log.changed_verdicts.into_values().collect(),
            ..Summary::new(&report, &snapshot)
        };
        let is_new = !self.undecided.is_empty()
            || self.writer.store.scores.last().is_none_or(|last| last.counts != summary.counts);
        // The many rounds of a watch or an agent would displace the real runs from the history.
        let is_full_run = self.writer.is_whole && request.persistence == Persistence::Full && !summary.partial;
        if is_full_run && is_new && summary.audit.disagreements.is_empty() {
            self.writer.add_score(&report);
        }
        Measurements { snapshot, report, summary, samples: self.log.samples, stopwatch: stopwatch.clone() }
    }
}
