"""Turns a loosely filled reply, or a recorded row, into exactly the types of `Reply`."""

import re
from collections.abc import Callable, Iterable, Mapping
from math import inf
from typing import Any

from shipworthy.core.encoding import to_json, to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.calls import arguments_of, has_failed, name_of, pick
from shipworthy.formats.json import JsonError, parse_json, plain, plain_text
from shipworthy.formats.messages import read_messages
from shipworthy.formats.numbers import to_amount, to_count, to_number
from shipworthy.formats.patterns import compile_pattern, search
from shipworthy.formats.usage import read_usage

MAX_REPLY = 16_000_000
"""The most characters in one output."""

REPLY_FIELDS: frozenset[str] = frozenset(Reply.__struct_fields__)

_STRUCTURED = frozenset(("messages", "tool_calls", "retrieved", "usage", "state", "scores"))
_DOCUMENT_IDS = ("id", "doc_id", "document_id", "chunk_id", "id_")
_DOCUMENT_TEXTS = ("text", "page_content", "content", "snippet", "body")
_opens_json = re.compile(r"""[\[{]\s*["'{\[\]}]""").match
_is_name_list = re.compile(r"[\w.-]+(\s*[,;|\n]\s*[\w.-]+)*").fullmatch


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
    if tool_error:
        pattern = compile_pattern(tool_error)
        for call in clean.tool_calls or ():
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
    advice = f"An output is over the limit of {MAX_REPLY:,} characters. Return less."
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
    if output is None:
        return None
    if isinstance(output, bytes):
        output = output.decode(errors="replace")
    if len(output if isinstance(output, str) else to_json(output := plain(output))) > MAX_REPLY:
        raise too_large()
    return plain_text(output) if type(output) is str else plain(output)


def _items(value: Any) -> list[Any]:
    """One item stands for a list of one. Pydantic models can be iterated, but are one item."""
    one = isinstance(value, str | bytes | Mapping) or hasattr(value, "model_dump")
    return list(value) if isinstance(value, Iterable) and not one else [value]


def _messages(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("must be a list of messages")
    return plain(_items(value))


def _tool_calls(value: Any) -> list[ToolCall]:
    if isinstance(value, str):
        if not _is_name_list(value.strip()):
            raise ValueError("must be a list of calls, or tool names with commas between them")
        value = re.findall(r"[\w.-]+", value)
    calls = []
    for number, item in enumerate(_items(value), 1):
        try:
            calls.append(_tool_call(item))
        except ValueError as error:
            raise ValueError(f"call {number} {error}") from None
    return calls


def _tool_call(item: Any) -> ToolCall:
    if isinstance(item, str):
        item = {"name": item}
    if (name := name_of(item)) is None:
        raise ValueError("has no `name`")
    result = pick(item, "result", "output", "response")
    call = ToolCall(plain(name), plain(arguments_of(item)), plain(result))
    stated = item.get("ok", True) if isinstance(item, Mapping) else getattr(item, "ok", True)
    if stated not in (True, False, None):
        raise ValueError("has an `ok` that is not true, false or null")
    call.ok = False if has_failed(item) else None if stated is None else bool(stated)
    try:
        call.turn = to_count(pick(item, "turn")) or 0
        call.started, call.finished = _time(pick(item, "started")), _time(pick(item, "finished"))
    except ValueError as error:
        raise ValueError(f"has a `turn`, `started` or `finished` that {error}") from None
    return call


def _time(value: Any) -> float | None:
    if hasattr(value, "timestamp"):
        value = value.timestamp()
    return None if value is None else to_number(value)


def _retrieved(value: Any) -> list[Any]:
    return [_document(item) for item in _items(value)]


def _document(item: Any) -> Any:
    match item:
        case [document, score] if not isinstance(score, str):  # a vector store's scored hit
            found = _document(document)
            return {"score": plain(score), **found} if isinstance(found, dict) else found
    if hasattr(item, "__dict__") and not isinstance(item, str | int | Mapping):
        item = item.model_dump() if hasattr(item, "model_dump") else vars(item) or item
    document = plain(item)
    if document is None or isinstance(document, list | bool):
        raise ValueError("must list texts, ids, or documents with `id` and `text`")
    if not isinstance(document, dict):
        return document
    name = pick(document, *_DOCUMENT_IDS)
    if name is None:
        name = pick(document.get("metadata"), *_DOCUMENT_IDS, "source")
    text = pick(document, *_DOCUMENT_TEXTS)
    known = {"id": name, "text": None if text is None else to_text(text)}
    others = {key: value for key, value in document.items() if key not in known}
    return {key: value for key, value in known.items() if value is not None} | others


def _scores(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("must map names to scores")
    return {
        plain_text(str(name)): score if isinstance(score, float) else plain(score)  # NaN stays
        for name, score in value.items()
    }


def _label(value: Any) -> str | None:
    return plain_text(to_text(value)).strip() or None


def _error(value: Any) -> str | None:
    if isinstance(value, BaseException):
        value = repr(value)
    text = _label(value or None)
    return None if text is None or text.lower() == "false" else text


_READERS: dict[str, Callable[[Any], Any]] = {
    "messages": _messages,
    "tool_calls": _tool_calls,
    "retrieved": _retrieved,
    "state": plain,
    "scores": _scores,
    "model": _label,
    "error": _error,
    **dict.fromkeys(("cost_usd", "latency_ms", "ttft_ms"), to_amount),
    **dict.fromkeys(("model_calls", "retrievals", "external_calls", "retries"), to_count),
}
