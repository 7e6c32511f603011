"""Turns a loosely filled reply, or a recorded row, into exactly the types of `Reply`."""

import re
from collections.abc import Callable, Mapping
from math import inf
from typing import Any

from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.calls import read_calls
from shipworthy.formats.conversation import read_messages
from shipworthy.formats.json import JsonError, items_of, parse_json, plain
from shipworthy.formats.numbers import to_amount, to_count
from shipworthy.formats.patterns import compile_pattern, search
from shipworthy.formats.retrieved import read_retrieved
from shipworthy.formats.usage import read_usage

MAX_REPLY = 16_000_000
"""The most characters in one output."""

TOOL_ERROR = r"^(Error|Exception):|^Traceback \(most recent"
"""How a failed tool's result usually begins. OpenAI's messages have no flag for it."""

REPLY_FIELDS: frozenset[str] = frozenset(Reply.__struct_fields__)

_STRUCTURED = frozenset(("messages", "tool_calls", "retrieved", "usage", "state", "scores"))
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
        and (latency is None or (type(latency) is float and 0 <= latency < inf))
    ):
        return Reply(output, latency_ms=latency)
    clean = Reply(output)
    for field, reader in _READERS.items():
        if (value := getattr(reply, field)) is not None:
            setattr(clean, field, _read(field, reader, value))
    if reply.usage is not None:
        clean.usage = read_usage(reply.usage, clean.model)
    if clean.messages is not None and (clean.tool_calls is None or output is None):
        conversation = read_messages(clean.messages)
        if clean.tool_calls is None:
            clean.tool_calls = conversation.tool_calls
        if output is None:
            clean.output = _output(conversation.text)
    if clean.tool_calls and tool_error != "":
        pattern = compile_pattern(tool_error or TOOL_ERROR)
        for call in clean.tool_calls:
            if call.ok and call.result is not None and search(pattern, to_text(call.result)):
                call.ok = False
    return clean


def reply_from(row: Mapping[str, Any], tool_error: str | None) -> Reply:
    """A tidy reply from the keys of a row that are reply fields. A text cell may hold JSON."""
    reply = Reply()
    for field, value in row.items():
        if field in REPLY_FIELDS:
            if field in _STRUCTURED and isinstance(value, str):
                value = _read(field, _cell, value)
            setattr(reply, field, value)
    if reply.output == "" and reply.messages:
        reply.output = None  # the column is empty because the answer is in the messages
    return tidy(reply, tool_error)


def too_large() -> Unavailable:
    advice = f"A reply is over the limit of {MAX_REPLY:,} characters or bytes. Return less."
    return Unavailable(reason="reply_too_large", advice=advice)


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
        if _opens_json(stripped):
            raise
        return text
    return parsed if parsed is None or isinstance(parsed, list | dict) else text


def _output(output: Any) -> Any:
    if isinstance(output, bytes):
        output = output.decode(errors="replace")
    output = plain(output)
    if len(output if isinstance(output, str) else to_json(output)) > MAX_REPLY:
        raise too_large()
    return output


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
    text = _label(value or None)
    return None if text is None or text.lower() == "false" else text


_READERS: dict[str, Callable[[Any], Any]] = {
    "messages": _messages,
    "tool_calls": read_calls,
    "retrieved": read_retrieved,
    "state": plain,
    "scores": _scores,
    "model": _label,
    "error": _error,
    **dict.fromkeys(("cost_usd", "latency_ms", "ttft_ms"), to_amount),
    **dict.fromkeys(("model_calls", "retrievals", "external_calls", "retries"), to_count),
}
