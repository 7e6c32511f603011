"""Tool calls, in the spelling of any provider or framework."""

import re
from contextlib import suppress
from typing import Any

from shipworthy.core.reply import ToolCall
from shipworthy.formats.error_forms import FAILED, names_an_error
from shipworthy.formats.json import JsonError, items_of, parse_json, plain
from shipworthy.formats.numbers import to_count, to_number
from shipworthy.formats.paths import pick

_NAME = ("name", "tool", "tool_name", "toolName", "function")
_ARGUMENTS = (
    *("arguments", "args", "input", "parameters", "params", "kwargs"),
    *("tool_input", "tool_args", "input_parameters", "inputParameters", "action"),
)
_ERROR_FLAGS = ("is_error", "isError", "error")
_FAILED = FAILED | {
    "denied",
    "rejected",
    "incomplete",
    "cancelled",
    "interrupted",
    "retried",
    "skipped",
}
_is_name_list = re.compile(r"[\w.-]+(\s*[,;|\n]\s*[\w.-]+)*").fullmatch


def read_calls(value: Any) -> list[ToolCall]:
    """A reply's `tool_calls`, which may be mere names. Raises `ValueError`."""
    if isinstance(value, str):
        if not _is_name_list(value.strip()):
            raise ValueError("must be a list of calls, or tool names with commas between them")
        value = re.findall(r"[\w.-]+", value)
    calls = []
    for number, item in enumerate(items_of(value), 1):
        try:
            calls.append(_call(item))
        except ValueError as error:
            raise ValueError(f"call {number} {error}") from None
    return calls


def name_of(call: Any) -> str | None:
    name = pick(call, *_NAME)
    if not isinstance(name, str):
        name = pick(_body(call), "name")
    return name if isinstance(name, str) and name else None


def arguments_of(call: Any) -> Any:
    return read_arguments(pick(_body(call), *_ARGUMENTS))


def read_arguments(given: Any) -> Any:
    """A call's arguments, parsed if they are JSON text. Other text stays text, for checks."""
    if isinstance(given, str):
        with suppress(JsonError):
            parsed = parse_json(given.strip() or "{}")
            return {} if parsed is None else parsed
    return given


def has_failed(record: Any) -> bool:
    """Whether the record of a call or of its result carries any format's mark of failure."""
    if pick(record, *_ERROR_FLAGS, "success", "status", "outcome") is None:
        return False  # most carry none, and this runs for every call
    return (
        any(names_an_error(pick(record, flag)) for flag in _ERROR_FLAGS)
        or pick(record, "success") is False
        or str(pick(record, "status", "outcome")).lower() in _FAILED
    )


def _call(item: Any) -> ToolCall:
    if isinstance(item, str):
        item = {"name": item}
    if (name := name_of(item)) is None:
        raise ValueError("has no `name`")
    if (ok := pick(item, "ok")) not in (True, False, None):
        raise ValueError("has an `ok` that is not true, false or null")
    result = pick(item, "result", "output", "response")
    call = ToolCall(plain(name), plain(arguments_of(item)), plain(result))
    if isinstance(result, BaseException):
        call.result, ok = repr(result), False
    call.ok = False if has_failed(item) else None if ok is None else bool(ok)
    if pick(item, "turn", "started", "finished") is not None:
        _place_in_time(call, item)
    return call


def _place_in_time(call: ToolCall, item: Any) -> None:
    try:
        call.turn = to_count(pick(item, "turn")) or 0
        call.started, call.finished = _time(pick(item, "started")), _time(pick(item, "finished"))
    except ValueError as error:
        raise ValueError(f"has a `turn`, `started` or `finished` that {error}") from None


def _time(value: Any) -> float | None:
    if hasattr(value, "timestamp"):
        value = value.timestamp()
    return None if value is None else to_number(value)


def _body(call: Any) -> Any:
    """OpenAI's chat format keeps the name and the arguments one level down."""
    body = pick(call, "function", "custom")
    return call if body is None or isinstance(body, str) else body
