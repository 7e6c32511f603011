"""Paths into nested data, and the `where` filters built on them."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from types import MethodType
from typing import Any
from unicodedata import normalize

from msgspec import Struct

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Where

ABSENT: Any = object()
_MAPPINGS = (dict, Case)
KEYED = (dict, Mapping)  # `dict` first, as it is far quicker to test


def pick(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that holds a value."""
    if item is None:
        return None
    if isinstance(item, KEYED):
        for name in names:
            if name in item and item[name] is not None:
                return item[name]
    else:
        for name in names:
            if (value := getattr(item, name, None)) is not None:
                return value
    return None


@cache
def getter(path: str) -> Callable[[Any], Any]:
    """A reader of `name`, `a.b[0].c` or a JSONPath. It gives `ABSENT` where the path ends early.

    A JSONPath (`$...`, or any path with a wildcard) that can match several values gives a list.
    """
    if path.startswith("$") or "*" in path or "[?" in path:
        return _json_path(path)
    steps = re.findall(r"[^.\[\]]+", path)

    def get(data: Any) -> Any:
        # A column may have a dot or a bracket in its own name.
        if type(data) is dict and path in data:
            return data[path]
        if (whole := _step(data, path)) is not ABSENT:
            return whole
        for index, step in enumerate(steps):
            inner = _step(data, step)
            if inner is ABSENT:  # as in `attributes.app.tier`, where the key is `app.tier`
                return _step(data, ".".join(steps[index:])) if index else ABSENT
            data = inner
        return data if steps else ABSENT

    return get


def root_of(path: str) -> str:
    """The top-level name that a path starts from."""
    return re.split(r"[.\[]", path.removeprefix("$."), maxsplit=1)[0]


def matcher(where: Where) -> Callable[[Any], bool]:
    """Whether a row or case meets every condition. Values compare as text, so 1 equals "1"."""
    conditions = [_condition(path, wanted) for path, wanted in where.items()]
    if len(conditions) == 1:
        return conditions[0]
    return lambda data: all(condition(data) for condition in conditions)


def labels(value: Any) -> list[str]:
    """The texts that a value goes by in `where` and `by`: one for each item of a list."""
    if value is ABSENT or value is None:
        return []
    if isinstance(value, list | tuple):
        return [label for item in value for label in labels(item)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = normalize("NFC", to_text(value).strip())
    return [text.lower() if text.lower() in ("true", "false") else text] if text else []


def _condition(path: str, wanted: Any) -> Callable[[Any], bool]:
    if isinstance(wanted, dict):
        if list(wanted) != ["not"]:
            raise FieldError("where", f"`{path}` takes a value, a list, or `{{not: value}}`")
        opposite = _condition(path, wanted["not"])
        return lambda data: not opposite(data)
    get, accepted = getter(path), frozenset(labels(wanted))
    if not accepted:
        return lambda data: not labels(get(data))
    return lambda data: not accepted.isdisjoint(labels(get(data)))


def _step(data: Any, step: str) -> Any:
    if isinstance(data, _MAPPINGS):
        return data.get(step, ABSENT)
    if isinstance(data, list | tuple):
        try:
            return data[int(step)]
        except (ValueError, IndexError):
            return ABSENT
    if isinstance(data, Struct):
        return getattr(data, step) if step in data.__struct_fields__ else ABSENT
    if isinstance(data, str | int | float | None) or step.startswith("_"):
        return ABSENT
    # An SDK's result keeps some parts behind methods, such as `all_messages()`.
    try:
        part = data.get(step, ABSENT) if isinstance(data, Mapping) else getattr(data, step, ABSENT)
        return part() if isinstance(part, MethodType) else part
    except Exception as error:  # its message may quote the data
        raise FieldError("fields", f"reading `{step}` raised {type(error).__name__}") from None


def _json_path(path: str) -> Callable[[Any], Any]:
    import jsonpath

    try:
        compiled = jsonpath.compile(path)
    except jsonpath.JSONPathError as error:
        raise FieldError("", f"`{path}` is not a valid path: {error.message}") from None
    single = isinstance(compiled, jsonpath.JSONPath) and compiled.singular_query()

    def get(data: Any) -> Any:
        if isinstance(data, dict) and path in data:
            return data[path]
        if not isinstance(data, dict | list | Case):
            return ABSENT
        found = compiled.findall(data.scope() if isinstance(data, Case) else data)
        return found if not single else found[0] if found else ABSENT

    return get
