"""Recorded exchanges with the providers' real APIs, replayed from loopback."""

import json

import pytest
from ruamel.yaml import YAML

from shipworthy.targets.model import ModelTarget
from tests.support.servers import Answer, serve
from tests.support.targets import ask, hurried, missing  # noqa: F401

PROVIDERS = {"completions": "openai", "messages": "anthropic", "responses": "openai-responses"}

# For each exchange: input (with both cache counts), output, cached, cache-write, reasoning tokens.
COUNTS = {
    "anthropic_instrumentation_messages": [(14, 11)],
    "anthropic_instrumentation_messages_streaming": [(21, 13)],
    "anthropic_instrumentation_messages_token_counts": [(1754, 561, 0, 1733), (1754, 568, 1733)],
    "anthropic_instrumentation_multiple_tool_calling": [(721, 112)],
    "anthropic_instrumentation_multiple_tool_calling_streaming": [(721, 113)],
    "anthropic_model_thinking_part_stream": [(43, 282)],
    "anthropic_tool_output": [(445, 23), (497, 56)],
    "anthropic_tool_with_thinking": [(398, 155), (566, 126)],
    "multiple_parallel_tool_calls": [(423, 202), (771, 77)],
    "request_stream_fallback_for_high_max_tokens": [(20, 5)],
    "chat_completion_multiple_choices": [(12, 24)],
    "chat_completion_multiple_tools_streaming_with_content": [(75, 51)],
    "chat_completion_streaming": [(12, 5)],
    "chat_completion_streaming_not_complete": [(None, None)],
    "chat_completion_tool_calls_with_content": [(75, 51), (99, 25)],
    "chat_completion_with_content": [(12, 5)],
    # Gemini's thinking shows only in its totals of 109 and 100.
    "compatible_api_with_tool_calls_without_id": [(35, 74, 0, 0, 62), (66, 34, 0, 0, 28)],
    "run_stream_sync_streams_real_model": [(53, 15), (78, 9)],
    "openai_chat_prompt_cache_e2e": [(4020, 4, 0, 4012), (4020, 4, 4012)],
    "openai_responses_prompt_cache_e2e": [(4020, 5, 0, 4012), (4020, 5, 4012)],
    "openai_conversation_id_streaming_provider_details": [(21, 3)],
    "openai_conversation_id_tool_call_continuation": [(57, 13), (88, 10)],
    "openai_responses_model_instructions": [(24, 8)],
    "openai_responses_reasoning_effort": [(88, 547, 0, 0, 128)],
}
ERRORS = {
    "chat_completion_404": "http_404",
    "anthropic_explicit_effort_xhigh_unsupported_model_errors": "request_rejected",
    "openai_web_search_tool_model_not_supported": "request_rejected",
    "openai_responses_model_http_error": "request_rejected",
}


def replay(data, name):
    """The recorded body of each model call, with what the target made of it."""
    [path] = (data / "http-cassettes").rglob(f"test_{name}.yaml")
    for exchange in YAML(typ="safe").load(path)["interactions"]:
        provider = PROVIDERS.get(exchange["request"]["uri"].split("?")[0].rpartition("/")[2])
        if not provider:
            continue
        response = exchange["response"]
        body = response.get("parsed_body") or response["body"]["string"]
        body = body.decode() if isinstance(body, bytes) else body
        stream = isinstance(body, str) and body.lstrip().startswith(("data:", "event:"))
        if isinstance(body, str) and not stream:
            body = json.loads(body)
        status = response["status"]["code"]
        answer = Answer(chunks=[body]) if stream else Answer(body=body, status=status)
        with serve(answer) as server:
            yield body, ask(ModelTarget(model=f"{provider}:m", base_url=server.url, stream=stream))


def said(body):
    """The text and the calls in a body, read straight from the JSON."""
    if isinstance(body, str):
        lines = [line[5:] for line in body.splitlines() if line.startswith("data: {")]
        return streamed([json.loads(line) for line in lines])
    if "choices" in body:
        message = body["choices"][0]["message"]
        calls = [call["function"] for call in message.get("tool_calls") or ()]
        return message.get("content") or "", [named(call) for call in calls]
    if "output" in body:
        items = body["output"]
        texts = [p["text"] for item in items if item["type"] == "message" for p in item["content"]]
        return "".join(texts), [named(item) for item in items if item["type"] == "function_call"]
    blocks = body["content"]
    calls = [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
    return "".join(block.get("text", "") for block in blocks), calls


def streamed(events):
    if "response" in events[-1]:
        return said(events[-1]["response"])
    text, calls = "", []
    for event in events:
        delta = (event.get("choices") or [event])[0].get("delta", {})
        text += delta.get("content") or delta.get("text") or ""
        function = (delta.get("tool_calls") or [{}])[0].get("function", {})
        if name := function.get("name") or event.get("content_block", {}).get("name"):
            calls.append({"name": name, "arguments": ""})
        if piece := function.get("arguments") or delta.get("partial_json"):
            calls[-1]["arguments"] += piece
    return text, [named(call) for call in calls]


def named(call):
    return call["name"], json.loads(call["arguments"])


@pytest.mark.parametrize("name", COUNTS)
def test_text_calls_and_tokens(data, name):
    if not name.startswith("chat"):
        pytest.importorskip("pydantic_ai")
    for (body, reply), counts in zip(list(replay(data, name)), COUNTS[name], strict=True):
        assert not isinstance(reply, Exception), repr(reply)
        assert (reply.output, [(c.name, c.arguments) for c in reply.tool_calls]) == said(body)
        assert reply.output or reply.tool_calls
        [usage] = reply.usage
        found = (usage.input_tokens, usage.output_tokens, usage.cached_tokens)
        assert (*found, usage.cache_write_tokens, usage.reasoning_tokens) == (*counts, 0, 0, 0)[:5]
        assert (reply.ttft_ms is not None) == bool(isinstance(body, str) and reply.output)


@pytest.mark.parametrize("name", ERRORS)
def test_errors(data, name):
    pytest.importorskip("pydantic_ai")
    assert [missing(result) for _, result in replay(data, name)] == [ERRORS[name]]
