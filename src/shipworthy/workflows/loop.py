"""Runs an async workflow from synchronous code."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from shipworthy.core.errors import Unavailable
from shipworthy.workflows.signals import on_stop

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
    except SystemExit:  # it must not become our exit code
        advice = "Code that Shipworthy ran called `sys.exit`, so there is no verdict."
        raise Unavailable(reason="exited", advice=advice) from None
    finally:
        if left := asyncio.all_tasks(loop):
            for each in left:
                each.cancel()
            with suppress(SystemExit):
                loop.run_until_complete(asyncio.wait(left, timeout=1))
        loop.close()


@contextmanager
def _cancelling_on_signals(task: asyncio.Task[Any]) -> Iterator[None]:
    """The first Ctrl-C, or CI's SIGTERM, lets teardown hooks run. A second stops at once."""
    asked = False

    def stop() -> None:
        nonlocal asked
        if asked:
            raise KeyboardInterrupt
        asked = True
        task.get_loop().call_soon_threadsafe(task.cancel)

    with on_stop(stop):
        yield
    if asked:  # it came while nothing was awaited
        raise KeyboardInterrupt
