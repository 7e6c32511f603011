"""Token counts and their cost, in the spelling of any provider or framework."""

import re
from math import inf
from typing import Any

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Usage
from shipworthy.formats.numbers import to_count
from shipworthy.formats.paths import KEYED, pick


def _spelled(*names: str) -> tuple[str, ...]:
    """Each name as it is, and in camel case."""
    camel = (re.sub(r"_(.)", lambda found: found[1].upper(), name) for name in names)
    return tuple(dict.fromkeys((*names, *camel)))


_WRAPPERS = _spelled("usage", "usage_metadata", "token_usage")
_PROMPT = _spelled("prompt_tokens", "prompt_token_count", "prompt_eval_count")
_INPUT = (*_PROMPT, *_spelled("input_tokens"))
_OUTPUT = _spelled("completion_tokens", "output_tokens", "candidates_token_count", "eval_count")
_TOTAL = _spelled("total_tokens", "total_token_count")
_INPUT_DETAILS = _spelled("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUT_DETAILS = _spelled(
    "completion_tokens_details", "output_tokens_details", "output_token_details"
)
_CACHED = _spelled(
    *("cached_tokens", "cache_read", "cache_read_tokens", "prompt_cache_hit_tokens"),
    *("cached_input_tokens", "cached_prompt_tokens", "num_cached_tokens"),
    "cached_content_token_count",
)
_WRITTEN = _spelled("cache_write_tokens", "cache_creation_tokens")
_REASONING = _spelled("reasoning_tokens", "thinking_tokens", "reasoning_output_tokens")
# Anthropic and Bedrock leave the cache out of the input; Gemini its thoughts and tools' prompts.
_CACHED_APART = _spelled("cache_read_input_tokens")
_WRITTEN_APART = _spelled("cache_creation_input_tokens", "cache_write_input_tokens")
_REASONING_APART = _spelled("thoughts_token_count")
_INPUT_APART = _spelled("tool_use_prompt_token_count")


def read_usage(given: Any, model: str | None) -> list[Usage] | None:
    """One `Usage` for each that is given. `model` stands in where one names no model."""
    if isinstance(given, KEYED) and not given:
        return None
    return [_usage(item, name or model) for name, item in _items(given)]


def read_cost(given: Any) -> float | None:
    """The US dollars that a gateway such as OpenRouter billed, if it says so for every call."""
    costs = [_cost(item) for _, item in _items(given)]
    return sum(filter(None, costs), 0.0) if costs and None not in costs else None


def reconciled(usage: Usage, total: int | None) -> Usage:
    """Add to the input and the output what a provider counted apart from them, or only in all."""
    inputs, outputs, reasoning = usage.input_tokens, usage.output_tokens, usage.reasoning_tokens
    if inputs is None:
        return usage
    if not total or total < inputs:
        if outputs is not None and reasoning > outputs:
            usage.output_tokens = outputs + reasoning
        return usage
    cache = usage.cached_tokens + usage.cache_write_tokens
    rest = max(total - inputs - (outputs or 0), 0)
    if rest == cache != reasoning or rest >= cache > inputs:
        usage.input_tokens, rest = inputs + cache, rest - cache
    usage.output_tokens = (outputs or 0) + rest
    if outputs is not None:
        usage.reasoning_tokens = max(reasoning, rest)
    return usage


def _items(given: Any) -> list[tuple[str | None, Any]]:
    """Each call's counts, with its model if they are listed by model, as LangChain's are."""
    if isinstance(given, list | tuple):
        return [(None, item) for item in given]
    if isinstance(given, KEYED) and all(isinstance(item, KEYED) for item in given.values()):
        return [(None if name in _WRAPPERS else str(name), item) for name, item in given.items()]
    return [(None, given)]


def _usage(item: Any, model: str | None) -> Usage:
    if not any(_has(item, name) for name in (*_INPUT, *_OUTPUT, *_TOTAL)):
        raise FieldError("usage", "needs `input_tokens` and `output_tokens`")
    inputs, outputs = _count(item, *_INPUT), _count(item, *_OUTPUT)
    details = pick(item, *_INPUT_DETAILS)
    cached = _count(details, *_CACHED, *_CACHED_APART) or _count(item, *_CACHED)
    written = _count(details, *_WRITTEN, *_WRITTEN_APART, "cache_creation")
    written = written or _count(item, *_WRITTEN)
    read_apart = _count(item, *_CACHED_APART) or 0
    written_apart = _count(item, *_WRITTEN_APART) or 0
    if inputs is not None:
        inputs += _count(item, *_INPUT_APART) or 0
        if pick(item, *_PROMPT) is None:  # a gateway that renames the input has added the cache
            inputs += read_apart + written_apart
    reasoning = _count(pick(item, *_OUTPUT_DETAILS), *_REASONING, "reasoning")
    total = _count(item, *_TOTAL)
    if (thoughts := _count(item, *_REASONING_APART)) and not total:
        outputs = (outputs or 0) + thoughts
    name = pick(item, "model") or model
    usage = Usage(
        input_tokens=inputs,
        output_tokens=outputs,
        cached_tokens=cached or read_apart,
        cache_write_tokens=written or written_apart,
        reasoning_tokens=reasoning or thoughts or _count(item, *_REASONING) or 0,
        model=str(name) if name else None,
    )
    inputs = reconciled(usage, total).input_tokens
    if inputs is not None and usage.cached_tokens + usage.cache_write_tokens > inputs:
        raise FieldError("usage", "has more cached tokens than `input_tokens`, which includes them")
    return usage


def _cost(item: Any) -> float | None:
    cost = pick(item, "cost")
    parts = [pick(cost, "total_cost") if isinstance(cost, KEYED) else cost]
    if pick(item, "is_byok"):  # `cost` is then only OpenRouter's fee
        parts.append(pick(pick(item, "cost_details"), "upstream_inference_cost"))
    billed = all(type(part) in (int, float) and 0 <= part < inf for part in parts)
    return float(sum(parts)) if billed else None


def _has(item: Any, name: str) -> bool:
    return name in item if isinstance(item, KEYED) else hasattr(item, name)


def _count(item: Any, *names: str) -> int | None:
    if item is None or (count := pick(item, *names)) is None:
        return None
    try:
        return to_count(count)
    except ValueError as error:
        raise FieldError("usage", f"a token count {error}") from None
