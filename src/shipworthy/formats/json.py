"""JSON as programs really write it, and any value as plain JSON data."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jiter

from shipworthy.core.encoding import to_json, to_text, well_formed

MAX_DEPTH = 200
"""How deep lists and objects may nest. It is the parser's own limit."""

TOO_DEEP = f"is nested over {MAX_DEPTH} levels deep"
_LONGEST_PRINTED = 1_000_000
"""Python's parser takes about a hundred times a text's size in memory."""
_QUOTED = r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?"""


class JsonError(ValueError):
    """Why data is not JSON. The message quotes none of it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def parse_json(text: str) -> Any:
    """JSON, with None for Python's `NaN` and `Infinity`, and U+FFFD for lone surrogates."""
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise JsonError(TOO_DEEP) from None
        return plain(_parse_leniently(text))


def plain(value: object) -> Any:
    """A copy made of dicts, lists, numbers and well-formed text. It raises `JsonError`."""
    if value is None:
        return None
    if type(value) is str:
        return value if value.isascii() else _plain_text(value)
    try:
        return jiter.from_json(to_json(value))
    except (RecursionError, ValueError) as error:
        deep = isinstance(error, RecursionError) or str(error).startswith("recursion limit")
        raise JsonError(TOO_DEEP if deep else "cannot be written as JSON") from None
    except TypeError:
        raise JsonError("cannot be written as JSON") from None


def unpacked(value: Any) -> Any:
    """The list or mapping that a text holds, as JSON or as Python and pandas print it.

    Any other value stays as it is.
    """
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return parse_json(value)
    except JsonError as error:
        return _printed(value) if error.line else value


def texts_in(value: Any) -> Iterator[str]:
    """The values within data, as text, without their keys."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None:
        yield to_text(value)


def items_of(value: Any) -> list[Any]:
    """One item stands for a list of one. Pydantic models can be iterated, but are one item."""
    if isinstance(value, list):
        return value
    one = isinstance(value, str | bytes | Mapping) or hasattr(value, "model_dump")
    return list(value) if isinstance(value, Iterable) and not one else [value]


def _printed(text: str) -> Any:
    from ast import literal_eval

    if len(text) > _LONGEST_PRINTED or not any(m in text for m in ("'", "True", "False", "None")):
        return text
    # NumPy prints no commas, and Python would join the neighbouring texts into one.
    source = re.sub(_QUOTED, lambda found: found[1] + "," * bool(found[2]), text.strip())
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the text
            value = literal_eval(source)
        return plain(value) if isinstance(value, list | dict) and value != [...] else text
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def _plain_text(text: str) -> Any:
    try:
        text.encode()
    except UnicodeEncodeError:
        return well_formed(text)
    return text


def _parse_leniently(text: str) -> Any:
    import json

    try:
        return json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").lower()
        message = f"is not valid JSON: {problem} at column {error.colno}"
        if problem.startswith(("expecting", "illegal trailing")):
            message += ". JSON has no comments, code fences, single quotes or trailing commas"
        raise JsonError(message, error.lineno) from None
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except JsonError:
        raise
    except ValueError:
        raise JsonError("holds a number with too many digits. Put it in quotes") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise JsonError("has the same key twice in one object. Keep one")
    return found
