"""Runs an async workflow from synchronous code."""

import asyncio
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but it never waits for a thread or task that the application left."""
    if asyncio._get_running_loop():
        work.close()
        raise RuntimeError("An event loop is running here: use `await shipworthy.arun(...)`.")
    loop = asyncio.new_event_loop()
    loop.set_exception_handler(lambda *_: None)  # its reports would quote the application's errors
    task = loop.create_task(work)
    try:
        with _cancelling_on_signals(task):
            return loop.run_until_complete(task)
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        if left := asyncio.all_tasks(loop):
            for each in left:
                each.cancel()
            loop.run_until_complete(asyncio.wait(left, timeout=1))
        loop.close()


@contextmanager
def _cancelling_on_signals(task: asyncio.Task[Any]) -> Iterator[None]:
    """The first Ctrl-C, or CI's SIGTERM, lets teardown hooks run. A second stops at once."""
    received = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt
        task.get_loop().call_soon_threadsafe(task.cancel)

    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:  # it came while nothing was awaited
        raise KeyboardInterrupt
