"""Imports and calls the user's Python functions: targets, hooks, checks and judges."""

import importlib
import inspect
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from shipworthy.core.errors import Unavailable, did_you_mean
from shipworthy.targets.modules import make_importable
from shipworthy.targets.threads import on_thread


class Importer:
    """Tries each import once in a run, for at most `patience` seconds."""

    def __init__(self, patience: float | None) -> None:
        self._patience = patience
        self._found: dict[tuple[str, Path], Callable[..., Any] | Unavailable] = {}

    def load(self, reference: str, root: Path) -> Callable[..., Any]:
        """The function `module:name`, with the contract's folder importable."""
        if (key := (reference, root)) not in self._found:
            self._found[key] = self._import(reference, root)
        if isinstance(found := self._found[key], Unavailable):
            raise copy(found)
        return found

    def _import(self, reference: str, root: Path) -> Callable[..., Any] | Unavailable:
        module_name, _, name = reference.partition(":")
        make_importable(root)
        try:
            with _alarm(self._patience):
                module = importlib.import_module(module_name)
        except (Exception, SystemExit, _Overdue) as error:
            return _cannot_import(reference, _cause(error), traceback.format_exc())
        found: Any = module
        for part in name.split("."):
            found = getattr(found, part, None)
        if not callable(found):
            functions = [key for key, item in vars(module).items() if inspect.isfunction(item)]
            return _cannot_import(reference, f"no such function. {did_you_mean(name, functions)}")
        function: Callable[..., Any] = found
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


class _Overdue(BaseException):
    """No `Exception`, which a module's own retry loop would catch."""


@contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    """Interrupt by signal: many modules can be imported only on the main thread."""
    on_main = threading.current_thread() is threading.main_thread()
    if not (seconds and on_main and hasattr(signal, "setitimer")):
        yield
        return

    def ring(*_: object) -> None:
        raise _Overdue

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def _cause(error: BaseException) -> str:
    if isinstance(error, _Overdue):
        return "it took longer than `limits.time`."
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"no module named `{error.name}`."
    return f"it raised {type(error).__name__}."


def _cannot_import(reference: str, cause: str, detail: str = "") -> Unavailable:
    advice = f"Cannot import `{reference}`: {cause}"
    return Unavailable(detail, reason="import_failed", advice=advice, permanent=True)
