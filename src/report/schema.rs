//! The report, and its construction from a snapshot.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use oxc_index::IndexVec;
use rayon::prelude::*;
use serde::Serialize;

use crate::config::{Options, Thresholds};
use crate::model::{
    Cause, CheckStatus, Counts, CoverageIndex, FileRecord, GroupIndex, IsolationLevel, Key, Location, Mutant,
    MutantRecord, MutatedFile, Snapshot, Status, Verdict,
};
use crate::store::EmbeddedSnapshot;

/// Follows `mutation-testing-report-schema`.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: &'static str,
    #[cfg_attr(test, ts(type = "{ high: number, low: number, break: number | null }"))]
    pub thresholds: Thresholds,
    pub project_root: String,
    pub files: BTreeMap<String, FileResult>,
    pub test_files: BTreeMap<String, TestFile>,
    #[cfg_attr(test, ts(type = r#"import("./options.js").Options"#))]
    pub config: Options,
    pub framework: Framework,
    /// For `merge` and `incremental`. Only a shard's report and the incremental file have it.
    #[serde(rename = "hotmut", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    pub(crate) embedded_snapshot: Option<EmbeddedSnapshot>,
    /// Embedded only in the dashboard upload, which can be downloaded as an incremental file.
    #[serde(skip)]
    pub(super) dashboard_snapshot: Option<EmbeddedSnapshot>,
    /// Includes the mutants outside the scope.
    #[serde(skip)]
    pub(super) project_counts: Counts,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct Framework {
    pub name: &'static str,
    pub version: &'static str,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct FileResult {
    pub language: &'static str,
    pub source: String,
    pub mutants: Vec<MutantResult>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", rename = "Mutant", optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct MutantResult {
    pub id: String,
    pub mutator_name: String,
    pub replacement: String,
    pub location: Location,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    #[serde(rename = "static", skip_serializing_if = "Option::is_none")]
    pub is_static: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered_by: Option<Vec<TestId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub killed_by: Option<Vec<TestId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests_completed: Option<u32>,
    #[serde(rename = "duration", skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// The highest isolation level that the verdict depends on. An extension of the schema.
    #[serde(rename = "lane", skip_serializing_if = "Option::is_none")]
    pub isolation_level: Option<IsolationLevel>,
    /// Why the mutant is undetected, which `statusReason` gives as text. An extension of the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
}

/// A test's index among all tests. The schema requires a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", type = "string"))]
pub struct TestId(pub usize);

impl Serialize for TestId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts", optional_fields))]
pub struct TestFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub tests: Vec<TestResult>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, export_to = "api.ts"))]
pub struct TestResult {
    pub id: TestId,
    pub name: String,
}

impl MutantResult {
    pub fn from_untested(mutant: &Mutant) -> Self {
        Self::new(&mutant.into(), CheckStatus::Passed, None, &IndexVec::new())
    }

    /// Leaves `covered_by` and `is_static` unset.
    pub(crate) fn new(
        mutant: &MutantRecord,
        check: CheckStatus,
        verdict: Option<&Verdict>,
        first_test_ids: &IndexVec<GroupIndex, usize>,
    ) -> Self {
        let verdict = verdict.filter(|_| check == CheckStatus::Passed);
        let cause = verdict.and_then(Cause::from_verdict);
        let (status, reason) = match (verdict, &mutant.ignored, check) {
            (Some(verdict), ..) => (verdict.status, verdict.reason.as_deref()),
            (_, Some(reason), _) => (Status::Ignored, Some(reason.as_str())),
            (.., CheckStatus::Rejected(reason)) => (Status::CompileError, Some(reason)),
            _ => (Status::Pending, None),
        };
        let list_killers = |verdict: &Verdict| {
            verdict.list_killers().map(|(group, test)| TestId(first_test_ids[group] + test.index())).collect()
        };
        let measured = verdict.filter(|verdict| verdict.isolation_level.is_some());
        Self {
            id: mutant.id.to_string(),
            mutator_name: mutant.mutator.clone(),
            replacement: mutant.replacement.clone(),
            location: mutant.location,
            status,
            status_reason: reason.or(cause.map(|cause| cause.describe(mutant))).map(String::from),
            is_static: None,
            covered_by: None,
            killed_by: verdict.filter(|_| status == Status::Killed).map(list_killers),
            tests_completed: measured.map(|verdict| verdict.tests_completed),
            duration_ms: measured.map(|verdict| verdict.duration_ms),
            isolation_level: measured.and_then(|verdict| verdict.isolation_level),
            cause,
        }
    }

    pub(super) fn format_location(&self, path: &str) -> String {
        format!("{path}:{}:{}", self.location.start.line, self.location.start.column)
    }
}

impl Report {
    /// Reports the mutants in `keys` as Pending.
    pub(crate) fn from_untested(files: &[MutatedFile], keys: &BTreeSet<Key>, options: &Options, root: &Path) -> Self {
        let to_record = |file: &MutatedFile| {
            let mutants = file.mutants.iter().map(MutantRecord::from).collect();
            (file.path.clone(), FileRecord { source: file.source.clone(), functions: BTreeMap::new(), mutants })
        };
        let snapshot = Snapshot { files: files.iter().map(to_record).collect(), ..Snapshot::default() };
        Self::from_snapshot(&snapshot, Some(keys), options, root)
    }

    /// Reports the mutants in `keys`, or all if it is `None`.
    pub(crate) fn from_snapshot(
        snapshot: &Snapshot,
        keys: Option<&BTreeSet<Key>>,
        options: &Options,
        root: &Path,
    ) -> Self {
        let mut report = Self::with_pending_coverage(snapshot, keys, options, root);
        let mutants = report.files.values_mut().flat_map(|file| &mut file.mutants);
        for mutant in mutants.filter(|mutant| mutant.status == Status::Pending) {
            (mutant.covered_by, mutant.is_static) = (None, None);
        }
        report
    }

    /// Like `from_snapshot`, but Pending mutants have their coverage too.
    pub(crate) fn with_pending_coverage(
        snapshot: &Snapshot,
        keys: Option<&BTreeSet<Key>>,
        options: &Options,
        root: &Path,
    ) -> Self {
        let (coverage_index, first_test_ids) = (CoverageIndex::new(snapshot), snapshot.list_first_test_ids());
        let has_coverage = snapshot.policy.trusts_coverage && !snapshot.policy.edits_all_mutants;
        let build_mutant = |mutant: &MutantRecord| {
            let check = CheckStatus::from_records(&snapshot.checks, mutant.key);
            let mut result = MutantResult::new(mutant, check, snapshot.verdicts.get(&mutant.key), &first_test_ids);
            if has_coverage && mutant.ignored.is_none() {
                let coverages = coverage_index.get(mutant.key);
                let tests = coverages.iter().flat_map(|(group, coverage)| {
                    coverage.tests.iter().map(|test| TestId(first_test_ids[*group] + test.index()))
                });
                let is_static = coverages.iter().any(|(_, coverage)| coverage.is_static);
                result.covered_by = Some(tests.collect());
                result.is_static = Some(is_static || snapshot.setup_coverage.contains(&mutant.key));
            }
            result
        };
        let build_file = |(path, file): (&String, &FileRecord)| {
            let selected = file.mutants.iter().filter(|mutant| keys.is_none_or(|keys| keys.contains(&mutant.key)));
            let mutants: Vec<_> = selected.map(build_mutant).collect();
            let language = match path.rsplit('.').next() {
                Some("ts" | "tsx") => "typescript",
                Some("html" | "htm" | "vue") => "html",
                _ => "javascript",
            };
            (!mutants.is_empty()).then(|| (path.clone(), FileResult { language, source: file.source.clone(), mutants }))
        };
        let get_status = |mutant: &MutantRecord| match mutant.ignored {
            Some(_) => Status::Ignored,
            None => snapshot.get_status(mutant.key).unwrap_or(Status::Pending),
        };
        let mut test_files = BTreeMap::new();
        for (id, test) in snapshot.tests().enumerate() {
            let create_file = || TestFile { source: snapshot.test_sources.get(&test.file).cloned(), tests: Vec::new() };
            let file = test_files.entry(test.file.clone()).or_insert_with(create_file);
            file.tests.push(TestResult { id: TestId(id), name: test.name.clone() });
        }
        Self {
            schema_version: "1.0",
            thresholds: options.thresholds.clone(),
            project_root: dunce::canonicalize(root).as_deref().unwrap_or(root).display().to_string(),
            files: snapshot.files.par_iter().filter_map(build_file).collect(),
            test_files,
            config: options.to_published(),
            framework: Framework { name: "hotmut", version: env!("CARGO_PKG_VERSION") },
            embedded_snapshot: None,
            dashboard_snapshot: None,
            project_counts: snapshot.mutants().map(get_status).collect(),
        }
    }

    pub fn mutants(&self) -> impl Iterator<Item = &MutantResult> {
        self.files.values().flat_map(|file| &file.mutants)
    }

    pub fn mutants_with_paths(&self) -> impl Iterator<Item = (&str, &MutantResult)> {
        self.files.iter().flat_map(|(path, file)| file.mutants.iter().map(|mutant| (path.as_str(), mutant)))
    }

    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.test_files.values().flat_map(|file| &file.tests)
    }

    pub fn count_statuses(&self) -> Counts {
        self.mutants().map(|mutant| mutant.status).collect()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all map keys in a report are strings")
    }

    pub(super) fn index_test_names(&self) -> HashMap<TestId, &str> {
        self.tests().map(|test| (test.id, test.name.as_str())).collect()
    }

    /// Returns a function that makes the report's paths relative to the repository root, as GitHub requires.
    pub(super) fn create_repository_path_mapper(&self) -> impl Fn(&str) -> String + use<> {
        let root = Path::new(&self.project_root);
        let repository = root.ancestors().find(|directory| directory.join(".git").exists()).unwrap_or(root);
        let components = root.strip_prefix(repository).unwrap_or(root).iter();
        let prefix: String = components.map(|name| name.to_string_lossy() + "/").collect();
        move |path| crate::paths::normalize_path(&format!("{prefix}{path}"))
    }
}
