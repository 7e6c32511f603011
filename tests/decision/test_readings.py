import math

from shipworthy.core.score import SKIPPED
from shipworthy.decision.readings import Grid
from tests.support.evidence import sample_of


def grid(*samples):
    return Grid([sample_of("a", repeat, given) for repeat, given in enumerate(samples)])


def test_a_sample_scores_its_lowest_mark():
    reading = grid({"ok": 1, "grade": 0.4}, {"ok": 0, "grade": 0.9}).checks(
        ["ok", "grade"], "planned"
    )
    assert reading.low == reading.high == {"a": [0.4, 0]}


def test_an_unscored_mark_lies_between_zero_and_the_other_marks():
    reading = grid({"ok": None, "grade": 0.4}, None).checks(["ok", "grade"], "planned")
    assert reading[:3] == ({"a": [0, 0]}, {"a": [0.4, 1]}, {"a": 2})


def test_a_check_that_does_not_apply_is_not_unscored():
    assert grid({"ok": 1}).checks(["grade"], "planned")[:3] == ({}, {}, {})
    assert grid({"ok": 1}).checks(["ok", "grade"], "planned").unscored == {}


def test_one_unscored_case_does_not_touch_another_with_the_same_runs():
    both = Grid([sample_of("a", 0, None), sample_of("b", 0, 1)]).checks(["ok"], "planned")
    assert both.padded(2).low == {"a": [0, 0], "b": [1, 0]}
    assert both.high == {"a": [1], "b": [1]}


def test_an_unobserved_metric_may_be_infinite():
    reading = grid({"cost_usd": 2}, {}).metric("cost_usd", "planned")
    assert reading[:3] == ({"a": [2, 0]}, {"a": [2, math.inf]}, {"a": 1})


def test_a_distrusted_verdict_is_unknown_but_a_skip_is_not():
    reading = grid({"judge": 0}, {"judge": SKIPPED}).checks(
        ["judge"], "planned", "count", ["judge"]
    )
    assert reading.high == {"a": [1, 0]}


def test_samples_drawn_for_their_outcome_can_be_left_out():
    purposes = ("planned", "unstable", "streak")
    samples = Grid([sample_of("a", 0, 1, purpose=purpose) for purpose in purposes])
    assert [len(samples.checks(["ok"], upto).low["a"]) for upto in purposes] == [1, 2, 3]
