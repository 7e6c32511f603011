"""XLSX workbooks, with each cell as the text that a person sees."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.grid import named_rows


def read_workbook(path: Path, label: str) -> Iterator[tuple[int | str, dict[str, Any]]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            grids = [book.get_sheet_by_name(n).to_python(False) for n in book.sheet_names]
    except (CalamineError, OSError):
        raise InputError(Problem("is not an XLSX workbook", label)) from None
    for grid in grids:
        records = ((f"row {n}", [_text(c) for c in row]) for n, row in enumerate(grid, 1))
        yield from named_rows(records, label)


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
