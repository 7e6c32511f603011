"""Whether a reply cites only what was retrieved."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Literal

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.retrieval import ids_in
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import FieldError
from shipworthy.core.options import doc
from shipworthy.core.score import Score
from shipworthy.formats.folding import fold
from shipworthy.formats.paths import labels
from shipworthy.formats.patterns import compile_pattern, find_all

_LABEL = r"(?i:sources?|src|doc(?:ument)?s?|ref(?:erence)?s?|cit(?:e|ation)|passage|chunk|id|see)"
_MARKS = r"""(?x)
    (?! (?<=!) \[ [^\]]{0,200} \]\( ) \[ (?!x\]) \^? (?P<square> [^\[\]\n]{1,200} ) \]+
        (?: \( (?P<link> [^()\s]* ) )?
  | [【〔〖⟦] (?P<other> [^【】〔〕〖〗⟦⟧\n]{1,200} ) [】〕〗⟧]
  | <(?:cite|source) (?: > | \ \w+=" ) (?P<tag> [^<>"\[\n]{1,200} ) (?: </ | " )
  | \( (?P<round> [^()\[\n]{1,200} ) \)
  | \b (?i: sources? | references? ) \**:\**
        (?P<line> \ [^\[(\n]{1,200} | (?: \s*\n \ * (?:[-*•]|\d+\.) \ [^\[(\n]{1,200} )+ )
"""
_PLACE = r"""(?xi) (?<=.)[#†].*
  | (?:^|\s) (?: pp?\.\ ? | §\ ? | (?: pp? | pages? | section | chapter | lines? | para\.? )\  )
    [\d.-]+ $
"""
_NUMBERED = r"(?:\S+[-_:/#])?\d+"
_DATE = r"(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?:\d\d?, )?\d{4}"
_FILE = r".*\w\.(?i:pdf|md|txt|html?|docx?|xlsx?|pptx?|csv|json|rst)"


class Citations(Check, kw_only=True):
    """The output cites sources, and only retrieved ones: as a list in `field`, or in its text as
    `[id]`, `[id, p. 2]`, `[id](URL)`, `【id】` or `(source: id)`.

    Reasons: `unknown_citation`, `too_few_citations`.
    """

    type = "citations"
    revision = 2

    pattern: Annotated[
        str | None, doc("A regular expression for one citation; its group, if any, is the id.")
    ] = None
    by: Annotated[
        Literal["id", "position"], doc("Citations name a source's id, or its place from 1.")
    ] = "id"
    min: Annotated[int, doc("The fewest different sources to cite.", ge=0)] = 1

    def prepare(self, setting: Setting) -> None:
        try:
            self._compiled = self.pattern and compile_pattern(self.pattern)
        except ValueError as error:
            raise FieldError("pattern", str(error)) from None

    def score(self, subject: Subject) -> Answer:
        by_id = self.by == "id"
        names = subject.retrieved_ids if by_id else [*range(1, len(subject.retrieved) + 1)]
        known = set(map(fold, labels(names)))
        cited = set(map(fold, self._cited(subject, known)))
        if unknown := cited - known:
            return Score(0.0, "unknown_citation", f"Not retrieved: {', '.join(sorted(unknown))}")
        if len(cited) < self.min:
            return Score(0.0, "too_few_citations", f"Cites {len(cited)} of at least {self.min}.")
        return True

    def _cited(self, subject: Subject, known: Collection[str]) -> list[str]:
        if isinstance(subject.output, list | tuple):
            return ids_in(subject.output)
        if self._compiled:
            found = find_all(self._compiled, subject.text)
            return labels(found or find_all(self._compiled, fold(subject.text)))
        marks = re.finditer(_MARKS, fold(subject.answer))
        return [name for mark in marks for name in _named_by(mark, known)]


def _named_by(mark: re.Match[str], known: Collection[str]) -> Iterator[str]:
    """The sources in one pair of brackets. A phrase such as [your name] or a plain link is none."""
    text = next(filter(None, mark.group("square", "other", "tag", "round", "line"))).strip()
    is_labelled = bool(
        re.match(r"(?i)(?:sources?|src|doc(?:ument)?s?|cit(?:e|ation))(?: ?:| \d)", text)
    )
    if re.fullmatch(_DATE, text):
        return
    if (link := mark["link"]) and text not in known and _shape(link) in map(_shape, known):
        text = link
    for item in (
        [text] if text in known else re.split(r"[,;]| and |(?:^|\n) *(?:[-*•]|\d+\.) ", text)
    ):
        for name in _names_in(item.strip(" \n\"'*`."), known):
            if mark["round"] and not is_labelled:  # most are asides, such as (2) or (24 months)
                is_citation = not name.isdecimal() and _shape(name) in map(_shape, known)
                is_citation |= bool(re.fullmatch(_FILE, name)) and any(
                    re.fullmatch(_FILE, each) for each in known
                )
            elif mark["line"] or mark["link"] is not None:
                is_citation = name in known or bool(re.fullmatch(rf"{_FILE}|{_NUMBERED}", name))
                is_citation |= _shape(name) in map(_shape, known)
            else:
                is_phrase = " " in name and not re.fullmatch(rf"{_FILE}|.*\d.*", name)
                is_heading = mark["other"] and not re.search("[A-Za-z0-9]", name)  # 【注意】
                is_citation = is_labelled or name in known or not (is_phrase or is_heading)
            if is_citation:
                yield name


def _names_in(item: str, known: Collection[str]) -> list[str]:
    """Without a page or a word such as "Source". [1-3] names three."""
    if item in known:
        return [item]
    name = re.sub(_PLACE, "", item).strip()
    bare = re.sub(rf"^{_LABEL}(?: ?[:#=] ?| |(?=\d))", "", name)
    if name not in known and (bare in known or " " in name or ":" in name):
        name = bare
    if name not in known and (span := re.fullmatch(r"(\d{1,3}) ?- ?(\d{1,3})", name)):
        return list(map(str, range(int(span[1]), int(span[2]) + 1))) or [name]
    return [name] if name else []


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)
