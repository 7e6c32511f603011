"""How well a search found the relevant sources."""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from shipworthy.checks.base import Answer
from shipworthy.checks.expected import ValueCheck
from shipworthy.checks.subject import Subject
from shipworthy.core.options import Count, doc
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score
from shipworthy.formats.json import unpacked
from shipworthy.formats.numbers import to_number
from shipworthy.formats.paths import labels


class Retrieval(ValueCheck, kw_only=True):
    """How well the retrieved ids cover the relevant ones in `value`: a list, text such as `a, b`,
    or a mapping of id to gain. Only `hit` is pass/fail.

    Reasons: `relevant_missing`, `irrelevant_retrieved`, `ranked_low`.
    """

    type = "retrieval"
    reads_output = False

    measure: Annotated[
        Literal["hit", "precision", "recall", "mrr", "ndcg"],
        doc("What to compute. Precision divides by `k`, or without it by the number retrieved."),
    ] = "recall"
    k: Annotated[Count | None, doc("Count only the first k sources. Default: all.")] = None

    def read(self, value: Any) -> dict[str, float]:
        if isinstance(value := unpacked(value), dict):
            try:
                gains = {str(key).strip(): to_number(gain) for key, gain in value.items()}
            except ValueError as error:
                raise ValueError(f"has a gain that {error}") from None
        else:
            gains = dict.fromkeys(_split(value) if isinstance(value, str) else ids_in(value), 1.0)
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


def ids_in(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    return labels([item.get("id", item) if isinstance(item, dict) else item for item in items])


def _split(text: str) -> list[str]:
    return labels([part.strip(" \"'") for part in re.split(r"[,;\n]", text)])


def _discounted(gains: Iterable[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
