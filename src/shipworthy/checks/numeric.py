"""Numbers in running text, compared exactly or within a tolerance."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.expected import ValueCheck
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Percent, doc
from shipworthy.core.score import EPSILON, Score
from shipworthy.formats.folding import fold
from shipworthy.formats.numerals import numerals_in

Tolerance = Annotated[float, doc("How far a number may be off.", ge=0)]
RelativeTolerance = Annotated[
    Percent | None, doc("The same as a share of the wanted number, such as 1%. The wider counts.")
]
DecimalComma = Annotated[bool, doc("Numbers in text are written 1.234,5, not 1,234.5.")]


class Numeric(ValueCheck, kw_only=True):
    """A number in the output, by default the last, equals `value`. It is read whole, as in
    -$1,234.5, 2e3, 3/4, 2.5 million or LaTeX. A citation such as [1] does not count.

    Reasons: `wrong_number`, `no_number`, `several_numbers`, `unreadable_number` (√2, 3:30).
    """

    type = "numeric"
    revision = 2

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
        return only_number(value, self.decimal_comma)

    def score(self, subject: Subject) -> Answer:
        output = subject.answer
        if self.after:
            _, marker, output = fold(output).rpartition(fold(self.after))
            if not marker:
                return Score(0.0, "no_number", f"The output lacks {self.after!r}.")
        is_text = isinstance(subject.output, str)
        if not (numbers := numerals_in(output, self.decimal_comma and is_text)):
            return Score(0.0, "no_number", "The output holds no number.")
        if self.take == "only" and len({number.value for number in numbers}) > 1:
            return Score(0.0, "several_numbers", f"The output holds {len(numbers)} numbers.")
        found, written = numbers[0 if self.take == "first" else -1]
        if found is None:
            raise Mismatch("unreadable_number", f"`{written[:100]}` is not a plain number.")
        wanted = self.wanted(subject.case)
        if is_close(found, wanted, self.tolerance, self.relative_tolerance):
            return True
        return Score(0.0, "wrong_number", f"Found {found}, expected {wanted}.")


def only_number(value: Any, decimal_comma: bool) -> Decimal:
    """The one number that a value holds. `ValueError` says why there is none."""
    numbers = numerals_in(to_text(value), decimal_comma and isinstance(value, str))
    if len(numbers) != 1:
        raise ValueError(f"must hold one number, but holds {len(numbers)}")
    if (number := numbers[0].value) is None:
        raise ValueError("must hold one number, but holds a root, a time, a date or the like")
    return number


def is_close(found: Decimal, wanted: Decimal, tolerance: float, relative: float | None) -> bool:
    allowed = max(Decimal(tolerance), Decimal(relative or 0) * abs(wanted))
    rounding = Decimal(EPSILON) * min(Decimal(1), abs(wanted) + allowed)  # 0.1 + 0.2 is 0.3
    return abs(found - wanted) <= allowed + rounding
