//! Builds the current snapshot from the stored ones and from new baselines.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use oxc_index::{IndexSlice, IndexVec, index_vec};
use rayon::prelude::*;

use super::InputRecorder;
use super::hasher::{InputHasher, get_extension};
use super::policy::{ReusePolicy, SnapshotDiff};
use super::previous::PreviousSnapshot;
use super::test_list_diff::TestListDiff;
use crate::config::CoverageAnalysis;
use crate::digest::Digest;
use crate::model::*;

pub struct SnapshotBuilder<'a> {
    pub hasher: &'a InputHasher<'a>,
    pub mutants: IndexVec<MutantIndex, EnabledMutant<'a>>,
    /// The run's only snapshot. It has no verdicts before [`Self::complete`].
    pub snapshot: Snapshot,
    /// The newest first.
    previous: Vec<PreviousSnapshot>,
    /// The groups whose record may differ from a new baseline.
    pub outdated_groups: BTreeSet<GroupIndex>,
    /// The snapshot has all the groups that the runner would find.
    are_groups_known: bool,
}

impl<'a> SnapshotBuilder<'a> {
    /// Starts from the groups of the newest valid snapshot in `stored`.
    pub fn new(hasher: &'a InputHasher, mutate: BTreeSet<Vec<String>>, stored: Vec<Snapshot>) -> Self {
        let digests: Vec<_> = hasher.files.par_iter().map(|file| hasher.hash_functions(file)).collect();
        let files = hasher.files.par_iter().zip(&digests).map(|(file, digests)| describe_file(file, digests)).collect();
        let snapshot = Snapshot { mutate, files, salt: hasher.salt, ..Snapshot::default() };
        let comparable = stored.into_iter().filter(|stored| !stored.is_migrated());
        let previous: Vec<_> =
            comparable.map(|stored| PreviousSnapshot::new(stored, hasher, &snapshot.files)).collect();
        let base = find_base(&previous);
        let are_groups_known = base.is_some_and(|base| base.test_listing.matches(hash_test_listing(hasher, base)));
        let paths = base.iter().flat_map(|base| &base.groups).map(GroupRecord::list_paths).collect();
        let mutants = list_enabled_mutants(hasher.files, &digests);
        let mut builder =
            Self { hasher, mutants, snapshot, previous, outdated_groups: BTreeSet::new(), are_groups_known };
        builder.reset_groups(paths);
        builder
    }

    /// Takes the groups that the runner has found, each as the paths of its test files.
    pub fn set_groups(&mut self, paths: IndexVec<GroupIndex, Vec<String>>, recorder: &InputRecorder) {
        self.reset_groups(paths);
        let forces_per_test_coverage = recorder.runner.forces_per_test_coverage;
        self.snapshot.policy =
            select_policy(self.hasher, CoveragePolicy { forces_per_test_coverage, ..self.snapshot.policy });
        self.are_groups_known = true;
        self.snapshot.common_inputs.add_all(&recorder.hash_initial_inputs());
    }

    /// Discards all that a baseline has added, and gives each group the best record that is stored for it.
    fn reset_groups(&mut self, paths: IndexVec<GroupIndex, Vec<String>>) {
        let (hasher, snapshot) = (self.hasher, &mut self.snapshot);
        (snapshot.common_inputs, snapshot.setup_coverage) = Default::default();
        snapshot.policy = select_policy(hasher, find_base(&self.previous).map(|base| base.policy).unwrap_or_default());
        // Each with whether it is current.
        let mut records: IndexVec<GroupIndex, Option<(&GroupRecord, bool)>> = index_vec![None; paths.len()];
        for previous in &self.previous {
            if previous.is_valid {
                snapshot.common_inputs.add_all(&previous.snapshot.common_inputs);
                snapshot.setup_coverage.extend(&previous.snapshot.setup_coverage);
            }
            for (stored_index, index) in match_groups(&previous.snapshot, &paths).into_iter_enumerated() {
                let (Some(index), record) = (index, &previous.snapshot.groups[stored_index]) else { continue };
                let is_current = previous.groups[stored_index].is_current && record.list_paths() == paths[index];
                if records[index].is_none_or(|(_, is_best_current)| is_current && !is_best_current) {
                    records[index] = Some((record, is_current));
                }
            }
        }
        // One file can be in several of a runner's projects, whose order is not stable. They are outdated together.
        let is_outdated = |&index: &GroupIndex| records[index].is_none_or(|(_, is_current)| !is_current);
        let outdated_paths: HashSet<_> = paths.indices().filter(is_outdated).map(|index| &paths[index]).collect();
        self.outdated_groups = paths.indices().filter(|&index| outdated_paths.contains(&paths[index])).collect();
        let adopt = |(paths, record): (&Vec<String>, Option<(&GroupRecord, bool)>)| match record {
            Some((record, _)) if record.list_paths() == *paths => invalidate_edited_tests(record.clone(), hasher),
            _ => {
                let files = paths.iter().map(|path| TestFileRecord { path: path.clone(), ..TestFileRecord::default() });
                GroupRecord { files: files.collect(), ..GroupRecord::default() }
            }
        };
        snapshot.groups = paths.iter().zip(records).map(adopt).collect();
    }

    /// Records `groups`, which have just been added to `suite`.
    pub fn add_baselines(
        &mut self,
        groups: &[GroupIndex],
        suite: &Suite,
        common_inputs: Vec<ObservedInput>,
        runs_commands: bool,
        recorder: &InputRecorder,
    ) {
        let mut modules = self.snapshot.list_modules();
        modules.extend(groups.iter().flat_map(|&group| recorder.list_modules(&suite[group].inputs)));
        let records: Vec<_> =
            groups.par_iter().map(|&group| recorder.describe_group(&suite[group], runs_commands, &modules)).collect();
        let snapshot = &mut self.snapshot;
        for (group, (record, common_inputs)) in groups.iter().zip(records) {
            snapshot.groups[*group] = record;
            snapshot.common_inputs.add_all(&common_inputs);
            self.outdated_groups.remove(group);
        }
        snapshot.common_inputs.add_all(&recorder.hash_common_inputs(common_inputs, &modules));
        let setup_keys = suite.setup_coverage.iter().flat_map(|&switch| recorder.list_covered_keys(switch));
        snapshot.setup_coverage.extend(setup_keys);
        let uses_instrumented_code = |GroupRecord { coverage, inputs, .. }: &GroupRecord| {
            coverage.iter().any(|record| !record.keys.is_empty())
                || inputs.iter().any(|(kind, path, _)| kind == InputKind::Data && self.hasher.is_instrumented(path))
        };
        snapshot.policy.uses_adapter = !runs_commands;
        snapshot.policy.edits_all_mutants = runs_commands && !snapshot.groups.iter().any(uses_instrumented_code);
    }

    /// Adds the `verdicts` that need no test, and all that they depend on.
    pub fn complete(&mut self, verdicts: BTreeMap<Key, Verdict>) {
        let (hasher, modules) = (self.hasher, self.snapshot.list_modules());
        let diffs = diff_snapshots(&self.previous, &self.snapshot);
        let snapshot = &mut self.snapshot;
        for (stored, diff) in diffs.iter().flat_map(|(previous, groups)| previous.snapshot.groups.iter().zip(groups)) {
            if let Some(diff) = diff.as_ref().filter(|diff| diff.is_valid) {
                snapshot.groups[diff.group].inputs.add_all(&stored.inputs);
            }
        }
        snapshot.verdicts = verdicts;
        snapshot.test_listing = hash_test_listing(hasher, snapshot);
        let scripts = modules.into_par_iter().filter(|path| hasher.has_file(path));
        snapshot.scripts = scripts.map(|path| (path.clone(), hasher.get_script(&path).syntax)).collect();
        let test_files: BTreeSet<_> =
            snapshot.tests().map(|test| &test.file).filter(|path| hasher.has_file(path)).collect();
        snapshot.test_sources =
            test_files.into_iter().map(|path| (path.clone(), hasher.get_script(path).text.clone())).collect();
    }

    pub fn create_policy<'s>(&'s self, coverage: &'s CoverageIndex) -> ReusePolicy<'s> {
        ReusePolicy {
            current: &self.snapshot,
            is_coverage_current: self.is_coverage_current(),
            diffs: diff_snapshots(&self.previous, &self.snapshot),
            hash_project: Box::new(|| self.hasher.hash_input(InputKind::Project, "")),
            coverage,
        }
    }

    /// Whether the group records say what the current tests cover.
    pub fn is_coverage_current(&self) -> bool {
        self.are_groups_known && self.outdated_groups.is_empty()
    }

    /// Whether an adapter has agreed with the reference command under the current options and configs.
    pub fn is_adapter_verified(&self) -> bool {
        self.previous.iter().any(|previous| previous.is_valid && previous.snapshot.policy.uses_adapter)
    }

    /// The checkers' results in each stored run, the newest first.
    pub fn list_previous_checks(&self) -> impl Iterator<Item = &[CheckerRecord]> {
        self.previous.iter().map(|previous| &previous.snapshot.checks[..])
    }

    /// The newest stored snapshot with the same `mutate`, or else the newest, with the current file names.
    pub fn get_last_run(&self) -> Option<&Snapshot> {
        let snapshots = self.previous.iter().map(|previous| &previous.snapshot);
        snapshots.min_by_key(|stored| stored.mutate != self.snapshot.mutate)
    }

    /// Whether an input that every stored verdict depends on has changed.
    pub fn are_all_runs_invalid(&self) -> bool {
        !self.previous.is_empty() && !self.previous.iter().any(|previous| previous.is_valid)
    }
}

/// The newest valid snapshot, or else the newest.
fn find_base(previous: &[PreviousSnapshot]) -> Option<&Snapshot> {
    previous.iter().find(|previous| previous.is_valid).or(previous.first()).map(|previous| &previous.snapshot)
}

/// If no test is to run, the `stored` policy applies.
fn select_policy(hasher: &InputHasher, stored: CoveragePolicy) -> CoveragePolicy {
    let (true, options) = (hasher.may_run_tests, hasher.options) else { return stored };
    let analysis = if stored.forces_per_test_coverage { CoverageAnalysis::PerTest } else { options.coverage_analysis };
    CoveragePolicy {
        runs_all_groups: analysis != CoverageAnalysis::PerTest,
        trusts_coverage: analysis != CoverageAnalysis::Off,
        ignores_static: options.ignore_static,
        finds_all_killers: options.finds_all_killers(),
        ..stored
    }
}

fn invalidate_edited_tests(mut record: GroupRecord, hasher: &InputHasher) -> GroupRecord {
    for file in record.files.iter().filter(|file| !file.syntax.matches(hasher.get_script(&file.path).syntax)) {
        record.tests.iter_mut().filter(|test| test.file == file.path).for_each(|test| test.digest = Digest::UNKNOWN);
    }
    record
}

/// `digests` are those of the file's functions. Returns the file's path and record.
fn describe_file(file: &MutatedFile, digests: &[Digest]) -> (String, FileRecord) {
    let functions = file.functions.iter().map(|function| function.key).zip(digests.iter().copied());
    let functions = functions.filter(|_| file.schemata.is_some()).collect();
    let mutants = file.mutants.iter().map(MutantRecord::from).collect();
    (file.path.clone(), FileRecord { source: file.source.clone(), functions, mutants })
}

fn list_enabled_mutants<'a>(
    files: &'a [MutatedFile],
    digests: &[Vec<Digest>],
) -> IndexVec<MutantIndex, EnabledMutant<'a>> {
    let mut mutants = IndexVec::new();
    for (file_index, (file, digests)) in (0..).map(FileIndex::new).zip(files.iter().zip(digests)) {
        let mut bodies: Vec<_> =
            file.functions.iter().map(|function| function.body.start).zip(digests).skip(1).collect();
        bodies.sort_by_key(|(start, _)| *start);
        for mutant in file.mutants.iter().filter(|mutant| mutant.ignore_reason.is_none()) {
            let following = &bodies[bodies.partition_point(|(start, _)| *start < mutant.copied_span.start)..];
            let copied =
                following.iter().take_while(|(start, _)| *start < mutant.copied_span.end).map(|(_, digest)| **digest);
            let code_digest = digests[mutant.function_index as usize].chain_digest(copied.collect());
            mutants.push(EnabledMutant { index: mutants.next_idx(), file_index, file, mutant, code_digest });
        }
    }
    mutants
}

fn diff_snapshots<'s>(previous: &'s [PreviousSnapshot], current: &Snapshot) -> Vec<SnapshotDiff<'s>> {
    let paths: IndexVec<GroupIndex, _> = current.groups.iter().map(GroupRecord::list_paths).collect();
    let diff_groups = |previous: &PreviousSnapshot| {
        let groups =
            (&previous.snapshot.groups.raw, &previous.groups.raw, match_groups(&previous.snapshot, &paths).raw);
        let diffs = groups.into_par_iter().map(|(stored, validity, index)| {
            index.map(|index| TestListDiff::new(stored, validity, &current.groups[index], index))
        });
        IndexVec::from_vec(diffs.collect())
    };
    previous.iter().map(|previous| (previous, diff_groups(previous))).collect()
}

/// For each `stored` group, a current one with which it shares a file. No two get the same.
fn match_groups(
    stored: &Snapshot,
    current: &IndexSlice<GroupIndex, [Vec<String>]>,
) -> IndexVec<GroupIndex, Option<GroupIndex>> {
    // A command that names no file is a group too.
    let or_placeholder = |paths: &[String]| if paths.is_empty() { vec![String::new()] } else { paths.to_vec() };
    let mut groups_by_path = HashMap::<_, Vec<_>>::new();
    for (index, paths) in current.iter_enumerated() {
        or_placeholder(paths).into_iter().for_each(|path| groups_by_path.entry(path).or_default().push(index));
    }
    let mut matched = HashSet::new();
    let find_match = |group: &GroupRecord| {
        let paths = or_placeholder(&group.list_paths());
        paths.iter().filter_map(|path| groups_by_path.get(path)).flatten().copied().find(|&index| matched.insert(index))
    };
    stored.groups.iter().map(find_match).collect()
}

/// While this digest is unchanged, the runner finds the same groups.
fn hash_test_listing(hasher: &InputHasher, snapshot: &Snapshot) -> Digest {
    let extensions: BTreeSet<_> =
        snapshot.groups.iter().flat_map(|group| &group.files).map(|file| get_extension(&file.path)).collect();
    let with_inline_tests = hasher.files.iter().filter(|file| file.source.contains("import.meta.vitest"));
    hasher
        .hash_script_paths(&Vec::from_iter(extensions))
        .chain_digest(with_inline_tests.map(|file| Digest::hash_bytes(&file.path)).collect())
}
