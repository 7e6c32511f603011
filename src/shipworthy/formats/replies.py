"""Turns a loosely filled reply, or a recorded row, into exactly the types of `Reply`."""

import re
import sys
from collections.abc import Callable, Mapping
from enum import Enum
from math import inf
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.call_results import succeeded
from shipworthy.formats.calls import read_calls
from shipworthy.formats.conversation import dialogue, read_messages
from shipworthy.formats.error_forms import names_an_error
from shipworthy.formats.json import JsonError, items_of, parse_json, plain, unpacked
from shipworthy.formats.numbers import to_amount, to_count
from shipworthy.formats.retrieved import read_retrieved
from shipworthy.formats.usage import read_cost, read_usage

MAX_REPLY = 16_000_000
"""The most characters in one output."""

REPLY_FIELDS: frozenset[str] = frozenset(Reply.__struct_fields__)

_STRUCTURED = frozenset(
    ("messages", "tool_calls", "retrieved", "usage", "state", "scores", "earlier_outputs")
)
_SDKS = frozenset(
    (
        *("agents", "agno", "anthropic", "autogen_agentchat", "claude_agent_sdk", "cohere"),
        *("crewai", "dspy", "google", "groq", "haystack", "langchain", "langchain_core"),
        *("langgraph", "litellm", "llama_index", "mistralai", "ollama", "openai", "pydantic_ai"),
        *("semantic_kernel", "smolagents", "strands"),
    )
)
"""Their objects hold the answer beside prompts and history. A team's own classes are data."""
_PLAIN = (str, int, float, Mapping, list, tuple, set, frozenset, Enum)
_opens_json = re.compile(r"""[\[{]\s*["'{\[\]}]""").match


def tidy(reply: Reply, tool_error: str | None) -> Reply:
    """A tidy copy: the application may return the same objects again. Raises `FieldError`."""
    output = reply.output
    if type(output) is not str or not output.isascii() or len(output) > MAX_REPLY:
        output = _read("output", _output, output)
    latency = reply.latency_ms
    # Most replies hold an output and the time that it took, and this runs for every sample.
    if (
        None is reply.messages is reply.tool_calls is reply.retrieved is reply.usage
        and None is reply.cost_usd is reply.ttft_ms is reply.state is reply.scores
        and None is reply.model_calls is reply.retrievals is reply.external_calls is reply.retries
        and None is reply.model is reply.error
        and reply.earlier_outputs is None
        and (latency is None or (type(latency) is float and 0 <= latency < inf))
    ):
        return Reply(output, latency_ms=latency)
    clean = Reply(output)
    for field, reader in _READERS.items():
        if (value := getattr(reply, field)) is not None:
            setattr(clean, field, _read(field, reader, value))
    if reply.usage is not None:
        clean.usage = read_usage(reply.usage, clean.model)
        if clean.cost_usd is None:
            clean.cost_usd = read_cost(reply.usage)
    if clean.messages is not None:
        _complete_from_messages(clean, clean.messages)
    for call in clean.tool_calls or ():
        call.ok = succeeded(call, tool_error)
    return clean


def reply_from(row: Mapping[str, Any], tool_error: str | None) -> Reply:
    """A tidy reply from the keys of a row that are reply fields. A text cell may hold JSON."""
    reply = Reply()
    for field, value in row.items():
        if field in REPLY_FIELDS:
            if field in _STRUCTURED and isinstance(value, str):
                value = _read(field, _cell, value)
            setattr(reply, field, value)
    if not reply.output and "output" in row and reply.output in (None, ""):
        reply.output = None if reply.messages else ""  # the answer is in the messages, or is blank
    if row.get("tool_calls") is UNSET:  # its messages are only text, and say nothing of calls
        return replace(tidy(replace(reply, tool_calls=[]), tool_error), tool_calls=None)
    return tidy(reply, tool_error)


def too_large() -> Unavailable:
    advice = f"A reply is over the limit of {MAX_REPLY:,} characters or bytes. Return less."
    return Unavailable(reason="reply_too_large", advice=advice)


def _complete_from_messages(reply: Reply, messages: list[Any]) -> None:
    said = dialogue(messages)
    # A given output stands for the last message, which may be a draft that nobody saw.
    if reply.output is not None and said and said[-1][0] == "assistant":
        said.pop()
    if reply.tool_calls is None or reply.output is None:
        conversation = read_messages(messages)
        if reply.tool_calls is None:
            reply.tool_calls = conversation.tool_calls
        if reply.output is None:
            reply.output = _output(conversation.text)
    if reply.earlier_outputs is None:
        earlier = [text for role, text in said if role == "assistant" and text != reply.output]
        reply.earlier_outputs = earlier or None


def _read(field: str, reader: Callable[[Any], Any], value: Any) -> Any:
    try:
        return reader(value)
    except ValueError as error:
        raise FieldError(field, str(error)) from None


def _cell(text: str) -> Any:
    if not (stripped := text.strip()):
        return None
    try:
        parsed = parse_json(stripped)
    except JsonError:
        if isinstance(parsed := unpacked(text), str) and _opens_json(stripped):
            raise
    return parsed if parsed is None or isinstance(parsed, list | dict) else text


def _output(output: Any) -> Any:
    if isinstance(output, bytes):
        output = output.decode(errors="replace")
    for item in output if isinstance(output, list | tuple) else (output,):
        if not _is_data(item):
            example = "`fields: {output: NAME}`"
            kind = type(item).__name__
            raise ValueError(f"is a `{kind}` object. Say where it holds the answer: {example}")
    output = plain(output)
    if len(output if isinstance(output, str) else to_json(output)) > MAX_REPLY:
        raise too_large()
    return output


def _is_data(value: Any) -> bool:
    if value is None or isinstance(value, _PLAIN):
        return True
    if (package := type(value).__module__.partition(".")[0]) in _SDKS:
        return False
    if package in sys.stdlib_module_names:  # a date, a path or a UUID has a text of its own
        has_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
        return has_text and not isinstance(value, BaseException)
    marks = ("model_dump", "tolist", "__dataclass_fields__", "__struct_fields__", "__attrs_attrs__")
    return any(hasattr(value, mark) for mark in marks)


def _messages(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("must be a list of messages")
    return plain(items_of(value))


def _scores(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("must map names to scores")
    return {
        plain(str(name)): score if isinstance(score, float) else plain(score)  # NaN stays
        for name, score in value.items()
    }


def _label(value: Any) -> str | None:
    return plain(to_text(value)).strip() or None


def _error(value: Any) -> str | None:
    if isinstance(value, BaseException):
        value = repr(value)
    return _label(value) if names_an_error(value) else None


_READERS: dict[str, Callable[[Any], Any]] = {
    "messages": _messages,
    "tool_calls": read_calls,
    "retrieved": read_retrieved,
    "state": plain,
    "earlier_outputs": lambda outputs: plain(items_of(outputs)),
    "scores": _scores,
    "model": _label,
    "error": _error,
    **dict.fromkeys(("cost_usd", "latency_ms", "ttft_ms"), to_amount),
    **dict.fromkeys(("model_calls", "retrievals", "external_calls", "retries"), to_count),
}
