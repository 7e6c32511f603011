"""What every model client is given, and how each turns an answer into a `Reply`."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypeAlias

from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.calls import read_arguments

Message: TypeAlias = dict[str, Any]
"""A chat message in OpenAI's form."""


class Settings(NamedTuple):
    provider: str
    name: str
    base_url: str | None
    api_key: str | None
    headers: dict[str, str]
    params: dict[str, Any]
    stream: bool
    tools: list[dict[str, Any]]
    """Each has a `name`, and may have a `description`, `parameters` and `strict`."""


class Client(Protocol):
    async def complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Reply:
        """Make one attempt, raising `Unavailable`. The reply has exactly one `usage`."""


def requested_calls(calls: Iterable[tuple[str, Any]]) -> list[ToolCall]:
    """Names and arguments from one message: the calls start together, and nobody runs them."""
    return [ToolCall(name, read_arguments(raw or {}), ok=None, started=0) for name, raw in calls]
