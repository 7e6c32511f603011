"""Sheets for raters, in which every cell stays the text that it is."""

import csv
import io
import re
from collections.abc import Sequence

from shipworthy.formats.mapping import Row

GUIDE = "how_to_label"
"""The column with the instruction. It is on every row, so that sorting cannot displace it."""
LONGEST_CELL = 32_000
"""Excel cuts a cell at 32,767 characters."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_is_converted = re.compile(
    rf"""[\t\r] | \s*[-=+@]                                       # a formula
    | (?!(?:0|[1-9]\d{{0,10}})\Z) (?=.{{1,40}}\Z) (?=.*\d)
      (?:[-\d\s.,:/%$€£()+e] | [ap]m | {_MONTH})+\Z               # a number, date or time
    | \s*(?:true|false)\s*\Z""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
).match


def guarded(text: str) -> str:
    """CSV has no cell types, so an apostrophe keeps a spreadsheet from computing or converting."""
    return f"'{text}" if _is_converted(text.lstrip("'")) else text


def unguarded(row: Row) -> Row:
    """A row of one of our CSV sheets as it was before `guarded`."""
    if GUIDE not in row:
        return row
    return {column: cell[1:] if _is_guarded(cell) else cell for column, cell in row.items()}


def _is_guarded(cell: object) -> bool:
    return isinstance(cell, str) and cell[:1] == "'" and bool(_is_converted(cell.lstrip("'")))


def as_csv(rows: Sequence[dict[str, str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guarded, rows[0]))
    writer.writerows(map(guarded, row.values()) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes a code page


def as_xlsx(rows: Sequence[dict[str, str]], choices: Sequence[str]) -> bytes:
    from xlsxwriter import Workbook

    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Labels")
        body = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        head = book.add_format({"bold": True})
        for column, name in enumerate(rows[0]):
            cells = [row[name] for row in rows]
            sheet.set_column(column, column, min(60, max(12, *map(len, cells))), body)
            sheet.write_string(0, column, name, head)
            for number, cell in enumerate(cells, 1):
                # The library takes text of this shape for its own markup, unless it is in parts.
                if cell.startswith("<r>") and cell.endswith("</r>"):
                    sheet.write_rich_string(number, column, cell[0], cell[1], cell[2:], body)
                elif cell:
                    sheet.write_string(number, column, cell, body)
            if name == "label" and choices:
                menu = {"validate": "list", "source": list(choices), "show_error": False}
                sheet.data_validation(1, column, len(rows), column, menu)
        sheet.freeze_panes(1, 0)
    return data.getvalue()
