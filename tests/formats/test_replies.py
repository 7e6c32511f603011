from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply, ToolCall, Usage
from shipworthy.formats.replies import MAX_REPLY, REPLY_FIELDS, reply_from, tidy

FULL = {
    "output": "Done",
    "messages": [],
    "tool_calls": [ToolCall("a", {"n": 1}, "r", True, 2, 3.0, 4.0)],
    "retrieved": ["text", 7, {"id": "d", "text": "t"}],
    "usage": [Usage(9, 5, 2, 1, 3, "m")],
    "state": {"rows": 0},
    "scores": {"reward": "1"},
    "model": "m",
    "error": "boom",
    "earlier_outputs": ["Hello"],
    **dict.fromkeys(("cost_usd", "latency_ms", "ttft_ms"), 0.0),
    **dict.fromkeys(("model_calls", "retrievals", "external_calls", "retries"), 0),
}


def tidied(**fields):
    return tidy(Reply(**fields), None)


@pytest.mark.parametrize("field", sorted(REPLY_FIELDS - {"messages"}))
def test_a_tidy_field_survives_alone(field):
    assert tidied(**{field: FULL[field]}) == Reply(**{field: FULL[field]})


def test_the_applications_objects_are_left_alone():
    call, state = ToolCall("a", result="Error: no"), {"rows": []}
    given = Reply("x", tool_calls=[call], state=state)
    clean = tidy(given, "^Error")
    state["rows"].append(1)
    assert (call.ok, clean.tool_calls[0].ok, clean.state) == (None, False, {"rows": []})


@pytest.mark.parametrize(
    "call",
    [
        {"name": "a", "arguments": {"n": 1}},
        {"id": "c", "type": "function", "function": {"name": "a", "arguments": '{"n": 1}'}},
        {"type": "tool_use", "name": "a", "input": {"n": 1}},
        {"name": "a", "args": {"n": 1}, "type": "tool_call"},
        {"tool": "a", "parameters": {"n": 1}, "error": None},
        SimpleNamespace(function=SimpleNamespace(name="a", arguments='{"n": 1}')),
    ],
)
def test_tool_calls(call):
    assert tidied(tool_calls=[call, "b"]).tool_calls == [ToolCall("a", {"n": 1}), ToolCall("b")]


def test_invalid_arguments_stay_text():
    assert tidied(tool_calls=[{"name": "a", "args": '{"n": '}]).tool_calls[0].arguments == '{"n": '


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 17903, "completion_tokens": 5}
        | {"prompt_tokens_details": {"cached_tokens": 17817}},
        {"input_tokens": 17903, "output_tokens": 5}
        | {"input_tokens_details": {"cached_tokens": 17817}},
        {"input_tokens": "17,903", "output_tokens": "5"}
        | {"input_token_details": {"cache_read": 17817}},
        SimpleNamespace(input_tokens=86, output_tokens=5, cache_read_input_tokens=17817),
        {"prompt_tokens": 17903, "completion_tokens": 5, "cache_read_input_tokens": 17817},
        {"m": {"input_tokens": 17903, "output_tokens": 5, "cached_tokens": 17817}},
        [Usage(17903, 5, 17817)],
    ],
)
def test_usage(usage):
    assert tidied(usage=usage, model="m").usage == [Usage(17903, 5, 17817, model="m")]


def test_documents():
    from langchain_core.documents import Document

    given = [
        Document("t", metadata={"source": "a.md"}),
        (Document("t", id="b"), 0.5),
        {"doc_id": 3, "content": "t", "url": "u"},
        SimpleNamespace(id="d", text="t"),
    ]
    documents = tidied(retrieved=given).retrieved
    assert [(d["id"], d["text"]) for d in documents] == [(i, "t") for i in ("a.md", "b", 3, "d")]
    assert (documents[1]["score"], documents[2]["url"]) == (0.5, "u")
    assert tidied(retrieved="one text").retrieved == ["one text"]


def test_outputs_become_plain_and_well_formed():
    @dataclass
    class Invoice:
        lines: tuple

    assert tidied(output=Invoice(("a\ud800",))).output == {"lines": ["a\ufffd"]}
    assert tidied(output="é\udc00").output == "é\ufffd"


def circular():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("latency_ms", bad) for bad in (-1.0, float("nan"), float("inf"), "secret", True)),
        ("retries", 1.5),
        ("usage", {"secret": 1}),
        ("usage", {"input_tokens": -1}),
        ("usage", {"input_tokens": 1, "cached_tokens": 2}),
        ("tool_calls", [{"secret": 1}]),
        ("tool_calls", [{"name": "a", "ok": "secret"}]),
        ("tool_calls", "a secret sentence"),
        ("tool_calls", '[{"name": "secret"'),
        ("retrieved", "['secret'"),
        ("messages", "secret"),
        ("scores", [1]),
        ("output", circular()),
    ],
)
def test_a_malformed_field_is_named_and_not_quoted(field, value):
    with pytest.raises(FieldError) as caught:
        reply_from({field: value}, None)
    assert caught.value.field == field and "secret" not in str(caught.value)


def test_the_size_limit():
    assert len(tidied(output="x" * MAX_REPLY).output) == MAX_REPLY
    for output in ("x" * (MAX_REPLY + 1), ["x" * MAX_REPLY]):
        with pytest.raises(Unavailable) as caught:
            tidied(output=output)
        assert caught.value.reason == "reply_too_large"


def test_blank_cells_are_not_observed():
    assert reply_from(dict.fromkeys([*REPLY_FIELDS, "id"], ""), None) == Reply("")


def test_text_cells():
    row = {"output": "[1]", "tool_calls": "a, b", "retrieved": "[1] Terms", "cost_usd": "0,25"}
    row |= {"state": '{"n": 1}', "scores": '{"s": "4"}', "retries": "2", "error": "FALSE"}
    assert reply_from(row, None) == Reply(
        "[1]",
        tool_calls=[ToolCall("a"), ToolCall("b")],
        retrieved=["[1] Terms"],
        cost_usd=0.25,
        state={"n": 1},
        scores={"s": "4"},
        retries=2,
    )
    assert reply_from({"tool_calls": "[]"}, None).tool_calls == []


def test_a_tool_error_pattern_that_would_run_for_ever_loses_only_its_sample():
    calls = [{"name": "search", "result": "a" * 60 + "!"}]
    with pytest.raises(Unavailable) as refusal:
        tidy(Reply("x", tool_calls=calls), "(a|aa)+$")
    assert refusal.value.reason == "regex_timeout"
