//! The test groups that a mutant needs.

use super::*;
use crate::model::{CoverageIndex, CoveragePolicy, CoverageRecord, GroupRecord, InputKind, Snapshot, Status};
use crate::model::{StoredResults, TestRecord};
use Relation::*;

/// How a group with one test relates to the mutant and its file.
#[derive(Clone, Copy)]
enum Relation {
    Covers,
    Loads,
    Reads,
    CoversAndReads,
    LoadsWithoutTests,
    Unrelated,
}

struct Case {
    file: MutatedFile,
    snapshot: Snapshot,
    is_coverage_current: bool,
}

impl Case {
    fn new(relations: &[Relation]) -> Self {
        Self::with_path("a.js", relations)
    }

    fn with_path(path: &str, relations: &[Relation]) -> Self {
        let file = MutatedFile { path: path.to_owned(), ..create_file() };
        let create_record = |relation: &Relation| {
            let mut record = GroupRecord::default();
            record
                .tests
                .push(TestRecord { is_skipped: matches!(relation, LoadsWithoutTests), ..TestRecord::default() });
            if matches!(relation, Covers | CoversAndReads) {
                let (tests, keys) = (vec![0usize.into()], vec![file.mutants[0].key]);
                record.coverage.push(CoverageRecord { tests, keys, ..CoverageRecord::default() });
            }
            if matches!(relation, Reads | CoversAndReads) {
                record.inputs.add(InputKind::Data, path, Digest::hash_bytes(""));
            }
            record.modules.extend(matches!(relation, Loads | LoadsWithoutTests).then(|| path.to_owned()));
            record
        };
        let mut snapshot = Snapshot { groups: relations.iter().map(create_record).collect(), ..Snapshot::default() };
        snapshot.policy.trusts_coverage = true;
        Self { file, snapshot, is_coverage_current: true }
    }

    fn modify(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn with_placement(self, placement: Placement) -> Self {
        self.modify(|case| case.file.mutants[0].placement = placement)
    }

    fn with_policy(self, change: fn(&mut CoveragePolicy)) -> Self {
        self.modify(|case| change(&mut case.snapshot.policy))
    }

    fn with_coverage(self, change: fn(&mut CoverageRecord)) -> Self {
        self.modify(|case| change(&mut case.snapshot.groups.raw[0].coverage[0]))
    }

    fn create_request(&self) -> MutantRequest<'_> {
        let (coverage, mutant) = (CoverageIndex::new(&self.snapshot), get_mutant(&self.file));
        let selector = TestSelector::new(&self.snapshot, &coverage, self.is_coverage_current);
        selector.create_request(mutant, selector.select(&mutant), StoredResults::default())
    }

    fn list_groups(&self) -> Vec<usize> {
        self.create_request().list_untested_groups().map(GroupIndex::index).collect()
    }

    fn find_status(&self) -> Option<Status> {
        self.create_request().selection.verdict.map(|verdict| verdict.status)
    }
}

#[test]
fn selects_the_groups_that_could_detect_the_mutant() {
    let create_case = || Case::new(&[Covers, Loads, Reads, Unrelated, LoadsWithoutTests]);
    assert_eq!(create_case().list_groups(), [0, 2]);
    assert_eq!(Case::new(&[Reads, CoversAndReads]).list_groups(), [0, 1]);
    assert_eq!(create_case().with_placement(COVERAGE_ONLY).list_groups(), [0, 2]);
    assert_eq!(
        create_case()
            .with_placement(Placement::CoverageOnly { switch_index: 0, has_nonlocal_effects: true })
            .list_groups(),
        [1, 2]
    );
    let absent = create_case().with_placement(Placement::Absent);
    assert_eq!(absent.list_groups(), [1, 2]);
    assert_eq!(absent.modify(|case| case.file.schemata = None).list_groups(), [0, 1, 2, 3]);
}

#[test]
fn options_that_restrict_the_use_of_coverage_select_all_groups() {
    let list_groups = |relation, change| Case::new(&[relation, Unrelated]).with_policy(change).list_groups();
    assert_eq!(list_groups(Covers, |policy| policy.runs_all_groups = true), [0, 1]);
    assert_eq!(list_groups(Unrelated, |policy| policy.runs_all_groups = true), [0; 0]);
    assert_eq!(list_groups(Unrelated, |policy| policy.trusts_coverage = false), [0, 1]);
}

#[test]
fn a_mutant_that_runs_where_no_switch_can_be_set_needs_an_edit_for_all_groups() {
    let cases = [
        Case::new(&[Unrelated; 2]).modify(|case| _ = case.snapshot.setup_coverage.insert(case.file.mutants[0].key)),
        Case::new(&[Unrelated; 2]).with_policy(|policy| policy.edits_all_mutants = true),
        Case::with_path("a.html", &[Loads, Unrelated]),
    ];
    for case in cases {
        let selection = case.create_request().selection;
        assert_eq!((selection.needs_edit, selection.is_covered, case.list_groups()), (true, true, vec![0, 1]));
    }
}

#[test]
fn reading_a_page_covers_its_mutants_and_reading_a_script_does_not() {
    let page = Case::with_path("a.html", &[Reads, Unrelated]);
    let selection = page.create_request().selection;
    assert_eq!((selection.needs_edit, selection.is_covered, page.list_groups()), (false, true, vec![0]));
    let scripts =
        [Case::new(&[Reads]), Case::new(&[Covers]), Case::new(&[Unrelated]).with_placement(Placement::Absent)];
    assert_eq!(scripts.map(|case| case.create_request().selection.is_covered), [false, true, true]);
}

#[test]
fn only_current_coverage_decides_no_coverage() {
    assert_eq!(Case::new(&[Unrelated]).find_status(), Some(Status::NoCoverage));
    assert_eq!(Case::new(&[Unrelated]).modify(|case| case.is_coverage_current = false).find_status(), None);
    assert_eq!(Case::new(&[Covers]).find_status(), None);
}

#[test]
fn ignore_static_keeps_a_mutant_that_a_test_or_a_child_process_also_covers() {
    let ignore_static = |relation| Case::new(&[relation]).with_policy(|policy| policy.ignores_static = true);
    let create_static =
        || ignore_static(Covers).with_coverage(|record| (record.is_static, record.tests) = (true, vec![]));
    assert_eq!((create_static().find_status(), create_static().list_groups()), (Some(Status::Ignored), vec![]));
    assert_eq!(create_static().with_policy(|policy| policy.ignores_static = false).find_status(), None);
    assert_eq!(create_static().with_coverage(|record| record.needs_new_state = true).find_status(), None);
    let also_in_test = ignore_static(Covers).with_coverage(|record| record.is_static = true);
    assert_eq!((also_in_test.find_status(), also_in_test.create_request().selection.is_static), (None, true));
    assert_eq!(ignore_static(Unrelated).find_status(), Some(Status::NoCoverage));
}
