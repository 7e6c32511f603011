from math import log2

import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import PASSED, Mark
from tests.support.checks import mark, prepared


def retrieval(retrieved, expected, **options):
    case = Case("a", expected=expected)
    return mark({"type": "retrieval", **options}, Reply("", retrieved=retrieved), case)


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({"measure": "hit"}, 1),
        ({"measure": "hit", "k": 1}, 0),
        ({"measure": "recall"}, 2 / 3),
        ({"measure": "recall", "k": 3}, 1 / 3),
        ({"measure": "precision"}, 2 / 4),
        ({"measure": "precision", "k": 10}, 2 / 10),
        ({"measure": "mrr"}, 1 / 2),
        ({"measure": "ndcg"}, (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3) + 1 / 2)),
        ({"measure": "ndcg", "k": 2}, (1 / log2(3)) / (1 + 1 / log2(3))),
    ],
)
def test_measures_count_a_repeated_id_once(options, value):
    found = retrieval(["x", {"id": "a"}, "a", "b"], ["a", "b", "c"], **options)
    assert found.value == pytest.approx(value)
    assert retrieval([], ["a"], **options) == Mark(0, "relevant_missing")


@pytest.mark.parametrize("expected", [[1, 2], "1, 2", '["1", "2"]', {"1": 1, "2": 3, "9": 0}])
def test_ids_match_however_they_are_written(expected):
    assert retrieval([{"id": 1}, "2"], expected) is PASSED


def test_gains_reward_the_better_order():
    assert retrieval(["a", "b"], {"a": 3, "b": 1}, measure="ndcg") is PASSED
    found = retrieval(["b", "a"], {"a": 3, "b": 1}, measure="ndcg")
    assert found == Mark(pytest.approx((1 + 3 / log2(3)) / (3 + 1 / log2(3))), "ranked_low")


def test_what_is_missing_is_never_a_score():
    assert retrieval(None, ["a"]) == Mark(None, "no_retrieved")
    assert retrieval([{"text": "a"}], ["a"]) == Mark(None, "no_retrieved_ids")
    with pytest.raises(FieldError, match="names no relevant id"):
        retrieval(["a"], [])


def test_only_hit_is_pass_or_fail():
    assert prepared({"type": "retrieval", "measure": "hit"}).scale() == "pass_fail"
    assert prepared({"type": "retrieval"}).scale() == "graded"
