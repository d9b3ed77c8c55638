//! `hotmut --watch`: an incremental run after each save, on workers that were started in advance.

mod file_watcher;
mod round;
mod verdict_changes;

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::run::test_mutants;
use crate::cancellation::{Cancellation, StopCondition};
use crate::config::{LogLevel, Options, Persistence, RunRequest};
use crate::error::{Error, Result};
use crate::model::{Counts, Host};
use crate::parallel::lock;
use crate::pipeline::{RunResult, WarmWorkerPool};
use crate::report::{Emit, Event, RunContext};
use file_watcher::FileWatcher;
pub use round::WatchRound;
use verdict_changes::RoundVerdicts;

/// The maximum delay until the end of a run or a cancellation is detected.
const RUN_POLL_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The backoff after a run without effect, as a multiple of its duration. It keeps a program that continuously writes a
/// file from occupying a core.
const BACKOFF_FACTOR: u32 = 10;
const MAX_BACKOFF: Duration = Duration::from_secs(2);

/// The caller alternates between [`run_round`](Self::run_round) and [`wait_for_changes`](Self::wait_for_changes), and
/// reloads the config before each round.
pub struct WatchSession {
    host: Host,
    /// From the last valid config.
    options: Options,
    request: RunRequest,
    warm_pool: WarmWorkerPool,
    watcher: FileWatcher,
    /// The changed files that no round has reported.
    changed_files: BTreeSet<String>,
    /// The files that changed during the last run.
    stale_files: BTreeSet<String>,
    /// The last run was discarded, because a file other than a script changed during it.
    is_retry: bool,
    /// The number of mutants that the runs since the last round have tested.
    tested_count: usize,
    round_start: Instant,
    /// Until this instant, only an urgent change starts a run.
    backoff_end: Instant,
    /// The files in the heading that has been printed for the current round.
    heading_files: Vec<String>,
    /// From the last round that had verdicts, like `counts`.
    verdicts: RoundVerdicts,
    counts: Option<Counts>,
    /// The `error` of the last round. `None` before the first round.
    last_error: Option<Option<String>>,
    /// Every run repeats its warnings, and each is emitted only once.
    emitted_warnings: Mutex<HashSet<String>>,
}

impl WatchSession {
    pub fn new(options: Options, config_file: Option<String>, host: Host) -> Result<Self> {
        let reject = |message: &str| Err(Error::Config(message.to_owned()));
        if options.mutant.is_some() {
            return reject("--watch does not support --mutant. Select its lines with --mutate src/a.js:10-20.");
        } else if options.diff.is_some() || options.shard.is_some() {
            return reject("--watch does not support a diff or a shard, since a save invalidates it. Use --since.");
        }
        Ok(Self {
            request: RunRequest::new(&options),
            watcher: FileWatcher::new(&host.dir, config_file, &options),
            host,
            options,
            warm_pool: WarmWorkerPool::default(),
            changed_files: BTreeSet::new(),
            stale_files: BTreeSet::new(),
            is_retry: false,
            tested_count: 0,
            round_start: Instant::now(),
            backoff_end: Instant::now(),
            heading_files: Vec::new(),
            verdicts: RoundVerdicts::default(),
            counts: None,
            last_error: None,
            emitted_warnings: Mutex::default(),
        })
    }

    /// Terminates the idle workers, and stops watching.
    pub fn close(&mut self) {
        self.warm_pool.close();
        self.watcher.close();
    }

    /// Updates the verdicts and prints their changes. `config` contains the options and their warnings.
    ///
    /// Returns `None` if a file change invalidated the run, or if the changes were not urgent and had no effect.
    pub fn run_round(
        &mut self,
        config: Result<(Options, Vec<String>)>,
        cancellation: &Cancellation,
        emit: Emit,
    ) -> Result<Option<WatchRound>> {
        if !self.is_retry {
            self.round_start = Instant::now();
        }
        let config_result = config.map(|(options, warnings)| self.apply_config(options, &warnings, emit));
        self.changed_files.append(&mut self.stale_files);
        if self.last_error.is_none() && self.changed_files.is_empty() {
            self.get_context(emit).print(&format!("Watching {}. Press Ctrl-C to stop.\n", self.host.dir.display()));
        }
        let is_urgent = self.watcher.has_urgent(&self.changed_files);
        if is_urgent {
            self.print_heading(emit);
        }
        let result = config_result.and_then(|()| self.run_until_urgent_change(cancellation, emit));
        check_cancellation(cancellation)?;
        let is_interrupted = matches!(result, Err(Error::Canceled));
        // A fixture may have changed during the run. There is only one retry, since a file may change continuously.
        self.is_retry = !is_interrupted && !self.stale_files.is_empty() && !self.is_retry;
        Ok(if is_interrupted || self.is_retry { None } else { self.finish_round(result, is_urgent, emit) })
    }

    fn finish_round(&mut self, result: Result<RunResult>, is_urgent: bool, emit: Emit) -> Option<WatchRound> {
        let mut round = WatchRound { tested: std::mem::take(&mut self.tested_count), ..WatchRound::default() };
        match result.and_then(RunResult::into_audited) {
            Ok(Some((report, summary))) => {
                let previous = std::mem::replace(&mut self.verdicts, RoundVerdicts::new(&report));
                (round.verdict_changes, round.summary) = (self.verdicts.update_from(&previous), Some(summary));
            }
            Ok(None) => {}
            Err(error) => round.error = Some(error.to_string()),
        }
        let counts = round.summary.as_ref().map(|summary| summary.counts.clone()).or(self.counts.clone());
        let is_unchanged =
            round.verdict_changes.is_empty() && counts == self.counts && Some(&round.error) == self.last_error.as_ref();
        let is_reported = is_urgent || round.tested > 0 || !is_unchanged;
        if is_reported {
            self.print_heading(emit);
            round.seconds = self.round_start.elapsed().as_secs_f64();
            let context = self.get_context(emit);
            context.print(&round::format_round(&round, self.counts.as_ref(), &context));
        } else {
            self.backoff_end = Instant::now() + MAX_BACKOFF.min(self.round_start.elapsed() * BACKOFF_FACTOR);
        }
        (self.counts, self.last_error) = (counts, Some(round.error.clone()));
        round.changed = self.changed_files.iter().cloned().collect();
        self.changed_files = std::mem::take(&mut self.stale_files);
        self.heading_files.clear();
        is_reported.then_some(round)
    }

    /// Blocks until there are changes to test, and meanwhile starts the workers for the next run.
    pub fn wait_for_changes(&mut self, cancellation: &Cancellation) -> Result<()> {
        if !self.stale_files.is_empty() {
            return Ok(());
        }
        std::thread::scope(|scope| {
            // If this fails, the next run fails with the same error and reports it.
            scope.spawn(|| self.warm_pool.warm_up(&self.options, &self.request, &self.host));
            while !self.watcher.has_urgent(&self.changed_files)
                && (self.changed_files.is_empty() || Instant::now() < self.backoff_end)
            {
                check_cancellation(cancellation).inspect_err(|_| self.warm_pool.close())?;
                self.changed_files.extend(self.watcher.wait_for_changes(IDLE_POLL_INTERVAL, &self.options));
            }
            Ok(())
        })
    }

    fn get_context<'a>(&'a self, emit: Emit<'a>) -> RunContext<'a> {
        RunContext { options: &self.options, request: &self.request, host: &self.host, emit }
    }

    fn print_heading(&mut self, emit: Emit) {
        // Before the first round, a change that is not urgent is irrelevant.
        let lists_all = !self.watcher.has_urgent(&self.changed_files) && self.last_error.is_some();
        let paths = self.changed_files.iter().filter(|path| lists_all || self.watcher.is_urgent(path));
        if !paths.clone().eq(&self.heading_files) {
            self.heading_files = paths.cloned().collect();
            let context = self.get_context(emit);
            context.print(&round::format_heading(&self.heading_files, &context));
        }
    }

    fn apply_config(&mut self, options: Options, warnings: &[String], emit: Emit) {
        let (mut request, is_first) = (RunRequest::new(&options), self.counts.is_none());
        request.reporters.retain(|name| name.starts_with("progress") && (is_first || self.host.is_terminal));
        self.request = RunRequest {
            persistence: if options.incremental { Persistence::Full } else { Persistence::StoreOnly },
            is_incremental: true,
            is_forced: options.force && is_first,
            in_place: false,
            break_threshold: None,
            // The percentage of static mutants is meaningless among the few mutants of one save.
            warns_of_static_mutants: request.warns_of_static_mutants && is_first,
            ..request.with_quiet_log()
        };
        self.options = options;
        let emit = |event: Event| emit_unless_repeated(&self.emitted_warnings, event, emit);
        let context = self.get_context(&emit);
        context.log_warnings(warnings);
        if self.options.in_place {
            context.log(LogLevel::Warn, "\"inPlace\" is off in watch mode, since it rewrites the files that you edit.");
        }
        if let Some(error) = self.watcher.get_notification_error() {
            context.log(LogLevel::Warn, &format!("File notifications are unavailable ({error}). Polling instead."));
        }
    }

    /// An urgent change cancels the run. The verdicts up to that point are in the store.
    fn run_until_urgent_change(&mut self, cancellation: &Cancellation, emit: Emit) -> Result<RunResult> {
        let (run_cancellation, tested_count) = (Cancellation::default(), AtomicUsize::new(0));
        let emit = &|event: Event| {
            if let Event::Mutant { progress, .. } = event {
                tested_count.store(progress.tested, Ordering::Relaxed);
            }
            emit_unless_repeated(&self.emitted_warnings, event, emit);
        };
        let context = RunContext { options: &self.options, request: &self.request, host: &self.host, emit };
        let result = std::thread::scope(|scope| {
            let run = scope.spawn(|| test_mutants(context, &run_cancellation, Some(&self.warm_pool)));
            while !run.is_finished() {
                self.stale_files.extend(self.watcher.wait_for_changes(RUN_POLL_INTERVAL, &self.options));
                if self.watcher.has_urgent(&self.stale_files) || check_cancellation(cancellation).is_err() {
                    run_cancellation.cancel();
                }
            }
            run.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        self.stale_files.extend(self.watcher.scan_changes(&self.options));
        self.tested_count += tested_count.into_inner();
        if self.watcher.has_urgent(&self.stale_files) { Err(Error::Canceled) } else { result }
    }
}

/// Emits `event`, unless it is one of `emitted_warnings`.
fn emit_unless_repeated(emitted_warnings: &Mutex<HashSet<String>>, event: Event, emit: Emit) {
    let is_repeated = |text: &str| text.contains("Warning: ") && !lock(emitted_warnings).insert(text.to_owned());
    if !matches!(event, Event::Output { text, is_log: true } if is_repeated(text)) {
        emit(event);
    }
}

fn check_cancellation(cancellation: &Cancellation) -> Result<()> {
    StopCondition { cancellation, deadline: None }.check()
}
