"""A workbook's cell as the text that a person sees.

Dates are always ISO 8601, and thousands separators and currency signs are left out: how those
look depends on the reader's country.
"""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from python_calamine import CellError

_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_as_digits = re.compile(r"(?:#,##)?(0+)(?:\.(0+))?(%?)").fullmatch
_has_formula = re.compile(rb"<(\w+:)?f[ >/]").search


class NumberFormat(NamedTuple):
    digits: int
    decimals: int
    percent: bool


class Looks:
    """What the workbook library leaves out: number formats, and formulas without a result."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self.parts = {
            sheet.get("name"): "xl/" + targets[value].removeprefix("/xl/")
            for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self.styles = _styles(archive)

    def of(self, sheet: str) -> tuple[dict[tuple[int, int], NumberFormat], str | None]:
        """A sheet's number formats by row and column, and its first formula without a result."""
        formats: dict[tuple[int, int], NumberFormat] = {}
        xml = self.archive.read(self.parts[sheet])
        if self.styles or _has_formula(xml):
            for cell in fromstring(xml).iterfind(".//{*}c[@r]"):
                computed = cell.findtext("{*}v") or cell.get("t") in ("str", "inlineStr")
                if not computed and cell.find("{*}f") is not None:
                    return formats, cell.attrib["r"]
                if style := self.styles.get(cell.get("s", "0")):
                    formats[_position(cell.attrib["r"])] = style
        return formats, None


def cell_text(value: object, style: NumberFormat | None) -> str:
    match value:
        case str():
            return value.replace("\r\n", "\n")
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number(value, style)
        case datetime():
            return f"{value.date()} {_clock(value.time())}"
        case time():
            return _clock(value)
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return value.value
    return str(value)


def _number(value: float, style: NumberFormat | None) -> str:
    number = Decimal(f"{value:.15g}")  # spreadsheets show 15 digits, so 0.1 + 0.2 is 0.3
    if style is None:
        return f"{number:f}"
    rounded = (number * 100 if style.percent else number).quantize(
        Decimal(10) ** -style.decimals, context=Context(prec=999, rounding=ROUND_HALF_UP)
    )
    width = rounded.is_signed() + style.digits + (style.decimals and style.decimals + 1)
    return f"{rounded:f}".zfill(width) + "%" * style.percent


def _clock(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def _styles(archive: ZipFile) -> dict[str, NumberFormat]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = fromstring(archive.read("xl/styles.xml"))
    codes = _BUILT_IN | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in root.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(index): NumberFormat(len(found[1]), len(found[2] or ""), bool(found[3]))
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if (found := _as_digits(codes.get(style.get("numFmtId", ""), "")))
    }


def _position(reference: str) -> tuple[int, int]:
    """`B3` is row 2 and column 1."""
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters:
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1
