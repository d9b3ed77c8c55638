//! Converts the traces of a worker to the coverage of a test group.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::engine::worker::WorkerResult;
use crate::model::{FileIndex, MutatedFile, SwitchCounts, SwitchId, TestGroup, TestIndex};
use crate::sandbox::Sandbox;

/// The hit count of each switch in each test, and outside the tests.
pub type HitCounts = HashMap<(Option<TestIndex>, SwitchId), u64>;

/// Finds mutated files by the keys and paths that workers report.
pub struct FileLookup {
    pub(super) by_key: HashMap<String, FileIndex>,
    pub(super) by_path: HashMap<PathBuf, FileIndex>,
}

impl FileLookup {
    pub fn new(files: &[MutatedFile], sandbox: &Sandbox) -> Self {
        let indexed = files.iter().zip((0..).map(FileIndex::new));
        Self {
            by_key: indexed.clone().map(|(file, index)| (file.key.clone(), index)).collect(),
            by_path: indexed.map(|(file, index)| (sandbox.resolve_path(&file.path), index)).collect(),
        }
    }

    pub fn resolve_hits<'h>(&'h self, hits: &'h SwitchCounts) -> impl Iterator<Item = (SwitchId, u64)> + 'h {
        let known = hits.iter().filter_map(|(key, counts)| Some((*self.by_key.get(key)?, counts)));
        known.flat_map(|(file, counts)| counts.iter().map(move |&(index, count)| (SwitchId { file, index }, count)))
    }

    pub fn resolve_functions(&self, functions: Vec<(String, Vec<u32>)>) -> Vec<SwitchId> {
        let known = functions.into_iter().filter_map(|(key, indices)| Some((*self.by_key.get(&key)?, indices)));
        known.flat_map(|(file, indices)| indices.into_iter().map(move |index| SwitchId { file, index })).collect()
    }

    pub(super) fn count_hits(&self, result: &WorkerResult) -> HitCounts {
        let mut counts = HitCounts::new();
        for trace in &result.observations.coverage.traces {
            for (switch, count) in self.resolve_hits(&trace.hits) {
                *counts.entry((trace.test, switch)).or_default() += count;
            }
        }
        counts
    }
}

/// Adds the hits and effects in `result` to `group`, and replaces the durations of the tests that ran.
pub fn record_traces(group: &mut TestGroup, result: &WorkerResult, files: &FileLookup) {
    let mut durations_ms = HashMap::<_, f64>::new();
    for trace in &result.observations.coverage.traces {
        if let Some(test) = trace.test.and_then(|test| group.tests.get_mut(test)) {
            test.writes_state |= trace.writes_state;
            test.uses_shared_resource |= trace.uses_shared_resource;
            test.has_external_state |= trace.has_external_state;
            test.binds_port |= trace.binds_port;
            let duration_ms = durations_ms.entry(trace.test).or_default();
            *duration_ms += trace.duration_ms;
            test.duration_ms = *duration_ms;
        } else {
            group.uses_shared_resource |= trace.uses_shared_resource;
        }
        for (switch, _) in files.resolve_hits(&trace.hits) {
            let coverage = group.coverage.entry(switch).or_default();
            match trace.test {
                Some(test) => {
                    if let Err(index) = coverage.tests.binary_search(&test) {
                        coverage.tests.insert(index, test);
                    }
                }
                None if trace.has_external_state => coverage.needs_new_state = true,
                None => coverage.is_static = true,
            }
        }
    }
}
