//! Selects the runner, by a run of the reference command unless the options name one.

use std::sync::Arc;

use super::with_sandbox;
use crate::cancellation::StopCondition;
use crate::config::LogLevel;
use crate::engine::{ExecutionContext, ReferenceRequest, explain_reference_failure, observe_reference};
use crate::error::Result;
use crate::model::Stopwatch;
use crate::project::{FileSelection, Project};
use crate::report::RunContext;
use crate::runner::{Observation, ReferenceCommand, ReferenceMode, Runner, follows_reference, is_reference_comparable};
use crate::sandbox::SandboxRoot;

#[derive(Clone)]
pub struct SelectedRunner {
    pub runner: Arc<Runner>,
    /// The runner's paths are those of the shared sandbox in this root.
    pub root: Arc<SandboxRoot>,
}

pub struct RunnerSelector<'a> {
    pub project: &'a Project,
    pub context: &'a RunContext<'a>,
    pub stop: StopCondition<'a>,
}

impl RunnerSelector<'_> {
    /// `None` if the options decide how the tests run, or if the project has no test command.
    pub fn find_reference(&self) -> Result<Option<ReferenceCommand>> {
        let follows_reference = follows_reference(self.project, self.context.options)?;
        Ok(follows_reference.then(|| ReferenceCommand::find(self.project)).transpose()?.flatten())
    }

    /// With `verifies_adapter`, the reference command runs its tests, so that the adapter can be compared with it.
    pub fn select_runner(&self, verifies_adapter: bool) -> Result<SelectedRunner> {
        let options = self.context.options;
        let Some(reference) = self.find_reference()? else {
            let runner = Arc::new(Runner::from_options(self.project, options)?);
            return Ok(SelectedRunner { runner, root: self.acquire_root()? });
        };
        let runs_tests = verifies_adapter && is_reference_comparable(options);
        let mode = if runs_tests { ReferenceMode::Observe } else { ReferenceMode::Probe };
        let root = self.acquire_root()?;
        let observation = self.observe(&reference, mode.into(), &root)?;
        self.interpret(reference, &observation, root)
    }

    /// Records the modules that the tests load, if the sources must be inferred from them. Returns the runner if that
    /// has selected it. With `trusts_store`, an earlier record is used if it may still be complete.
    pub fn observe_sources(&self, trusts_store: bool) -> Result<Option<SelectedRunner>> {
        let Self { project, context, .. } = *self;
        if !FileSelection::needs_inference(project, &context.request.mutate)
            || (trusts_store && project.are_loaded_modules_known())
        {
            return Ok(None);
        }
        let Some(reference) = ReferenceCommand::find(project)? else { return Ok(None) };
        let (request, root) =
            (ReferenceRequest { mode: ReferenceMode::Observe, records_modules: true }, self.acquire_root()?);
        let observation = self.observe(&reference, request, &root)?;
        let is_decisive = self.find_reference()?.is_some() && is_reference_comparable(context.options);
        let selected = is_decisive.then(|| self.interpret(reference, &observation, root)).transpose()?;
        let Observation { mut modules, test_files, .. } = observation;
        modules.retain(|path| !test_files.contains(path));
        project.save_loaded_modules(modules).map(|()| selected)
    }

    fn acquire_root(&self) -> Result<Arc<SandboxRoot>> {
        SandboxRoot::acquire(&self.project.directory, self.context.options).map(Arc::new)
    }

    fn with_reference_sandbox<T>(
        &self,
        reference: &ReferenceCommand,
        root: &Arc<SandboxRoot>,
        work: impl FnOnce(ExecutionContext) -> Result<T>,
    ) -> Result<T> {
        let runner = Arc::new(Runner::for_reference_run(reference.clone()));
        let selected = SelectedRunner { runner, root: Arc::clone(root) };
        with_sandbox(self.project, &[], &selected, self.context, self.stop, &Stopwatch::start(), work)
    }

    fn observe(
        &self,
        reference: &ReferenceCommand,
        request: ReferenceRequest,
        root: &Arc<SandboxRoot>,
    ) -> Result<Observation> {
        let observation =
            self.with_reference_sandbox(reference, root, |context| observe_reference(context, request))?;
        let Observation { invocations, passed_test_count, .. } = &observation;
        let runners = Vec::from_iter(invocations.iter().map(|invocation| (&invocation.package, &invocation.args)));
        let message = format!("\"{}\" has started {runners:?}. Passed tests: {passed_test_count:?}", reference.script);
        self.context.log(LogLevel::Debug, &message);
        Ok(observation)
    }

    fn interpret(
        &self,
        reference: ReferenceCommand,
        observation: &Observation,
        root: Arc<SandboxRoot>,
    ) -> Result<SelectedRunner> {
        let Self { project, context: RunContext { options, .. }, .. } = *self;
        let select = || Runner::from_observation(project, options, reference.clone(), observation);
        let Some(output) = &observation.failure else {
            return Ok(SelectedRunner { runner: Arc::new(select()?), root });
        };
        // The tests may pass although another step does not, such as one that needs the network.
        let runner = match observation.invocations.len() {
            _ if observation.has_runner_failed() => None,
            0 => Runner::from_script(project, options).transpose()?,
            _ => Some(select()?).filter(|runner| !runner.matches_reference),
        };
        let Some(runner) = runner else {
            let explain = |context: ExecutionContext| explain_reference_failure(context, output.clone());
            return Err(self.with_reference_sandbox(&reference, &root, explain)?);
        };
        let message =
            format!("\"{}\" fails in a step other than the tests, so only its runner is used", reference.script);
        self.context.log(LogLevel::Warn, &format!("{message}:\n{output}"));
        Ok(SelectedRunner { runner: Arc::new(runner), root })
    }
}
