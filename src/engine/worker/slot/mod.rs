//! A worker slot executes tests in one worker at a time, and replaces that worker when necessary.

mod commands;
mod containment;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Mutex, RwLock};
use std::time::Duration;

use super::protocol::{LoadRequest, Request, TestRunRequest, WorkerMessage};
use super::{ExecutionContext, ExecutionMode, Launcher, WorkerResult};
use crate::error::Result;
use crate::model::{GroupSpec, IsolationLevel, ObservedInput};
use crate::process::{Connection, Limits, ProcessFailure, ProcessMonitor};
use crate::sandbox::WorkerSandbox;
pub use containment::{BLOCKED_WRITE_ADVICE, describe_blocked_write};

/// A worker that has grown by more than this since its first load is replaced.
const MAX_MEMORY_GROWTH_BYTES: u64 = 450 << 20;
/// After an exceeded iteration limit, replacing the worker is cheaper than waiting longer than this for its reply.
const UNWIND_TIMEOUT: Duration = Duration::from_millis(300);
const UNLOAD_LIMITS: Limits = Limits::from_timeout(Duration::from_secs(2));
/// Above this slowdown, machine load may have caused a timeout.
const MAX_IDLE_SLOWDOWN: f64 = 1.1;
const SLOWDOWN_MARGIN: f64 = 1.25;

/// The inputs and entered functions of executions, including those without a reply.
#[derive(Default)]
pub struct SlotTrace {
    pub inputs: Vec<ObservedInput>,
    pub entered_functions: Vec<(String, Vec<u32>)>,
}

impl SlotTrace {
    fn take_from(&mut self, result: &mut WorkerResult) {
        self.inputs.append(&mut result.inputs);
        self.entered_functions.extend(result.observations.entered_functions.drain());
    }
}

/// What the slots share.
pub struct WorkerContext<'a> {
    pub launcher: Launcher<'a>,
    /// A group whose baseline fails runs again, alone and in a new process.
    pub retries_baseline: bool,
    /// Each execution holds it for reading, or for writing if it uses a port or a file outside the sandbox.
    pub resource_lock: RwLock<()>,
    /// The groups whose unmutated tests need a private sandbox.
    pub writing_groups: Mutex<HashSet<GroupSpec>>,
}

impl<'a> WorkerContext<'a> {
    pub fn new(launcher: Launcher<'a>) -> Self {
        Self { launcher, retries_baseline: true, resource_lock: RwLock::new(()), writing_groups: Mutex::default() }
    }

    /// Whether every test runs as a plain command.
    pub fn runs_commands(&self) -> bool {
        self.launcher.mode != ExecutionMode::Adapter
    }
}

pub struct WorkerSlot<'w, 'a> {
    pub workers: &'w WorkerContext<'a>,
    pub index: usize,
    pub trace: SlotTrace,
    /// The connection to the current worker, if there is one.
    connection: Option<Connection>,
    worker: WorkerState,
    /// Set while `sandbox` is a private one.
    pub private_launcher: Option<Launcher<'a>>,
    pub sandbox: WorkerSandbox,
    /// It is repeated before a run that must be repeated in a new process.
    last_load: Option<(LoadRequest<'static>, Limits)>,
    /// The factor by which machine load slowed the last request.
    slowdown: f64,
}

/// It is reset for each new worker.
#[derive(Default)]
struct WorkerState {
    environment: String,
    /// The group that is loaded without a mutant, and can be restored.
    hot_group: Option<GroupSpec>,
    /// `None` before the first load.
    initial_memory_bytes: Option<u64>,
    job_count: u32,
    needs_restart: bool,
    /// A mutant has been active, and may have changed any state.
    is_mutated: bool,
}

impl<'w, 'a> WorkerSlot<'w, 'a> {
    pub fn new(workers: &'w WorkerContext<'a>, index: usize) -> Result<Self> {
        let sandbox = WorkerSandbox::new(workers.launcher.context.sandbox, index)?;
        let (trace, connection, worker, private_launcher, last_load) = Default::default();
        Ok(Self { workers, index, trace, connection, worker, private_launcher, sandbox, last_load, slowdown: 1.0 })
    }

    pub fn get_context(&self) -> &'w ExecutionContext<'a> {
        &self.workers.launcher.context
    }

    /// The launcher for this slot's current sandbox.
    fn get_launcher(&self) -> &Launcher<'a> {
        self.private_launcher.as_ref().unwrap_or(&self.workers.launcher)
    }

    /// If `is_exclusive`, no other slot executes tests during `work`.
    pub fn with_resource_lock<T>(
        &mut self,
        is_exclusive: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let lock = &self.workers.resource_lock;
        let _guards = if is_exclusive { (Some(lock.write()), None) } else { (None, Some(lock.read())) };
        let result = work(self)?;
        if is_exclusive {
            self.unload()?;
        }
        Ok(result)
    }

    pub fn is_hot(&self, group: &GroupSpec) -> bool {
        self.connection.is_some() && self.worker.hot_group.as_ref() == Some(group) && !self.worker.needs_restart
    }

    /// The timeout multiplier that makes up for the machine's load, if the last request had to wait for a core.
    pub fn get_load_multiplier(&self) -> Option<f64> {
        (self.slowdown > MAX_IDLE_SLOWDOWN).then_some(self.slowdown * SLOWDOWN_MARGIN)
    }

    pub fn discard_worker(&mut self) {
        self.connection = None;
    }

    /// Makes the next hot run start from a new load.
    pub fn invalidate_loaded_group(&mut self) {
        self.worker.hot_group = None;
    }

    /// Applies `maxTestRunnerReuse`.
    pub fn count_job(&mut self) {
        let max_job_count = self.get_context().options.max_test_runner_reuse;
        self.worker.job_count += 1;
        self.worker.needs_restart |= max_job_count > 0 && self.worker.job_count >= max_job_count;
    }

    /// Loads a group with new state and runs it. The result covers both steps.
    pub fn load_and_run(
        &mut self,
        level: IsolationLevel,
        load: &LoadRequest,
        run: &TestRunRequest,
        limits: Limits,
    ) -> Result<WorkerResult> {
        if self.workers.runs_commands() {
            return self.run_instrumented_command(load, limits);
        }
        let loaded = self.load(level, load, limits)?;
        if !can_run_after(&loaded) {
            return Ok(loaded);
        }
        let result = self.run(run, limits)?;
        Ok(if result.process_failure.is_some() { result } else { result.with_load(loaded) })
    }

    pub fn load(&mut self, level: IsolationLevel, load: &LoadRequest, limits: Limits) -> Result<WorkerResult> {
        let group = load.group.as_ref();
        let needs_new_process = level >= IsolationLevel::Fresh && self.worker.initial_memory_bytes.is_some();
        if self.worker.needs_restart || needs_new_process || self.worker.environment != group.environment {
            self.discard_worker();
        }
        self.last_load = Some((LoadRequest { group: Cow::Owned(group.clone()), ..load.clone() }, limits));
        self.prepare_sandbox(group)?;
        if self.connection.is_none() {
            self.connection = Some(self.get_launcher().start_worker(group, self.index, &self.sandbox)?);
            self.worker = WorkerState { environment: group.environment.clone(), ..WorkerState::default() };
        }
        self.invalidate_loaded_group();
        let Some(result) = self.execute(&Request::Load(load), load.mode.mutant.is_some(), limits)? else {
            return self.load(level, load, limits);
        };
        self.worker.initial_memory_bytes.get_or_insert(result.observations.memory_bytes);
        self.worker.hot_group = (load.is_restorable && result.observations.failures.is_empty()).then(|| group.clone());
        Ok(result)
    }

    /// Runs tests of the loaded group.
    pub fn run(&mut self, run: &TestRunRequest, limits: Limits) -> Result<WorkerResult> {
        let Some(result) = self.execute(&Request::Run(run), run.mode.mutant.is_some(), limits)? else {
            let (load, load_limits) = self.last_load.take().expect("a load precedes every run");
            let loaded = self.load(IsolationLevel::Fresh, &load, load_limits)?;
            return if can_run_after(&loaded) { self.run(run, limits) } else { Ok(loaded) };
        };
        // The next run needs a restored sandbox, which the loaded state may not match.
        if self.sandbox.has_changed_sandbox() {
            self.invalidate_loaded_group();
        }
        Ok(result)
    }

    /// Releases the ports and files that the tests keep open, so that another slot can use them.
    pub fn unload(&mut self) -> Result<()> {
        if self.connection.is_some() {
            self.invalidate_loaded_group();
            self.send_request(&Request::Unload, UNLOAD_LIMITS)?;
        }
        self.restore_sandbox()
    }

    /// Sends a load or a run. Returns `None` if it must be repeated, because a write was blocked.
    fn execute(&mut self, request: &Request, has_mutant: bool, limits: Limits) -> Result<Option<WorkerResult>> {
        if let Some(connection) = self.connection.as_mut().filter(|_| has_mutant && !self.worker.is_mutated) {
            self.worker.is_mutated = true;
            if let Some(directories) = self.sandbox.list_writable_directories() {
                connection.send(&Request::Restrict { directories });
            }
        }
        let is_mutated = self.connection.is_some() && self.worker.is_mutated;
        self.sandbox.set_mutated(is_mutated);
        let mut result = self.send_request(request, limits)?;
        self.sanitize_result(&mut result);
        if result.process_failure.is_none() {
            self.record_opened_originals(&result);
        }
        let last_load = self.last_load.take();
        let validated = self.validate_result(result, last_load.as_ref().map(|(load, _)| &*load.group), is_mutated);
        self.last_load = last_load;
        validated
    }

    fn send_request(&mut self, request: &Request, limits: Limits) -> Result<WorkerResult> {
        let launcher = &self.workers.launcher;
        let ExecutionContext { stop, runner, .. } = launcher.context;
        let Some(connection) = &mut self.connection else {
            let process_failure = Some(ProcessFailure::Exited(None, String::new()));
            return Ok(WorkerResult { process_failure, ..WorkerResult::default() });
        };
        stop.check()?;
        connection.send(request);
        let mut monitor = ProcessMonitor::new(connection.process.pid, limits, stop, runner.runs_tests_in_children);
        let mut partial_result = WorkerResult::default();
        let mut result: WorkerResult = loop {
            match connection.receive(&mut monitor)? {
                Ok(WorkerMessage::Heartbeat) => monitor.restart_timer(),
                Ok(message @ WorkerMessage::IterationLimitExceeded { .. }) => {
                    partial_result = message.into();
                    monitor.set_timeout(UNWIND_TIMEOUT);
                }
                Ok(reply) => break reply.into(),
                Err(failure) => break WorkerResult { process_failure: Some(failure), ..partial_result },
            }
        };
        if !matches!(request, Request::Unload) {
            self.slowdown = monitor.get_slowdown();
        }
        let log = launcher.take_log(self.index);
        if !log.is_empty() {
            result = result.with_log(&log);
        }
        self.trace.take_from(&mut result);
        let observations = &mut result.observations;
        if runner.runs_tests_in_children {
            observations.memory_bytes = observations.memory_bytes.max(monitor.peak_memory_bytes);
        }
        let growth_bytes =
            self.worker.initial_memory_bytes.map(|initial| observations.memory_bytes.saturating_sub(initial));
        self.worker.needs_restart |=
            growth_bytes > Some(MAX_MEMORY_GROWTH_BYTES) || observations.needs_restart || result.error.is_some();
        self.connection.take_if(|_| result.process_failure.is_some());
        Ok(result.resolve_process_failure())
    }
}

fn can_run_after(load: &WorkerResult) -> bool {
    load.is_pass() && !load.observations.exceeds_iteration_limit
}
