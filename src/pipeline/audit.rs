//! Checks verdicts by source edits under the plain test command: on request, and when the run looks broken.

use std::collections::BTreeSet;

use super::recorder::VerdictRecorder;
use crate::config::LogLevel;
use crate::engine::{EditRequest, MutationPhase, sample_evenly};
use crate::error::{Error, Result};
use crate::filter::MutantScope;
use crate::model::{Counts, JournalEntry, Key, MutantIndex, Status};
use crate::parallel::lock;

/// A score that drops by this many points although the project has hardly changed is audited.
const SUSPICIOUS_SCORE_DROP: f64 = 10.0;
const SUSPECT_SAMPLE_SIZE: usize = 4;

/// The last run, if the project has hardly changed since.
pub struct ComparableRun {
    pub score: f64,
    pub detected: BTreeSet<Key>,
}

pub struct Auditor<'r, 'a> {
    pub recorder: &'r VerdictRecorder<'r, 'a>,
    pub scope: &'r MutantScope,
    pub comparable_run: Option<ComparableRun>,
    /// This run has decided a mutant, and has not only reused verdicts.
    pub has_new_verdicts: bool,
}

impl Auditor<'_, '_> {
    /// Adds the results to the run's log. A disagreement in a run that looks broken is an error.
    pub fn run(&self, phase: &mut MutationPhase) -> Result<()> {
        let context = self.recorder.reporters.context;
        if context.request.shows_test_output {
            return self.check_by_editing(phase, &self.list_switched_mutants(phase));
        }
        let count = context.request.audit_count.unwrap_or(0);
        let [detected, undetected] =
            [Status::is_detected, Status::is_undetected].map(|predicate| self.list_candidates(phase, predicate));
        let mut sample = sample_evenly(&undetected, count.div_ceil(2).max(count.saturating_sub(detected.len())));
        let detected_sample = sample_evenly(&detected, count - sample.len());
        let suspicion = self.find_suspects(undetected).filter(|(_, suspects)| !suspects.is_empty());
        if let Some((reason, suspects)) = &suspicion {
            let message =
                format!("{reason} Checking some mutants against the plain test command before giving a score.");
            context.log(LogLevel::Warn, &message);
            // It is common that no test checks a few changed lines.
            sample.extend(sample_evenly(suspects, if self.scope.is_partial { 1 } else { SUSPECT_SAMPLE_SIZE }));
            sample.sort_unstable();
            sample.dedup();
        }
        let groups = phase.list_measured_groups();
        let requests = sample.into_iter().chain(detected_sample).map(|mutant| (mutant, groups.clone()));
        self.check_by_editing(phase, &Vec::from_iter(requests))?;
        match lock(&self.recorder.state).log.audit.disagreements.first().filter(|_| suspicion.is_some()) {
            Some(disagreement) => Err(Error::InvalidResults(disagreement.clone())),
            None => Ok(()),
        }
    }

    fn get_key(&self, mutant: MutantIndex) -> Key {
        self.recorder.requests[mutant].mutant.get_key()
    }

    /// Whether measured or reused.
    fn get_status(&self, mutant: MutantIndex) -> Option<Status> {
        let is_rejected = self.recorder.checks.lock_state().get_status(self.get_key(mutant)).is_rejected();
        let status =
            lock(&self.recorder.state).snapshot.verdicts.get(&self.get_key(mutant)).map(|verdict| verdict.status);
        if is_rejected { Some(Status::CompileError) } else { status }
    }

    /// The mutants in scope whose status satisfies `predicate`, except those that `maxAlive` has left untested. Their
    /// stored verdicts are not results of this run.
    fn list_candidates(&self, phase: &MutationPhase, predicate: fn(Status) -> bool) -> Vec<MutantIndex> {
        let is_candidate = |&mutant: &MutantIndex| {
            let key = self.get_key(mutant);
            let is_untested =
                phase.get_plans().contains_key(&mutant) && !lock(&self.recorder.state).log.decided.contains(&key);
            self.scope.keys.contains(&key) && !is_untested && self.get_status(mutant).is_some_and(predicate)
        };
        self.recorder.requests.indices().filter(is_candidate).collect()
    }

    /// Each mutant that a switch has activated in this run, with the groups that its verdict depends on.
    fn list_switched_mutants(&self, phase: &MutationPhase) -> Vec<EditRequest> {
        let mut mutants = self.list_candidates(phase, |status| status.is_detected() || status.is_undetected());
        mutants.retain(|mutant| phase.get_plans().get(mutant).is_some_and(|plan| !plan.is_edit()));
        let verdicts = &lock(&self.recorder.state).snapshot.verdicts;
        let create_request = |mutant| match verdicts[&self.get_key(mutant)].get_detecting_group() {
            Some(group) => (mutant, vec![group]),
            None => (mutant, self.recorder.requests[mutant].list_untested_groups().collect()),
        };
        mutants.into_iter().map(create_request).collect()
    }

    /// Why the verdicts as a whole look like those of a broken run, and the `undetected` mutants that would show it.
    fn find_suspects(&self, undetected: Vec<MutantIndex>) -> Option<(String, Vec<MutantIndex>)> {
        let statuses: Vec<_> = self.recorder.requests.indices().map(|mutant| self.get_status(mutant)).collect();
        let score = statuses.iter().copied().flatten().collect::<Counts>().get_score()?;
        match &self.comparable_run {
            Some(last) if !statuses.contains(&None) && last.score - score >= SUSPICIOUS_SCORE_DROP => {
                let mut regressions = undetected.clone();
                regressions.retain(|&mutant| last.detected.contains(&self.get_key(mutant)));
                let reason = format!(
                    "The score has fallen from {:.2}% although the code and the tests have hardly changed.",
                    last.score
                );
                Some((reason, if regressions.is_empty() { undetected } else { regressions }))
            }
            _ if score > 0.0 => None,
            _ if lock(&self.recorder.state).log.survived_count > 0 => {
                Some(("Tests cover the mutants but killed none.".to_owned(), undetected))
            }
            _ => self.has_new_verdicts.then(|| ("No test covers any mutant in scope.".to_owned(), undetected)),
        }
    }

    fn check_by_editing(&self, phase: &mut MutationPhase, requests: &[EditRequest]) -> Result<()> {
        for (mutant, is_detected) in phase.audit_by_editing(requests)? {
            let (mut state, mutant) = (lock(&self.recorder.state), self.recorder.requests[mutant].mutant);
            state.log.audit.edited += 1;
            if state.snapshot.verdicts[&mutant.get_key()].status.is_detected() != is_detected {
                state.apply(JournalEntry::AuditMismatch(mutant.get_key()));
                let mismatch = if is_detected {
                    "was not detected, but the tests fail"
                } else {
                    "was detected, but the tests pass"
                };
                state.log.audit.disagreements.push(format!("{} {mismatch} with the edit", mutant.get_name()));
            }
        }
        Ok(())
    }
}
