"""Runs the user's sync code off the event loop, where a time-out can leave it behind."""

import asyncio
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any


async def on_thread(job: Callable[[], Any]) -> Any:
    thread = _thread.get() or _Thread()
    _thread.set(thread)
    try:
        result, error = await thread.submit(job)
    except asyncio.CancelledError:
        _thread.set(None)  # it may never come back
        raise
    if error:
        raise error
    return result


class _Thread:
    """A daemon thread, so that a function which never returns cannot keep the process alive.

    One serves each task, so a sample's hooks and target can share thread-bound connections.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_serve, args=(self._jobs,), daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def submit(self, job: Callable[[], Any]) -> asyncio.Future[tuple[Any, BaseException | None]]:
        future = asyncio.get_running_loop().create_future()
        self._jobs.put((job, future))
        return future


_thread: ContextVar[_Thread | None] = ContextVar("thread", default=None)


def _serve(jobs: SimpleQueue[Any]) -> None:
    for job, future in iter(jobs.get, None):
        outcome: tuple[Any, BaseException | None]
        try:
            outcome = job(), None
        except BaseException as error:
            outcome = None, error
        with suppress(RuntimeError):  # the run ended first
            future.get_loop().call_soon_threadsafe(_settle, future, outcome)


def _settle(future: asyncio.Future[Any], outcome: object) -> None:
    if not future.done():
        future.set_result(outcome)
