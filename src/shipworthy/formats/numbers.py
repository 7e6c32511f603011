"""Numbers as they arrive in text cells."""

import math
import re

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_GROUPED_BY_SPACES = re.compile(r"[-+]?[1-9]\d{0,2}([ \u00a0\u202f]\d{3})+([.,]\d+)?")
_DOT_BEFORE_THREE = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_GROUPED_BY_DOTS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+,\d+")


def to_number(value: object) -> float:
    """A finite number from a number or its text. `ValueError` says why not, quoting no text."""
    if isinstance(value, str):
        value = _with_decimal_point(value.strip())
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise ValueError("is not a number") from None
    if not math.isfinite(number):
        raise ValueError("is not a finite number")
    return number


def number_or_none(value: object) -> float | None:
    try:
        return None if value is None else to_number(value)
    except ValueError:
        return None


def _with_decimal_point(text: str) -> str:
    if _GROUPED_BY_SPACES.fullmatch(text):
        return "".join(text.split()).replace(",", ".")
    if "," not in text:
        return text
    decimal, grouped = _DECIMAL_COMMA.fullmatch(text), _GROUPED.fullmatch(text)
    if decimal and grouped:
        raise ValueError(
            f"is ambiguous: the comma in {text} could mark decimals or thousands. "
            f"Write {text.replace(',', '.')} or {text.replace(',', '')}"
        )
    if grouped:
        return text.replace(",", "")
    if decimal or _GROUPED_BY_DOTS.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text


class PointGuard:
    """Watches the cells of one column of measurements, where 9.400 may be 9.4 or 9400."""

    def __init__(self) -> None:
        self._pointed = self._padded = self._whole = self._comma = ""
        self._has_decimals = False

    @property
    def doubt(self) -> str:
        """A cell such as 9.400, if no other shows that points mark decimals."""
        return "" if self._has_decimals else self._padded

    def see(self, cell: str) -> None:
        """Raises `ValueError` once the column shows that its points may mark thousands."""
        if _DOT_BEFORE_THREE.fullmatch(cell := cell.strip()):
            self._pointed, self._padded = cell, cell if cell.endswith("0") else self._padded
        elif cell.isdecimal():
            self._whole = cell if len(cell) <= 3 and cell.strip("0") else self._whole
        elif _DECIMAL_COMMA.fullmatch(cell) or _GROUPED_BY_DOTS.fullmatch(cell):
            self._comma = cell
        elif "." in cell:
            self._has_decimals = True
        # Whatever writes 9.4 as 9.400 writes 850 as 850.000.
        for unclear, other in ((self._pointed, self._comma), (self._padded, self._whole)):
            if unclear and other:
                raise ValueError(
                    f"is ambiguous: beside {other}, the point in {unclear} could mark thousands. "
                    "Save the column without thousands separators"
                )


def to_amount(value: object) -> float | None:
    """A measurement, such as a cost or a time. Nothing, or a blank cell, is None."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, bool):
        raise ValueError("is not a number")
    if (number := to_number(value)) < 0:
        raise ValueError("is negative")
    return number


def to_count(value: object) -> int | None:
    """A whole amount. Having no decimals, it can be written `1,234`."""
    if isinstance(value, str) and _GROUPED.fullmatch(value.strip()):
        value = value.replace(",", "")
    elif isinstance(value, str) and _DOT_BEFORE_THREE.fullmatch(value.strip()):
        raise ValueError("is ambiguous: its point could mark thousands. Write digits only")
    if (number := to_amount(value)) is None:
        return None
    if not number.is_integer():
        raise ValueError("is not a whole number")
    return int(number)
