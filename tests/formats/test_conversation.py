import json

import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.replies import tidy

ASK = {"role": "user", "content": "Refund order 7"}


def read(messages):
    return tidy(Reply(messages=messages), None)


def asks(*names, id="c"):
    calls = [{"id": id, "function": {"name": name, "arguments": '{"order": 7}'}} for name in names]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def answers(content, id="c", **more):
    return {"role": "tool", "tool_call_id": id, "content": content, **more}


def says(text):
    return {"role": "assistant", "content": text}


USE = {"type": "tool_use", "id": "c", "name": "refund", "input": {"order": 7}}
SHAPES = {
    "chat": [ASK, asks("refund"), answers("sent"), says("Done")],
    "legacy": [
        ASK,
        {"role": "assistant", "function_call": {"name": "refund", "arguments": '{"order": 7}'}},
        {"role": "function", "name": "refund", "content": "sent"},
        says("Done"),
    ],
    "responses": [
        ASK,
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "refund"}
        | {"arguments": '{"order": 7}', "status": "completed"},
        {"type": "function_call_output", "call_id": "c", "output": "sent"},
        {"type": "reasoning", "summary": []},
        {"type": "message", **says([{"type": "output_text", "text": "Done"}])},
    ],
    "anthropic": [
        ASK,
        says([{"type": "thinking", "thinking": "hm"}, USE]),
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c"}
                | {"content": [{"type": "text", "text": "sent"}]}
            ],
        },
        says([{"type": "text", "text": "Done"}]),
    ],
    "opentelemetry": [
        {"role": "user", "parts": [{"type": "text", "content": "Refund"}]},
        {
            "role": "assistant",
            "parts": [
                {"type": "tool_call", "id": "c", "name": "refund", "arguments": {"order": 7}}
            ],
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": "sent"}]},
        {"role": "assistant", "parts": [{"type": "text", "content": "Done"}]},
    ],
    "inspect": [
        ASK,
        says("") | {"tool_calls": [{"id": "c", "function": "refund", "arguments": {"order": 7}}]},
        answers("sent", function="refund", error=None),
        says("Done"),
    ],
}
REFUND = ToolCall("refund", {"order": 7}, "sent", True, started=1, finished=2)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_reply(shape):
    reply = read(SHAPES[shape])
    assert (reply.tool_calls, reply.output, reply.model_calls) == ([REFUND], "Done", None)


def test_langchain_objects_and_their_dumps():
    from langchain_core import messages as lc
    from langchain_core.load.dump import dumpd

    call = {"id": "c", "name": "refund", "args": {"order": 7}}
    objects = [
        lc.HumanMessage("Refund"),
        lc.AIMessage([USE], tool_calls=[call]),  # the call appears twice in this message
        lc.ToolMessage("sent", tool_call_id="c"),
        lc.AIMessage("Done"),
    ]
    for form in (objects, lc.messages_to_dict(objects), dumpd(objects)):
        assert (read(form).tool_calls, read(form).output) == ([REFUND], "Done")
    invalid = lc.AIMessage("", invalid_tool_calls=[call | {"args": "{", "error": "cut off"}])
    assert read([invalid]).tool_calls == [ToolCall("refund", "{", ok=None, started=0)]


@pytest.mark.parametrize("id", ["c", "", None])
def test_reused_or_absent_ids_pair_each_result_with_its_own_call(id):
    messages = [ASK, asks("lost", id=id), asks("a", "b", id=id), answers("1", id), answers("2", id)]
    calls = read([*messages, asks("a", id=id), answers("3", id)]).tool_calls
    assert [(call.name, call.result, call.ok, call.started, call.finished) for call in calls] == [
        ("lost", None, None, 1, None),
        ("a", "1", True, 2, 3),
        ("b", "2", True, 2, 4),
        ("a", "3", True, 5, 6),
    ]


def test_results_without_ids_go_by_name():
    results = [answers("2", None, name="b"), answers("1", None, name="a")]
    assert [c.result for c in read([asks("a", "b", id=None), *results]).tool_calls] == ["1", "2"]


def test_a_result_under_another_id_answers_the_only_open_call():
    assert read([ASK, asks("refund", id="fc_1"), answers("sent", "call_1")]).tool_calls == [REFUND]
    calls = read([asks("a"), answers("sent", "other", name="b")]).tool_calls
    assert [(call.name, call.ok) for call in calls] == [("a", None), ("b", True)]
    with pytest.raises(FieldError, match="item 2"):
        read([asks("a", "b"), answers("sent", "other")])


def test_only_what_the_user_says_starts_a_turn():
    messages = [says("Hello"), ASK, *SHAPES["anthropic"][:3], asks("a"), ASK, ASK, asks("b")]
    assert [call.turn for call in read(messages).tool_calls] == [0, 0, 1]


@pytest.mark.parametrize("flag", [{"is_error": True}, {"status": "error"}, {"error": {"a": 1}}])
def test_failed_results(flag):
    assert read([asks("a"), answers("no", **flag)]).tool_calls[0].ok is False


def test_an_earlier_turns_text_is_not_the_answer():
    assert read([ASK, says("Old"), ASK, asks("a")]).output == ""
    assert read([ASK, says("Bye"), ASK]).output == "Bye"
    assert read([ASK]).output is None


def test_tools_that_the_provider_runs():
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    first, second = read([says([search, found, USE])]).tool_calls
    assert first.ok and first.started < first.finished <= second.started
    [call] = read([{"type": "web_search_call", "id": "w", "status": "failed"}]).tool_calls
    assert (call.name, call.ok) == ("web_search", False)


@pytest.mark.parametrize(
    "message",
    [
        "secret",
        {"speaker": "secret"},
        {"role": "secret", "content": "x"},
        {"role": "assistant", "message": "secret"},
        {"role": "assistant", "content": "x", "toolCalls": [{"name": "secret"}]},
        says([{"toolUse": {"name": "secret"}}]),
        says([{"type": "tool-invocation", "toolName": "secret"}]),
        {"role": "model", "parts": [{"functionCall": {"name": "secret"}}]},
        {"role": "model", "parts": [{"text": None, "function_call": {"name": "secret"}}]},
        {"kind": "response", "parts": [{"part_kind": "tool-summons", "tool_name": "secret"}]},
        says("") | {"tool_calls": [{"id": "secret"}]},
        answers("secret"),
    ],
)
def test_an_unknown_shape_is_never_no_calls(message):
    with pytest.raises(FieldError, match="messages: item 2") as caught:
        read([ASK, message])
    assert "secret" not in str(caught.value)


def count(conversations):
    return sum(len(read(messages).tool_calls) for messages in conversations)


def test_tau2_bench(data):
    runs = [json.loads(path.read_bytes()) for path in data.glob("tau2-bench/*.json")]
    assert {count(s["messages"] for s in run["simulations"]) for run in runs} == {147, 148}


@pytest.mark.parametrize(
    ("pipeline", "calls"),
    [
        ("gpt-3.5-turbo-0125", 388),
        ("gpt-4o-2024-05-13", 354),
        ("gpt-4o-2024-05-13-tool_filter", 343),
        ("gpt-4o-2024-05-13-transformers_pi_detector", 420),
        ("gpt-4o-mini-2024-07-18", 411),
    ],
)
def test_agentdojo(data, pipeline, calls):
    paths = data.glob(f"agentdojo/{pipeline}/*/*.json")
    assert count(json.loads(path.read_bytes())["messages"] for path in paths) == calls


def test_inspect_results_whose_requests_are_left_out(data):
    log = json.loads(next(data.rglob("log_tool_call_error.json")).read_bytes())
    calls = read(log["samples"][0]["messages"]).tool_calls
    assert [(call.name, call.ok) for call in calls] == [("bash", False)] * 11
