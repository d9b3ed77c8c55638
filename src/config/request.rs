//! The parameters of one run. [`Options`] are what the user has configured, and never change. A command derives a
//! request from them, and narrows it as it needs.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Amount, LogLevel, Options, Targets};
use crate::model::{Key, Shard};

#[derive(Debug, Clone)]
pub struct RunRequest {
    /// The patterns of the files to mutate.
    pub mutate: Vec<String>,
    pub filter: MutantFilter,
    /// Stored verdicts are reported.
    pub is_incremental: bool,
    /// Every mutant in scope is tested, even if its stored verdict is valid.
    pub is_forced: bool,
    pub retest_oldest: Option<Amount>,
    pub persistence: Persistence,
    /// The mutants that get no switch, besides those of the stored runs.
    pub edited_mutants: BTreeSet<Key>,
    pub is_dry_run: bool,
    pub in_place: bool,
    /// The number of verdicts to check by a source edit. With `Some`, every test group's baseline is measured.
    pub audit_count: Option<usize>,
    /// Check every tested mutant by a source edit, and print the output of the tests.
    pub shows_test_output: bool,
    /// Record sample values of the mutants in `filter.targets`.
    pub takes_samples: bool,
    pub max_alive: Option<u32>,
    pub max_runtime: Option<Duration>,
    pub break_threshold: Option<f64>,
    pub reporters: Vec<String>,
    pub log_level: LogLevel,
    pub warns_of_static_mutants: bool,
    /// Emit the `Baseline` and `PlannedMutants` events.
    pub emits_plan_events: bool,
}

/// Narrows the mutants of `mutate`. The default selects all.
#[derive(Debug, Clone, Default)]
pub struct MutantFilter {
    pub since: Option<String>,
    pub diff: Option<String>,
    pub shard: Option<Shard>,
    pub mutators: Vec<String>,
    pub targets: Option<Targets>,
}

/// What a run writes besides its reports.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Persistence {
    /// The store, the score history and, in an incremental run, `incrementalFile`.
    Full,
    /// Only the store. The report contains only the mutants in scope.
    StoreOnly,
    /// Nothing. The report contains only the mutants in scope.
    None,
}

impl RunRequest {
    pub fn new(options: &Options) -> Self {
        Self {
            mutate: options.mutate.clone(),
            filter: MutantFilter {
                since: options.since.clone(),
                diff: options.diff.clone(),
                shard: options.shard.as_ref().map(|shard| shard.value),
                mutators: options.mutators.clone(),
                targets: None,
            },
            is_incremental: options.incremental,
            is_forced: options.force,
            retest_oldest: options.retest_oldest.as_ref().map(|amount| amount.value),
            persistence: Persistence::Full,
            edited_mutants: BTreeSet::new(),
            is_dry_run: options.dry_run_only,
            in_place: options.in_place,
            audit_count: options.audit.as_ref().map(|audit| audit.value.0),
            shows_test_output: false,
            takes_samples: false,
            max_alive: options.max_alive,
            max_runtime: options.max_runtime.as_ref().map(|duration| duration.value),
            break_threshold: options.thresholds.r#break,
            reporters: options.reporters.clone(),
            log_level: options.log_level,
            warns_of_static_mutants: options.warnings.allows("slow"),
            emits_plan_events: false,
        }
    }

    /// Omits the informational messages, unless the user has chosen a level.
    pub fn with_quiet_log(self) -> Self {
        Self { log_level: if self.log_level == LogLevel::Info { LogLevel::Warn } else { self.log_level }, ..self }
    }

    /// Tests the mutants in scope again, and reuses everything else.
    pub fn with_full_retest(self) -> Self {
        Self { retest_oldest: Some(Amount::Percentage(100.0)), ..self }
    }

    pub fn reuses_verdicts(&self) -> bool {
        self.is_incremental && !self.is_forced
    }

    /// How many of `verdict_count` valid stored verdicts are tested again.
    pub fn count_retests(&self, verdict_count: usize) -> usize {
        match self.retest_oldest {
            None => 0,
            Some(Amount::Count(count)) => count,
            Some(Amount::Percentage(percentage)) => (verdict_count as f64 * percentage / 100.0).ceil() as usize,
        }
    }
}

impl MutantFilter {
    /// Whether a field other than `targets` excludes mutants.
    pub fn is_narrowing(&self) -> bool {
        self.diff.is_some() || self.since.is_some() || self.shard.is_some() || !self.mutators.is_empty()
    }
}
