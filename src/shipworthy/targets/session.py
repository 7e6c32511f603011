"""The one way in which a run calls a target, so that every call is bounded, retried and priced."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from copy import copy
from typing import Any, Protocol, Self, TypeVar

from shipworthy.core.encoding import digest
from shipworthy.core.errors import ApplicationError, FieldError, Unavailable
from shipworthy.core.reply import Reply, Request
from shipworthy.core.spend import Limits, Spend
from shipworthy.formats.replies import tidy
from shipworthy.llm.client import CutReply
from shipworthy.llm.failures import RATE_LIMITED
from shipworthy.llm.prices import Prices
from shipworthy.targets.base import Target
from shipworthy.targets.caps import Caps, capped
from shipworthy.targets.usercode import Importer

T = TypeVar("T")

ATTEMPTS = 12
"""The most tries of a call that meets errors, while other calls to the target get through."""
ATTEMPTS_WHEN_DOWN = 4
FIRST_PAUSE = 0.5
DOUBLINGS = 4
PAUSES_WHEN_BUSY = 15
"""Pauses in a row after which a target that says to come back is no longer believed. They add up
to a minute and a half, which outlasts a per-minute limit."""
LONGEST_RETRY_AFTER = 120.0
FAILURES_BEFORE_GIVING_UP = 10
"""Calls in a row that a target may leave unanswered before the run stops asking it."""
HANGS_BEFORE_GIVING_UP = 50
"""The same for an application's time-outs, which are evidence and may be a few cases' own."""


class Cache(Protocol):
    def get(self, key: str) -> Any: ...
    def put(self, key: str, output: Any) -> None: ...


class _Line:
    """What the session knows about one target."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.identity = digest((target.identity(), target.code))
        self.opening = asyncio.Lock()
        self.is_open = False
        self.dead: Unavailable | None = None
        self.quiet_until = 0.0
        self.answers = 0
        self.failures_in_a_row = 0
        self.pauses = 0
        """How often all calls have waited since the target last took one."""
        self.waited = 0.0

    @property
    def has_patience(self) -> bool:
        return self.pauses < PAUSES_WHEN_BUSY and self.waited < 2 * LONGEST_RETRY_AFTER

    def note_busy(self, retry_after: float, pauses_before: int) -> None:
        """The limit is the server's, so every call waits. Calls sent together count once."""
        pause = max(retry_after, _pause(self.pauses))
        self.quiet_until = max(self.quiet_until, time.monotonic() + pause)
        if self.pauses == pauses_before:
            self.pauses, self.waited = self.pauses + 1, self.waited + pause

    def note_taken(self) -> None:
        self.pauses, self.waited = 0, 0.0

    def take_turn(self) -> None:
        """While a target stays busy, one call at a time asks: refused calls may count as well."""
        if self.pauses > 1 and self.has_patience:
            self.quiet_until = time.monotonic() + _pause(self.pauses)

    def note_silence(self, error: Unavailable, limit: int) -> None:
        """Count a call during which the target answered nobody."""
        self.failures_in_a_row += 1
        if self.failures_in_a_row >= limit:
            self.dead = error


def _pause(earlier: int) -> float:
    return FIRST_PAUSE * 2.0 ** min(earlier, DOUBLINGS)


class Session:
    def __init__(
        self,
        *,
        timeout: float = 120,
        limits: Limits | None = None,
        prices: Prices | None = None,
        cache: Cache | None = None,
    ) -> None:
        limits = limits or Limits()
        self.timeout = timeout
        self.importer = Importer(limits.time)
        self.prices = prices or Prices({})
        self.application, self.evaluation = Spend(), Spend()
        self.advice: Counter[str] = Counter()
        """Public sentences about what went wrong, with how often."""
        self._caps = Caps(limits, self.application, self.evaluation)
        self._cache = cache
        self._lines: dict[int, _Line] = {}
        self._opened = AsyncExitStack()
        self._pricing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opened.aclose()

    async def serve(self, target: Target, request: Request) -> Reply:
        """Call the application. Its replies are never cached."""
        return await self._call(self._line(target), request, self.application)

    async def consult(self, target: Target, request: Request) -> Reply:
        """Call a target on a check's behalf. Its failures are never the application's."""
        try:
            return await self._call(self._line(target), request, self.evaluation)
        except ApplicationError as error:
            raise Unavailable(str(error), reason=f"grader_{error.reason}") from None

    async def ask(
        self, judge: Target, request: Request, read: Callable[[Any], T], repeat: int
    ) -> T:
        """Consult a judge and `read` its output, which is cached only if `read` accepts it."""
        if self._cache is None:
            return read((await self.consult(judge, request)).output)
        asked = (request.input, request.context, request.schema)
        key = digest((self._line(judge).identity, asked, repeat))
        if (output := self._cache.get(key)) is not None:
            self.evaluation.cached += 1
            return read(output)
        output = (await self.consult(judge, request)).output
        verdict = read(output)
        self._cache.put(key, output)
        return verdict

    def _line(self, target: Target) -> _Line:
        if id(target) not in self._lines:
            self._lines[id(target)] = _Line(target)
        return self._lines[id(target)]

    async def _call(self, line: _Line, request: Request, spend: Spend) -> Reply:
        try:
            reply = await self._with_retries(line, request, spend)
        except Unavailable as error:
            if error.advice:
                self.advice[error.advice] += 1
            raise
        if reply.cost_usd is None and reply.usage:
            if not self.prices.is_warm(reply.usage):
                async with self._pricing:  # loading the table here would stall calls being timed
                    for model in {usage.model for usage in reply.usage}:
                        await asyncio.to_thread(self.prices.warm, model)
            reply.cost_usd = self.prices.cost(reply.usage)
        spend.add(reply)
        return reply

    async def _with_retries(self, line: _Line, request: Request, spend: Spend) -> Reply:
        answers_before, errors = line.answers, 0
        while True:
            await self._admit(line, spend)
            pauses_before = line.pauses
            try:
                reply = await self._attempt(line, request, spend)
            except Unavailable as error:
                is_down = line.answers == answers_before
                is_busy = error.reason == RATE_LIMITED or error.retry_after is not None
                if is_busy:
                    hopeless = not line.has_patience
                else:
                    errors += 1
                    hopeless = errors >= (ATTEMPTS_WHEN_DOWN if is_down else ATTEMPTS)
                if not error.retry or hopeless or (error.retry_after or 0) > LONGEST_RETRY_AFTER:
                    if error.permanent:
                        line.dead = error
                    # A target may decline or hang on some cases and serve the rest.
                    elif is_down and (error.retry or error.reason == "timeout"):
                        line.note_silence(error, FAILURES_BEFORE_GIVING_UP)
                    raise
                spend.retries += 1
                if is_busy:
                    line.note_busy(error.retry_after or 0, pauses_before)
                else:
                    await self._wait(_pause(errors - 1) * random.uniform(0.5, 1), spend)
            except ApplicationError as error:
                if error.reason != "timeout":
                    line.note_taken()
                elif line.answers == answers_before:
                    advice = "A target stopped answering, so its remaining calls were not made."
                    silence = Unavailable(reason="not_answering", advice=advice)
                    is_judge = spend is self.evaluation
                    limit = FAILURES_BEFORE_GIVING_UP if is_judge else HANGS_BEFORE_GIVING_UP
                    line.note_silence(silence, limit)
                raise
            else:
                line.answers += 1
                line.failures_in_a_row = 0
                line.note_taken()
                return reply

    async def _admit(self, line: _Line, spend: Spend) -> None:
        if not line.is_open:
            await self._open(line)
        while (pause := line.quiet_until - time.monotonic()) > 0 and not line.dead:
            await self._wait(pause, spend)
            self._caps.require_room()
        if line.dead:
            raise copy(line.dead)  # raising one object again and again would grow its traceback
        self._caps.require_room()
        line.take_turn()

    async def _open(self, line: _Line) -> None:
        async with line.opening:
            if not line.is_open and not line.dead:
                try:
                    await self._opened.enter_async_context(line.target.opened(self))
                    line.is_open = True
                except Unavailable as error:
                    line.dead = error

    async def _attempt(self, line: _Line, request: Request, spend: Spend) -> Reply:
        spend.calls += 1
        allowed, started = min(self.timeout, self._caps.time_left()), time.perf_counter()
        try:
            async with asyncio.timeout(allowed):
                answer = await line.target.call(request)
            elapsed = time.perf_counter() - started
            spend.cut += isinstance(answer, CutReply)
            reply = tidy(answer, line.target.tool_error)
            if reply.latency_ms is None:
                reply.latency_ms = elapsed * 1000
            if min(elapsed, reply.latency_ms / 1000) > self.timeout:
                raise TimeoutError  # it blocked the event loop, so nothing could stop it
            return reply
        except ApplicationError as error:
            error.latency_ms = (time.perf_counter() - started) * 1000
            raise
        except FieldError as error:
            advice = f"A reply cannot be read. {error}."
            raise Unavailable(reason="bad_reply", advice=advice) from None
        except TimeoutError:
            if allowed < self.timeout:
                raise capped("time") from None
            message = f"No answer within the {self.timeout:g} s `timeout`."
            if line.target.provider:
                raise Unavailable(reason="timeout", advice=message) from None
            raise ApplicationError(message, reason="timeout") from None

    async def _wait(self, pause: float, spend: Spend) -> None:
        spend.waited_s += pause
        await asyncio.sleep(min(pause, self._caps.time_left()))
