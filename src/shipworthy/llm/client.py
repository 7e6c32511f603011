"""What every model client is given, and how each turns an answer into a `Reply`."""

import time
from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol, TypeAlias

from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.calls import read_arguments
from shipworthy.formats.reasoning import without_reasoning

Message: TypeAlias = dict[str, Any]
"""A chat message in OpenAI's form."""


class Settings(NamedTuple):
    provider: str
    name: str
    base_url: str | None
    api_key: str | None
    """None leaves an SDK to find one in the environment. Empty means that none may be sent."""
    headers: dict[str, str]
    params: dict[str, Any]
    stream: bool
    tools: list[dict[str, Any]]
    """Each has a `name`, and may have a `description`, `parameters` and `strict`."""


class Client(Protocol):
    async def complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Reply:
        """Make one attempt, raising `Unavailable`. The reply has exactly one `usage`."""


class CutReply(Reply):
    """A reply that stopped at the token limit."""


class Arrivals:
    """When the pieces of a streamed text came, since only its end shows which were reasoning."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._length = 0
        self._times: list[tuple[int, float]] = []

    def add(self, piece: str) -> None:
        self._length += len(piece)
        self._times.append((self._length, time.perf_counter()))

    def reply(self, text: str, *, cut: bool) -> Reply:
        """The answer in the whole text, and the time to its first piece."""
        answer, begins = without_reasoning(text)
        times = ((at - self._started) * 1000 for length, at in self._times if length > begins)
        return (CutReply if cut else Reply)(answer, ttft_ms=next(times, None) if answer else None)


def requested_calls(calls: Iterable[tuple[str, Any]]) -> list[ToolCall]:
    """Names and arguments from one message: the calls start together, and nobody runs them."""
    return [ToolCall(name, read_arguments(raw or {}), ok=None, started=0) for name, raw in calls]
