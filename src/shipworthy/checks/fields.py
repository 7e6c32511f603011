"""Field-by-field accuracy of extracted data."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any, Literal, TypeAlias

from shipworthy.checks.base import Answer
from shipworthy.checks.expected import ValueCheck, comparable, same
from shipworthy.checks.numeric import (
    DecimalComma,
    RelativeTolerance,
    Tolerance,
    is_close,
    only_number,
)
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.folding import fold_data
from shipworthy.formats.json import plain, unpacked

Comparator: TypeAlias = Literal[
    "exact", "text", "number", "date", "date_dmy", "date_mdy", "unordered"
]
Keys: TypeAlias = tuple[str, ...]

_DATES = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_DATE_ORDERS = {"date": (), "date_dmy": ("%d %m %Y",), "date_mdy": ("%m %d %Y",)}


class Fields(ValueCheck, kw_only=True):
    """The share of the fields of `value`, a mapping, that the JSON output has right.

    A field that is absent counts as null. Reasons: `wrong_fields`, `wrong_type`, `invalid_json`.
    """

    type = "fields"
    revision = 2
    layer = "structure"

    compare: Annotated[
        dict[str, Comparator],
        doc(
            "How to compare a field, such as `buyer.name: text`. By default it must read the same. "
            "`exact` compares character by character; `text` ignores "
            "case and spacing; `date` reads 2025-03-31 and month names, and `date_dmy` and "
            "`date_mdy` also 31/03/2025 or 03/31/2025; `unordered` is a list in any order."
        ),
    ] = {}
    tolerance: Tolerance = 0
    relative_tolerance: RelativeTolerance = None
    decimal_comma: DecimalComma = False

    def read(self, value: Any) -> dict[Keys, Any]:
        if not isinstance(value := unpacked(value), dict) or not value:
            raise ValueError("must be a mapping of at least one field to its right value")
        fields = {}
        for path, wanted in _leaves(value, ()):
            name = ".".join(path)
            try:
                fields[path] = wanted, self._parsed(self.compare.get(name), wanted)
            except ValueError as error:
                raise ValueError(f"has a field `{name}` that {error}") from None
        return fields

    def score(self, subject: Subject) -> Answer:
        if not isinstance(subject.json, dict):
            raise Mismatch("wrong_type", "The output is not a JSON object.")
        fields, wrong = self.wanted(subject.case), []
        for path, (written, wanted) in fields.items():
            name, found = ".".join(path), _at(subject.json, path)
            if not self._agrees(self.compare.get(name), found, wanted):
                wrong.append(f"{name}: found {found!r}, expected {written!r}")
        share = 1 - len(wrong) / len(fields)
        return Score(share, "wrong_fields" if wrong else "", "\n".join(wrong))

    def scale(self) -> Scale:
        return "graded"

    def _agrees(self, how: Comparator | None, found: Any, wanted: Any) -> bool:
        if found is None or wanted is None:
            return found is wanted
        try:
            parsed = self._parsed(how, found)
            if how == "number":
                return is_close(parsed, wanted, self.tolerance, self.relative_tolerance)
            return same(parsed, wanted)
        except ValueError:
            return False

    def _parsed(self, how: Comparator | None, value: Any) -> Any:
        if value is None or how == "exact":
            return value
        if how == "number":
            if isinstance(value, list | dict):
                raise ValueError("is not a number")
            return only_number(value, self.decimal_comma)
        value = fold_data(value)
        if how is None:
            return value
        if how == "text":
            return " ".join(to_text(value).casefold().split())
        if how != "unordered":
            return _date(to_text(value).strip(), how)
        if not isinstance(value, list | tuple):
            raise ValueError("is not a list")
        return Counter(map(comparable, plain(value)))


def _leaves(value: Any, path: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
    else:
        yield path, value


def _at(data: Any, path: Keys) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _date(text: str, how: str) -> date:
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = " ".join(re.findall(r"\w+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
    for layout in (*_DATES, *_DATE_ORDERS[how]):
        with suppress(ValueError):
            return datetime.strptime(words, layout).date()
    raise ValueError("is not a date. Write 2025-03-31, or compare with `date_dmy` or `date_mdy`")
