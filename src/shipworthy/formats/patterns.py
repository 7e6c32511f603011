"""Users' regular expressions, searched under a time limit."""

from functools import lru_cache
from typing import Any

from shipworthy.core.errors import Unavailable

TIME_LIMIT = 1.0
"""Seconds for one search."""


@lru_cache(256)
def compile_pattern(pattern: str, ignore_case: bool = False) -> Any:
    """Raises `ValueError`, which says what is wrong with the pattern."""
    import regex

    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a valid regular expression: {error}") from None


def search(compiled: Any, text: str) -> Any:
    try:
        # Positional, as keywords double the cost: start, end, concurrent, partial, timeout.
        return compiled.search(text, None, None, False, False, TIME_LIMIT)
    except TimeoutError:
        raise _too_slow() from None


def find_all(compiled: Any, text: str) -> list[str]:
    """Each match, or the last group that it filled."""
    matches = compiled.finditer(text, timeout=TIME_LIMIT)
    try:
        return [found[found.lastindex or 0] for found in matches]
    except TimeoutError:
        raise _too_slow() from None


def _too_slow() -> Unavailable:
    message = f"The search took over {TIME_LIMIT:g} s. Avoid nested repeats such as (a+)+."
    return Unavailable(message, reason="regex_timeout")
