import json
import sys

import pytest

from shipworthy.core.reply import Request
from shipworthy.targets.model import ModelTarget
from shipworthy.targets.session import ATTEMPTS_WHEN_DOWN, Session
from tests.support.servers import Answer, refusing_url, serve
from tests.support.targets import ask, ask_all, hurried, missing  # noqa: F401

pytest.importorskip("pydantic_ai")
pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

CLAUDE = "anthropic:claude-sonnet-4-5"
MESSAGE = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-5-20250929",
    "content": [{"type": "text", "text": "Paris"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 86, "cache_read_input_tokens": 17_817, "output_tokens": 2},
}
BODIES = {
    CLAUDE: MESSAGE,
    "google:gemini-2.5-pro": {
        "candidates": [
            {"content": {"role": "model", "parts": [{"text": "Paris"}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {"promptTokenCount": 17_903, "candidatesTokenCount": 2},
    },
    "bedrock:amazon.nova-micro-v1:0": {
        "output": {"message": {"role": "assistant", "content": [{"text": "Paris"}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 17_903, "outputTokens": 2, "totalTokens": 17_905},
    },
}


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


@pytest.mark.parametrize("model", BODIES)
def test_a_reply_with_our_retries_and_not_the_sdks(model, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key-of-test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "placeholder")
    key = None if model.startswith("bedrock") else "key-of-test"
    session = Session()
    answers = [Answer(status=503), Answer(status=429), Answer(body=BODIES[model])]
    with serve(lambda call: answers[call.number - 1]) as server:
        target = ModelTarget(
            model=model, base_url=server.url, api_key=key, params={"max_tokens": 9}
        )
        reply = ask(target, session=session)
    assert (reply.output, reply.usage[0].input_tokens, reply.model_calls) == ("Paris", 17_903, 1)
    assert reply.cost_usd > 0
    assert session.application.calls == server.count == 3
    assert "key-of-test" in "".join(server.calls[0].headers.values())


def test_the_request_and_the_price_of_cached_tokens():
    turns = [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]
    schema = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
    with serve(Answer(body=MESSAGE)) as server:
        target = ModelTarget(
            model=CLAUDE,
            base_url=server.url,
            system="Be brief.",
            headers={"X-Team": "qa"},
            params={"max_tokens": 9, "stop": "END", "novel": 1, "temperature": 0},
            tools=[{"name": "look"}],
        )
        reply = ask(target, Request("c", {"prior_turns": turns}, schema=schema), session=Session())
    sent = server.calls[0].json
    assert [(m["role"], m["content"][0]["text"]) for m in sent["messages"]] == [
        ("user", "a"),
        ("assistant", "b"),
        ("user", "c"),
    ]
    assert "Be brief." in str(sent["system"])
    assert (sent["max_tokens"], sent["stop_sequences"], sent["novel"]) == (9, ["END"], 1)
    assert sent["temperature"] == 0
    assert sent["tools"][0]["name"] == "look"
    assert sent["output_config"]["format"]["schema"]["required"] == ["a"]
    assert server.calls[0].headers["X-Team"] == "qa"
    assert reply.model == MESSAGE["model"]
    assert reply.cost_usd == pytest.approx((86 * 3 + 17_817 * 0.3 + 2 * 15) / 1e6)


@pytest.mark.parametrize(
    ("ending", "cut", "reason"),
    [
        ([], False, "cut_stream"),
        ([], True, "cut_stream"),
        ([event("error", error={"type": "overloaded_error"})], False, "provider_error"),
    ],
)
def test_a_stream_that_fails_after_200(ending, cut, reason):
    opening = [
        event("message_start", message={**MESSAGE, "content": [], "stop_reason": None}),
        event("content_block_start", index=0, content_block={"type": "text", "text": "Pa"}),
    ]
    with serve(Answer(chunks=opening + ending, cut=cut)) as server:
        assert missing(ask(ModelTarget(model=CLAUDE, base_url=server.url, stream=True))) == reason
    assert server.count == ATTEMPTS_WHEN_DOWN


def test_a_bad_key_stops_the_run():
    with serve(Answer(status=401)) as server:
        results = ask_all(ModelTarget(model=CLAUDE, base_url=server.url), "abc")
    assert ({missing(result) for result in results}, server.count) == ({"http_401"}, 1)


def test_no_server():
    with refusing_url() as url:
        assert missing(ask(ModelTarget(model=CLAUDE, base_url=url))) == "cannot_connect"


def test_a_missing_key_names_its_variable():
    result = ask(ModelTarget(model=CLAUDE))
    assert missing(result) == "missing_key"
    assert "ANTHROPIC_API_KEY" in result.advice


def test_missing_cloud_credentials(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("HOME", str(tmp_path))
    with serve("unused") as server:
        result = ask(ModelTarget(model="bedrock:amazon.nova-micro-v1:0", base_url=server.url))
    assert (missing(result), server.count) == ("missing_key", 0)


def test_an_unknown_provider():
    assert missing(ask(ModelTarget(model="antropic:claude"))) == "unknown_provider"


@pytest.mark.parametrize("absent", ["shipworthy.llm.providers", "pydantic_ai.providers.anthropic"])
def test_a_missing_extra_names_the_install_command(absent, monkeypatch):
    monkeypatch.setitem(sys.modules, absent, None)
    result = ask(ModelTarget(model=CLAUDE))
    assert missing(result) == "missing_extra"
    assert 'pip install "pydantic-ai-slim[anthropic]"' in result.advice
