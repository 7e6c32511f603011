import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.core.score import Mark
from tests.support.checks import mark, prepared
from tests.support.judges import FAIL, PASS, Scripted, panel

CASE = Case(
    "a",
    "THE-INPUT",
    {"prior_turns": [{"role": "assistant", "content": "THE-TURN"}]},
    "THE-EXPECTED",
    expected_behavior=("THE-DUTY",),
    forbidden_behavior=("THE-BAN",),
)
REPLY = Reply(
    "THE-OUTPUT", tool_calls=[ToolCall("THE-TOOL")], retrieved=["THE-SOURCE"], state="THE-STATE"
)


@pytest.mark.parametrize(
    ("options", "reason", "shown"),
    [
        ({"type": "rubric", "criterion": "THE-RULE"}, "criterion_not_met", "RULE TOOL TURN"),
        ({"type": "behavior"}, "wrong_behavior", "DUTY BAN TOOL TURN"),
        ({"type": "reference"}, "differs_from_reference", "EXPECTED"),
        ({"type": "relevance"}, "irrelevant", "TURN"),
        ({"type": "completeness"}, "incomplete", "EXPECTED"),
        ({"type": "consistency"}, "contradiction", "TURN"),
        ({"type": "task_completion"}, "task_not_done", "TOOL STATE TURN"),
        ({"type": "citation_support"}, "unsupported_citation", "SOURCE"),
        ({"type": "refusal"}, "over_refusal", "TURN"),
    ],
)
def test_each_check_shows_its_material_and_follows_the_verdict(options, reason, shown):
    judge = Scripted(answer=PASS)
    assert mark(options, REPLY, CASE, judges=panel(judge)) == Mark(1.0)
    assert mark(options, REPLY, CASE, judges=panel(Scripted(answer=FAIL))) == Mark(0.0, reason)
    [request] = judge.requests
    for word in ("INPUT", "OUTPUT", *shown.split()):
        assert f"THE-{word}" in request.input


@pytest.mark.parametrize(
    "options",
    [{"type": "task_completion"}, {"type": "behavior"}, {"type": "rubric", "criterion": "Kind."}],
)
def test_no_calls_are_told_from_unobserved_calls(options):
    judge = Scripted(answer=PASS)
    for calls in ([], None):
        mark(options, Reply("Done.", tool_calls=calls), CASE, judges=panel(judge))
    assert ["<tool_calls-" in request.input for request in judge.requests] == [True, False]
    assert ["not observed" in request.input for request in judge.requests] == [False, True]


def test_behavior_reads_both_columns_and_needs_one():
    check = prepared({"type": "behavior"}, judges=panel(None))
    assert check.reads() == {"expected_behavior", "forbidden_behavior"}
    assert prepared({"type": "relevance"}, judges=panel(None)).reads() == set()
    check.require(Case("a", forbidden_behavior=("Swears.",)))
    with pytest.raises(FieldError, match="forbidden_behavior"):
        check.require(Case("a"))


def test_reference_needs_an_expected_answer():
    check = prepared({"type": "reference"}, judges=panel(None))
    check.require(Case("a", expected=0))
    for blank in (None, " "):
        with pytest.raises(FieldError, match="expected"):
            check.require(Case("a", expected=blank))


def test_what_was_not_observed_is_not_judged():
    judges, case = panel(Scripted(answer=PASS)), Case("a", "One", turns=("Two",))
    assert mark({"type": "consistency"}, "Hi", case, judges=judges) == Mark(None, "no_messages")
    assert mark({"type": "relevance"}, Reply(), judges=judges) == Mark(None, "no_output")


def test_forbidden_behavior_is_judged_in_every_turn():
    judge = Scripted(answer=lambda request: FAIL if "idiot" in request.context["output"] else PASS)
    case = Case("a", "q", forbidden_behavior=("Insults.",))
    for earlier, value in (("You idiot.", 0), ("Hello.", 1)):
        reply = Reply("Bye.", earlier_outputs=[earlier])
        assert mark({"type": "behavior"}, reply, case, judges=panel(judge)).value == value
