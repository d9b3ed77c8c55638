//! The `typescript` checker. It decides most mutants in copies of their regions, and the rest one edit at a time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::copies::{BatchResult, BatchSource, CopyOutcome};
use super::diagnostic::{Diagnostic, format_diagnostics};
use super::import_graph::ImportGraph;
use super::input_hashes::InputHashes;
use super::process::CheckerProcess;
use super::regions::{CopyRegion, RegionIndex};
use super::session::{Checker, CheckerSession};
use crate::config::{LogLevel, Options, read_json};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::model::{EnabledMutant, InputKind, ModuleRecord, ProgramRecord};
use crate::parallel::map_in_parallel;
use crate::runner::find_installed_package;

/// Each pass checks the original code of its files again, and keeps all of its copies in memory.
const COPIED_BYTES_PER_PASS: usize = 1 << 20;
/// Each additional process must first load the whole project.
const MUTANTS_PER_PROCESS: usize = 2_000;
const MAX_PROCESS_COUNT: usize = 4;

/// Handled by `js/checker/typescript.ts`. Source and config paths are relative to the project directory.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "checker.ts"))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum TypeScriptRequest {
    Open { package_directory: PathBuf, is_native: bool, config_file: String, sources: Vec<(String, String)> },
    DescribeProgram,
    CheckProgram,
    CheckCopies { files: Vec<serde_json::Value> },
    CheckEdit { path: String, text: String, dependents: Vec<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ProgramDescription {
    compiler_options: String,
    libraries: Vec<String>,
    files: BTreeMap<String, ModuleRecord>,
    errors: Vec<Diagnostic>,
}

/// A mutant, and the regions in which it has not been checked yet, innermost first.
#[derive(Clone, Copy)]
struct PendingCheck<'m> {
    mutant: &'m EnabledMutant<'m>,
    regions: &'m [&'m CopyRegion],
}

pub struct TypeScriptChecker<'a> {
    session: CheckerSession<'a>,
    processes: Vec<CheckerProcess<'a, TypeScriptRequest>>,
    program: ProgramRecord,
    hashes: InputHashes,
}

impl<'a> TypeScriptChecker<'a> {
    /// `mutant_count` is an estimate, which determines the number of processes.
    pub fn open(session: CheckerSession<'a>, mutant_count: usize) -> Result<Self> {
        let (hasher, context) = (session.checks.hasher, session.checks.context);
        let config = &context.options.tsconfig_file;
        let (package_directory, version) = find_compiler(context.options, &hasher.project.directory)?;
        if !hasher.project.directory.join(config).is_file() {
            return Err(Error::Config(format!("The typescript checker cannot find {config}. Set \"tsconfigFile\".")));
        }
        context.log(LogLevel::Info, &format!("Checking types with TypeScript {version} and {config}."));
        let is_native = version.split('.').next().and_then(|major| major.parse::<u32>().ok()) >= Some(7);
        let sources = hasher.files.iter().map(|file| (file.path.clone(), file.source.clone())).collect();
        let request = TypeScriptRequest::Open { package_directory, is_native, config_file: config.clone(), sources };
        // The native compiler is multithreaded.
        let max_count = if is_native { 1 } else { MAX_PROCESS_COUNT.min(context.options.get_worker_count()) };
        let process_count = max_count.min(1 + mutant_count / MUTANTS_PER_PROCESS);
        let mut processes = CheckerProcess::create_pool(session, process_count, &request);
        let ProgramDescription { compiler_options, libraries, files, errors } =
            processes[0].call(&TypeScriptRequest::DescribeProgram)?;
        ensure_no_errors(errors, config)?;
        if !hasher.files.iter().any(|file| files.contains_key(&file.path)) {
            let message =
                format!("{config} includes no file to mutate, so every mutant compiles. Check \"tsconfigFile\".");
            context.log(LogLevel::Warn, &message);
        }
        let library_hashes: Vec<_> =
            libraries.par_iter().map(|path| hasher.hash_input(InputKind::Data, path)).collect();
        let compiler_hash = Digest::hash_json(&[env!("CARGO_PKG_VERSION"), &version, &compiler_options]);
        let program =
            ProgramRecord { settings_hash: compiler_hash.chain_digest(library_hashes.into_iter().collect()), files };
        Ok(Self { session, processes, hashes: session.load_results(program.clone()), program })
    }

    /// Returns the mutants that no copy can decide.
    fn check_copies<'m>(&mut self, mut pending: Vec<PendingCheck<'m>>) -> Result<Vec<&'m EnabledMutant<'m>>> {
        let (Self { session, processes, hashes, .. }, mut undecided) = (self, Vec::new());
        loop {
            undecided.extend(pending.extract_if(.., |check| check.regions.is_empty()).map(|check| check.mutant));
            if pending.is_empty() {
                return Ok(undecided);
            }
            pending.sort_by_key(|check| {
                (check.mutant.file_index, check.regions[0].insertion_offset, check.regions[0].copied_span.start)
            });
            let retries_by_pass = map_in_parallel(processes, &split_into_passes(&pending), |process, pass| {
                let create_batch = |checks: &[PendingCheck<'m>]| {
                    let mutants: Vec<_> = checks.iter().map(|check| (check.regions[0], check.mutant.mutant)).collect();
                    BatchSource::new(checks[0].mutant.file, &mutants)
                };
                let checks_by_file = pass.chunk_by(|first, second| first.mutant.file_index == second.mutant.file_index);
                let batches: Vec<_> = checks_by_file.map(create_batch).collect();
                let files = batches.iter().map(BatchSource::to_request).collect();
                let results: Vec<BatchResult> = process.call(&TypeScriptRequest::CheckCopies { files })?;
                let outcomes = batches.iter().zip(results).flat_map(|(batch, result)| batch.get_outcomes(result));
                let mut retries = Vec::new();
                for (&PendingCheck { mutant, regions }, outcome) in pass.iter().zip(outcomes) {
                    match outcome {
                        CopyOutcome::Decided(reason) => session.record_result(hashes, mutant, reason, false),
                        CopyOutcome::Inconclusive => retries.push(PendingCheck { mutant, regions: &regions[1..] }),
                        CopyOutcome::Unchecked => retries.push(PendingCheck { mutant, regions }),
                    }
                }
                Ok(retries)
            })?;
            let message = format!("Checked {} mutants in copies, in {} passes.", pending.len(), retries_by_pass.len());
            session.checks.context.log(LogLevel::Debug, &message);
            pending = retries_by_pass.concat();
        }
    }

    fn check_edits(&mut self, mutants: &[&EnabledMutant]) -> Result<()> {
        let (session, hashes, graph) = (self.session, &self.hashes, ImportGraph::new(&self.program));
        session.checks.context.log(LogLevel::Debug, &format!("Checking {} mutants one at a time.", mutants.len()));
        map_in_parallel(&mut self.processes, mutants, |process, mutant| {
            let (path, text) = (mutant.file.path.clone(), mutant.file.apply_edit(mutant.mutant));
            let dependents = graph.list_dependents(&path).into_iter().map(String::from).collect();
            let errors: Vec<Diagnostic> = process.call(&TypeScriptRequest::CheckEdit { path, text, dependents })?;
            let depends_on_program = errors.first().is_none_or(|error| error.file.as_ref() != Some(&mutant.file.path));
            let reason = (!errors.is_empty()).then(|| format_diagnostics(&errors));
            session.record_result(hashes, mutant, reason, depends_on_program);
            Ok(())
        })
        .map(drop)
    }
}

impl Checker for TypeScriptChecker<'_> {
    fn check_mutants(&mut self, mutants: &[EnabledMutant]) -> Result<()> {
        let (session, config) = (self.session, &self.session.checks.context.options.tsconfig_file);
        let verify = || ensure_no_errors(self.processes[0].call(&TypeScriptRequest::CheckProgram)?, config);
        session.verify_once(self.hashes.program_hash, verify)?;
        let (included, excluded): (Vec<&EnabledMutant>, _) =
            mutants.iter().partition(|mutant| self.program.files.contains_key(&mutant.file.path));
        excluded.iter().for_each(|mutant| session.record_result(&self.hashes, mutant, None, true));
        let files: HashMap<_, _> = included.iter().map(|mutant| (mutant.file_index, mutant.file)).collect();
        let regions_by_file: HashMap<_, _> =
            files.par_iter().map(|(&index, file)| Ok((index, RegionIndex::new(file)?))).collect::<Result<_>>()?;
        let find_regions = |mutant: &&EnabledMutant| regions_by_file[&mutant.file_index].find_for_mutant(mutant.mutant);
        let regions_by_mutant: Vec<_> = included.iter().map(find_regions).collect();
        let checks = included.iter().zip(&regions_by_mutant).map(|(mutant, regions)| PendingCheck { mutant, regions });
        let mut undecided = self.check_copies(checks.collect())?;
        session.begin_slow_checks();
        undecided.sort_by_key(|mutant| mutant.mutant.id);
        self.check_edits(&undecided)
    }
}

fn split_into_passes<'c, 'm>(checks: &'c [PendingCheck<'m>]) -> Vec<&'c [PendingCheck<'m>]> {
    let mut bytes = 0;
    let ends_pass = |check: &PendingCheck| {
        bytes = if bytes >= COPIED_BYTES_PER_PASS { 0 } else { bytes } + check.regions[0].copied_span.size() as usize;
        bytes >= COPIED_BYTES_PER_PASS
    };
    checks.split_inclusive(ends_pass).collect()
}

fn ensure_no_errors(errors: Vec<Diagnostic>, config: &str) -> Result<()> {
    if errors.is_empty() {
        return Ok(());
    }
    let hint = "Fix the errors, or set \"tsconfigFile\" to another config.";
    let errors = format_diagnostics(&errors);
    Err(Error::Checker(format!("The unmutated project does not compile with {config}. {hint}\n{errors}")))
}

/// Returns the package directory and the version of the project's compiler.
fn find_compiler(options: &Options, project_directory: &Path) -> Result<(PathBuf, String)> {
    let module = options.typescript_checker.typescript_module.as_str();
    let package_names: &[_] = match module {
        "typescript" if options.typescript_checker.experimental_native_preview => {
            &["@typescript/native", "@typescript/native-preview", module]
        }
        "typescript" => &["@typescript/native", module, "@typescript/native-preview"],
        _ => &[module],
    };
    let origins = [&project_directory.join(&options.tsconfig_file), project_directory];
    let find_package = |name: &&str| origins.iter().find_map(|origin| find_installed_package(origin, name));
    let directory = package_names.iter().find_map(find_package).ok_or_else(|| {
        Error::Config(format!("The typescript checker needs a compiler. Run: npm install --save-dev {module}"))
    })?;
    let manifest = read_json(&directory.join("package.json"))?;
    Ok((directory, manifest.get("version").and_then(|version| version.as_str()).unwrap_or_default().to_owned()))
}
