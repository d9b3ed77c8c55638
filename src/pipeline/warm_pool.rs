//! Starts the runner before the next run. The idle processes have loaded the runner and its config, and no test.

use std::collections::HashSet;
use std::sync::Mutex;

use super::{ProjectAnalysis, RunnerSelector, ScannedProject, SelectedRunner, SnapshotHistory, with_sandbox};
use crate::cancellation::{Cancellation, StopCondition};
use crate::config::{Options, RunRequest};
use crate::digest::Digest;
use crate::engine::{WorkerPool, start_warm_pool};
use crate::error::Result;
use crate::incremental::{InputHasher, InputRecorder};
use crate::model::{Host, Inputs, Stopwatch};
use crate::parallel::lock;
use crate::project::is_editor_temp_file;
use crate::report::RunContext;

/// Holds idle workers between runs. Dropping it ends them.
#[derive(Default)]
pub struct WarmWorkerPool {
    idle: Mutex<Option<IdleWorkers>>,
    cancellation: Cancellation,
}

struct IdleWorkers {
    pool: WorkerPool,
    selected: SelectedRunner,
    setup: WorkerSetup,
    /// What the processes have read, with the salt of its digests.
    inputs: Inputs,
    salt: Digest,
}

/// What the processes were started with.
#[derive(PartialEq)]
struct WorkerSetup {
    options: Options,
    project_files: Vec<String>,
    instrumented_files: Vec<String>,
}

impl WorkerSetup {
    fn new(hasher: &InputHasher) -> Self {
        let instrumented = hasher.files.iter().filter(|file| file.schemata.is_some());
        Self {
            options: hasher.options.clone(),
            project_files: hasher.project.files.iter().filter(|path| !is_editor_temp_file(path)).cloned().collect(),
            instrumented_files: instrumented.map(|file| file.path.clone()).collect(),
        }
    }
}

impl WarmWorkerPool {
    /// Blocks until the workers are ready for a run like `request`, with any filter.
    pub fn warm_up(&self, options: &Options, request: &RunRequest, host: &Host) -> Result<()> {
        let mut idle = lock(&self.idle);
        // The user's own files must not stay instrumented, and a build replaces files that a runner may have read.
        if idle.is_some() || request.in_place || options.build_command.is_some() {
            return Ok(());
        }
        let context = RunContext { options, request, host, emit: &|_| {} };
        let stored = SnapshotHistory::open(&context)?.snapshots;
        let ProjectAnalysis { project, files, .. } =
            ProjectAnalysis::for_run(ScannedProject::new(&context)?, &context, &stored)?;
        let stop = StopCondition { cancellation: &self.cancellation, deadline: None };
        let selector = RunnerSelector { project: &project, context: &context, stop };
        // The next run would begin with a whole run of the reference command.
        if selector.find_reference()?.is_some() && !stored.iter().any(|snapshot| snapshot.policy.uses_adapter) {
            return Ok(());
        }
        let selected = selector.select_runner(false)?;
        if !selected.runner.can_prestart() || selected.runner.has_other_steps {
            return Ok(());
        }
        let hasher = InputHasher::new(&project, &files, options, request, host, true, &stored);
        with_sandbox(&project, &files, &selected, &context, stop, &Stopwatch::start(), |context| {
            if let Some((pool, observed)) = start_warm_pool(context, &files)? {
                let recorder = InputRecorder::new(&hasher, &selected.runner, context.sandbox);
                let mut inputs = recorder.hash_initial_inputs();
                inputs.add_all(&recorder.hash_common_inputs(observed, &HashSet::new()));
                let (selected, setup) = (selected.clone(), WorkerSetup::new(&hasher));
                *idle = Some(IdleWorkers { pool, selected, setup, inputs, salt: hasher.salt });
            }
            Ok(())
        })
    }

    /// Ends the workers, including those that are still starting.
    pub fn close(&self) {
        self.cancellation.cancel();
        lock(&self.idle).take();
    }

    /// The workers with their runner, unless one of their inputs has changed.
    pub(super) fn take(&self, hasher: &InputHasher) -> Option<(WorkerPool, SelectedRunner)> {
        let IdleWorkers { pool, selected, setup, inputs, salt } = lock(&self.idle).take()?;
        let is_current = setup == WorkerSetup::new(hasher)
            && inputs.iter().all(|(kind, name, digest)| digest.matches(hasher.get_stored_digest(kind, name, salt)));
        is_current.then_some((pool, selected))
    }
}
