"""Imports and calls the user's Python functions: targets, hooks, checks and judges."""

import asyncio
import importlib
import inspect
import threading
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import reduce
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from shipworthy.core.errors import Unavailable, did_you_mean
from shipworthy.targets.modules import make_importable


def load(reference: str, root: Path) -> Callable[..., Any]:
    """Import `module:name` with the contract's folder importable."""
    module_name, _, name = reference.partition(":")
    make_importable(root)
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        cause = f"no module named `{missing}`" if missing else f"it raised {type(error).__name__}"
        raise _cannot_import(reference, cause, traceback.format_exc()) from None
    function = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)  # type: ignore[arg-type,return-value]
    if not callable(function):
        functions = [key for key, item in vars(module).items() if inspect.isfunction(item)]
        raise _cannot_import(reference, f"no such function. {did_you_mean(name, functions)}"[:-1])
    return function


def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except ValueError:  # some built-ins have no signature
        return {}


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a sync one on this task's own thread."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await on_thread(lambda: function(*args, **kwargs))
    return await result if inspect.isawaitable(result) else result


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


def _cannot_import(reference: str, cause: str, detail: str = "") -> Unavailable:
    advice = f"Cannot import `{reference}`: {cause}."
    return Unavailable(detail, reason="import_failed", advice=advice, permanent=True)
