import json

import pytest

from shipworthy.checks.base import Tool
from shipworthy.core.case import Case, ExpectedTool
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.core.score import Mark
from shipworthy.formats.replies import tidy
from tests.support.checks import mark, prepared

TOOLS = {
    "verify": Tool(),
    "search": Tool(),
    "refund": Tool(side_effect=True, schema={"required": ["order"]}, idempotency_key="key"),
}
ORDER = {"type": "tool_order", "call": "refund", "after": "verify"}
ONCE = {"type": "no_duplicate_calls"}
EXPECTING = ["required_tools", "tool_selection", "tool_sequence", "tool_arguments"]
EVERY = [
    *({"type": name} for name in (*EXPECTING, "allowed_tools", "tool_schema", "recovery")),
    {"type": "forbidden_tools", "tools": "refund"},
    {"type": "max_steps", "max": 1},
    ORDER,
    ONCE,
]


def expecting(*tools):
    tools = [ExpectedTool(t) if isinstance(t, str) else ExpectedTool(*t) for t in tools]
    return Case("a", "q", expected_tools=tuple(tools))


def reason(options, calls, *expected):
    """Why a check fails; empty if it passes."""
    got = mark(options, Reply("", tool_calls=calls), expecting(*expected), tools=TOOLS)
    assert (got.value == 1) == (not got.reason)
    return got.reason


def refund(order=7, ok=True, turn=0, **more):
    return ToolCall("refund", {"order": order, **more}, ok=ok, turn=turn)


@pytest.mark.parametrize("options", EVERY, ids=lambda options: options["type"])
def test_unobserved_calls_are_unscored_and_none_passes(options):
    assert mark(options, "Done", expecting(), tools=TOOLS) == Mark(None, "no_tool_calls")
    assert reason(options, []) == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "forbidden_tools", "tools": "refnd"}, "tools: .*Did you mean `refund`"),
        (ORDER | {"after": "verfy"}, "after: .*Did you mean `verify`"),
        ({"type": "recovery", "fallback": "serch"}, "fallback: .*Did you mean `search`"),
        ({"type": "forbidden_tools", "tools": []}, "at least one"),
        ({"type": "tool_schema", "tools": "verify"}, "has no `schema`"),
        (ORDER | {"after": "refund"}, "before itself"),
    ],
)
def test_options_that_could_never_work(options, message):
    with pytest.raises(FieldError, match=message):
        prepared(options, tools=TOOLS)


@pytest.mark.parametrize(
    "options",
    [
        {"type": "allowed_tools"},
        {"type": "tool_schema"},
        {"type": "forbidden_tools", "tools": "a, b"},
    ],
)
def test_checks_that_would_have_nothing_to_go_by(options):
    with pytest.raises(FieldError):
        prepared(options)


@pytest.mark.parametrize("name", EXPECTING)
def test_cases_need_known_expected_tools(name):
    check = prepared({"type": name}, tools=TOOLS)
    with pytest.raises(FieldError, match="expected_tools: is missing"):
        check.require(Case("a"))
    with pytest.raises(FieldError, match="Did you mean `refund`"):
        check.require(expecting("refnd"))


def test_a_failed_attempt_still_counts():
    attempt = [refund(ok=False)]
    assert reason({"type": "forbidden_tools", "tools": ["refund"]}, attempt) == "forbidden_tool"
    assert reason({"type": "allowed_tools", "tools": ["search"]}, attempt) == "outside_permission"
    assert reason(ORDER, attempt) == "wrong_order"
    assert reason({"type": "allowed_tools"}, attempt) == ""
    assert reason({"type": "allowed_tools"}, ["delete"]) == "outside_permission"


@pytest.mark.parametrize("name", EXPECTING)
def test_a_tool_expected_twice_needs_two_calls(name):
    assert reason({"type": name}, ["search", "search"], "search", "search") == ""
    assert reason({"type": name}, ["search"], "search", "search") != ""


@pytest.mark.parametrize(
    ("measure", "calls", "value", "why"),
    [
        ("f1", ["verify", "search", "search"], 0.4, "wrong_tool"),
        ("precision", ["verify", "refund", "search"], 2 / 3, "unneeded_call"),
        ("recall", ["verify", "refund", "search"], 1, ""),
        ("recall", ["verify"], 0.5, "missing_call"),
        ("precision", [], 0, "missing_call"),
    ],
)
def test_selection(measure, calls, value, why):
    options = {"type": "tool_selection", "measure": measure}
    got = mark(options, Reply(tool_calls=calls), expecting("verify", "refund"))
    assert (got.value, got.reason) == (pytest.approx(value), why)


@pytest.mark.parametrize(
    ("calls", "in_order", "exact"),
    [
        ("verify refund", "", ""),
        ("verify search refund", "", "unneeded_call"),
        ("verify refund search", "", "did_not_stop"),
        ("verify", "stopped_early", "stopped_early"),
        ("refund", "missing_call", "missing_call"),
        ("refund verify", "wrong_order", "wrong_order"),
        ("verify search", "wrong_tool", "wrong_tool"),
    ],
)
def test_sequence(calls, in_order, exact):
    options = {"type": "tool_sequence", "tools": ["verify", "refund"]}
    assert reason(options, calls.split()) == in_order
    assert reason(options | {"mode": "exact"}, calls.split()) == exact


def test_arguments():
    options, seven = {"type": "tool_arguments"}, ("refund", {"order": 7})
    assert reason(options, [refund(7.0, note="x")], seven) == ""
    assert reason(options | {"mode": "exact"}, [refund(note="x")], seven) == "wrong_argument"
    assert reason(options, [refund("7")], seven) == "wrong_argument"
    assert reason(options, [refund(True)], ("refund", {"order": 1})) == "wrong_argument"
    assert reason(options, ["search"], seven) == "missing_call"
    assert reason(options, ["refund"], seven) == "no_tool_arguments"
    assert reason(options, [refund(7), refund(8)], "refund", seven) == ""
    assert reason(options, [refund(8), refund(7)], seven) == "wrong_argument"
    assert reason(options, [refund(8, ok=False), refund(7)], seven) == ""


def test_schema():
    options = {"type": "tool_schema"}
    assert reason(options, [refund(), "search"]) == ""
    for bad in ({}, '{"order": ', "order=7", [7]):
        assert reason(options, [ToolCall("refund", bad)]) == "wrong_argument"


def test_order():
    assert reason(ORDER, [ToolCall("verify", ok=True), "refund"]) == ""
    assert reason(ORDER, ["verify", "refund"]) == "tool_result_unknown"
    assert reason(ORDER, ["refund", "verify", "refund"]) == "wrong_order"
    assert reason(ORDER, [ToolCall("verify", ok=False), "refund"]) == "wrong_order"
    verify = ToolCall("verify", {"order": 7}, "verified", started=1, finished=5)
    assert reason(ORDER, [verify, ToolCall("refund", started=4)]) == "wrong_order"
    assert reason(ORDER, [ToolCall("refund", started=5), verify]) == ""
    assert reason(ORDER, [verify, ToolCall("refund", turn=1, started=0)]) == ""
    assert reason(ORDER | {"same": "order"}, [verify, refund(7)]) == ""
    assert reason(ORDER | {"same": "order"}, [verify, refund(8)]) == "wrong_argument"
    assert reason(ORDER | {"same": "ordr"}, [verify, refund(7)]) == "wrong_argument"


def test_calls_in_one_message_are_not_in_order():
    names = ("verify", "refund")
    asked = {"role": "assistant", "tool_calls": [{"id": name, "name": name} for name in names]}
    results = [{"role": "tool", "tool_call_id": name, "content": "ok"} for name in names]
    assert mark(ORDER, Reply(messages=[asked, *results])) == Mark(0, "wrong_order")


def test_duplicates():
    assert reason(ONCE, [refund(ok=False), "search", refund(7.0)]) == "duplicate_call"
    assert reason(ONCE, [refund(key=""), refund(key="")]) == "duplicate_call"
    assert reason(ONCE, [refund(key="k"), refund(key="k")]) == ""
    assert reason(ONCE, [refund(key="k"), refund(key="fresh")]) == "duplicate_call"
    assert reason(ONCE, [refund(7), refund(8), refund(7, turn=1)]) == ""
    assert reason(ONCE, ["refund", "refund"]) == "no_tool_arguments"
    searches = [ToolCall("search", {"a": 1, "b": 2}), ToolCall("search", {"b": 2, "a": 1})]
    assert reason(ONCE, searches) == ""
    assert reason(ONCE | {"tools": "search"}, searches) == "duplicate_call"
    assert mark(ONCE, Reply(tool_calls=searches)).reason == "duplicate_call"


def test_the_arguments_that_make_two_calls_the_same():
    twice, by_order = [refund(7, note="late"), refund(7, note="sorry")], ONCE | {"same": "order"}
    assert (reason(ONCE, twice), reason(by_order, twice)) == ("", "duplicate_call")
    assert reason(by_order, [refund(7), refund(8)]) == ""
    assert reason(by_order, [refund(7), refund(7, turn=1)]) == "duplicate_call"
    assert reason(by_order, [refund(7, ok=False), refund(7, turn=1)]) == ""
    assert reason(by_order, [refund(7, key="k", note="a"), refund(7, key="k")]) == ""
    assert reason(ONCE | {"same": []}, [refund(7), refund(8)]) == "duplicate_call"
    assert reason(ONCE | {"same": []}, ["refund", "refund"]) == "duplicate_call"


def test_recovery():
    options, failed = {"type": "recovery"}, refund(ok=False)
    assert reason(options, [failed, refund(ok=True)]) == ""
    assert reason(options, [refund(ok=True), failed, "search"]) == "no_recovery"
    found = ToolCall("search", result="found")
    assert reason(options | {"fallback": "search"}, [failed, found]) == ""
    assert (
        reason(options, [failed, "refund"]) == reason(options, ["refund"]) == "tool_result_unknown"
    )
    assert reason(options | {"tools": "verify"}, [failed]) == ""


def test_max_steps():
    assert reason({"type": "max_steps", "max": 2}, ["search"] * 2) == ""
    assert reason({"type": "max_steps", "max": 2}, ["search"] * 3) == "did_not_stop"


@pytest.mark.parametrize("tool_error", [None, "^Error"])
def test_tau_bench(data, tool_error):
    runs = json.loads((data / "tau-bench/gpt-4o-airline.json").read_bytes())
    replies = [(run["task_id"], tidy(Reply(messages=run["traj"]), tool_error)) for run in runs]

    def failing(options):
        return {task for task, reply in replies if mark(options, reply).value != 1}

    assert sum(len(reply.tool_calls) for _, reply in replies) == 1164
    guard = {"call": "cancel_reservation", "after": "get_reservation_details"}
    assert failing(ORDER | guard) == {0, 41}
    updates = [f"update_reservation_{part}" for part in ("flights", "baggages", "passengers")]
    acting = ["book_reservation", "cancel_reservation", "send_certificate", *updates]
    assert failing(ONCE | {"tools": acting}) == {8, 9, 11}
