//! The commands that the command line, the library and the servers execute.

mod cached_results;
mod discover;
mod explain;
mod init;
pub mod mcp;
mod merge;
mod mutant_selection;
mod mutant_summary;
mod plugins;
mod report;
mod run;
pub mod watch;

use serde::{Deserialize, Serialize};

use crate::cancellation::{Cancellation, StopCondition};
use crate::error::Result;
use crate::pipeline::{ProjectAnalysis, RunResult, RunnerSelector, ScannedProject, WarmWorkerPool};
use crate::report::{Report, RunContext, Style, render_mutant_list};
pub use discover::discover;
pub use explain::ExplanationFormat;
pub use init::{ConfigFormat, create_config_file};
pub use plugins::LoadedPlugins;

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(tag = "name", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Job {
    Run,
    List { prints_json: bool },
    Report { style: Option<Style>, sections: Vec<String> },
    Merge { paths: Vec<String> },
    Explain { mutant: String, takes_samples: bool, format: Option<ExplanationFormat> },
}

impl Job {
    pub fn execute(
        &self,
        context: RunContext,
        cancellation: &Cancellation,
        warm_pool: Option<&WarmWorkerPool>,
    ) -> Result<RunResult> {
        match self {
            Self::Run => match &context.options.mutant {
                Some(name) => run::retest_mutants(name, context, cancellation),
                None => run::test_mutants(context, cancellation, warm_pool),
            },
            Self::List { prints_json } => {
                let (scanned, stop) = (ScannedProject::new(&context)?, StopCondition { cancellation, deadline: None });
                RunnerSelector { project: &scanned.0, context: &context, stop }.observe_sources(true)?;
                let ProjectAnalysis { project, files, scope, warnings, unparsed_files, .. } =
                    ProjectAnalysis::for_run(scanned, &context, &[])?;
                let report = Report::from_untested(&files, &scope.keys, context.options, &project.directory);
                context.log_warnings(&warnings);
                context.print(&if *prints_json { report.to_json() + "\n" } else { render_mutant_list(&report) });
                Ok(RunResult { exit_code: (!unparsed_files.is_empty()).into(), ..RunResult::default() })
            }
            Self::Report { style, sections } => report::report(context, *style, sections),
            Self::Merge { paths } => merge::merge(paths, context),
            Self::Explain { mutant, takes_samples, format } => {
                explain::print_explanations(mutant, *takes_samples, *format, context, cancellation)
            }
        }
    }
}
