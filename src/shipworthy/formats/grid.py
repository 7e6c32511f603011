"""Named rows from a grid of text cells, as people lay one out in a spreadsheet."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import TypeAlias

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.mapping import Rows

Record: TypeAlias = tuple[int | str, list[str]]
"""A place in the file, and the cells there."""

HEAD = 50
"""How many records are looked at to learn a table's layout."""

is_field_name = re.compile(r"[a-z_][a-z0-9_.]*").fullmatch
_is_unit = re.compile(r"[(\[]?([$€£%#]|usd|eur|ms|s|sec|seconds|tokens)?[)\]]?", re.I).fullmatch
_is_figure = re.compile(r"[-+$€£%\d\s.,]*").fullmatch
_TOTALS = frozenset(("total", "totals", "grand total", "sum", "average", "mean"))


def named_rows(records: Iterable[Record], label: str) -> Rows:
    """The rows under the header. An unnamed column that holds something is called `column N`."""
    records = (record for record in records if any(map(str.strip, record[1])))
    head = list(islice(records, HEAD))
    if not head:
        return
    start = header_index([cells for _, cells in head])
    header = head[start][1]
    names = _names(head[start], label)
    width = len(names)
    unnamed = [name for name, cell in zip(names, header, strict=False) if not cell.strip()]
    first = head[start + 1][0] if len(head) > start + 1 else None
    for place, cells in chain(head[start + 1 :], records):
        if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
            raise InputError(Problem(_ragged(cells, width, head[start][0]), label, place))
        if "" in cells and (kind := _not_data(cells[:width], place == first)):
            raise InputError(Problem(f"looks like a row of {kind}. Remove it", label, place))
        if cells == header and width > 1:
            continue  # files that were joined repeat their header
        row = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if not row[name].strip():
                del row[name]
        yield place, row


def header_index(head: list[list[str]]) -> int:
    """Skip a title and notes: one cell, a sentence with commas, or few cells for this table."""
    filled = [[index for index, cell in enumerate(cells) if cell.strip()] for cells in head]
    columns = sorted({index for row in filled for index in row})
    [(usual, _)] = Counter(map(len, head[1:] or head)).most_common(1)
    for index, row in enumerate(filled):
        cells = head[index]
        sentence = len(cells) != usual and all(cells[i].startswith(" ") for i in row[1:])
        few = sentence or len(row) == 1 or len(row) * 2 < len(columns)
        beside_index_column = row == columns[1:]
        if not few or beside_index_column or is_field_name(cells[row[0]].strip()):
            return index
    return 0


def _names(header: Record, label: str) -> list[str]:
    place, cells = header
    if any("\0" in cell for cell in cells):
        raise InputError(Problem("is not UTF-8 text. Save it as UTF-8", label))
    names = [cell.strip() for cell in cells]
    while not names[-1]:
        names.pop()
    first: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        if first.setdefault(name, number) != number:
            # Without a header this row is data, so only what looks like a name is quoted.
            shown = f", `{name}`" if name.isidentifier() and len(name) < 40 else ""
            message = f"columns {first[name]} and {number} have the same name{shown}. Rename one"
            raise InputError(Problem(message, label, place))
    return list(first)


def _not_data(cells: list[str], under_header: bool) -> str | None:
    """Rows that a spreadsheet's author adds for readers. They leave some cells blank."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(filled) == len(cells):
        return None
    if under_header and not cells[0] and all(map(_is_unit, filled)):
        return "units"
    totals = filled[0].rstrip(":").lower() in _TOTALS and len(filled) > 1
    return "totals" if totals and all(map(_is_figure, filled[1:])) else None


def _ragged(cells: list[str], width: int, place: int | str) -> str:
    header = f"the header in {f'line {place}' if isinstance(place, int) else place}"
    if len(cells) < width:
        return (
            f"has {len(cells)} of the {width} cells of {header}. "
            "Add the missing separators, or put a cell with line breaks in double quotes"
        )
    last = max(number for number, cell in enumerate(cells, 1) if cell.strip())
    return (
        f"has a value in column {last}, but {header} names only {width}. "
        "Name that column, or put a cell that holds the separator in double quotes"
    )
