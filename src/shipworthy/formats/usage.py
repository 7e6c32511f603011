"""Token counts, in the spelling of any provider or framework."""

from typing import Any

from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Usage
from shipworthy.formats.numbers import to_count
from shipworthy.formats.paths import KEYED, pick

_INPUT = ("prompt_tokens", "input_tokens")
_OUTPUT = ("completion_tokens", "output_tokens")
_INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUT_DETAILS = ("completion_tokens_details", "output_tokens_details", "output_token_details")
_CACHED = ("cached_tokens", "cache_read", "cache_read_tokens", "prompt_cache_hit_tokens")
_WRITTEN = ("cache_write_tokens", "cache_creation")
_REASONING = ("reasoning_tokens", "reasoning", "thinking_tokens")


def read_usage(given: Any, model: str | None) -> list[Usage] | None:
    """One `Usage` for each that is given. `model` stands in where one names no model."""
    if isinstance(given, list | tuple):
        return [_usage(item, model) for item in given]
    if isinstance(given, KEYED):
        if not given:
            return None
        if all(isinstance(item, KEYED) for item in given.values()):  # LangChain's, by model
            return [_usage(item, str(name)) for name, item in given.items()]
    return [_usage(given, model)]


def _usage(item: Any, model: str | None) -> Usage:
    if not any(_has(item, name) for name in (*_INPUT, *_OUTPUT, "total_tokens")):
        raise FieldError("usage", "needs `input_tokens` and `output_tokens`")
    inputs, outputs = _count(item, *_INPUT), _count(item, *_OUTPUT)
    details = pick(item, *_INPUT_DETAILS)
    cached = _count(details, *_CACHED) or _count(item, *_CACHED) or 0
    written = _count(details, *_WRITTEN) or _count(item, "cache_write_tokens") or 0
    read_apart = _count(item, "cache_read_input_tokens") or 0
    written_apart = _count(item, "cache_creation_input_tokens") or 0
    # Anthropic leaves cache counts out of `input_tokens`. Gateways that copy them beside
    # `prompt_tokens` have already added them.
    if inputs is not None and pick(item, "prompt_tokens") is None:
        inputs += read_apart + written_apart
    cached, written = cached or read_apart, written or written_apart
    if inputs is not None and cached + written > inputs:
        raise FieldError("usage", "has more cached tokens than `input_tokens`, which includes them")
    reasoning = _count(pick(item, *_OUTPUT_DETAILS), *_REASONING) or _count(item, _REASONING[0])
    name = pick(item, "model") or model
    return Usage(inputs, outputs, cached, written, reasoning or 0, str(name) if name else None)


def _has(item: Any, name: str) -> bool:
    return name in item if isinstance(item, KEYED) else hasattr(item, name)


def _count(item: Any, *names: str) -> int | None:
    if item is None or (count := pick(item, *names)) is None:
        return None
    try:
        return to_count(count)
    except ValueError as error:
        raise FieldError("usage", f"a token count {error}") from None
