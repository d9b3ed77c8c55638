//! The events for reporter plugins and editors that precede the first tested mutant.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::config::format_editor_id;
use crate::model::{Key, Snapshot, Suite};
use crate::report::{Event, Report, RunContext, TestRun};

/// A test whose baseline is reused has the duration 0.
pub fn emit_baseline(snapshot: &Snapshot, suite: &Suite, wall_time: Duration, context: &RunContext) {
    if !context.request.emits_plan_events {
        return;
    }
    let mut tests = Vec::new();
    for (group_index, group) in snapshot.groups.iter_enumerated() {
        for (test_index, test) in group.tests.iter_enumerated() {
            let duration_ms = suite.get(group_index).map_or(0.0, |measured| measured.tests[test_index].duration_ms);
            tests.push(TestRun { name: &test.name, file: &test.file, is_skipped: test.is_skipped, duration_ms });
        }
    }
    (context.emit)(Event::Baseline { tests: &tests, wall_ms: wall_time.as_secs_f64() * 1e3 });
}

/// `untested` are the mutants in `scope` that are about to be tested. They are Pending even with a stored verdict.
pub fn emit_planned_mutants(
    snapshot: &Snapshot,
    scope: &BTreeSet<Key>,
    untested: impl Iterator<Item = Key>,
    context: &RunContext,
) {
    if !context.request.emits_plan_events {
        return;
    }
    let mut snapshot = snapshot.clone();
    untested.for_each(|key| _ = snapshot.verdicts.remove(&key));
    let report = Report::with_pending_coverage(&snapshot, Some(scope), context.options, &context.host.dir);
    let in_scope = snapshot.mutants().filter(|mutant| scope.contains(&mutant.key));
    let editor_ids = in_scope.map(|mutant| (mutant.id, format_editor_id(mutant.key))).collect();
    (context.emit)(Event::PlannedMutants { report: &report, editor_ids: &editor_ids });
}
