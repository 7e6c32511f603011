"""Checks that look for a text, as its reader would see it."""

import re
from typing import Annotated, Any, Literal, NamedTuple
from unicodedata import normalize

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import ValueCheck, items_in, same
from shipworthy.checks.subject import Mismatch, Subject
from shipworthy.core.case import Case
from shipworthy.core.encoding import TypedNumber, to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc
from shipworthy.core.score import Score
from shipworthy.formats.folding import as_prose, finds_folded, fold, fold_data, has_words
from shipworthy.formats.json import unpacked
from shipworthy.formats.numerals import with_whole_numbers
from shipworthy.formats.patterns import compile_pattern, search

IgnoreCase = Annotated[bool, doc("Treat upper and lower case alike.")]

Exact = Annotated[
    bool, doc("Compare character by character. By default, text that reads the same is the same.")
]

_typed_list = re.compile(r"[\[(](.+,.*)[\])]").fullmatch
_is_wording = re.compile(r"(?:[\w '|()?:-]|\\b)+").fullmatch
_ASSERTIONS = ("$", r"\Z", r"\z", r"\b", r"\B", "(?=", "(?!", "(?<=", "(?<!", "(?(", "(*")


class Equals(ValueCheck, kw_only=True):
    """The output is `value`, apart from white space around it. Data is compared as JSON.

    Reason: `not_equal`.
    """

    type = "equals"
    revision = 2

    ignore_case: IgnoreCase = False
    exact: Exact = False
    mode: Annotated[
        Literal["all", "any"] | None,
        doc("With a list: equal the whole list, or any one item. Default: `all`; in a ban, `any`."),
    ] = None

    def require(self, case: Case) -> None:
        if case.expected != "":
            super().require(case)

    def expects_nothing(self) -> bool:
        return self.value == "" and not self.negate and self.field is None

    def read(self, value: Any) -> list[Any]:
        if self.mode == "all" or not (self.mode or self.negate):
            return [value]
        if (choices := unpacked(value)) == [] and self.mode:
            raise ValueError("is an empty list, which nothing can match")
        if not isinstance(choices, list):
            return [value]
        return choices if self.mode else [*choices, choices]

    def score(self, subject: Subject) -> Answer:
        choices = self.wanted(subject.case)
        texts = subject.texts if self.negate else [subject.text]
        for choice in choices:
            if self._plain(to_text(choice)) in map(self._plain, texts):
                return True
            if isinstance(choice, TypedNumber) and isinstance(subject.output, str):
                continue  # 3.10 is not "3.1"
            if not isinstance(data := unpacked(choice), str) and self._holds(subject, data):
                return True
        return Score(0.0, "not_equal", f"Expected: {' or '.join(map(to_text, choices))}")

    def _plain(self, text: str) -> str:
        text = (text if self.exact else fold(text)).strip()
        return text.casefold() if self.ignore_case else text

    def _holds(self, subject: Subject, wanted: Any) -> bool:
        try:
            found = subject.json
        except Mismatch:
            # As Python prints it. JSON with a repeated key stays text.
            found = unpacked(subject.output) if isinstance(wanted, list) else subject.text
        return same(found, wanted) if self.exact else same(fold_data(found), fold_data(wanted))


class _Phrase(NamedTuple):
    text: str
    is_literal: bool
    """It is looked for character by character."""
    pattern: re.Pattern[str] | None
    """For one that starts or ends with a number."""


class Contains(ValueCheck, kw_only=True):
    """The output holds the text `value`, or all or any of a list of texts. A number counts only
    whole, except in a ban: `2 days` is not in "12 days".

    Reason: `text_missing`.
    """

    type = "contains"
    revision = 2

    ignore_case: IgnoreCase = False
    exact: Exact = False
    mode: Annotated[
        Literal["all", "any"] | None,
        doc("With a list: how many must be there. Default: `all`; in a ban, `any`."),
    ] = None

    def read(self, value: Any) -> list[_Phrase]:
        items = [value] if self.exact and isinstance(value, str) else items_in(value)
        is_one_text = self.negate and not self.exact and items == [value] and type(value) is str
        if is_one_text and (typed := _typed_list(fold(value).strip())):  # or it would ban nothing
            items = [item.strip(" \"'") for item in typed[1].split(",") if item.strip()]
        if not items or not all(map(to_text, items)):
            raise ValueError("is empty or has an empty item, which every output contains")
        return list(map(self._phrase, items))

    def score(self, subject: Subject) -> Answer:
        wanted = self.wanted(subject.case)
        text = "\0".join(subject.texts) if self.negate else _searched(subject, self.exact)
        if not text.isascii() and not self.exact:
            text = normalize("NFC", text)  # so that `Zoe` is not found in "Zoë"
        missing = []
        for phrase in wanted:
            if (phrase.pattern or phrase.text not in text) and not self._holds(text, phrase):
                missing.append(phrase.text)
        one_is_enough = self.mode == "any" if self.mode else self.negate
        if not missing or (one_is_enough and len(missing) < len(wanted)):
            return True
        return Score(0.0, "text_missing", f"Not in the output: {', '.join(map(repr, missing))}")

    def _phrase(self, item: Any) -> _Phrase:
        text = to_text(item)
        is_literal = self.exact or not has_words(text)
        text = self._plain(text, is_literal)
        if is_literal or self.negate:
            return _Phrase(text, is_literal, None)
        return _Phrase(text, False, with_whole_numbers(text, isinstance(item, float)))

    def _plain(self, text: str, is_literal: bool) -> str:
        if is_literal:
            return text.lower() if self.ignore_case else text
        return fold(text).casefold() if self.ignore_case else fold(text)

    def _holds(self, text: str, phrase: _Phrase) -> bool:
        text = self._plain(text, phrase.is_literal)
        if phrase.text not in text:
            if phrase.is_literal or " " not in phrase.text:
                return False
            text = as_prose(text)
        if phrase.pattern is None:
            return phrase.text in text
        apart = re.sub(r"\[[\d,.-]++\]", lambda items: items[0].replace(",", ", "), text)
        return bool(phrase.pattern.search(text) or phrase.pattern.search(apart))


class Regex(Check, kw_only=True):
    """`pattern` is found somewhere in the output; anchor it with `^` and `$` to match the whole.

    Reason: `no_match`. A search that takes over 1 s is unscored, as `regex_timeout`.
    """

    type = "regex"
    revision = 2

    pattern: Annotated[str | int | float, doc("A regular expression in Python's syntax.")]
    ignore_case: IgnoreCase = False
    exact: Exact = False

    def prepare(self, setting: Setting) -> None:
        pattern = str(self.pattern)
        try:
            self._compiled = compile_pattern(pattern, self.ignore_case)
        except ValueError as error:
            raise FieldError("pattern", str(error)) from None
        self._is_phrase = " " in pattern and not self.exact and bool(_is_wording(pattern))
        # With nothing that looks around, what matches the empty text matches at every start.
        if search(self._compiled, "") and not any(mark in pattern for mark in _ASSERTIONS):
            message = "matches every output, as it matches the empty text. Use + in place of *"
            raise FieldError("pattern", f"{message}, drop empty alternatives, or add ^ and $")

    def score(self, subject: Subject) -> Answer:
        texts = subject.texts if self.negate else [_searched(subject, self.exact)]
        if self._is_phrase:
            texts += map(as_prose, texts[:])
        for text in texts:
            if search(self._compiled, text) or (
                not self.exact and finds_folded(str(self.pattern), text, self.ignore_case)
            ):
                return True
        return Score(0.0, "no_match", f"Nothing in the output matches: {self.pattern}")


def _searched(subject: Subject, exact: bool) -> str:
    """With `exact`, JSON text is text like any other."""
    return subject.text if exact and isinstance(subject.output, str) else subject.answer
