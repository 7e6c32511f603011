"""An application that is a Python function."""

import asyncio
import copy
import inspect
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import ApplicationError, FieldError, Unavailable
from shipworthy.core.options import doc
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.answers import AnswerReader
from shipworthy.formats.events import is_aside, is_error_event
from shipworthy.formats.folder import Folder
from shipworthy.formats.paths import pick
from shipworthy.formats.replies import MAX_REPLY, too_large
from shipworthy.targets import usercode
from shipworthy.targets.base import Target
from shipworthy.targets.blame import blame
from shipworthy.targets.literals import screened
from shipworthy.targets.session import Session
from shipworthy.targets.threads import on_thread

_SIZE_OF_AN_OBJECT = 100
"""What a yielded object counts towards the size limit, so that an endless stream ends."""


class PythonTarget(Target, kw_only=True):
    """A sync or async function, called with `input`, and with `context=` if it takes that.

    It returns the output, a `shipworthy.Reply` or whatever `fields` reads, or yields pieces.
    """

    key = "python"

    python: Annotated[str, doc("`module:function`. The contract's folder is importable.")]

    def prepare(self, folder: Folder) -> None:
        folder.code(self.python, "python")
        self._root = folder.root

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        self._function = session.importer.load(self.python, self._root)
        parameters = usercode.parameters(self._function)
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        self._takes_context = takes_any or "context" in list(parameters)[1:]
        first = next(iter(parameters.values()), None)
        self._by_name = bool(first and first.kind is first.KEYWORD_ONLY and first.name == "input")
        if parameters:
            arguments, keywords = self._arguments(Request(None))
            try:
                inspect.signature(self._function).bind(*arguments, **keywords)
            except TypeError as error:
                advice = f"`{self.python}` must take `input`, and may take `context`: {error}."
                raise Unavailable(reason="bad_signature", advice=advice, permanent=True) from None
        yield

    def _arguments(self, request: Request) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Copies, so that an application cannot edit the case that checks and repeats read."""
        given = copy.deepcopy(request.input)
        keywords = {"context": copy.deepcopy(request.context)} if self._takes_context else {}
        return ((), {"input": given, **keywords}) if self._by_name else ((given,), keywords)

    async def call(self, request: Request) -> Reply:
        arguments, keywords = self._arguments(request)
        call = _Call(partial(self._function, *arguments, **keywords))
        try:
            await call.collect()
        except KeyboardInterrupt:
            raise
        except Unavailable as error:
            raise screened(error) from None
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            raise blame(error) from None
        return call.reply(self.reader)


class _Call:
    """One call, timed where it runs so that our own queueing stays out of its latency."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self.start = start
        self.is_async = inspect.iscoroutinefunction(start) or inspect.isasyncgenfunction(start)
        self.result: Any = None
        self.pieces: list[tuple[float, Any]] | None = None
        """What a stream yielded, each with its time."""
        self.size, self.latency_ms = 0, 0.0

    async def collect(self) -> None:
        rest = self.begin() if self.is_async else await on_thread(self.begin)
        if inspect.isawaitable(rest):
            rest = self.take(await rest)
        if isinstance(rest, AsyncIterator):
            pieces = [self.timed(piece) async for piece in rest]
            self.pieces, self.latency_ms = pieces, self.elapsed_ms()

    def begin(self) -> Any:
        self.started = time.perf_counter()
        return self.take(self.start())

    def take(self, result: Any) -> Any:
        """Keep a finished result, or hand back one that needs the event loop."""
        if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
            return result
        if isinstance(result, Iterator):
            self.pieces = [self.timed(piece) for piece in result]
        else:
            self.result = result
        self.latency_ms = self.elapsed_ms()
        return None

    def timed(self, piece: Any) -> tuple[float, Any]:
        self.size += len(piece) if isinstance(piece, str | bytes) else _SIZE_OF_AN_OBJECT
        if self.size > MAX_REPLY:
            raise too_large()
        return self.elapsed_ms(), piece

    def reply(self, reader: AnswerReader) -> Reply:
        reply = reader.reply(self.result) if self.pieces is None else _joined(self.pieces, reader)
        if reply.latency_ms is None:
            reply.latency_ms = self.latency_ms
        return reply

    def elapsed_ms(self) -> float:
        return (time.perf_counter() - self.started) * 1000


def _joined(pieces: list[tuple[float, Any]], reader: AnswerReader) -> Reply:
    reply, texts = Reply(), list[tuple[float, str]]()
    for at, piece in pieces:
        if isinstance(piece, Reply):  # a stream may close with what else it observed
            reply = copy.copy(piece)
        elif text := _text_in(piece, reader):
            texts.append((at, text))
    if reply.output is None:
        reply.output = "".join(text for _, text in texts)
    if reply.ttft_ms is None and texts:
        reply.ttft_ms = texts[0][0]
    return reply


def _text_in(piece: Any, reader: AnswerReader) -> str:
    if isinstance(piece, bytes):
        return piece.decode(errors="replace")
    if isinstance(piece, str | int | float | None):
        return to_text(piece)
    if is_error_event(piece):
        raise ApplicationError(to_text(piece)[:2000], reason="error_event")
    if "output" not in reader.fields and pick(piece, "output") is None:
        raise FieldError("output", "is streamed as objects. Name their text: `fields: {output: X}`")
    return "" if is_aside(piece) else to_text(reader.found_in(piece).get("output"))
