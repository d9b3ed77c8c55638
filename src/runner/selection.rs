//! Decides the runner from the options, or from an observed run of the reference command.

use super::context::{RunnerContext, has_runner_options};
use super::definition::{Definition, Runner, RunnerKind, TestFileSource};
use super::observation::{Invocation, Observation};
use super::package::{Package, read_manifest, uses_plug_n_play};
use super::{ReferenceCommand, known, list_runner_names, list_runner_programs, script};
use crate::config::Options;
use crate::error::{Error, Result};
use crate::project::Project;

/// Whether the reference command decides how the tests run. A runner of StrykerJS keeps its meaning if it is named.
pub fn follows_reference(project: &Project, options: &Options) -> Result<bool> {
    let scripts = read_manifest(&project.directory)?["scripts"].take();
    Ok(match options.test_runner.as_deref().map(str::to_lowercase) {
        None => options.command_runner == Options::default().command_runner,
        Some(name) if name == "node" => {
            script::list_reachable_scripts(&scripts).values().any(|text| text.contains("--test"))
        }
        // Only Yarn can locate the runner.
        Some(name) => {
            uses_plug_n_play(&project.directory)
                && read_invocation(project, |package| known::get_definition(&name).is_started_by(package)).is_some()
        }
    })
}

/// Whether the options leave the selection of the tests to the reference command.
pub fn is_reference_comparable(options: &Options) -> bool {
    options.test_files.is_empty() && !has_runner_options(options)
}

impl Runner {
    /// The runner that the options name, or else the first that the `test` script or the dependencies name.
    pub fn from_options(project: &Project, options: &Options) -> Result<Self> {
        let (name, reason) = match &options.test_runner {
            Some(name) => (name.to_lowercase(), "as configured"),
            None if options.command_runner != Options::default().command_runner => ("command".into(), "as configured"),
            None if let Some(runner) = Self::from_script(project, options) => return runner,
            None if let Some(definition) = known::find_dependency(&read_manifest(&project.directory)?) => {
                (definition.name.to_owned(), "from the dependencies")
            }
            None if ReferenceCommand::find(project)?.is_some() => ("command".into(), "from the test script"),
            None => {
                let choices = list_runner_names().collect::<Vec<_>>().join(", ");
                return Err(Error::Config(format!(
                    "Cannot detect the test runner. Add a test script to package.json, or pass --testRunner with one \
                     of {choices}."
                )));
            }
        };
        let definition = known::get_definition(&name);
        let invocation = read_invocation(project, |package| definition.is_started_by(package)).unwrap_or_default();
        Self::configure(definition, RunnerContext::new(project, options, invocation)?, &name, reason)
    }

    /// The first runner that the text of the `test` script names.
    pub fn from_script(project: &Project, options: &Options) -> Option<Result<Self>> {
        let invocation = read_invocation(project, |_| true)?;
        let definition = known::find_by_package(&invocation.package);
        let configure = |context| Self::configure(definition, context, definition.name, "from the test script");
        Some(RunnerContext::new(project, options, invocation).and_then(configure))
    }

    /// The runner of the reference run itself, for which no file is rewritten.
    pub fn for_reference_run(reference: ReferenceCommand) -> Self {
        Self { reference: Some(reference), ..Self::new(&Definition::DEFAULT) }
    }

    /// The runner that runs `reference` for every test execution.
    fn from_reference(reference: ReferenceCommand, reason: &str) -> Self {
        Self {
            description: format!("\"{}\" for each mutant, because {reason}", reference.script),
            reference: Some(reference),
            matches_reference: true,
            ..Self::new(known::get_definition("command"))
        }
    }

    /// `observation` is that of a run of `reference`, in which no runner has failed.
    pub fn from_observation(
        project: &Project,
        options: &Options,
        reference: ReferenceCommand,
        observation: &Observation,
    ) -> Result<Self> {
        let invocation = match select_invocation(project, observation) {
            Ok(invocation) => invocation,
            Err(_) if !options.test_files.is_empty() => return Self::from_options(project, options),
            Err(reason) => return Ok(Self::from_reference(reference, reason)),
        };
        let definition = known::find_by_package(&invocation.package);
        let observed_files = Some(observation.test_files.clone());
        let context = RunnerContext { observed_files, ..RunnerContext::new(project, options, invocation)? };
        let runner = Self::configure(definition, context, definition.name, "from the test script")?;
        let is_comparable = is_reference_comparable(options) && !runner.get_sandbox_properties().runs_in_browser;
        Ok(Self {
            has_other_steps: observation.has_other_steps || !reference.is_single_step,
            matches_reference: is_comparable && observation.failure.is_none() && !observation.has_mutation_tester,
            expected_test_count: observation.passed_test_count.filter(|_| is_comparable),
            reference_duration: observation.duration,
            reference: Some(reference),
            ..runner
        })
    }

    fn configure(requested: &'static Definition, context: RunnerContext, name: &str, reason: &str) -> Result<Self> {
        let RunnerContext { project, options, invocation, .. } = &context;
        let (definition, test_groups) = match requested.test_files {
            TestFileSource::FixedIn(location) if context.allowed_test_files.is_some() => {
                let message = format!("The {name} runner cannot apply \"testFiles\". Put the files in {location}.");
                return Err(Error::Config(message));
            }
            TestFileSource::Listed(list_groups) => list_groups(&context)?,
            _ => (requested, Vec::new()),
        };
        let (program, version) = match &definition.package {
            Some(package) if package.name == invocation.package && invocation.program.is_some() => {
                (invocation.program.clone(), invocation.version.clone())
            }
            Some(package) => package.locate(&project.directory).map(Package::into_program_and_version)?,
            None => (None, None),
        };
        let runner_node_args = (requested.get_node_args)(options);
        Ok(Self {
            program: (definition.find_program)(&context)?.or(program),
            args: (definition.get_args)(&context)?,
            node_args: [&invocation.node_args[..], &options.test_runner_node_args, &runner_node_args].concat(),
            env: invocation.env.clone().into_iter().collect(),
            directory: invocation.directory.clone(),
            test_groups,
            description: match &version {
                Some(version) => format!("{} {version} ({reason})", definition.name),
                None => format!("the {name} runner ({reason})"),
            },
            warnings: version.iter().filter_map(|version| definition.check_version(version)).collect(),
            allowed_test_files: context.allowed_test_files,
            ..Self::new(definition)
        })
    }
}

/// Reads the `test` script for a step that starts the runner of an accepted package.
fn read_invocation(project: &Project, is_accepted: impl Fn(&str) -> bool) -> Option<Invocation> {
    let mut programs = list_runner_programs(&project.directory);
    // The flags of `node` can be told from its test files only by running it.
    programs.retain(|program| program.package != "node" && is_accepted(program.package));
    script::find_invocation(&read_manifest(&project.directory).ok()?["scripts"], &programs)
}

/// The invocation that can replace the reference command, or the reason why there is none.
fn select_invocation(project: &Project, observation: &Observation) -> Result<Invocation, &'static str> {
    let invocation = match &observation.invocations[..] {
        [] => return Err("it starts no test runner that has an adapter"),
        [invocation] => invocation,
        _ => return Err("it starts several test runners"),
    };
    let definition = known::find_by_package(&invocation.package);
    let Observation { test_files, test_processes, .. } = observation;
    // A build step may have generated the files.
    let exists = |path: &String| observation.has_other_steps || project.directory.join(path).is_file();
    if matches!(definition.test_files, TestFileSource::Listed(_))
        && (test_files.is_empty() || !test_files.iter().all(|path| crate::syntax::is_module(path) && exists(path)))
    {
        return Err("its runner does not start each test file as a script");
    }
    match test_processes.first().filter(|_| definition.kind == RunnerKind::Tap) {
        Some(first) if test_processes.iter().all(|other| other.node_args == first.node_args) => Ok(first.clone()),
        Some(_) => Err("its runner starts the test files with different flags"),
        None => Ok(invocation.clone()),
    }
}
