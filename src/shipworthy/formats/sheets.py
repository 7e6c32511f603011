"""XLSX workbooks, read like the CSV that they would export."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.cells import Looks, cell_text
from shipworthy.formats.grid import Record, named_rows
from shipworthy.formats.text import reading

MAX_WORKBOOK = 500_000_000
"""The most bytes that a workbook may unpack to. It is read whole."""


def read_workbook(path: Path, label: str) -> Iterator[tuple[int | str, dict[str, Any]]]:
    """The rows of every visible sheet, which must all have the same columns."""
    try:
        with reading(label), ZipFile(path) as archive:
            sheets = _visible_sheets(path, archive, label)
    except (BadZipFile, CalamineError, KeyError, ParseError):
        message = "is not an XLSX workbook, or is damaged or locked. Save it again as XLSX or CSV"
        raise InputError(Problem(message, label)) from None
    first: tuple[str, set[str]] | None = None
    for name, records in sheets.items():
        rows = list(named_rows(records, label))
        columns = {column for _, row in rows for column in row}
        first = first or (name, columns)
        if columns != first[1]:
            message = (
                f"sheets `{first[0]}` and `{name}` have different columns. "
                "Hide or remove the sheets that should not be read"
            )
            raise InputError(Problem(message, label))
        yield from rows


def _visible_sheets(path: Path, archive: ZipFile, label: str) -> dict[str, list[Record]]:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK:
        message = f"unpacks to over {MAX_WORKBOOK // 10**6} MB. Save it as CSV"
        raise InputError(Problem(message, label))
    looks = Looks(archive)
    grids = {}
    with CalamineWorkbook.from_path(path) as book:
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                grid = _grid(sheet, looks, label)
                if any(cell.strip() for cells in grid for cell in cells):
                    grids[about.name] = grid
    return {
        name: [
            (f"sheet {name}, row {number}" if len(grids) > 1 else f"row {number}", cells)
            for number, cells in enumerate(grid, 1)
        ]
        for name, grid in grids.items()
    }


def _grid(sheet: CalamineSheet, looks: Looks, label: str) -> list[list[str]]:
    formats, uncomputed = looks.of(sheet.name)
    if uncomputed:
        message = (
            "has a formula that was never computed. Open the file in a spreadsheet and save it"
        )
        raise InputError(Problem(message, label, f"sheet {sheet.name}, cell {uncomputed}"))
    values: Sequence[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = [
        [cell_text(value, formats.get((row, column))) for column, value in enumerate(cells)]
        for row, cells in enumerate(values)
    ]
    # A cell merged down over several rows, such as a severity, is seen beside each of them.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for cells in grid[top + 1 : bottom + 1]:
            if left == right < len(cells) and any(cells):
                cells[left] = grid[top][left]
    return grid
