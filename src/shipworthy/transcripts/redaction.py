"""Replaces personal data in one record, so that equal values get equal placeholders."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.transcripts.personal import Found, kind_of_field

_NUMBERS = ("PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "US_ITIN", "ID_NUMBER")
_PLACEHOLDER = r"<[A-Z_]+_\d+>"


def redact(record: dict[str, Any], find: Callable[[str], Iterable[Found]]) -> dict[str, Any]:
    """A value that is recognised anywhere in the record is replaced everywhere in it."""
    return replace(record, _search(record, find, None))


def replace(record: dict[str, Any], found: Iterable[Found]) -> dict[str, Any]:
    """The record's own keys are ours, so they stay even if a secret spells one."""
    placeholders = _placeholders(found)
    if not placeholders:
        return record
    spellings = sorted(placeholders, key=len, reverse=True)
    pattern = re.compile("|".join([f"(?-i:{_PLACEHOLDER})", *map(_pattern, spellings)]), re.I)
    folded = {text.casefold(): name for text, name in placeholders.items()}

    def placeholder(match: re.Match[str]) -> str:
        if re.fullmatch(_PLACEHOLDER, match[0]):
            return match[0]
        return folded.get(match[0].casefold(), "<REDACTED_0>")

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {walk(key): walk(item) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        text, changes = pattern.subn(placeholder, _text(value))
        return text if changes else value

    return {key: walk(value) for key, value in record.items()}


def _search(
    value: Any, find: Callable[[str], Iterable[Found]], kind: str | None
) -> Iterator[Found]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from find(key)
            yield from _search(item, find, kind_of_field(key) or kind)
    elif isinstance(value, list):
        for item in value:
            yield from _search(item, find, kind)
    elif value is not None and not isinstance(value, bool):
        text = _text(value)
        if text.lstrip().startswith(("{", "[")):  # tools often return JSON as text
            with suppress(ValueError, RecursionError):
                yield from _search(json.loads(text), find, kind)
        if not isinstance(value, float) or value.is_integer():
            yield from find(text)
        if kind and len(text.strip()) > 1:
            yield kind, text.strip()


def _text(value: Any) -> str:
    """A spreadsheet holds a phone number as a float."""
    return to_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _placeholders(found: Iterable[Found]) -> dict[str, str]:
    """For each spelling of a value, its placeholder."""
    by_value: dict[str, str] = {}
    by_spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for kind, text in found:
        bare = (kind in _NUMBERS and re.sub(r"\W", "", text)) or text
        # The same phone number comes with and without its country code.
        value = bare[-9:] if kind == "PHONE_NUMBER" else bare.casefold()
        if text not in by_spelling and value not in by_value:
            counts[kind] += 1
        name = by_value.setdefault(value, by_spelling.get(text, f"<{kind}_{counts[kind]}>"))
        for spelling in (text, bare, json.dumps(text)[1:-1], to_text([text])[2:-2]):
            by_spelling.setdefault(spelling, name)
    return by_spelling


def _pattern(text: str) -> str:
    """A short value is replaced only as a whole word: the name Al is not in "also"."""
    if len(text) >= 8 or not text.isascii():
        return re.escape(text)
    edge = "[0-9]" if text.isdigit() else "[a-z0-9]"
    word = re.escape(text) if len(text) > 2 else f"(?-i:{re.escape(text)})"  # "US" is not "us"
    return rf"(?:(?<!{edge})|(?<=\\[nrt])){word}(?!{edge})"
