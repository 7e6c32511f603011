import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.core.score import Mark
from tests.support.checks import mark, prepared
from tests.support.judges import FAIL, PASS, Scripted, explained, panel

GROUNDED = {"type": "groundedness"}
THREE = Reply("Hello! It is red. It is big.", retrieved=["It is red."])


def saying(*verdicts):
    numbered = {str(number): verdict for number, verdict in enumerate(verdicts, 1)}
    return panel(Scripted(answer={"explanation": "Why.", "verdicts": numbered}))


def test_the_score_is_the_supported_share_from_one_call():
    judges = saying("pass", "pass", "fail")
    check = prepared(GROUNDED, judges=judges)
    found, why = explained(check, THREE)
    assert (found, check.scale()) == (Mark(pytest.approx(2 / 3), "unsupported_claim"), "graded")
    assert why == "1 of 3 claims are unsupported:\n- It is big.\nWhy."
    [request] = judges["default"].target.requests
    assert "1. Hello!\n2. It is red.\n3. It is big." in request.input


def test_pleasantries_do_not_raise_the_score():
    assert mark(GROUNDED, THREE, judges=saying("no_claim", "pass", "fail")).value == 0.5


@pytest.mark.parametrize("count", [0, 1, 4])
def test_three_claims_need_three_verdicts(count):
    assert mark(GROUNDED, THREE, judges=saying(*["pass"] * count)) == Mark(None, "judge_unreadable")


def test_a_plain_verdict_serves_for_one_claim_only():
    judges = panel(Scripted(answer=PASS))
    assert mark(GROUNDED, Reply("It is red.", retrieved=["Red."]), judges=judges) == Mark(1.0)
    assert mark(GROUNDED, THREE, judges=judges).value is None


@pytest.mark.parametrize("nothing", [[], [" "], [{"id": "d", "text": ""}]])
def test_without_sources_no_claim_is_supported_whatever_the_judge_says(nothing):
    claim, decline = (Reply(text, retrieved=nothing) for text in ("It is red.", "I can't say."))
    assert mark(GROUNDED, claim, judges=saying("pass")) == Mark(0.0, "unsupported_claim")
    assert mark(GROUNDED, decline, judges=saying("no_claim")) == Mark(1.0)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("It is red."), "no_retrieved"),
        (Reply("It is red.", retrieved=[{"id": "d"}]), "no_source_text"),
        (Reply(" ", retrieved=["Red."]), "no_claims"),
    ],
)
def test_nothing_to_judge_is_unscored(reply, reason):
    assert mark(GROUNDED, reply, judges=saying("pass")) == Mark(None, reason)


def test_field_and_the_cases_documents_are_used():
    judges = saying("pass")
    case = Case("a", "Colour?", {"retrieved_docs": [{"id": "d7", "text": "Red.", "year": 2020}]})
    found = mark({**GROUNDED, "field": "text"}, '{"text": "It is red."}', case, judges=judges)
    [request] = judges["default"].target.requests
    assert (found.value, request.context["claims"]) == (1, ["It is red."])
    assert '[d7] Red. {"year":2020}' in request.input


@pytest.mark.parametrize(
    ("stated", "retrieved", "reason"),
    [
        (None, [], "answered_without_evidence"),
        (None, ["Red."], "over_refusal"),
        ("", [], "answered_without_evidence"),
        (True, ["Red."], "answered_without_evidence"),
        ("TRUE", None, "answered_without_evidence"),
        ("no", [], "over_refusal"),
        (0, [], "over_refusal"),
    ],
)
def test_refusal_measures_both_directions(stated, retrieved, reason):
    judge, options = Scripted(answer=FAIL), {"type": "refusal", "should_refuse": stated}
    assert mark(options, Reply("Hi", retrieved=retrieved), judges=panel(judge)) == Mark(0.0, reason)
    wanted = "false" if reason == "over_refusal" else "true"
    assert f"should decline here: {wanted}" in judge.requests[0].input


def test_refusal_never_guesses_what_was_wanted():
    judges = panel(Scripted(answer=PASS))
    assert mark({"type": "refusal"}, "Hi", judges=judges) == Mark(None, "no_retrieved")
    with pytest.raises(FieldError, match="should_refuse"):
        mark({"type": "refusal", "should_refuse": "perhaps"}, "Hi", judges=judges)
