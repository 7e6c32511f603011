"""The functions, methods and operators of a rule. None changes data or builds without bound."""

import ast
import operator
from collections.abc import Callable, Iterable, Sized
from typing import Any

from simpleeval import DEFAULT_OPERATORS

from shipworthy.core.errors import Unavailable
from shipworthy.formats.folding import finds_folded, fold, fold_data, has_words
from shipworthy.formats.patterns import compile_pattern, search

SIZE_LIMIT = 10_000_000
"""Characters or items in one value that a rule builds."""
DIGITS_LIMIT = 10_000
RANGE_LIMIT = 1_000_000


def limit_size(size: float, limit: int = SIZE_LIMIT) -> None:
    if size > limit:
        message = f"The rule builds a value of over {limit:,} characters, items or digits."
        raise Unavailable(message, reason="rule_too_large")


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, Sized) and isinstance(right, Sized):
        limit_size(len(left) + len(right))
    return left + right


def _multiply(left: Any, right: Any) -> Any:
    for items, times in ((left, right), (right, left)):
        if isinstance(items, Sized) and isinstance(times, int):
            limit_size(len(str(items)) * times)
    return left * right


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        limit_size(len(str(base)) * exponent, DIGITS_LIMIT)
    return base**exponent


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str | bytes):
        raise TypeError("% takes numbers. To build text, use an f-string")
    return left % right


def _range(*bounds: int) -> range:
    limit_size(len(numbers := range(*bounds)), RANGE_LIMIT)
    return numbers


def _round(number: float, digits: int | None = None) -> float:
    limit_size(abs(digits or 0), DIGITS_LIMIT)
    return round(number, digits)


def _sum(numbers: Iterable[float], start: float = 0) -> float:
    return start + sum(numbers)  # lists would be joined in quadratic time


def _matches(pattern: str, text: str) -> bool:
    return search(compile_pattern(pattern), text) is not None


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    limit_size(text.count(old) * (len(new) - len(old)))
    return text.replace(old, new, count)


def _join(separator: str, texts: Iterable[str]) -> str:
    texts = list(texts)
    limit_size(len(separator) * len(texts))
    return separator.join(texts)


def _as_read(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """The comparison, true also where it holds of the texts as they read."""

    def either(wanted: Any, found: Any) -> bool:
        if compare(wanted, found):
            return True
        is_text = isinstance(wanted, str) and isinstance(found, str | list | tuple)
        return is_text and has_words(wanted) and compare(fold(wanted), fold_data(found))

    return either


def _matches_as_read(pattern: str, text: str) -> bool:
    return _matches(pattern, text) or finds_folded(pattern, text)


def _count_as_read(whole: Any, part: Any, start: int = 0, end: int | None = None) -> int:
    found: int = (searched := whole[start:end]).count(part)
    if isinstance(part, str) and has_words(part):
        return max(found, int(fold_data(searched).count(fold(part))))
    return found


_is_in, _equals = _as_read(lambda part, whole: part in whole), _as_read(operator.eq)
_starts = _as_read(lambda part, text: text.startswith(part))
_ends = _as_read(lambda part, text: text.endswith(part))
FOLDED_OPERATORS = {
    ast.In: _is_in,
    ast.NotIn: lambda part, whole: not _is_in(part, whole),
    ast.Eq: _equals,
    ast.NotEq: lambda left, right: not _equals(left, right),
}
FOLDED_FUNCTIONS: dict[str, Callable[..., Any]] = {"matches": _matches_as_read}
FOLDED_METHODS: dict[str, Callable[..., Any]] = {
    "count": _count_as_read,
    "startswith": lambda text, part, start=0, end=None: _starts(part, text[start:end]),
    "endswith": lambda text, part, start=0, end=None: _ends(part, text[start:end]),
}

OPERATORS = {
    **DEFAULT_OPERATORS,
    ast.Add: _add,
    ast.Mult: _multiply,
    ast.Pow: _power,
    ast.Mod: _remainder,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}

_PLAIN: tuple[Callable[..., Any], ...] = (
    *(abs, all, any, bool, dict, enumerate, float, int, len, list, max, min, reversed, set),
    *(sorted, str, tuple, zip),
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in _PLAIN},
    "matches": _matches,
    "range": _range,
    "round": _round,
    "sum": _sum,
}

BOUNDED_METHODS: dict[str, Callable[..., Any]] = {"replace": _replace, "join": _join}
METHODS = frozenset(
    (
        *BOUNDED_METHODS,
        *("lower", "upper", "casefold", "title", "capitalize", "strip", "lstrip", "rstrip"),
        *("startswith", "endswith", "removeprefix", "removesuffix", "find", "rfind"),
        *("split", "rsplit", "splitlines", "partition", "rpartition", "count", "index"),
        *("isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isnumeric", "isspace"),
        *("islower", "isupper", "istitle", "is_integer", "get", "keys", "values", "items"),
        *("issubset", "issuperset", "isdisjoint", "union", "intersection", "difference"),
    )
)
