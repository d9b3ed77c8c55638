//! Derives a runner's arguments and test files from the options and from its invocation by the `test` script.

use super::observation::Invocation;
use crate::config::Options;
use crate::error::{Error, Result};
use crate::glob::filter_paths;
use crate::project::Project;

/// The inputs from which a runner is configured.
pub struct RunnerContext<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    /// Empty if the `test` script does not start the runner.
    pub invocation: Invocation,
    /// The files that the runner has found in the reference run. `None` if there was no such run.
    pub observed_files: Option<Vec<String>>,
    /// The files that match `testFiles`, if that option is set.
    pub allowed_test_files: Option<Vec<String>>,
}

impl<'a> RunnerContext<'a> {
    pub fn new(project: &'a Project, options: &'a Options, invocation: Invocation) -> Result<Self> {
        let patterns = &options.test_files;
        let allowed_test_files = (!patterns.is_empty()).then(|| match_files(project, patterns)).transpose()?;
        if allowed_test_files.as_ref().is_some_and(Vec::is_empty) && !options.allow_empty {
            let patterns = patterns.join(", ");
            return Err(Error::Config(format!("No file matches \"testFiles\" ({patterns}). Check the globs.")));
        }
        Ok(Self { project, options, invocation, observed_files: None, allowed_test_files })
    }

    /// Each of `flags` is the names of a flag with a value, and the value that an option gives it. Returns all arguments
    /// of the reference run with those values. Without such a run, returns only `flags`, from the options or the script.
    pub fn get_args(&self, flags: &[(&[&str], Option<&str>)]) -> Vec<String> {
        let script_args = &self.invocation.args;
        let mut args = if self.observed_files.is_some() { script_args.clone() } else { Vec::new() };
        for &(names, configured) in flags.iter().filter(|(_, value)| value.is_some() || self.observed_files.is_none()) {
            let mut is_value = false;
            args.retain(|arg| {
                let is_flag = names.contains(&arg.split('=').next().unwrap_or(arg));
                !std::mem::replace(&mut is_value, names.contains(&arg.as_str())) && !is_flag
            });
            args.extend(
                configured.or(find_flag_value(script_args, names)).map(|value| format!("{}={value}", names[0])),
            );
        }
        args
    }

    /// The files that match `testFiles` if that option is set, or those of the reference run, or else `patterns`.
    pub fn list_test_files(&self, patterns: &[String]) -> Result<Vec<String>> {
        let files = self.allowed_test_files.as_ref().or(self.observed_files.as_ref());
        files.cloned().map_or_else(|| match_files(self.project, patterns), Ok)
    }
}

/// Whether an option configures a runner differently than the `test` script does.
pub fn has_runner_options(options: &Options) -> bool {
    let Options { jest, vitest, mocha_options, jasmine_config_file, cucumber, karma, .. } = Options::default();
    !options.test_runner_node_args.is_empty()
        || (&options.jest, &options.vitest, &options.mocha_options) != (&jest, &vitest, &mocha_options)
        || (&options.jasmine_config_file, &options.cucumber, &options.karma)
            != (&jasmine_config_file, &cucumber, &karma)
}

/// The value of the first flag in `args` that has one of `names`.
pub fn find_flag_value<'a>(args: &'a [String], names: &[&str]) -> Option<&'a str> {
    args.iter().enumerate().find_map(|(index, arg)| match arg.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => args.get(index + 1).filter(|_| names.contains(&arg.as_str())).map(String::as_str),
    })
}

fn match_files(project: &Project, patterns: &[String]) -> Result<Vec<String>> {
    Ok(filter_paths(patterns, project.files.iter().map(String::as_str))?.into_iter().map(String::from).collect())
}
