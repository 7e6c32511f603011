from decimal import Decimal
from types import SimpleNamespace

import pytest

from shipworthy.core.reply import Usage
from shipworthy.formats.usage import read_cost, read_usage

CHAT = {"prompt_tokens": 70, "completion_tokens": 8}
GEMINI = {"promptTokenCount": 70, "candidatesTokenCount": 8, "thoughtsTokenCount": 300}


@pytest.mark.parametrize(
    "given",
    [
        CHAT | {"total_tokens": 378},
        CHAT | {"total_tokens": 378, "completion_tokens_details": {"reasoning_tokens": 300}},
        CHAT | {"completion_tokens_details": {"reasoning_tokens": 300}},
        CHAT | {"completion_tokens": 308, "total_tokens": 378, "reasoning_tokens": 300},
        GEMINI,
        GEMINI | {"totalTokenCount": 378},
        GEMINI | {"promptTokenCount": 50, "toolUsePromptTokenCount": 20, "totalTokenCount": 378},
        {"usageMetadata": GEMINI},
        SimpleNamespace(prompt_token_count=70, candidates_token_count=8, thoughts_token_count=300),
        {"inputTokens": 70, "outputTokens": 8, "reasoningTokens": 300, "totalTokens": 378},
    ],
)
def test_thinking_is_output_and_counts_once(given):
    read = read_usage(given, "m")
    assert read == [Usage(70, 308, reasoning_tokens=300, model="m")]
    assert read_usage(read, None) == read


@pytest.mark.parametrize(
    "given",
    [
        CHAT | {"cached_tokens": 60, "total_tokens": 78},
        CHAT | {"num_cached_tokens": 60},
        CHAT | {"cache_read_input_tokens": 60, "total_tokens": 78},
        CHAT | {"prompt_tokens": 10, "cache_read_input_tokens": 60, "total_tokens": 78},
        CHAT | {"prompt_tokens_details": {"cache_read_input_tokens": 60}},
        {"input_tokens": 70, "output_tokens": 8, "cached_input_tokens": 60},
        {"inputTokens": 10, "outputTokens": 8, "cacheReadInputTokens": 60, "totalTokens": 78},
        {"inputTokens": 70, "outputTokens": 8, "inputTokenDetails": {"cacheReadTokens": 60}},
        {"promptTokenCount": 70, "candidatesTokenCount": 8, "cachedContentTokenCount": 60},
    ],
)
def test_the_cache_is_input_and_counts_once(given):
    assert read_usage(given, None) == [Usage(70, 8, cached_tokens=60)]


def test_what_a_total_shows_and_what_it_does_not():
    assert read_usage({"prompt_tokens": 70, "total_tokens": 78}, None) == [Usage(70, 8)]
    assert read_usage({"total_tokens": 78}, None) == [Usage()]
    assert read_usage({"prompt_tokens": 70}, None) == [Usage(70)]
    assert read_usage(CHAT | {"total_tokens": 0}, None) == [Usage(70, 8)]


def test_a_billed_cost():
    own_key = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}
    assert read_cost([{"cost": 0.5}, {"cost": {"total_cost": 1}}, own_key]) == 3.75
    assert read_cost(CHAT | {"cost": 0}) == 0
    estimate = SimpleNamespace(cost=Decimal(1))  # pydantic-ai's, which must not hide `prices`
    for unknown in ([], CHAT, [{"cost": 1}, CHAT], {"cost": -1}, {"cost": "free"}, estimate):
        assert read_cost(unknown) is None
