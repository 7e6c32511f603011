"""Samples as numbers. What is unscored has two readings: as low and as high as it could be.

A crash is no unknown. It is as low as can be under a floor, and as high as can be under a ceiling.
"""

import math
from collections.abc import Collection, Iterable
from functools import cache
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

from shipworthy.core.evidence import Purpose, Sample
from shipworthy.core.score import SKIPPED

Values: TypeAlias = dict[str, list[float]]
"""For each case, one number a sample."""
Fractions: TypeAlias = Literal["count", "ignore", "unscored"]
"""What a score between 0 and 1 is to a gate. One that counts failures cannot count it."""

_PURPOSES: tuple[Purpose, ...] = ("planned", "unstable", "streak")
_ONE_RUN = {0.0: [0.0], 1.0: [1.0]}
"""Shared, since a list for each of a million cases would double the memory."""


class Reading(NamedTuple):
    low: Values
    high: Values
    """The same object as `low` when nothing is unscored."""
    unscored: dict[str, int]
    ceiling: float = 1.0

    def of(self, ids: Iterable[str]) -> "Reading":
        low = {case: self.low[case] for case in ids if case in self.low}
        unscored = {case: count for case, count in self.unscored.items() if case in low}
        high = {case: self.high[case] for case in low} if unscored else low
        return Reading(low, high, unscored, self.ceiling)

    def known(self) -> Values:
        """Without the unscored samples."""
        if not self.unscored:
            return self.low
        pairs = ((case, zip(low, self.high[case], strict=True)) for case, low in self.low.items())
        return {case: kept for case, runs in pairs if (kept := [a for a, b in runs if a == b])}

    def padded(self, samples: int) -> "Reading":
        """With an unscored sample for each that a case lacks."""
        lacking = {c: samples - len(v) for c, v in self.low.items() if len(v) < samples}
        if not lacking:
            return self
        low, high, unscored = dict(self.low), dict(self.high), dict(self.unscored)
        for case, count in lacking.items():
            low[case] = low[case] + [0.0] * count
            high[case] = high[case] + [self.ceiling] * count
            unscored[case] = unscored.get(case, 0) + count
        return Reading(low, high, unscored, self.ceiling)


class Grid:
    """A run's samples by case. Gates that read the same thing share one reading."""

    def __init__(self, samples: Collection[Sample]) -> None:
        by_case: dict[str, list[Sample]] = {}
        for sample in samples:
            if (others := by_case.get(sample.case)) is None:
                by_case[sample.case] = [sample]
            else:
                others.append(sample)
        self.by_case = by_case
        self.crashes = [sample for sample in samples if sample.state == "failed"]
        self._purposes = {sample.purpose for sample in samples}
        self._checks, self._metric = cache(self._read_checks), cache(self._read_metric)

    def checks(
        self,
        names: Iterable[str],
        upto: Purpose,
        fractions: Fractions = "count",
        distrusted: Collection[str] = (),
        ceiling: bool = False,
    ) -> Reading:
        """Each sample's lowest mark. A distrusted judge's verdicts read as unscored."""
        left_out = self._left_out(upto)
        return self._checks(tuple(names), left_out, fractions, frozenset(distrusted), ceiling)

    def metric(self, name: str, upto: Purpose, ceiling: bool = True) -> Reading:
        return self._metric(name, self._left_out(upto), ceiling and bool(self.crashes))

    def _left_out(self, upto: Purpose) -> frozenset[Purpose]:
        return frozenset(self._purposes.intersection(_PURPOSES[_PURPOSES.index(upto) + 1 :]))

    def _read_checks(
        self,
        names: tuple[str, ...],
        left_out: frozenset[Purpose],
        fractions: Fractions,
        distrusted: frozenset[str],
        ceiling: bool,
    ) -> Reading:
        high: Values = {}
        gaps: dict[str, list[int]] = {}
        plain = fractions == "count" and not distrusted and not ceiling
        for case, samples in self.by_case.items():
            values: list[float] = []
            for sample in samples:
                if left_out and sample.purpose in left_out:
                    continue
                lowest, unscored, marks = 2.0, False, sample.marks
                for name in names:
                    if (mark := marks.get(name)) is None:
                        continue
                    value = mark.value
                    if not plain and value is not None:
                        if sample.state == "failed" or mark == SKIPPED:
                            value = float(ceiling)
                        elif name in distrusted and sample.state == "replied":
                            value = None
                        elif 0 < value < 1 and fractions != "count":
                            if fractions == "ignore":
                                continue
                            value = None
                    if value is None:
                        unscored, value = True, 1.0
                    if value < lowest:
                        lowest = value
                if lowest <= 1:
                    if unscored:
                        gaps.setdefault(case, []).append(len(values))
                    values.append(lowest)
            if values:
                high[case] = _ONE_RUN.get(values[0], values) if len(values) == 1 else values
        return _reading(high, gaps, 1.0)

    def _read_metric(self, name: str, left_out: frozenset[Purpose], ceiling: bool) -> Reading:
        high: Values = {}
        gaps: dict[str, list[int]] = {}
        read, crash = attrgetter(f"metrics.{name}"), math.inf if ceiling else 0.0
        for case, samples in self.by_case.items():
            values = [
                crash if sample.state == "failed" else read(sample)
                for sample in samples
                if sample.purpose not in left_out
            ]
            if None in values:
                gaps[case] = [index for index, value in enumerate(values) if value is None]
                values = [math.inf if value is None else value for value in values]
            high[case] = values
        return _reading(high, gaps, math.inf)


def _reading(high: Values, gaps: dict[str, list[int]], ceiling: float) -> Reading:
    low = dict(high) if gaps else high
    for case, indexes in gaps.items():
        low[case] = list(high[case])
        for index in indexes:
            low[case][index] = 0.0
    return Reading(low, high, {case: len(indexes) for case, indexes in gaps.items()}, ceiling)


def case_means(values: Values) -> list[float]:
    return [runs[0] if len(runs) == 1 else math.fsum(runs) / len(runs) for runs in values.values()]
