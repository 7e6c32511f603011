"""Numbers in running text, compared exactly or within a tolerance."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.expected import ValueCheck
from shipworthy.checks.subject import Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Percent, doc
from shipworthy.core.score import EPSILON, Score
from shipworthy.formats.numbers import to_number

Tolerance = Annotated[float, doc("How far a number may be off.", ge=0)]
RelativeTolerance = Annotated[
    Percent | None, doc("The same as a share of the wanted number, such as 1%. The wider counts.")
]
DecimalComma = Annotated[bool, doc("Numbers in text are written 1.234,5, not 1,234.5.")]

_NUMBER = r"""(?x)
    (?P<minus> (?<![A-Za-z0-9)]) [-−] [$€£¥]? )?
    (?P<digits> (?: [1-9]\d{0,2} (?: [,\u00a0\u202f] \d{3} (?!\d) )+ | \d+ ) (?: \.\d+ )?
              | (?<![\w.]) \.\d+ )
    (?: (?P<exponent> [eE][-+]?\d{1,3} ) (?!\w) | / (?P<divisor> [1-9]\d{0,17} ) (?![\d/]|[.,]\d) )?
"""
_SWAP_MARKS = str.maketrans(",.", ".,")
_LONGEST = 1000


class Numeric(ValueCheck, kw_only=True):
    """A number in the output, by default the last, equals `value`. It reads -$1,234.5, 2e3 and 3/4.

    Reasons: `wrong_number`, `no_number`, `several_numbers`.
    """

    type = "numeric"

    take: Annotated[
        Literal["last", "first", "only"], doc("Which number counts. With `only`, a second fails.")
    ] = "last"
    after: Annotated[
        str | None, doc("Read only what follows the last occurrence of this, such as `Answer:`.")
    ] = None
    tolerance: Tolerance = 0
    relative_tolerance: RelativeTolerance = None
    decimal_comma: DecimalComma = False

    def prepare(self, setting: Setting) -> None:
        if self.after == "":
            raise FieldError("after", "is empty. Remove it")
        super().prepare(setting)

    def read(self, value: Any) -> Decimal:
        if self.after and isinstance(value, str):
            value = value.rpartition(self.after)[2]
        return wanted_number(value, self.decimal_comma)

    def score(self, subject: Subject) -> Answer:
        output = subject.output
        if self.after:
            _, marker, output = subject.text.rpartition(self.after)
            if not marker:
                return Score(0.0, "no_number", f"The output lacks {self.after!r}.")
        if not (numbers := numbers_in(output, self.decimal_comma)):
            return Score(0.0, "no_number", "The output holds no number.")
        if self.take == "only" and len(set(numbers)) > 1:
            return Score(0.0, "several_numbers", f"The output holds {len(numbers)} numbers.")
        found, wanted = numbers[0 if self.take == "first" else -1], self.wanted(subject.case)
        if is_close(found, wanted, self.tolerance, self.relative_tolerance):
            return True
        return Score(0.0, "wrong_number", f"Found {found}, expected {wanted}.")


def numbers_in(value: Any, decimal_comma: bool) -> list[Decimal]:
    text = to_text(value)
    if decimal_comma and isinstance(value, str):
        text = text.translate(_SWAP_MARKS)
    return [_number(found) for found in re.finditer(_NUMBER, text) if len(found[0]) <= _LONGEST]


def wanted_number(value: Any, decimal_comma: bool) -> Decimal:
    """The one number that a case or an option gives. `ValueError` says why there is none."""
    numbers = numbers_in(value, decimal_comma)
    if isinstance(value, str) and len(numbers) > 1:
        with suppress(ValueError):  # a cell from a sheet in another locale: 3,5
            return Decimal(str(to_number(value)))
    if len(numbers) != 1:
        raise ValueError(f"must hold one number, but holds {len(numbers)}")
    return numbers[0]


def is_close(found: Decimal, wanted: Decimal, tolerance: float, relative: float | None) -> bool:
    allowed = max(Decimal(tolerance), Decimal(relative or 0) * abs(wanted))
    rounding = Decimal(EPSILON) * min(Decimal(1), abs(wanted) + allowed)  # 0.1 + 0.2 is 0.3
    return abs(found - wanted) <= allowed + rounding


def _number(found: re.Match[str]) -> Decimal:
    digits = re.sub(r"[^\d.]", "", found["digits"])
    number = Decimal(f"{'-' if found['minus'] else ''}{digits}{found['exponent'] or ''}")
    return number / int(found["divisor"]) if found["divisor"] else number
