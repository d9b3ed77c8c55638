//! Which verdicts a loss of trust invalidates.

use super::*;

const BOTH_GROUPS: &[GroupIndex] = &[GROUP, OTHER_GROUP];

fn create_tracker() -> ReliabilityTracker {
    let group = TestGroup { isolation_level: Reload, skips_waits: true, ..create_group(&[UNRELATED; 2]) };
    ReliabilityTracker::new(&create_suite(group))
}

fn create_verdict(outcome: StepOutcome) -> Verdict {
    let mut builder = Simulation::new(&[COVERING; 2]).create_builder();
    builder.add(GROUP, outcome);
    builder.build(None, true, 0)
}

/// A kill by test 0 of [`GROUP`].
fn create_kill() -> Verdict {
    create_verdict(StepOutcome::Detected(create_detection(Status::Killed, Reload, &[0])))
}

/// Whether `change` invalidates a kill from just before it.
fn invalidates_kill(tracker: &mut ReliabilityTracker, change: impl FnOnce(&mut ReliabilityTracker)) -> bool {
    let (kill, epoch) = (create_kill(), tracker.epoch);
    change(tracker);
    assert!(!tracker.is_stale(&kill, tracker.epoch, BOTH_GROUPS), "a verdict from after the change is valid");
    tracker.is_stale(&kill, epoch, BOTH_GROUPS)
}

#[test]
fn a_test_loses_its_kills_when_it_is_first_distrusted_and_again_when_it_is_flaky() {
    let (tracker, test) = (&mut create_tracker(), TestIndex::new(0));
    let reliability = tracker.get_test_mut(GROUP, test);
    (reliability.kill_count, reliability.needs_preceding_tests) = (5, true);
    assert!(!invalidates_kill(tracker, |tracker| tracker.distrust_test(GROUP, test + 1, false)));
    assert!(!invalidates_kill(tracker, |tracker| tracker.distrust_test(OTHER_GROUP, test, false)));
    assert!(tracker.flaky_tests.is_empty());
    let invalidations = [false, false, true, true, false]
        .map(|is_flaky| invalidates_kill(tracker, |tracker| tracker.distrust_test(GROUP, test, is_flaky)));
    assert_eq!(invalidations, [true, false, true, false, false]);
    let TestReliability { kill_count, unexpected_count, needs_preceding_tests, is_flaky, .. } =
        *tracker.get_test_mut(GROUP, test);
    assert_eq!((kill_count, unexpected_count, needs_preceding_tests, is_flaky), (0, 3, true, true));
    assert_eq!(tracker.flaky_tests, [(GROUP, test)].into());
}

#[test]
fn each_demotion_invalidates_a_group_and_none_is_reversed() {
    let tracker = &mut create_tracker();
    let invalidations = [(Reload, false), (Hot, true), (Hot, true), (Fresh, true)].map(|(level, is_exclusive)| {
        invalidates_kill(tracker, |tracker| tracker.demote_group(GROUP, level, is_exclusive))
    });
    assert_eq!(invalidations, [false, true, false, true]);
    tracker.demote_group(GROUP, Edit, false);
    tracker.demote_group(OTHER_GROUP, Hot, true);
    let groups = [GROUP, OTHER_GROUP].map(|group| *tracker.get_group_mut(group));
    assert_eq!(groups.map(|group| (group.minimum_level, group.is_exclusive)), [(Edit, true), (Reload, true)]);
}

#[test]
fn disabling_wait_skipping_invalidates_only_a_group_that_has_skipped_a_wait() {
    let tracker = &mut create_tracker();
    tracker.get_group_mut(GROUP).has_skipped_waits = true;
    assert!(invalidates_kill(tracker, |tracker| assert!(tracker.disable_wait_skipping(GROUP))));
    for &group in BOTH_GROUPS {
        assert!(!invalidates_kill(tracker, |tracker| assert!(!tracker.disable_wait_skipping(group))));
        assert!(!tracker.get_settings(group).skips_waits);
    }
}

#[test]
fn a_detection_depends_on_its_own_group_and_a_pass_on_all_tested_groups() {
    let (mut tracker, pass) = (create_tracker(), create_verdict(StepOutcome::Passed(create_pass(true, Reload))));
    tracker.demote_group(OTHER_GROUP, Fresh, false);
    assert!(!tracker.is_stale(&create_kill(), 0, BOTH_GROUPS));
    assert!(tracker.is_stale(&pass, 0, BOTH_GROUPS) && !tracker.is_stale(&pass, 0, &[GROUP]));
    for isolation_level in [None, Some(Edit)] {
        assert!(!tracker.is_stale(&Verdict { isolation_level, ..pass.clone() }, 0, BOTH_GROUPS));
    }
}
