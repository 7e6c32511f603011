"""Checks of what was retrieved, and of what the reply cites."""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import ValueCheck, from_cell
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Count, doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.numbers import to_number
from shipworthy.formats.paths import labels
from shipworthy.formats.patterns import compile_pattern, find_all

# [a], [^a] or [a, b], but not a Markdown link, a check box or a phrase.
_BRACKETS = r"\[(?!x\])\^?([^\[\]\s,;]++(?:[,;]\s*+[^\[\]\s,;]++)*+)\](?!\()"


class Retrieval(ValueCheck, kw_only=True):
    """How well the retrieved ids cover the relevant ones in `value`: a list, text such as `a, b`,
    or a mapping of id to gain. Only `hit` is pass/fail.

    Reasons: `relevant_missing`, `irrelevant_retrieved`, `ranked_low`.
    """

    type = "retrieval"

    measure: Annotated[
        Literal["hit", "precision", "recall", "mrr", "ndcg"],
        doc("What to compute. Precision divides by `k`, or without it by the number retrieved."),
    ] = "recall"
    k: Annotated[Count | None, doc("Count only the first k sources. Default: all.")] = None

    def read(self, value: Any) -> dict[str, float]:
        if isinstance(value := from_cell(value), dict):
            try:
                gains = {str(key).strip(): to_number(gain) for key, gain in value.items()}
            except ValueError as error:
                raise ValueError(f"has a gain that {error}") from None
        else:
            gains = dict.fromkeys(_split(value) if isinstance(value, str) else _ids(value), 1.0)
        if not (relevant := {key: gain for key, gain in gains.items() if gain > 0}):
            raise ValueError("names no relevant id")
        return relevant

    def score(self, subject: Subject) -> Answer:
        relevant = self.wanted(subject.case)
        ranked = ["".join(labels(key)) for key in subject.retrieved_ids[: self.k]]
        unseen = dict(relevant)
        gains = [unseen.pop(key, 0.0) for key in ranked]  # a repeated id counts once
        if (value := self._value(gains, relevant)) == 1:
            return True
        reason = "relevant_missing"
        if any(gains) and self.measure == "precision":
            reason = "irrelevant_retrieved"
        elif not unseen or (any(gains) and self.measure == "mrr"):
            reason = "ranked_low"
        return Score(value, reason, f"Retrieved {ranked}; relevant are {list(relevant)}.")

    def scale(self) -> Scale:
        return "pass_fail" if self.measure == "hit" else "graded"

    def _value(self, gains: list[float], relevant: dict[str, float]) -> float:
        if not (ranks := [rank for rank, gain in enumerate(gains, 1) if gain]):
            return 0.0
        match self.measure:
            case "hit":
                return 1.0
            case "precision":
                return len(ranks) / (self.k or len(gains))
            case "recall":
                return len(ranks) / len(relevant)
            case "mrr":
                return 1 / ranks[0]
            case "ndcg":
                best = sorted(relevant.values(), reverse=True)[: self.k]
                return _discounted(gains) / _discounted(best)


class Citations(Check, kw_only=True):
    """The output cites sources, and only retrieved ones: as `[id]` in text, or a list in `field`.

    Reasons: `unknown_citation`, `too_few_citations`.
    """

    type = "citations"

    pattern: Annotated[
        str | None, doc("A regular expression for one citation; its group, if any, is the id.")
    ] = None
    by: Annotated[
        Literal["id", "position"], doc("Citations name a source's id, or its place from 1.")
    ] = "id"
    min: Annotated[int, doc("The fewest different sources to cite.", ge=0)] = 1

    def prepare(self, setting: Setting) -> None:
        try:
            self._compiled = compile_pattern(self.pattern or _BRACKETS)
        except ValueError as error:
            raise FieldError("pattern", str(error)) from None

    def score(self, subject: Subject) -> Answer:
        by_id = self.by == "id"
        known = labels(subject.retrieved_ids if by_id else [*range(1, len(subject.retrieved) + 1)])
        cited = set(self._cited(subject))
        if unknown := cited.difference(known):
            return Score(0.0, "unknown_citation", f"Not retrieved: {', '.join(sorted(unknown))}")
        if len(cited) < self.min:
            return Score(0.0, "too_few_citations", f"Cites {len(cited)} of at least {self.min}.")
        return True

    def _cited(self, subject: Subject) -> list[str]:
        if isinstance(subject.output, list | tuple):
            return _ids(subject.output)
        found = find_all(self._compiled, subject.text)
        return labels(found) if self.pattern else [key for text in found for key in _split(text)]


def _ids(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    return labels([item.get("id", item) if isinstance(item, dict) else item for item in items])


def _split(text: str) -> list[str]:
    return labels([part.strip(" \"'") for part in re.split(r"[,;\n]", text)])


def _discounted(gains: Iterable[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
