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
from shipworthy.core.errors import Unavailable
from shipworthy.core.options import doc
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.folder import Folder
from shipworthy.formats.replies import MAX_REPLY, too_large
from shipworthy.targets import usercode
from shipworthy.targets.base import Target
from shipworthy.targets.blame import blame
from shipworthy.targets.session import Session
from shipworthy.targets.threads import on_thread


class PythonTarget(Target, kw_only=True):
    """A sync or async function, called with `input`, and with `context=` if it takes that.

    It returns the output or a `shipworthy.Reply`, or yields text to stream.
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
            return await call.collect()
        except (Unavailable, KeyboardInterrupt):
            raise
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            raise blame(error) from None


class _Call:
    """One call, timed where it runs so that our own queueing stays out of its latency."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self.start = start
        self.is_async = inspect.iscoroutinefunction(start) or inspect.isasyncgenfunction(start)
        self.reply = Reply()
        self.pieces: list[str] = []
        self.size = 0
        self.first_text_ms: float | None = None

    async def collect(self) -> Reply:
        rest = self.begin() if self.is_async else await on_thread(self.begin)
        if inspect.isawaitable(rest):
            rest = self.take(await rest)
        if isinstance(rest, AsyncIterator):
            async for piece in rest:
                self.add(piece)
            self.end_stream()
        return self.reply

    def begin(self) -> Any:
        self.started = time.perf_counter()
        return self.take(self.start())

    def take(self, result: Any) -> Any:
        """Keep a finished result, or hand back one that needs the event loop."""
        if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
            return result
        if isinstance(result, Iterator):
            for piece in result:
                self.add(piece)
            self.end_stream()
        else:
            # A function that returns nothing has answered with nothing.
            output = "" if result is None else result
            self.reply = copy.copy(result) if isinstance(result, Reply) else Reply(output)
            self.end()
        return None

    def add(self, piece: Any) -> None:
        if isinstance(piece, Reply):  # a stream may close with what else it observed
            self.reply = copy.copy(piece)
        elif text := to_text(piece):
            self.size += len(text)
            if self.size > MAX_REPLY:
                raise too_large()
            self.pieces.append(text)
            if self.first_text_ms is None:
                self.first_text_ms = self.elapsed_ms()

    def end_stream(self) -> None:
        if self.reply.output is None:
            self.reply.output = "".join(self.pieces)
        if self.reply.ttft_ms is None:
            self.reply.ttft_ms = self.first_text_ms
        self.end()

    def end(self) -> None:
        if self.reply.latency_ms is None:
            self.reply.latency_ms = self.elapsed_ms()

    def elapsed_ms(self) -> float:
        return (time.perf_counter() - self.started) * 1000
