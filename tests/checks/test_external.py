import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared


def score(value, **options):
    return mark({"type": "score", **options}, Reply(scores={"subject": value}))


@pytest.mark.parametrize(
    ("value", "share"),
    [(1, 1), (True, 1), ("Y", 1), ("TRUE", 1), ("fail", 0), (False, 0), (0.25, 0.25), ("0,5", 0.5)],
)
def test_reads_numbers_and_verdicts(value, share):
    assert score(value).value == share


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "no_score"),
        (" ", "no_score"),
        ("maybe", "invalid_score"),
        ("nan", "invalid_score"),
        ([1], "invalid_score"),
        (7, "out_of_range"),
        (-0.1, "out_of_range"),
    ],
)
def test_anything_else_is_unscored(value, reason):
    assert score(value) == Mark(None, reason)


def test_name_picks_the_score():
    check = {"type": "score", "name": "reward"}
    assert mark(check, Reply(scores={"subject": 0, "reward": 1})) is PASSED
    assert mark(check, Reply("a")) == Mark(None, "no_score")


def test_range_rescales_and_threshold_is_in_its_units():
    assert score("4", range=[1, 5]) == Mark(0.75, "", 4)
    assert score("1", range=[1, 5]).value == 0
    assert score(0, range=[1, 5]) == Mark(None, "out_of_range")
    assert score(4, range=[1, 5], threshold=4) == Mark(1, "", 4)
    assert score(3.9, range=[1, 5], threshold=4) == Mark(0, "below_threshold", 3.9)


def test_scale_and_calibration():
    plain = prepared({"type": "score"})
    assert (plain.scale(), plain.calibration()) == ("undeclared", None)
    judged = prepared({"type": "score", "range": [1, 5], "judged": True})
    assert (judged.scale(), judged.calibration().min_kappa) == ("graded", 0.6)
    strict = prepared({"type": "score", "judged": True, "calibration": {"min_kappa": 0.8}})
    assert strict.calibration().min_kappa == 0.8


@pytest.mark.parametrize(
    "options",
    [{"range": [5, 1]}, {"threshold": 4}, {"threshold": 0.8, "range": [1, 5]}, {"calibration": {}}],
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(FieldError) as raised:
        prepared({"type": "score", **options})
    assert raised.value.field == next(iter(options))
