"""The base of checks that hold a reply against `value`, or else the case's `expected`."""

from typing import Annotated, Any

from msgspec import UNSET

from shipworthy.checks.base import Check, Setting
from shipworthy.core.case import Case
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc
from shipworthy.formats.json import unpacked


class ValueCheck(Check, kw_only=True):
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
            fix = "Fill it in, or give the check a `value`"
            raise FieldError("expected", f"is blank, but `{self.type}` needs it. {fix}")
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
    texts = list(map(to_text, items_in(value)))
    if not texts or any(map(is_blank, texts)):
        raise ValueError("is empty or has an empty item")
    return texts


def items_in(value: Any) -> list[Any]:
    """A list's items, also where a text holds a list of quoted texts. `[1]` is only a text."""
    if isinstance(value, list):
        return value
    items = unpacked(value)
    return items if isinstance(items, list) and all(type(i) is str for i in items) else [value]


def comparable(value: Any) -> Any:
    """A hashable form in which key order does not matter, 1 equals 1.0, and true is not 1."""
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    return (bool, value) if isinstance(value, bool) else value


def same(first: Any, second: Any) -> bool:
    return bool(comparable(first) == comparable(second))
