"""The texts that the user's code spells out. Only these may be public: any other that it hands
over, as a reason or as advice, could have been taken from a reply."""

import inspect
from collections.abc import Iterator
from copy import copy
from enum import Enum
from functools import partial
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any

from shipworthy.core.errors import Unavailable
from shipworthy.core.score import is_code

_DEPTH = 4
"""How many helpers deep to look, so that a whole library is not read."""


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "shipworthy"


def screened(error: Unavailable) -> Unavailable:
    """The error without a reason or advice that the code which raised it made up as it ran."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    if not frames or is_ours(frames[-1].f_globals.get("__name__", "")):
        return error
    written = {text for f in frames[-3:] for text in _in_code(f.f_code, f.f_globals, set(), _DEPTH)}
    public = copy(error)
    if not (is_code(error.reason) and error.reason in written):
        public.reason = "unavailable"
    if error.advice not in written:
        public.advice = ""
    return public


def literals(owner: Any) -> frozenset[str]:
    """The texts in a function or class, and in the constants and helpers that it names."""
    return frozenset(_in_value(owner, (), set(), _DEPTH))


def _in_value(value: Any, names: tuple[str, ...], seen: set[int], depth: int) -> Iterator[str]:
    if isinstance(value, Enum):
        yield from (str(value.value), value.name)
    elif isinstance(value, str):
        yield value
    elif depth and id(value) not in seen:
        if not isinstance(value, ModuleType):  # other code may name other parts of a module
            seen.add(id(value))
        if inspect.isfunction(value := getattr(value, "__func__", value)):
            yield from _in_code(value.__code__, value.__globals__, seen, depth - 1)
        for part in _parts(value, names):
            yield from _in_value(part, names, seen, depth - isinstance(value, ModuleType))


def _parts(value: Any, names: tuple[str, ...]) -> list[Any]:
    if inspect.isfunction(value):
        return [vars(value).get("__wrapped__"), value.__defaults__]
    if isinstance(value, partial):
        return [value.func]
    if isinstance(value, ModuleType):
        return [vars(value).get(name) for name in names]
    if isinstance(value, type):
        return [part for kind in value.__mro__[:-1] for part in vars(kind).values()]
    if isinstance(value, dict | tuple | frozenset):  # a list or a set is often filled as it runs
        return [*value, *value.values()] if isinstance(value, dict) else list(value)
    return [type(value)] if callable(value) and not inspect.isroutine(value) else []


def _in_code(code: CodeType, scope: dict[str, Any], seen: set[int], depth: int) -> Iterator[str]:
    for value in (*code.co_consts, *map(scope.get, code.co_names)):
        if isinstance(value, CodeType):
            yield from _in_code(value, scope, seen, depth)
        else:
            yield from _in_value(value, code.co_names, seen, depth)
