"""Labels, as people and other tools spell them, and where a contract keeps them."""

from typing import Annotated, NamedTuple, TypeAlias

from shipworthy.core.options import Names, Options, doc
from shipworthy.core.policy import Labeller
from shipworthy.core.score import EPSILON
from shipworthy.formats.numbers import number_or_none
from shipworthy.formats.sources import Fields, FileFormat, RowFilter

_PASS = ("pass", "passed", "yes", "y", "true", "t", "1", "1.0", "1,0", "ok", "correct", "✓", "✔")
_FAIL = ("fail", "failed", "no", "n", "false", "f", "0", "0.0", "0,0", "incorrect", "✗", "✘")
_VERDICTS = dict.fromkeys(_PASS, True) | dict.fromkeys(_FAIL, False)
_SIDES = {"a": "A", "b": "B", **dict.fromkeys(("tie", "tied", "draw", "equal", "same"), "tie")}


def to_verdict(value: object) -> bool | None:
    """True for pass, False for fail, and None for a blank or any other value."""
    return _VERDICTS.get(str(value).strip().lower())


class LabelSource(Options, kw_only=True):
    """Labelled outputs: `id`, `input`, `output`, and `label` or one `label_NAME` for each rater."""

    path: Annotated[Names, doc("A file or a glob, or several. `--labels` replaces them.")] = []
    where: RowFilter = None
    fields: Fields = None
    format: FileFormat = None
    labelled_by: Annotated[Labeller, doc("Who or what gave the labels.")] = "people"


Labels: TypeAlias = Annotated[
    str | list[str] | LabelSource | None, doc("Labelled outputs for `shipworthy calibrate judge`.")
]


class Rating(NamedTuple):
    label: str
    number: float | None = None


class Scheme(NamedTuple):
    """The labels that one check takes."""

    pairwise: bool = False
    range: tuple[float, float] | None = None
    """If raters may give numbers, which pass from `threshold` up, or below it with `negate`."""
    threshold: float | None = None
    negate: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        return ("A", "B", "tie") if self.pairwise else ("pass", "fail")

    @property
    def choices(self) -> str:
        if self.range:
            return f"a number from {self.range[0]:g} to {self.range[1]:g}"
        return "A, B or tie" if self.pairwise else "pass or fail"

    def read(self, value: object) -> Rating | None:
        """None for a value that is no label of this kind."""
        if self.pairwise:
            side = _SIDES.get(str(value).strip().lower())
            return Rating(side) if side else None
        number = None if isinstance(value, bool) else number_or_none(value)
        if self.range and number is not None:
            low, high = self.range
            passed = number >= (high if self.threshold is None else self.threshold) - EPSILON
            label = "pass" if passed != self.negate else "fail"
            return Rating(label, number) if low <= number <= high else None
        verdict = to_verdict(value)
        if verdict is None and number is not None:
            verdict = to_verdict(number)  # a column formatted as 1.00
        return None if verdict is None else Rating("pass" if verdict else "fail")
