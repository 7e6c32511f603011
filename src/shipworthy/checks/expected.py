"""The base of checks that hold a reply against `value`, or else the case's `expected`."""

from typing import Annotated, Any

import jiter
from msgspec import UNSET

from shipworthy.checks.base import Check, Setting
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc


class Comparison(Check, kw_only=True):
    value: Annotated[Any, doc("What to compare with. Default: the case's `expected`.")] = UNSET

    def read(self, value: Any) -> Any:
        """The value in the form that `score` uses. `ValueError` says why not, quoting no text."""
        return value

    def prepare(self, setting: Setting) -> None:
        if self.value is None:  # a template over an empty cell must not fall back on `expected`
            raise FieldError("value", "is empty. Fill it in, or remove it to use `expected`")
        try:
            self._wanted = None if self.value is UNSET else self.read(self.value)
        except ValueError as error:
            raise FieldError("value", str(error)) from None

    def require(self, case: Case) -> None:
        if self.value is not UNSET:
            return
        if is_blank(case.expected):
            message = (
                f"is blank, but `{self.type}` needs it. Fill it in, or give the check a `value`"
            )
            raise FieldError("expected", message)
        try:
            self.read(case.expected)
        except ValueError as error:
            raise FieldError("expected", str(error)) from None

    def wanted(self, case: Case) -> Any:
        return self.read(case.expected) if self.value is UNSET else self._wanted


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def references(value: Any) -> list[str]:
    """One reference text, or each of a list of them."""
    texts = [to_text(item) for item in (value if isinstance(value, list) else [value])]
    if not texts or any(map(is_blank, texts)):
        raise ValueError("is empty or has an empty item")
    return texts


def from_cell(value: Any) -> Any:
    """The list or mapping that a spreadsheet cell holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return jiter.from_json(value.encode(), allow_inf_nan=False)
        except ValueError:
            return value
    return value


def same(first: Any, second: Any) -> bool:
    """Equality as JSON has it: 1 equals 1.0, but not true."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)
