"""CSV and TSV files, read as a stream."""

import csv
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.grid import HEAD, Record, header_index, is_field_name, named_rows
from shipworthy.formats.text import open_text

MAX_CELL = 32_000_000
"""The most characters in one cell. It also bounds what an unclosed quote can swallow."""

_NO_TABLE = 0, False, False, 0
_declared_separator = re.compile(r'"?sep=([^"\n])"?\s*', re.IGNORECASE).fullmatch


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    padded: bool = False
    """Whether a space follows each separator."""


def read_delimited(path: Path, label: str) -> Iterator[tuple[int | str, dict[str, Any]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    dialect = _dialect(path, label)
    if dialect.separator == "\t":
        dialect = _with_tab_quoting(path, label, dialect)
    return named_rows(_records(path, label, dialect), label)


def _records(path: Path, label: str, dialect: _Dialect) -> Generator[Record, None, None]:
    with open_text(path, label) as file:
        first = file.readline()
        reader = csv.reader(
            chain(["" if _declared_separator(first) else first], file),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            message = 'has an unclosed quote. Put the whole cell in quotes, and write "" for each "'
            if "field limit" in str(error):
                message = f"has an unclosed quote, or a cell of over {MAX_CELL:,} characters"
            raise InputError(Problem(message, label, line)) from None


def _dialect(path: Path, label: str) -> _Dialect:
    """The separator that the file declares, or else the one that makes the most regular table."""
    with open_text(path, label) as file:
        declared = _declared_separator(file.readline())
    separators = declared[1] if declared else "\t,;" if path.suffix.lower() == ".tsv" else ",;\t|"
    heads = {separator: _head(path, label, _Dialect(separator)) for separator in separators}
    separator = max(heads, key=lambda separator: _regularity(heads[separator]))
    head = heads[separator]
    header = head[header_index(head)] if head else []
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return _Dialect(separator, padded=padded)


def _head(path: Path, label: str, dialect: _Dialect) -> list[list[str]]:
    head: list[list[str]] = []
    # The real reading reports what is wrong, once the separator is known.
    with suppress(InputError), closing(_records(path, label, dialect)) as records:
        for cells in islice((cells for _, cells in records if "".join(cells).strip()), HEAD):
            head.append(cells)
    return head


def _regularity(head: list[list[str]]) -> tuple[int, bool, bool, int]:
    """How many rows share a width above one, whether no other row follows the first of them,
    whether the first row is split, and that width."""
    widths = Counter(map(len, head))
    unsplit = widths.pop(1, 0)
    if not widths:
        return _NO_TABLE
    width, rows = widths.most_common(1)[0]
    split = len(head[0]) > 1
    if not split and (rows <= unsplit or is_field_name(head[0][0].strip())):
        return _NO_TABLE  # one column whose cells hold the separator, not a table under a title
    return rows, all(len(cells) == width for cells in head[-rows:]), split, width


def _with_tab_quoting(path: Path, label: str, quoted: _Dialect) -> _Dialect:
    """Spreadsheets quote cells in TSV. Most programs do not, and then a quote is only text."""
    literal = quoted._replace(quoted=False)
    as_quoted, as_literal = _shape(path, label, quoted), _shape(path, label, literal)
    if as_quoted is None:
        return quoted if as_literal is None else literal
    if as_literal is not None and as_literal != as_quoted and as_literal[1] > 1:
        message = (
            f"has {as_quoted[0]} rows if quotes enclose cells, and {as_literal[0]} if they are "
            "text. Save it as CSV or XLSX"
        )
        raise InputError(Problem(message, label))
    return quoted


def _shape(path: Path, label: str, dialect: _Dialect) -> tuple[int, int] | None:
    """The numbers of rows and columns; None if the file is no table in this dialect."""
    rows = columns = 0
    try:
        for _, row in named_rows(_records(path, label, dialect), label):
            rows, columns = rows + 1, max(columns, len(row))
    except InputError:
        return None
    return rows, columns
