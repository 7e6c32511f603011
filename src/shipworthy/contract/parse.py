"""Plain data into typed options, collecting every mistake with its line."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from shipworthy.core.encoding import TypedNumber, to_text
from shipworthy.core.errors import FieldError, InputError, Problem, did_you_mean
from shipworthy.formats.yaml import Document, KeyPath

INVALID: Any = object()
MAX_PROBLEMS = 30


class Problems:
    """The mistakes found so far in one contract and the files that it names."""

    def __init__(self, document: Document, file: str) -> None:
        self.document, self.file = document, file
        self.found: list[Problem] = []
        self._paths: list[KeyPath] = []

    def add(self, path: KeyPath, message: str) -> None:
        self._paths.append(path)
        key = ".".join(str(step) for step in path if isinstance(step, str))
        text = f"{key}: {message}" if key else message
        self.include(Problem(text, self.file, self.document.line(path)))

    def add_error(self, path: KeyPath, error: FieldError) -> None:
        self.add((*path, *filter(None, error.field.split("."))), error.message)

    def include(self, problem: Problem) -> None:
        if problem not in self.found:
            self.found.append(problem)
        if len(self.found) >= MAX_PROBLEMS:
            raise _TooMany(*self.found, "There may be more: fix these first.")

    def under(self, path: KeyPath) -> bool:
        return any(found[: len(path)] == path for found in self._paths)

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Collect what the block raises, as a mistake under this key."""
        try:
            yield
        except FieldError as error:
            self.add_error(path, error)
        except _TooMany:
            raise
        except InputError as error:
            self._paths.append(path)
            for problem in error.problems:
                self.include(problem)

    def parse(self, value: Any, annotation: Any, *path: str | int) -> Any:
        """The value with what is wrong in it left out, or `INVALID` if nothing is left."""
        mistakes: list[tuple[KeyPath, str]] = []
        parsed = _parse(value, annotation, path, mistakes)
        for where, message in mistakes:
            self.add(where, message)
        return parsed

    def raise_any(self) -> None:
        if self.found:
            own = [p for p in self.found if p.file == self.file]
            own.sort(key=lambda problem: problem.place if isinstance(problem.place, int) else 0)
            raise InputError(*own, *(p for p in self.found if p.file != self.file))


class _TooMany(InputError):
    pass


def parse(value: Any, annotation: Any) -> Any:
    """The typed value, or a `FieldError` for its first mistake."""
    mistakes: list[tuple[KeyPath, str]] = []
    parsed = _parse(value, annotation, (), mistakes)
    for path, message in mistakes:
        raise FieldError(".".join(map(str, path)), message)
    return parsed


def _parse(value: Any, annotation: Any, path: KeyPath, mistakes: list[tuple[KeyPath, str]]) -> Any:
    members = _members(annotation)
    if Any in members or object in members:
        return value
    record = next((m for m in members if isinstance(m, type) and issubclass(m, Struct)), None)
    if record and (isinstance(value, dict) or (value is None and NoneType not in members)):
        return _record(value or {}, record, path, mistakes)
    container = next((m for m in members if get_origin(m) is type(value)), None)
    if container and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        inner = get_args(container)[-1]
        parsed = {key: _parse(item, inner, (*path, key), mistakes) for key, item in items}
        kept = {key: item for key, item in parsed.items() if item is not INVALID}
        return kept if isinstance(value, dict) else list(kept.values())
    try:
        return _scalar(value, annotation, members)
    except ValueError as error:
        mistakes.append((path, str(error)))
        return INVALID


def _record(
    value: dict[str, Any], kind: type[Struct], path: KeyPath, mistakes: list[tuple[KeyPath, str]]
) -> Any:
    fields, given = _fields(kind), {}
    for key, item in value.items():
        if key not in fields:
            mistakes.append(((*path, key), f"unknown key. {did_you_mean(key, fields)}"))
        elif (parsed := _parse(item, fields[key].type, (*path, key), mistakes)) is not INVALID:
            given[fields[key].name] = parsed
    lacking = [key for key, field in fields.items() if field.required and field.name not in given]
    mistakes.extend((path, f"`{key}` is required") for key in lacking if key not in value)
    return INVALID if lacking else kind(**given)


def _scalar(value: Any, annotation: Any, members: tuple[Any, ...]) -> Any:
    if value is None:
        raise ValueError("has no value. Give it one, or remove the key")
    for member in members:
        if hasattr(member, "parse"):
            return member.parse(value)
    if type(value) is TypedNumber:
        value = value.text if str in members else float(value)
    if type(value) in members and type(value) in (str, bool) and value != "":
        return value
    try:
        parsed = msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError as error:
        if str in members and isinstance(value, int | float):
            return to_text(value)
        if not isinstance(value, list | dict) and any(get_origin(m) is list for m in members):
            return _one_item(value, members)
        raise ValueError(_explained(error, value, members)) from None
    if parsed is None or (isinstance(parsed, float) and not math.isfinite(parsed)):
        raise ValueError("must be a finite number")
    return parsed


def _one_item(value: Any, members: tuple[Any, ...]) -> list[Any]:
    inner = next(get_args(member)[0] for member in members if get_origin(member) is list)
    return [_scalar(value, inner, _members(inner))]


def _explained(error: msgspec.ValidationError, value: Any, members: tuple[Any, ...]) -> str:
    choices = [str(c) for m in members if get_origin(m) is Literal for c in get_args(m)]
    if choices and isinstance(value, str):
        return f"`{value[:40]}` is unknown. {did_you_mean(value, choices)}"
    if bool in members:
        return "must be true or false"
    words = {
        "str": "text",
        "float": "a number",
        "int": "a whole number",
        "array": "a list",
        "object": "a mapping",
        "bool": "true or false",
    }
    message = str(error).replace(" | null", "").replace(" | ", " or ").replace("`", "")
    message = re.sub(r"\b(str|float|int|array|object|bool)\b", lambda m: words[m[0]], message)
    return message[0].lower() + message[1:]


def _members(annotation: Any) -> tuple[Any, ...]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return tuple(member for part in get_args(annotation) for member in _members(part))
    return (annotation,)


@cache
def _fields(kind: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(kind)}
