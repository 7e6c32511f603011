"""`fields`: gives a row's columns the names that Shipworthy knows."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.reply import Reply
from shipworthy.formats.paths import ABSENT, getter, root_of
from shipworthy.formats.templates import is_templated, names_in, template

Row: TypeAlias = dict[str, Any]
Rows: TypeAlias = Iterator[tuple[int | str, Row]]
"""Each with its place in the file: a line number, or words such as "row 7"."""

_MEANINGFUL = frozenset(Case.__struct_fields__ + Reply.__struct_fields__)


def mapper(fields: Mapping[str, Any], found: set[str] | None = None) -> Callable[[Row], Row]:
    """A function that returns a row with `fields` applied, noting in `found` which had a value.

    A mapped column loses its default meaning; one that had none stays, as metadata.
    """
    readers = [
        (name, "." in name, template(origin) if _is_computed(origin) else getter(origin))
        for name, origin in fields.items()
    ]
    inputs = {name: names_in(origin) for name, origin in fields.items()}
    origins = {origin for origin in fields.values() if isinstance(origin, str)}
    dropped = tuple((origins | set(fields)) & _MEANINGFUL)
    seen = set() if found is None else found

    def apply(row: Row) -> Row:
        mapped = row.copy()
        for column in dropped:
            mapped.pop(column, None)
        for name, nested, read in readers:
            try:
                value = read(row)
            except FieldError as error:
                if any(row.get(column) in (None, "") for column in inputs[name]):
                    continue  # it is made from a blank cell, so it was not observed
                raise FieldError(f"fields.{name}", error.message) from None
            if value is not ABSENT:
                seen.add(name)
                if nested:
                    put(mapped, name, value)
                else:
                    mapped[name] = value
        return mapped

    return apply


def columns_read(fields: Mapping[str, Any]) -> set[str]:
    """The top-level names that `fields` reads, by path or in templates."""
    paths = [origin for origin in fields.values() if not _is_computed(origin)]
    return {*paths, *map(root_of, paths), *names_in(dict(fields))}


def put(row: Row, path: str, value: Any) -> None:
    """Set `a.b.c`, copying the mappings on the way, which other rows may share."""
    *parents, last = path.split(".")
    for parent in parents:
        inner = row.get(parent)
        row[parent] = dict(inner) if isinstance(inner, dict) else {}
        row = row[parent]
    row[last] = value


def spelling(header: str) -> str:
    """A header without the differences that people do not notice: case, spaces and `-our`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower()).replace("behaviour", "behavior")


def _is_computed(origin: Any) -> bool:
    return not isinstance(origin, str) or is_templated(origin)
