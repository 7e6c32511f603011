"""Checks that look for exact text."""

from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import ValueCheck, from_cell, same
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc
from shipworthy.core.score import Score
from shipworthy.formats.patterns import compile_pattern, search

IgnoreCase = Annotated[bool, doc("Treat upper and lower case alike.")]

_ASSERTIONS = ("$", r"\Z", r"\z", r"\b", r"\B", "(?=", "(?!", "(?<=", "(?<!", "(?(", "(*")


class Equals(ValueCheck, kw_only=True):
    """The output is `value`, apart from white space around it. Data is compared as JSON.

    Reason: `not_equal`.
    """

    type = "equals"

    ignore_case: IgnoreCase = False
    mode: Annotated[
        Literal["all", "any"], doc("With a list: equal the whole list, or any one item.")
    ] = "all"

    def read(self, value: Any) -> list[Any]:
        choices = from_cell(value) if self.mode == "any" else None
        if choices == []:
            raise ValueError("is an empty list, which nothing can match")
        return choices if isinstance(choices, list) else [value]

    def score(self, subject: Subject) -> Answer:
        choices = self.wanted(subject.case)
        for choice in choices:
            if self._equal(subject, choice):
                return True
        return Score(0.0, "not_equal", f"Expected: {' or '.join(map(to_text, choices))}")

    def _equal(self, subject: Subject, wanted: Any) -> bool:
        found, text = subject.text.strip(), to_text(wanted).strip()
        if found == text or (self.ignore_case and found.casefold() == text.casefold()):
            return True
        if isinstance(wanted := from_cell(wanted), str):
            return False
        try:
            return same(subject.json, wanted)
        except Mismatch:
            return False


class Contains(ValueCheck, kw_only=True):
    """The output holds the text `value`, or all or any of a list of texts.

    Reason: `text_missing`.
    """

    type = "contains"

    ignore_case: IgnoreCase = False
    mode: Annotated[Literal["all", "any"], doc("With a list: how many must be there.")] = "all"

    def read(self, value: Any) -> list[str]:
        texts = [to_text(item) for item in value] if isinstance(value, list) else [to_text(value)]
        if not texts or "" in texts:
            raise ValueError("is empty or has an empty item, which every output contains")
        return [text.casefold() for text in texts] if self.ignore_case else texts

    def score(self, subject: Subject) -> Answer:
        text = subject.text.casefold() if self.ignore_case else subject.text
        wanted, missing = self.wanted(subject.case), []
        for part in wanted:
            if part not in text:
                missing.append(part)
        if not missing or (self.mode == "any" and len(missing) < len(wanted)):
            return True
        return Score(0.0, "text_missing", f"Not in the output: {', '.join(map(repr, missing))}")


class Regex(Check, kw_only=True):
    """`pattern` is found somewhere in the output; anchor it with `^` and `$` to match the whole.

    Reason: `no_match`. A search that takes over 1 s is unscored, as `regex_timeout`.
    """

    type = "regex"

    pattern: Annotated[str | int | float, doc("A regular expression in Python's syntax.")]
    ignore_case: IgnoreCase = False

    def prepare(self, setting: Setting) -> None:
        pattern = str(self.pattern)
        try:
            self._compiled = compile_pattern(pattern, self.ignore_case)
        except ValueError as error:
            raise FieldError("pattern", str(error)) from None
        # With nothing that looks around, what matches the empty text matches at every start.
        if search(self._compiled, "") and not any(mark in pattern for mark in _ASSERTIONS):
            message = "matches every output, as it matches the empty text. Use + in place of *"
            raise FieldError("pattern", f"{message}, drop empty alternatives, or add ^ and $")

    def score(self, subject: Subject) -> Answer:
        if search(self._compiled, subject.text):
            return True
        return Score(0.0, "no_match", f"Nothing in the output matches: {self.pattern}")
