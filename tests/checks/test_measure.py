import asyncio
from typing import Any

import numpy as np
import pytest

from shipworthy.checks.base import Check
from shipworthy.checks.measure import measure
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case
from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Reply
from shipworthy.core.score import Mark, Score
from tests.support.checks import mark


class Fixed(Check, kw_only=True):
    answer: Any

    def score(self, subject):
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


def measured(answer, **options):
    subject = Subject(Case("a"), Reply("a"), None)
    return asyncio.run(measure(Fixed(answer=answer, **options), subject)), subject.explanations


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (True, Mark(1)),
        (False, Mark(0, "failed")),
        (np.True_, Mark(1)),
        (np.float32(0.5), Mark(0.5)),
        (1 + 1e-12, Mark(1)),
        (Score(0.5, raw=float("nan")), Mark(0.5)),
        (Score(None), Mark(None, "unscored")),
        (Unavailable(reason="down"), Mark(None, "unavailable")),  # `Fixed` does not spell it out
        (KeyError("a"), Mark(None, "check_error")),
    ],
)
def test_answers_become_marks(answer, expected):
    assert measured(answer)[0] == expected


@pytest.mark.parametrize("answer", [float("nan"), float("inf"), None, "0.9", 7, np.ones(2)])
@pytest.mark.parametrize("options", [{}, {"negate": True}, {"threshold": 0.5}])
def test_what_is_no_score_stays_unscored(answer, options):
    assert measured(answer, **options)[0] == Mark(None, "invalid_score")


def test_free_text_stays_private():
    found, explanations = measured(Score(0, "It said: hello", "Rude."))
    assert (found, explanations) == (Mark(0, "failed"), ["It said: hello", "Rude."])


def test_a_threshold_passes_at_equality():
    assert measured(0.9 - 0.88, threshold=0.02)[0].value == 1
    assert measured(0.3 - 0.1, threshold=0.2)[0].value == 1
    assert measured(0.19, threshold=0.2)[0] == Mark(0, "below_threshold", 0.19)


@pytest.mark.parametrize(
    "check",
    [
        {"type": "json"},
        {"type": "json_schema", "schema": {"required": ["a"]}},
        {"type": "fields", "value": {"a": 1, "b": 2}},
        {"type": "equals", "value": 1, "field": "a"},
        {"type": "contains", "value": ["a", "1"]},
        {"type": "regex", "pattern": r"\d"},
        {"type": "numeric", "value": 1},
        {"type": "overlap", "value": "a 1 d", "threshold": 0.5},
        {"type": "urls", "min": 1},
        {"type": "rule", "expr": "json.a == 1"},
        {"type": "retrieval", "value": ["d"]},
        {"type": "citations"},
        {"type": "score", "range": [1, 5], "threshold": 3},
    ],
    ids=lambda check: check["type"],
)
def test_negate_always_disagrees(check):
    replies = [
        Reply('{"c": "[d] https://x.example", "a": 1}', retrieved=["d"], scores={"subject": 5}),
        Reply("{}", retrieved=[], scores={"subject": 2}),
        Reply("", retrieved=["e"], scores={"subject": 1}),
    ]
    plain = [mark(check, reply).value for reply in replies]
    assert len(set(plain)) > 1
    opposite = [1 - value for value in plain]
    if check["type"] in ("equals", "rule"):  # they read `a`, which the last two outputs lack
        opposite[1:] = None, None
    assert [mark(check | {"negate": True}, reply).value for reply in replies] == opposite
    assert mark(check | {"negate": True}, Reply()).value is None
