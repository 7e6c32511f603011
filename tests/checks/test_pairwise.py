import json

import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import ApplicationError, FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import Mark
from shipworthy.formats.folder import Folder
from shipworthy.targets.recorded import RecordedTarget
from tests.support.checks import mark, prepared
from tests.support.judges import Scripted, on_subject, panel

PAIRWISE = {"type": "pairwise", "criterion": "Which is longer?", "against": {}}


def longer(request):
    a, b = len(request.context["A"]), len(request.context["B"])
    return {"verdict": "tie" if a == b else "A" if a > b else "B"}


def in_turn(*verdicts):
    remaining = iter(verdicts)
    return lambda _: {"verdict": next(remaining)}


def setting(judge, other=None):
    against = other if isinstance(other, RecordedTarget) else Scripted(answer=other)
    return {"judges": panel(Scripted(answer=judge)), "target": lambda *_: against}


@pytest.mark.parametrize(
    ("ours", "expected"), [("xxx", Mark(1.0)), ("xx", Mark(0.5, "tie")), ("x", Mark(0.0, "lost"))]
)
def test_win_tie_and_loss(ours, expected):
    assert mark(PAIRWISE, ours, **setting(longer, "yy")) == expected


@pytest.mark.parametrize("verdicts", [("A", "A"), ("b", "b"), ("A", "TIE"), ("tie", "A")])
def test_a_flip_is_a_tie(verdicts):
    assert mark(PAIRWISE, "x", **setting(in_turn(*verdicts), "y")) == Mark(0.5, "order_flip")


@pytest.mark.parametrize("verdicts", [("pass", "B"), ("A", "both")])
def test_either_order_unreadable_is_unscored(verdicts):
    assert mark(PAIRWISE, "x", **setting(in_turn(*verdicts), "y")) == Mark(None, "judge_unreadable")


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (ApplicationError("boom"), "grader_app_error"),
        (Reply("", error="boom"), "against_failed"),
        (Reply(), "against_no_output"),
        ("prose", "against_invalid_json"),
        ("{}", "against_field_missing"),
    ],
)
def test_a_failure_of_the_other_side_is_no_win(other, reason):
    options = {**PAIRWISE, "field": "text"}
    assert mark(options, '{"text": "x"}', **setting(longer, other)) == Mark(None, reason)


def test_field_applies_to_both_sides():
    other = '{"text": "y", "padding": "yyyyyyyy"}'
    assert mark({**PAIRWISE, "field": "text"}, {"text": "xx"}, **setting(longer, other)).value == 1


def test_recorded_replies_answer_by_case(tmp_path):
    (tmp_path / "old.csv").write_text("id,output\na,y\nb,yyy\n")
    old = RecordedTarget(recorded="old.csv")
    old.prepare(Folder(tmp_path))
    marks = [mark(PAIRWISE, "xx", Case(id, "q"), **setting(longer, old)) for id in "abc"]
    assert marks == [Mark(1.0), Mark(0.0, "lost"), Mark(None, "no_recorded_row")]


def test_compare_gives_both_orders_without_the_other_target():
    check = prepared(PAIRWISE, **setting(in_turn("A", "A")))
    found = on_subject(lambda subject: check.compare(subject, "y"), "x")
    assert (found.original, found.swapped, found.verdict) == ("A", "B", "tie")
    assert [len(target.requests) for target in check.calls()] == [0, 2, 2]


def test_a_case_with_further_turns_is_refused():
    with pytest.raises(FieldError, match="prior_turns"):
        mark(PAIRWISE, "x", Case("a", "One", turns=("Two",)), **setting(longer, "y"))


def test_gpt4s_recorded_verdicts_on_llmbar_hold_in_both_orders_95_times(data):
    [path] = (data / "llmbar").glob("**/Natural/**/GPT-4/Vanilla/result.json")
    steady = []
    for row in json.loads(path.read_text()):
        first, second = (row["results"][-1][f"swap = {swap}"]["winner"] for swap in (False, True))
        judge = in_turn({"1": "A", "2": "B"}[first], {"1": "B", "2": "A"}[second])
        found = mark(PAIRWISE, row["output_1"], **setting(judge, row["output_2"]))
        steady.append(found.value in (0, 1))
    assert (sum(steady), len(steady)) == (95, 100)
