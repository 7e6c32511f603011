"""A redacted production request that awaits review."""

from typing import Any

from msgspec import Struct


class Item(Struct, kw_only=True):
    format: int = 1
    id: str
    signals: list[str]
    content: dict[str, Any]
    """`input`, `context`, `turns`, `output`, `tool_calls`, `error`, `columns` and `origin`."""
    promoted: bool = False
