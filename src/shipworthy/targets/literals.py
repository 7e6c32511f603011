"""The texts that the user's code spells out. Only these may be public: any other that it hands
over, as a reason or as advice, could have been taken from a reply."""

import ast
import inspect
import sys
from collections.abc import Iterable, Iterator
from copy import copy
from enum import Enum
from functools import cache, partial
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any, TypeAlias

from shipworthy.core.errors import Unavailable
from shipworthy.core.score import is_code

_DEPTH = 4
"""How many helpers deep to look, so that a whole library is not read."""
_Homes: TypeAlias = tuple[ModuleType, ...] | None
"""The modules whose source may have given a variable its text. None for a text that is fixed."""
_Found: TypeAlias = Iterator[tuple[str, _Homes]]


class Literals:
    """A variable's text counts only if the source has it too: it may hold a reply."""

    def __init__(self, found: Iterable[tuple[str, _Homes]]) -> None:
        self._homes: dict[str, set[_Homes]] = {}
        for text, homes in found:
            self._homes.setdefault(text, set()).add(homes)

    def __contains__(self, text: str) -> bool:
        return any(
            homes is None or any(text in _in_source(module) for module in homes)
            for homes in self._homes.get(text, ())
        )


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "shipworthy"


def screened(error: Unavailable) -> Unavailable:
    """The error without a reason or advice that the code which raised it made up as it ran."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    if not frames or is_ours(frames[-1].f_globals.get("__name__", "")):
        return error
    written = _raised_by(
        *((f.f_code, sys.modules.get(f.f_globals.get("__name__", ""))) for f in frames[-3:])
    )
    public = copy(error)
    if not (is_code(error.reason) and error.reason in written):
        public.reason = "unavailable"
    if error.advice not in written:
        public.advice = ""
    return public


def literals(owner: Any) -> Literals:
    """The texts in a function or class, and in the constants and helpers that it names."""
    return Literals(_in_value(owner, (), (), set(), _DEPTH))


@cache
def _raised_by(*callers: tuple[CodeType, ModuleType | None]) -> Literals:
    return Literals(
        found
        for code, module in callers
        for found in _in_code(code, vars(module) if module else {}, set(), _DEPTH)
    )


def _in_value(
    value: Any, homes: _Homes, names: tuple[str, ...], seen: set[int], depth: int
) -> _Found:
    if isinstance(value, Enum):
        yield from ((str(value.value), None), (value.name, None))
    elif isinstance(value, str):
        yield value, homes
    elif depth and id(value) not in seen:
        if isinstance(value, ModuleType):  # never seen: other code may name other parts of it
            yield from _in_scope(vars(value), names, seen, depth - 1)
            return
        seen.add(id(value))
        if inspect.isfunction(value := getattr(value, "__func__", value)):
            yield from _in_code(value.__code__, value.__globals__, seen, depth - 1)
        if inspect.isfunction(value) or isinstance(value, type):
            homes = (module,) if (module := sys.modules.get(value.__module__)) else ()
        for part in _parts(value):
            yield from _in_value(part, homes, names, seen, depth)


def _parts(value: Any) -> list[Any]:
    if inspect.isfunction(value):
        return [vars(value).get("__wrapped__"), value.__defaults__]
    if isinstance(value, partial):
        return [value.func]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__mro__[1:-1]]
    if isinstance(value, dict | tuple | frozenset):  # a list or a set is often filled as it runs
        return [*value, *value.values()] if isinstance(value, dict) else list(value)
    return [type(value)] if callable(value) and not inspect.isroutine(value) else []


def _in_code(code: CodeType, scope: dict[str, Any], seen: set[int], depth: int) -> _Found:
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _in_code(value, scope, seen, depth)
        else:
            yield from _in_value(value, None, (), seen, depth)
    yield from _in_scope(scope, code.co_names, seen, depth)


def _in_scope(scope: dict[str, Any], names: tuple[str, ...], seen: set[int], depth: int) -> _Found:
    for name in filter(scope.__contains__, names):
        value = scope[name]
        is_data = isinstance(value, str | dict | tuple | frozenset)
        yield from _in_value(value, _holders(name, value) if is_data else (), names, seen, depth)


def _holders(name: str, value: Any) -> tuple[ModuleType, ...]:
    """The module that defines a variable, among those that import it."""
    modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    return tuple(module for module in modules if vars(module).get(name) is value)


@cache
def _in_source(module: ModuleType) -> frozenset[object]:
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError):
        return frozenset()
    return frozenset(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
