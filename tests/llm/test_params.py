"""Every one of `params` is sent, or refused."""

import pytest

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Request
from shipworthy.formats.folder import Folder
from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, hurried, missing  # noqa: F401

pytest.importorskip("pydantic_ai")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CLAUDE_ON_AWS = "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0"
THINKING = {"type": "enabled", "budget_tokens": 1024}


@pytest.fixture
def asked(monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "placeholder")

    def ask_with(model, params):
        key = None if model.startswith("bedrock") else "k"
        with serve(Answer(status=400)) as server:
            result = ask(ModelTarget(model=model, base_url=server.url, api_key=key, params=params))
        return result, [call.json for call in server.calls]

    return ask_with


def test_gemini(asked):
    harm = {"category": "HARM_CATEGORY_HATE_SPEECH", "threshold": "BLOCK_ONLY_HIGH"}
    params = {
        "maxOutputTokens": 7,
        "topP": 0.5,
        "reasoning_effort": "low",
        "safety_settings": [harm],
    }
    _, [body] = asked("google:gemini-2.5-flash", params)
    config = body["generationConfig"]
    assert (config["maxOutputTokens"], config["topP"], body["safetySettings"]) == (7, 0.5, [harm])
    assert "thinkingConfig" in config


def test_bedrock(asked):
    guardrail = {"guardrailIdentifier": "shop", "guardrailVersion": "3"}
    params = {"maxTokens": 2000, "thinking": THINKING, "guardrailConfig": guardrail, "novel": 1}
    _, [body] = asked(CLAUDE_ON_AWS, params)
    assert (body["inferenceConfig"], body["guardrailConfig"]) == ({"maxTokens": 2000}, guardrail)
    assert body["additionalModelRequestFields"] == {"thinking": THINKING, "novel": 1}


def test_a_judges_own_response_format():
    params = {"response_format": {"type": "json_object"}}
    with serve("{}") as server:
        judge = ModelTarget(model="openai:acme", base_url=server.url, params=params)
        ask(judge, Request("Hi", schema={"type": "object"}))
    assert server.calls[0].json["response_format"] == params["response_format"]


def test_settings_that_change_nothing_are_no_mistake(asked):
    params = {"timeout": 5, "parallel_tool_calls": False, "seed": None, "temperature": 1}
    _, [body] = asked("openai-chat:gpt-4o", params | {"reasoningEffort": "x", "user": "qa"})
    assert (body["temperature"], body["user"], body["reasoningEffort"]) == (1, "qa", "x")


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("openai-chat:o3", {"temperature": 0}),
        ("openai-responses:gpt-4o", {"seed": 1}),
        ("anthropic:claude-opus-4-7", {"temperature": 0, "max_tokens": 9}),
        ("anthropic:claude-sonnet-4-5", {"top_p": 0.5, "temperature": 0, "max_tokens": 9}),
        ("anthropic:claude-sonnet-4-5", {"anthropic_thinkin": THINKING}),
        ("google:gemini-2.5-flash", {"google_novel": 1}),
        (CLAUDE_ON_AWS, {"seed": 1}),
        (CLAUDE_ON_AWS, {"extra_body": {"novel": 1}}),
    ],
)
def test_what_would_be_dropped_is_refused_before_any_call(asked, model, params):
    result, bodies = asked(model, params)
    assert (missing(result), bodies) == ("param_not_sent", [])
    assert f"`params.{next(iter(params))}`" in result.advice


@pytest.mark.parametrize(
    ("model", "params"),
    [
        ("google:gemini-2.5-flash", {"candidate_count": 2}),
        ("anthropic:claude-sonnet-4-5", {"max_tokens": 1, "max_completion_tokens": 2}),
        ("anthropic:claude-sonnet-4-5", {"extra_body": "text", "novel": 1}),
    ],
)
def test_what_lint_can_tell(model, params, tmp_path):
    with pytest.raises(FieldError, match=next(iter(params))):
        ModelTarget(model=model, params=params).prepare(Folder(tmp_path))
