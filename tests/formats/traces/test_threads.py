import json

import pytest

from tests.formats.traces.test_reader import AGENT, CHAT, FAILED, USED, export, span, tool
from tests.support.records import rows, saved, tokens

QUESTION, ANSWER = "Can I return a lamp?", "Yes, within thirty days of delivery."
LOOKUP = {"role": "assistant", "tool_calls": [{"id": "1", "name": "policy"}]}
FOUND = {"role": "tool", "tool_call_id": "1", "content": "30 days"}
CHAIN = {"openinference.span.kind": "CHAIN"}


def chat(asked, answer, *history, system="Help."):
    sent = [{"role": "system", "content": system}, {"role": "user", "content": asked}, *history]
    given = answer if isinstance(answer, dict) else {"role": "assistant", "content": answer}
    messages = {"gen_ai.input.messages": sent, "gen_ai.output.messages": [given]}
    return CHAT | USED | {key: json.dumps(each) for key, each in messages.items()}


MAIN = chat(QUESTION, ANSWER)
BEFORE = chat(f"Is this allowed? {QUESTION}", "fine", system="Check.")
AFTER = chat(f"Is this polite?\n{ANSWER}", "fine", system="Check.")
TITLE = chat(QUESTION, "Lamp returns", system="Name the chat.")
REPLAY = chat(QUESTION, "fine", {"role": "assistant", "content": ANSWER}, system="Check.")


@pytest.fixture
def read(tmp_path):
    def read(*spans, root=AGENT, **more):
        [row] = rows(saved(tmp_path, export(span(1, 0, 0, 20, root, **more), *spans)))
        return row

    return read


def exchange(row):
    return row.get("input"), row.get("output")


@pytest.mark.parametrize(
    ("mark", "name"),
    [
        ({"openinference.span.kind": "GUARDRAIL"}, "x"),
        ({"gen_ai.operation.name": "guardrail_check"}, "x"),
        ({"openinference.span.kind": "RETRIEVER"}, "x"),
        (tool("expert"), "x"),
        (AGENT | {"gen_ai.agent.name": "ToneJudge"}, "x"),
        (CHAIN | {"output.value": "fine"}, "generate_title"),
        ({}, "summarize-conversation"),
    ],
)
def test_marked_side_calls_are_paid_for_but_do_not_speak(read, mark, name):
    row = read(
        *(span(2, 1, 1, 9, mark, name=name), span(3, 2, 1, 2, BEFORE)),
        span(4, 1, 3, 4, MAIN),
        *(span(5, 1, 10, 11, mark, name=name), span(6, 5, 10, 11, AFTER)),
    )
    assert (exchange(row), tokens(row)) == ((QUESTION, ANSWER), (30, 15))
    assert [message["content"] for message in row["messages"]] == [QUESTION, ANSWER]


@pytest.mark.parametrize("root", [AGENT, {}])
@pytest.mark.parametrize("calls", [(BEFORE, MAIN), (MAIN, AFTER), (MAIN, TITLE), (MAIN, REPLAY)])
def test_two_unmarked_calls_leave_the_output_unobserved(read, root, calls):
    spans = span(2, 1, 1, 2, calls[0]), span(3, 1, 3, 4, calls[1])
    assert exchange(row := read(*spans, root=root)) == (QUESTION, None) and "messages" not in row
    assert exchange(read(*spans, root=root | {"output.value": ANSWER})) == (QUESTION, ANSWER)


def test_a_classifier_is_a_side_call_only_before_the_answer(read):
    routed = read(span(2, 1, 1, 2, BEFORE, name="classify"), span(3, 1, 3, 4, MAIN))
    assert exchange(routed) == (QUESTION, ANSWER)
    assert "output" not in read(span(2, 1, 1, 2, MAIN), span(3, 1, 3, 4, AFTER, name="classify"))
    assert read(span(2, 1, 1, 2, MAIN, name="judge"))["output"] == ANSWER


def test_the_conversation_with_tools_answers_unless_another_reads_its_answer(read):
    spans = (
        span(2, 1, 1, 2, BEFORE),
        span(3, 1, 3, 4, chat(QUESTION, LOOKUP)),
        span(4, 1, 5, 6, chat("Find the policy", "30 days")),
        span(5, 1, 7, 8, chat(QUESTION, ANSWER, LOOKUP, FOUND, system="It is noon. Help.")),
    )
    assert exchange(read(*spans, span(6, 1, 9, 10, TITLE))) == (QUESTION, ANSWER)
    assert exchange(read(*spans, span(6, 1, 9, 10, AFTER))) == (QUESTION, None)


@pytest.mark.parametrize(("name", "output"), [("transfer_to_returns", ANSWER), ("submit", None)])
def test_only_a_handover_makes_the_next_conversation_the_answer(read, name, output):
    first = chat(QUESTION, {"role": "assistant", "tool_calls": [{"name": name}]})
    row = read(span(2, 1, 1, 2, first), span(3, 1, 3, 4, chat(QUESTION, ANSWER, system="Other.")))
    assert exchange(row) == (QUESTION, output)


@pytest.mark.parametrize(
    ("mark", "name"), [({"openinference.span.kind": "GUARDRAIL"}, ""), ({}, "input_guardrail")]
)
def test_a_guardrail_that_stopped_the_request_is_not_its_answer(read, mark, name):
    row = read(span(2, 1, 1, 2, mark, name=name), span(3, 2, 1, 2, BEFORE))
    assert exchange(row) == (None, None)


@pytest.mark.parametrize(
    "spans",
    [
        [span(2, 1, 1, 2, MAIN, status=FAILED)],
        [span(2, 1, 1, 2, MAIN | {"gen_ai.response.finish_reasons": '["error"]'})],
        [span(2, 1, 1, 0, MAIN)],
        [span(2, 1, 1, 2, MAIN, status=FAILED), span(3, 1, 3, 4, TITLE)],
    ],
)
def test_a_call_that_failed_or_never_ended_is_no_answer(read, spans):
    row = read(*spans)
    assert row["unavailable"] and exchange(row) == (QUESTION, None)


def test_a_retry_answers_but_an_announcement_or_a_withheld_answer_does_not(read):
    retried = read(span(2, 1, 1, 2, MAIN, status=FAILED), span(3, 1, 3, 4, MAIN))
    assert retried["output"] == ANSWER and "error" not in retried
    assert "output" not in read(span(2, 1, 1, 2, chat(QUESTION, LOOKUP | {"content": "A moment."})))
    assert read(span(2, 1, 1, 5, AGENT, status=FAILED), span(3, 2, 1, 2, MAIN))["error"] == "boom"


def test_what_the_application_records_is_what_the_user_saw(read):
    def recorded(output, *more):
        return read(span(2, 1, 1, 2, MAIN), *more, root=CHAIN | {"output.value": output})

    assert recorded("Ask us.")["messages"][-1]["content"] == "Ask us."
    state = {"verdict": "fine", "answer": ANSWER}
    assert recorded(json.dumps(state), span(3, 1, 3, 4, AFTER))["output"] == ANSWER
    assert recorded('{"sources": ["30 days"]}')["output"] == {"sources": ["30 days"]}


@pytest.mark.parametrize("ran", [[], [span(3, 1, 3, 4, tool("policy"))]])
@pytest.mark.parametrize(
    "part",
    [
        {"type": "tool_result", "tool_use_id": "1", "content": "no", "is_error": True},
        {"toolResult": {"toolUseId": "1", "content": "no", "status": "error"}},
    ],
)
def test_a_result_that_the_model_was_told_had_failed(read, ran, part):
    last = chat(QUESTION, ANSWER, LOOKUP, {"role": "user", "content": [part]})
    row = read(span(2, 1, 1, 2, chat(QUESTION, LOOKUP)), *ran, span(4, 1, 5, 6, last))
    assert [(call["result"], call["ok"]) for call in row["tool_calls"]] == [("no", False)]


def test_a_guards_verdict_is_not_a_tool_call(read):
    guard = span(2, 1, 1, 2, chat(QUESTION, LOOKUP), name="moderation")
    assert read(guard, span(3, 1, 3, 4, MAIN))["tool_calls"] == []


def test_a_langchain_tool_message_gives_its_content_and_status(read):
    message = {"type": "tool", "data": {"content": "no", "tool_call_id": "1", "status": "error"}}
    ran = tool("policy") | {"output.value": json.dumps(message)}
    [call] = read(span(2, 1, 1, 2, ran, status={"code": 1}))["tool_calls"]
    assert (call["result"], call["ok"]) == ("no", False)
