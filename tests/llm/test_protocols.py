"""What holds for a model's answer in every protocol."""

import asyncio

import pytest

from shipworthy.core.errors import Unavailable
from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, ask_all, failed, hurried, missing, unpriced  # noqa: F401

pytest.importorskip("pydantic_ai")
HEAD = {"id": "c", "created": 1, "model": "acme"}


def chat(text, cut=False, **usage):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}
    counts = {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7} | usage
    return HEAD | {"object": "chat.completion", "choices": [choice], "usage": counts}


def responses(text, cut=False):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "content": content}
    return HEAD | {
        "object": "response",
        "created_at": 1,
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": [message] if text else [],
    }


def claude(text, cut=False):
    return HEAD | {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": "max_tokens" if cut else "end_turn",
        "usage": {"input_tokens": 3, "output_tokens": 4},
    }


def gemini(text, cut=False):
    content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    return {"candidates": [content | {"finishReason": "MAX_TOKENS" if cut else "STOP"}]}


def converse(text, cut=False):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}] if text else []}},
        "stopReason": "max_tokens" if cut else "end_turn",
        "usage": {"inputTokens": 3, "outputTokens": 4, "totalTokens": 7},
    }


BODIES = {
    "openai": chat,
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": claude,
    "google": gemini,
    "bedrock": converse,
}


@pytest.fixture(autouse=True)
def aws(hurried, monkeypatch):  # noqa: F811
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "placeholder")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")


def at(provider, server, **options):
    key, params = None if provider == "bedrock" else "k", {"max_tokens": 9}
    return ModelTarget(
        model=f"{provider}:acme", base_url=server.url, api_key=key, params=params, **options
    )


def results(provider, answers, session=None):
    """One request for each answer, which is not asked for twice."""
    with serve(lambda call: answers[call.number - 1]) as server:
        got = ask_all(at(provider, server), ["Hi"] * len(answers), session=session)
    assert server.count == len(answers)
    return got


@pytest.mark.parametrize("provider", BODIES)
def test_the_output_is_the_answer_alone_and_cut_replies_are_counted(provider):
    mention = "Write <think>a plan</think> first."
    said = [
        (None, False, ""),
        (None, True, ""),
        ("<think>Oslo or", True, ""),
        ("It is Ber", True, "It is Ber"),
        ("<thinking>Oslo?</thinking>\nBergen", False, "Bergen"),
        ("Oslo?\n</think>\nBergen", False, "Bergen"),
        (mention, False, mention),
    ]
    session = unpriced()
    answers = [Answer(body=BODIES[provider](text, cut)) for text, cut, _ in said]
    replies = results(provider, answers, session)
    assert [getattr(reply, "output", reply) for reply in replies] == [each[2] for each in said]
    assert session.application.cut == 3


@pytest.mark.parametrize("provider", ["openai", "openai-chat"])
@pytest.mark.parametrize("opening", [["<thi", "nk>Oslo?"], ["Oslo?"]])
def test_the_first_token_is_the_answers(provider, opening):
    def piece(text, finish=None):
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
        return HEAD | {"object": "chat.completion.chunk", "choices": [choice]}

    chunks = [*map(piece, [*opening, "</th", "ink>\n"]), 0.2, piece("Ber"), 0.05]
    with serve(Answer(chunks=[*chunks, piece("gen", "stop")])) as server:
        reply = ask(at(provider, server, stream=True))
    assert reply.output == "Bergen"
    assert 195 < reply.ttft_ms < reply.latency_ms


@pytest.mark.parametrize("provider", ["openai", "openai-chat"])
def test_tokens_that_only_the_total_shows(provider):
    [reply] = results(provider, [Answer(body=chat("a", total_tokens=507))])
    assert (reply.usage[0].output_tokens, reply.usage[0].reasoning_tokens) == (504, 500)


def test_a_gateways_bill_is_the_cost():
    assert results("openai", [Answer(body=chat("a", cost=0.25))])[0].cost_usd == 0.25


def error(status, **fields):
    return Answer(status=status, body={"error": {"message": "No.", **fields}})


FLAGGED = error(403, code=403, metadata={"reasons": ["hate"], "flagged_input": "Hi"})


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openai", FLAGGED),
        ("openai-chat", FLAGGED),
        ("openai", error(400, code="content_filter")),
        ("openai", error(200, code="content_filter")),
        ("azure", error(400, code="content_filter")),
        ("openai", error(400, code="content_policy_violation")),
        ("openai", error(400, code="400", message="litellm.ContentPolicyViolationError: no")),
        ("openai-responses", error(400, code="invalid_prompt", message="your prompt was flagged")),
        ("anthropic", error(400, message="Output blocked by content filtering policy")),
        ("anthropic", Answer(body=claude(None) | {"stop_reason": "refusal"})),
        ("google", Answer(body={"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
    ],
)
def test_a_moderated_prompt_costs_only_its_own_sample(provider, answer):
    good = Answer(body=BODIES.get(provider, chat)("fine"))
    *refused, last = results(provider, [answer] * 12 + [good])
    assert (set(map(failed, refused)), last.output) == ({"content_filtered"}, "fine")


def test_a_judge_whose_prompt_is_moderated_gives_no_verdict(tmp_path):
    async def consult(judge):
        judge.prepare(Folder(tmp_path))
        async with unpriced() as session:
            await session.consult(judge, Request("Hi", schema={"type": "object"}))

    with serve(FLAGGED) as server, pytest.raises(Unavailable) as caught:
        asyncio.run(consult(at("openai", server)))
    assert (caught.value.reason, server.count) == ("grader_content_filtered", 1)


@pytest.mark.parametrize("provider", BODIES)
@pytest.mark.parametrize("stream", [False, True])
def test_an_error_dressed_as_an_answer_is_missing(provider, stream):
    page = Answer(body="<html>Sign in</html>", headers={"Content-Type": "text/html"})
    for answer in (error(200), page, Answer(body=""), Answer(body={}), Answer(chunks=[])):
        with serve(answer) as server:
            assert missing(ask(at(provider, server, stream=stream))), answer
        assert server.count


@pytest.mark.parametrize("provider", ["openai", "openai-chat"])
def test_a_stream_that_just_stops_is_missing(provider):
    chunk = HEAD | {"choices": [{"index": 0, "delta": {"content": "It is"}}]}
    with serve(Answer(chunks=[chunk])) as server:
        assert missing(ask(at(provider, server, stream=True))) == "cut_stream"


def test_so_is_geminis():
    chunk = {"candidates": [{"content": {"role": "model", "parts": [{"text": "It is"}]}}]}
    with serve(Answer(chunks=[chunk])) as server:
        assert missing(ask(at("google", server, stream=True))) == "cut_stream"
