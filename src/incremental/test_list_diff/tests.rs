//! A test list is written as a letter for each test. The tests with an uppercase name write state.

use super::*;
use crate::model::TestFileRecord;

pub fn create_group_record(names: &str) -> GroupRecord {
    let create_test = |name: char| TestRecord {
        name: name.to_string(),
        digest: Digest::hash_bytes(""),
        writes_state: name.is_uppercase(),
        ..TestRecord::default()
    };
    GroupRecord { tests: names.chars().map(create_test).collect(), ..GroupRecord::default() }
}

/// None of the inputs of `stored` has changed.
fn create_validity(stored: &GroupRecord) -> PreviousGroup {
    PreviousGroup { is_valid: true, changed_tests: index_vec![false; stored.tests.len()], ..PreviousGroup::default() }
}

pub fn diff_records(stored: &GroupRecord, current: &GroupRecord, group: usize) -> TestListDiff {
    TestListDiff::new(stored, &create_validity(stored), current, group.into())
}

fn diff_names(stored: &str, current: &str) -> TestListDiff {
    diff_records(&create_group_record(stored), &create_group_record(current), 0)
}

/// A kill by the last of `required_tests`.
pub fn create_kill(group: usize, required_tests: &[usize]) -> GroupResult {
    let required_tests = Vec::from_iter(required_tests.iter().copied().map(TestIndex::new));
    let killers = Vec::from_iter(required_tests.last().copied());
    GroupResult { killers, required_tests, ..GroupResult::new(group.into()) }
}

/// A clean pass of two tests that have hit the switch.
pub fn create_pass(group: usize) -> GroupResult {
    GroupResult { passed_count: 2, is_covered: true, is_clean: true, ..GroupResult::new(group.into()) }
}

#[test]
fn no_result_is_valid_if_an_input_of_all_tests_has_changed() {
    let stored = create_group_record("a");
    let file = TestFileRecord { effects: Some(Digest::hash_bytes("")), ..TestFileRecord::default() };
    let diffs = [
        TestListDiff::new(
            &stored,
            &PreviousGroup { is_valid: false, ..create_validity(&stored) },
            &stored,
            0usize.into(),
        ),
        diff_records(&stored, &GroupRecord { modules: ["new.js".to_owned()].into(), ..stored.clone() }, 0),
        diff_records(&stored, &GroupRecord { files: vec![file], ..stored.clone() }, 0),
    ];
    for diff in diffs {
        assert!(!diff.is_identical() && !diff.has_run_all_relevant_tests(&create_pass(0), None));
        assert_eq!(diff.validate_detection(&create_kill(0, &[])), None);
    }
}

#[test]
fn a_test_with_the_same_name_is_new_if_its_code_or_its_inputs_have_changed_or_are_unknown() {
    let stored = create_group_record("aBc");
    let with_digest = |digest| {
        let mut record = stored.clone();
        record.tests.raw[1].digest = digest;
        record
    };
    let validity = PreviousGroup { changed_tests: index_vec![false, true, false], ..create_validity(&stored) };
    let diffs = [
        TestListDiff::new(&stored, &validity, &stored, 0usize.into()),
        diff_records(&stored, &with_digest(Digest::hash_bytes("other")), 0),
        diff_records(&with_digest(Digest::UNKNOWN), &with_digest(Digest::UNKNOWN), 0),
    ];
    let [first, second, third] = [0, 1, 2].map(TestIndex::new);
    for diff in diffs {
        assert_eq!(diff.current_indices.raw, [Some(first), None, Some(third)]);
        assert_eq!((diff.new_tests, diff.first_affected_test), (vec![second], Some(second)));
    }
}

#[test]
fn lists_are_identical_if_no_enabled_test_was_added_or_removed() {
    assert_eq!(
        ["ab", "abc", "a", "ba"].map(|current| diff_names("ab", current).is_identical()),
        [true, false, false, false]
    );
    let mut with_skipped = create_group_record("abc");
    with_skipped.tests.raw[2].is_skipped = true;
    assert!(diff_records(&create_group_record("ab"), &with_skipped, 0).is_identical());
    assert!(!diff_records(&with_skipped, &create_group_record("abc"), 0).is_identical());
}

#[test]
fn a_kill_gets_the_current_indices_of_its_group_and_its_tests() {
    let diff = diff_records(&create_group_record("Ab"), &create_group_record("xAb"), 3);
    assert_eq!(diff.validate_detection(&create_kill(0, &[0, 1])), Some(create_kill(3, &[1, 2])));
}

#[test]
fn a_kill_is_valid_until_its_test_or_the_state_before_it_changes() {
    let find_killer = |(stored, current)| {
        diff_names(stored, current).validate_detection(&create_kill(0, &[1])).map(|kill| kill.killers[0].index())
    };
    assert_eq!([("abc", "xabc"), ("abc", "b"), ("abc", "abX")].map(find_killer), [Some(2), Some(0), Some(1)]);
    assert_eq!([("abc", "ac"), ("abc", "aXbc"), ("Abc", "bc"), ("abc", "XabcY")].map(find_killer), [None; 4]);
}

/// Whether a pass of the `stored` tests is valid. Without `covering` tests, the mutant is static.
fn is_pass_valid(stored: &str, current: &str, covering: &str, is_clean: bool) -> bool {
    let tests = current.match_indices(|name| covering.contains(name)).map(|(index, _)| index.into()).collect();
    let coverage = CoverageRecord { tests, is_static: covering.is_empty(), ..CoverageRecord::default() };
    diff_names(stored, current).has_run_all_relevant_tests(&GroupResult { is_clean, ..create_pass(0) }, Some(&coverage))
}

#[test]
fn a_clean_pass_is_valid_until_a_covering_test_is_new_or_starts_from_other_state() {
    assert!(is_pass_valid("abc", "abcX", "b", true));
    assert!(!is_pass_valid("abc", "abcx", "bx", true));
    assert!(!is_pass_valid("abc", "Xabc", "b", true) && !is_pass_valid("Ab", "b", "b", true));
}

#[test]
fn a_pass_that_changed_state_is_valid_until_a_test_from_the_first_covering_one_is_new() {
    assert!(is_pass_valid("abc", "xabc", "b", false) && is_pass_valid("abc", "ab", "b", false));
    assert!(!is_pass_valid("abc", "abcx", "b", false) && !is_pass_valid("abc", "axbc", "xb", false));
    assert!(!is_pass_valid("abCd", "abd", "b", false));
}

#[test]
fn a_pass_of_a_static_mutant_is_valid_until_any_test_is_new() {
    for is_clean in [false, true] {
        assert!(is_pass_valid("abc", "ac", "", is_clean) && !is_pass_valid("abc", "xabc", "", is_clean));
    }
}
