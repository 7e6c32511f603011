"""A span, and what every way of writing one down has in common."""

import re
from base64 import b64decode
from typing import Annotated, Any

from msgspec import Meta, Struct

from shipworthy.formats.paths import pick

Attributes = dict[str, Any]
Id = str | int | None
Nanoseconds = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_BASE64_ID = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)
_broke_off = re.compile(r"(?i)\b(error|failed|cancell?ed|abort(ed)?)\b").search


class Event(Struct):
    """A span's event, or a log record that names its span."""

    name: str
    attributes: Attributes
    trace: str = ""
    span: str = ""


class Span(Struct, eq=False):
    trace: str
    id: str
    parent: str
    name: str
    start: float
    end: float
    """Both in seconds since 1970."""
    error: str | None
    ok: bool
    """Its status says so. Most spans have none."""
    attributes: Attributes
    events: list[Event]
    service: Any


class Pair(Struct):
    key: str
    value: Any = None


def hex_id(value: Id, digits: int) -> str:
    """Lower-case hex, whether written so, as a number or in base64. No id is the empty text."""
    if isinstance(value, int):
        value = f"{value:0{digits}x}"
    elif value and _BASE64_ID.fullmatch(value):
        value = b64decode(value.replace("-", "+").replace("_", "/")).hex()
    text = (value or "").lower().removeprefix("0x")
    return text if text.strip("0") else ""


def error_of(code: object, message: object, attributes: Attributes) -> str | None:
    if code == 2 or str(code).upper().endswith("ERROR") or attributes.get("error.type"):
        return str(message or attributes.get("error.type") or "error")
    if _broke_off(str(pick(attributes, "gen_ai.response.finish_reasons", "llm.finish_reason"))):
        return "error"
    return None


def is_ok(code: object) -> bool:
    return code == 1 or str(code).upper().endswith("OK")


def log_event(name: str | None, attributes: Attributes, body: Any, trace: Id, span: Id) -> Event:
    name = name or str(attributes.get("event.name", ""))
    body = body if isinstance(body, dict) else {}
    return Event(name, attributes | body, hex_id(trace, 32), hex_id(span, 16))
