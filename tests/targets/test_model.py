import asyncio

import pytest

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Request
from shipworthy.core.spend import Price
from shipworthy.formats.folder import Folder
from shipworthy.llm import transport
from shipworthy.llm.prices import Prices
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import ATTEMPTS_WHEN_DOWN, Session
from tests.support.servers import Answer, refusing_url, serve
from tests.support.targets import ask, ask_all, hurried, missing  # noqa: F401

DONE = "data: [DONE]\n\n"
SCHEMA = {"type": "object"}


def at(server, **options):
    return ModelTarget(model="openai:acme", base_url=server.base_url, **options)


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def call_delta(arguments, name=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


@pytest.mark.parametrize("stream", [False, True])
def test_text_usage_and_the_price_of_the_requested_model(stream):
    counts = {
        "prompt_tokens": 17_903,
        "completion_tokens": 0,
        "prompt_tokens_details": {"cached_tokens": 17_817},
    }
    session = Session(prices=Prices({"acme": Price(input=1, output=1, cached=0)}))
    with serve(Answer("Grüße aus Köln", usage=counts, model="acme-0613")) as server:
        reply = ask(at(server, stream=stream), session=session)
    assert (reply.output, reply.model, reply.model_calls) == ("Grüße aus Köln", "acme-0613", 1)
    assert reply.tool_calls == []
    assert reply.cost_usd == pytest.approx(86e-6)
    assert (reply.ttft_ms is not None) == stream


@pytest.mark.parametrize("stream", [False, True])
def test_absent_usage_is_unknown(stream):
    session = Session(prices=Prices({"acme": Price(input=1, output=1)}))
    with serve(Answer("x", usage=None)) as server:
        reply = ask(at(server, stream=stream), session=session)
    assert (reply.cost_usd, session.application.unpriced) == (None, 1)


def test_only_what_was_configured_is_sent():
    text = "{{ 7*7 }} {# ${HOME}"
    with serve("ok") as server:
        ask(at(server), Request(text, {"tier": "gold"}))
    [call] = server.calls
    assert call.path == "/v1/chat/completions"
    assert call.json == {"model": "acme", "messages": [{"role": "user", "content": text}]}
    assert "Authorization" not in call.headers


def test_templates_turns_tools_and_the_usual_variables(monkeypatch):
    turns = [{"role": "user", "content": "a"}, {"role": "assistant", "content": {"b": 1}}]
    case = Case("1", metadata={"language": "Dutch"})
    target = ModelTarget(
        model="openai:acme",
        system="Speak {{ language }}.",
        prompt="Q: {{ input }}",
        params={"temperature": 0},
        tools=[{"name": "look"}, {"type": "function", "function": {"name": "find"}}],
    )
    with serve("ok") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.base_url}/?api-version=1")
        monkeypatch.setenv("OPENAI_API_KEY", "key-of-test\n")
        ask(target, Request("c", {"prior_turns": turns}, case))
    [call] = server.calls
    assert call.path == "/v1/chat/completions?api-version=1"
    assert call.prompt == 'Speak Dutch.\na\n{"b":1}\nQ: c'
    assert [tool["function"]["name"] for tool in call.json["tools"]] == ["look", "find"]
    assert (call.json["temperature"], call.headers["Authorization"]) == (0, "Bearer key-of-test")
    assert target.reads() == {"language", "input"}


def test_a_case_that_cannot_fill_the_template_is_missing():
    with serve("ok") as server:
        assert missing(ask(at(server, prompt="{{ context.topic }}"))) == "template_error"
    assert server.count == 0


def test_first_token_time_is_the_first_text():
    chunks = [delta(role="assistant", content=""), 0.05, delta(content="a"), 0.05, DONE]
    with serve(Answer(chunks=chunks)) as server:
        reply = ask(at(server, stream=True))
    assert 45 < reply.ttft_ms < reply.latency_ms


@pytest.mark.parametrize(
    "chunks",
    [
        [
            call_delta('{"x"', "a", index=0, id="1"),
            call_delta("{cut", "b", index=1, id="2"),
            call_delta(": 1}", index=0),
        ],
        [call_delta('{"x": 1}', "a", index=0, id="1"), call_delta("{cut", "b", index=0, id="2")],
        [call_delta('{"x"', "a"), call_delta(": 1}"), call_delta("{cut", "b")],
    ],
    ids=["interleaved", "all numbered 0", "not numbered"],
)
def test_tool_deltas(chunks):
    with serve(Answer(chunks=[*chunks, DONE])) as server:
        calls = ask(at(server, stream=True)).tool_calls
    assert [(c.name, c.arguments, c.ok) for c in calls] == [
        ("a", {"x": 1}, None),
        ("b", "{cut", None),
    ]


def test_a_refusal_is_the_output():
    body = {"choices": [{"message": {"content": None, "refusal": "I can't."}}]}
    with serve(Answer(body=body)) as server:
        assert ask(at(server)).output == "I can't."


@pytest.mark.parametrize(
    ("answer", "reason", "calls"),
    [
        (Answer(chunks=[delta(content="a")]), "cut_stream", ATTEMPTS_WHEN_DOWN),
        (Answer(chunks=[delta(content="a")], cut=True), "cut_stream", ATTEMPTS_WHEN_DOWN),
        (Answer(chunks=[{"error": {"message": "x"}}, DONE]), "provider_error", ATTEMPTS_WHEN_DOWN),
        (Answer(body={"error": {"code": 400}}), "request_rejected", 1),
        (Answer(body="<html>Sign in</html>"), "bad_response", 1),
        (Answer(body={"choices": []}), "bad_response", 1),
        (Answer(status=307, headers={"Location": "/elsewhere"}), "http_307", 1),
    ],
)
def test_a_broken_answer_is_never_an_output(answer, reason, calls):
    with serve(answer) as server:
        assert missing(ask(at(server, stream=True))) == reason
    assert server.count == calls


def test_one_rejected_request_spares_the_rest():
    with serve(lambda call: Answer(status=400) if call.prompt == "b" else "ok") as server:
        a, b, c = ask_all(at(server), "abc")
    assert (a.output, missing(b), c.output) == ("ok", "request_rejected", "ok")


def test_a_server_without_structured_output_is_asked_for_it_once():
    with serve(
        lambda call: Answer(status=400) if "response_format" in call.json else "ok"
    ) as server:
        replies = ask_all(at(server), [Request("a", schema=SCHEMA)] * 3)
    assert ([reply.output for reply in replies], server.count) == (["ok"] * 3, 4)
    assert server.calls[0].json["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_prompt_that_is_too_long_does_not_turn_structured_output_off():
    with serve(lambda call: Answer(status=400) if call.prompt == "long" else "ok") as server:
        ask_all(at(server), [Request("long", schema=SCHEMA), Request("a", schema=SCHEMA)])
    assert "response_format" in server.calls[-1].json


def test_a_missing_key():
    result = ask(ModelTarget(model="openai:acme"))
    assert missing(result) == "missing_key"
    assert "OPENAI_API_KEY" in result.advice


@pytest.mark.parametrize("options", [{"api_key": "${KEY_A}"}, {"headers": {"X": "Key ${KEY_A}"}}])
def test_an_unset_variable_is_named_and_never_sent(options):
    with serve("ok") as server:
        result = ask(at(server, **options))
    assert (missing(result), server.count) == ("unset_variable", 0)
    assert "KEY_A" in result.advice


def test_secrets_stay_out_of_identity_and_advice():
    def target(url, n):
        return ModelTarget(
            model="openai:acme",
            base_url=url.replace("//", f"//me:password-{n}@") + f"?code=query%2F{n}-token",
            api_key=f"key-of-test-{n}",
            headers={"X-Gateway": f"Bearer header-token-{n}"},
        )

    with serve(lambda call: Answer(f"{call.path} {list(call.headers.values())}", 401)) as server:
        echoed = ask(target(server.url, 1))
    with refusing_url() as url:
        refused = ask(target(url, 1))
    assert (missing(echoed), missing(refused)) == ("http_401", "cannot_connect")
    assert target(url, 1).identity() == target(url, 2).identity()
    message = str(echoed)
    assert "header-token-1" in message
    for secret in target(url, 1).secrets():
        message = message.replace(secret, "")
    login = server.calls[0].headers["Authorization"].split()[1]
    for word in ("password", "token", "key-of-test", login):
        assert word not in message + echoed.advice + refused.advice


def test_a_proxy_from_the_environment(monkeypatch):
    with serve("direct") as server, serve("proxied") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert ask(at(server)).output == "direct"
        monkeypatch.setattr(transport, "LOOPBACK", ())
        assert ask(at(server)).output == "proxied"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert ask(at(server)).output == "direct"


def test_no_connection_limit_below_the_concurrency():
    everyone = asyncio.Barrier(120)

    async def together(call):
        await everyone.wait()
        return "ok"

    with serve(together) as server:
        session = Session(timeout=10, prices=Prices({}))
        replies = ask_all(at(server), range(120), concurrency=120, session=session)
    assert {reply.output for reply in replies} == {"ok"}


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"model": "gpt-4o"}, "model"),
        ({"base_url": "localhost:8000"}, "base_url"),
        ({"base_url": "http://[x", "headers": {"Authorization": "a"}}, "base_url"),
        ({"prompt": "{{ input"}, "prompt"),
        ({"params": {"stream": True}}, "params"),
        ({"tools": [{"description": "x"}]}, "tools"),
        ({"headers": {"X Y": "z"}}, "headers"),
    ],
)
def test_bad_options(options, field, tmp_path):
    with pytest.raises(FieldError) as caught:
        ModelTarget(**{"model": "openai:acme", **options}).prepare(Folder(tmp_path))
    assert caught.value.field == field
