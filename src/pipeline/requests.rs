//! Joins the engine's test selection with the stored results that are still valid.

use std::collections::{BTreeMap, BTreeSet};

use oxc_index::IndexVec;
use rayon::prelude::*;

use crate::checker;
use crate::engine::{MutantRequest, TestSelector};
use crate::filter::MutantScope;
use crate::incremental::{InputHasher, SnapshotBuilder};
use crate::model::{CoverageIndex, Key, MutantIndex, Snapshot, Verdict};

pub type MutantRequests<'a> = IndexVec<MutantIndex, MutantRequest<'a>>;

pub fn create_requests<'a>(builder: &SnapshotBuilder<'a>) -> MutantRequests<'a> {
    let coverage = CoverageIndex::new(&builder.snapshot);
    let selector = TestSelector::new(&builder.snapshot, &coverage, builder.is_coverage_current());
    let policy = builder.create_policy(&coverage);
    let requests = builder.mutants.raw.par_iter().map(|mutant| {
        let selection = selector.select(mutant);
        let stored = policy.find_valid_results(mutant, &selection);
        selector.create_request(*mutant, selection, stored)
    });
    IndexVec::from_vec(requests.collect())
}

/// The verdicts that are stored, or that the baseline has decided.
pub fn list_known_verdicts(requests: &MutantRequests) -> BTreeMap<Key, Verdict> {
    let get_verdict =
        |request: &MutantRequest| request.stored.verdict.as_ref().or(request.selection.verdict.as_ref()).cloned();
    requests.iter().filter_map(|request| Some((request.mutant.get_key(), get_verdict(request)?))).collect()
}

/// The results of the `stored` runs that are valid for the current code. No test runs.
pub fn load_valid_results<'a>(
    hasher: &'a InputHasher,
    mutate: BTreeSet<Vec<String>>,
    stored: Vec<Snapshot>,
    scope: &mut MutantScope,
) -> SnapshotBuilder<'a> {
    let mut builder = SnapshotBuilder::new(hasher, mutate, stored);
    scope.expand_for_changed_tests(&builder.snapshot, |path| hasher.get_script(path).text.clone());
    builder.complete(list_known_verdicts(&create_requests(&builder)));
    builder.snapshot.checks = checker::load_valid_checks(&builder);
    builder
}
