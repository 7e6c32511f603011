"""One tool call, in the spelling of any provider or framework."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from shipworthy.formats.json import JsonError, parse_json

_KEYED = (dict, Mapping)
_NAME = ("name", "tool", "tool_name", "toolName", "function")
_ARGUMENTS = (
    *("arguments", "args", "input", "parameters", "params", "kwargs"),
    *("tool_input", "tool_args", "input_parameters", "inputParameters", "action"),
)
_FAILED = ("error", "failed", "failure", "incomplete", "timeout", "denied", "rejected", "cancelled")


def pick(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that holds a value."""
    if isinstance(item, _KEYED):
        for name in names:
            if name in item and item[name] is not None:
                return item[name]
    elif item is not None:
        for name in names:
            if (value := getattr(item, name, None)) is not None:
                return value
    return None


def name_of(call: Any) -> str | None:
    name = pick(call, *_NAME)
    if not isinstance(name, str):
        name = pick(_body(call), "name")
    return name if isinstance(name, str) and name else None


def arguments_of(call: Any) -> Any:
    """The call's arguments, parsed if they are JSON text. Other text stays text."""
    arguments = pick(_body(call), *_ARGUMENTS)
    if isinstance(arguments, str):
        with suppress(JsonError):
            parsed = parse_json(arguments.strip() or "{}")
            return {} if parsed is None else parsed
    return arguments


def has_failed(result: Any) -> bool:
    """Whether a result carries any format's mark of failure."""
    status = pick(result, "status")
    return (
        any(pick(result, flag) for flag in ("is_error", "isError", "error"))
        or pick(result, "success") is False
        or (isinstance(status, str) and status.lower() in _FAILED)
    )


def _body(call: Any) -> Any:
    """OpenAI's chat format keeps the name and the arguments one level down."""
    body = pick(call, "function", "custom")
    return call if body is None or isinstance(body, str) else body
