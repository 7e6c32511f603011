import json

import pytest

from tests.support.records import TRACES, refusal, refused_when_damaged, rows, saved, tokens

CHAT = {"gen_ai.operation.name": "chat"}
AGENT = {"gen_ai.operation.name": "invoke_agent"}
USED = {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 5}
ASKED = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi"}
ANSWERED = {"gen_ai.completion.0.content": "Hello"}
FAILED = {"code": 2, "message": "boom"}


def value(plain):
    if isinstance(plain, dict):
        return {"kvlistValue": {"values": pairs(plain)}}
    return {"intValue" if isinstance(plain, int) else "stringValue": str(plain)}


def pairs(attributes):
    return [{"key": key, "value": value(plain)} for key, plain in attributes.items()]


def span(number, parent, start, end, attributes, events=(), **more):
    return {
        "traceId": "AB" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(start * 10**9),
        "endTimeUnixNano": end * 10**9,
        "attributes": pairs(attributes),
        "events": [{"name": name, "attributes": pairs(fields)} for name, fields in events],
        **more,
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def tool(name):
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}


def requests(*names):
    parts = [{"type": "tool_call", "id": name, "name": name, "arguments": {}} for name in names]
    return {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])}


@pytest.fixture
def row_of(tmp_path):
    def read(*spans):
        [row] = rows(saved(tmp_path, export(*spans)))
        return row

    return read


def test_the_python_sdks_console_output():
    [row] = rows(TRACES / "console.txt")  # its health check is no row
    assert (row["input"], row["output"]) == ("Where is order 7?", "It has shipped.")
    assert (tokens(row), row["model_calls"]) == ((20, 10), 2)  # the agent's total is not added
    [call] = row["tool_calls"]
    assert (call["arguments"], call["result"]) == ({"order": "7"}, "shipped")
    assert row["scores"] == {"polite": 0.9, "user_feedback": 0}
    assert (row["service"], row["conversation_id"]) == ("shop", "talk-1")
    assert row["attributes"]["app.escalated"] is True
    assert "order 7" not in str(row["attributes"])


def test_a_trace_spread_over_lines_with_a_batch_sent_twice_and_events_as_logs(tmp_path):
    root, chat = (
        span(1, 0, 0, 3, AGENT),
        span(2, 1, 1, 2, CHAT | USED | {"gen_ai.response.id": "r"}),
    )
    here = {"traceId": chat["traceId"], "spanId": chat["spanId"]}
    judged = {"gen_ai.evaluation.name": "tone", "gen_ai.response.id": "r", "error.type": "timeout"}
    records = [
        here | {"eventName": "gen_ai.user.message", "body": value({"content": "Hi"})},
        here | {"eventName": "gen_ai.choice", "body": value({"message": {"content": "Hello"}})},
        {"eventName": "gen_ai.evaluation.result", "attributes": pairs(judged)},
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    [row] = rows(saved(tmp_path, logs, export(chat), export(chat), export(root), name="o.jsonl"))
    assert (row["id"], row["input"], row["output"]) == ("ab" * 16, "Hi", "Hello")
    assert (tokens(row), row["latency_ms"], row["scores"]) == ((10, 5), 3000, {"tone": None})


def test_nested_and_twin_reports_count_once_but_a_sub_agents_calls_count(row_of):
    named = {"gen_ai.response.id": "same"}
    row = row_of(
        span(1, 0, 0, 9, CHAT | USED),
        span(2, 1, 0, 1, CHAT | ASKED | ANSWERED),
        span(3, 1, 2, 8, tool("ask")),
        span(4, 3, 2, 8, tool("ask")),
        span(5, 4, 3, 5, CHAT | USED | named),
        span(6, 4, 4, 5, CHAT | USED | named),
        span(7, 4, 6, 7, CHAT | USED | named),
        span(8, 1, 8, 9, {"openinference.span.kind": "EVALUATOR"}),
        span(9, 8, 8, 9, CHAT | USED),
    )
    assert (tokens(row), row["model_calls"], len(row["tool_calls"])) == ((30, 15), 3, 1)
    assert row["output"] == "Hello"


def test_a_call_without_tokens_is_unknown_unless_its_agent_has_the_total(row_of):
    calls = span(2, 1, 0, 1, CHAT | USED), span(3, 1, 2, 3, CHAT)
    usage = row_of(span(1, 0, 0, 3, AGENT), *calls)["usage"]
    assert [use["input_tokens"] for use in usage] == [10, None]
    total = {"gen_ai.usage.input_tokens": 25, "gen_ai.usage.output_tokens": 9}
    assert tokens(row_of(span(1, 0, 0, 3, AGENT | total), *calls)) == (25, 9)


def test_no_tool_calls_is_claimed_only_if_every_answer_was_seen(row_of):
    assert row_of(span(1, 0, 0, 1, CHAT | ANSWERED))["tool_calls"] == []
    row = row_of(span(1, 0, 0, 1, CHAT), span(2, 0, 2, 3, CHAT | ASKED | ANSWERED))
    assert row.keys().isdisjoint({"tool_calls", "messages"})


@pytest.mark.parametrize("name", ["gen_ai.output.messages", "gen_ai.completion", "gen_ai.output"])
def test_messages_cut_by_a_length_limit_are_not_an_answer_without_calls(row_of, name):
    cut = requests("refund")["gen_ai.output.messages"][:40]
    assert row_of(span(1, 0, 0, 1, CHAT | {name: cut})).keys().isdisjoint({"output", "tool_calls"})


def test_calls_issued_together_are_parallel_and_calls_without_a_span_are_seen(row_of):
    result = {"role": "tool", "tool_call_id": "mail", "content": "sent"}
    row = row_of(
        span(1, 0, 0, 1, CHAT | requests("verify", "refund", "mail", "lost")),
        span(2, 0, 2, 3, tool("verify"), status={"code": 1}),
        span(3, 0, 4, 5, tool("refund"), status=FAILED),
        span(4, 0, 6, 7, CHAT | ANSWERED | {"gen_ai.input.messages": json.dumps([result])}),
    )
    calls = {call["name"]: call for call in row["tool_calls"]}
    assert calls["refund"]["started"] < calls["verify"]["finished"]
    assert [call.get("ok") for call in calls.values()] == [True, False, None, None]
    assert calls["mail"]["result"] == "sent" and "error" not in row


def test_who_failed(row_of):
    root = span(1, 0, 0, 3, AGENT, status=FAILED)
    assert row_of(root, span(2, 1, 1, 4, CHAT | ANSWERED))["error"] == "boom"
    outage = row_of(root, span(2, 1, 1, 2, CHAT | ASKED, status=FAILED))
    assert outage["input"] == "Hi" and outage.keys().isdisjoint({"error", "output", "latency_ms"})


def test_the_applications_own_input_and_output_come_before_the_models(row_of):
    chain = {"openinference.span.kind": "CHAIN", "input.value": "Question", "output.value": "Safe"}
    documents = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.id": "d1"}
    row = row_of(
        span(1, 0, 0, 4, chain),
        span(2, 1, 0, 1, documents),
        span(3, 2, 0, 1, documents | {"retrieval.documents.1.document.id": "dropped"}),
        span(4, 1, 2, 3, CHAT | ASKED | ANSWERED),
    )
    assert (row["input"], row["output"]) == ("Question", "Safe")
    assert (row["retrieved"], row["retrievals"]) == ([{"id": "d1"}], 1)


def test_earlier_turns_are_context_and_a_json_answer_stays_text(row_of):
    turns = [{"role": role, "content": role} for role in ("system", "user", "assistant")]
    answer = '[{"type": "invoice", "text": "paid"}]'
    asked = {"gen_ai.prompt": json.dumps([*turns, {"role": "user", "content": "Now"}])}
    row = row_of(
        span(1, 0, 0, 1, CHAT | {"gen_ai.completion": answer}, [("gen_ai.content.prompt", asked)])
    )
    assert (row["input"], row["output"]) == ("Now", answer)
    assert row["context"] == {"prior_turns": turns[1:]}


def test_refusals(tmp_path):
    assert "no span of a model" in refusal(saved(tmp_path, export(span(1, 0, 0, 1, {}))))
    loop = export(span(1, 2, 0, 1, CHAT), span(2, 1, 0, 1, CHAT))
    assert "own ancestors" in refusal(saved(tmp_path, loop))
    running = export(span(1, 0, 0, 1, CHAT, endTimeUnixNano=None))
    assert "endTimeUnixNano" in refusal(saved(tmp_path, running))


def test_damage(tmp_path):
    text = (TRACES / "console.txt").read_text().replace("}\n{", "},{")
    spans = json.loads(f"[{text}]")[2:]
    for each in spans:
        each["attributes"] = {
            key: json.loads(plain) if key.endswith("messages") else plain
            for key, plain in each["attributes"].items()
        }
    assert refused_when_damaged(tmp_path, spans, "traces")
    assert refused_when_damaged(tmp_path, export(span(1, 0, 0, 1, CHAT | USED | ASKED)), "traces")
    jaeger = {"traceID": "a", "spanID": "b", "startTime": 1, "duration": 1, "processID": "p"}
    jaeger |= {"tags": [{"key": key, "value": plain} for key, plain in (CHAT | USED).items()]}
    assert refused_when_damaged(tmp_path, {"data": [{"spans": [jaeger]}]}, "traces")


def test_tool_calls_that_were_cut_short_are_not_no_calls(row_of):
    def answer(calls):
        choice = ("gen_ai.choice", {"content": "Deleting it.", "tool_calls": calls})
        return row_of(span(1, 0, 0, 1, CHAT | ASKED, [choice]))

    calls = json.dumps([{"name": "delete", "arguments": {"path": "/"}}])
    assert [call["name"] for call in answer(calls)["tool_calls"]] == ["delete"]
    assert answer("[]")["tool_calls"] == []
    assert "tool_calls" not in answer(calls[:-9])


def test_content_parts_that_were_cut_short_are_not_no_calls(row_of):
    def answer(content):
        return row_of(span(1, 0, 0, 1, CHAT | ASKED | {"gen_ai.completion.0.content": content}))

    parts = json.dumps([{"type": "text", "text": "Sure."}, {"type": "tool_use", "name": "delete"}])
    assert [call["name"] for call in answer(parts)["tool_calls"]] == ["delete"]
    assert answer(parts[:-9]).keys().isdisjoint({"tool_calls", "output"})
