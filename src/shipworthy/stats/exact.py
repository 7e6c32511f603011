"""The exact within-case test for pass/fail runs."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate

from shipworthy.stats.holm import is_significant
from shipworthy.stats.tally import Runs, Sums

NUMPY_FROM = 200
"""From this many possible totals on, NumPy convolves and negligible tails are cut."""
NEGLIGIBLE = 1e-30
"""Cutting here makes the work linear in the cases and moves no p-value by its resolution."""

Chances = tuple[int, list[float]]
"""The lowest number of passes, and the chance of each number from there up."""


class PassTally:
    """Pass/fail runs, grouped by how many of them passed on each side."""

    resolution = 1e-20

    def __init__(self, baseline: Runs, candidate: Runs) -> None:
        counts = Counter(
            zip(
                map(len, baseline),
                map(len, candidate),
                map(sum, baseline),
                map(sum, candidate),
                strict=True,
            )
        )
        self.sums: list[Sums] = []
        self._mixed: Counter[tuple[int, int, int]] = Counter()
        self._passing: Counter[tuple[int, int]] = Counter()
        self._observed = 0
        for (b, r, x, y), cases in sorted(counts.items()):
            variances = cases * _variance(x, b), cases * _variance(x + y, b + r)
            self.sums.append(Sums(cases, b, r, cases * x / b, cases * y / r, *variances))
            if x + y == b + r:
                self._passing[b, r] += cases
            elif x + y:
                self._mixed[b, r, int(x + y)] += cases
                self._observed += cases * int(y)

    def p_value(self) -> float:
        lowest, tail = self._tail
        index = self._observed - lowest
        if index >= len(tail) - 1:
            return 1.0
        return min(1.0, tail[index]) if index >= 0 else 0.0

    def headroom(self, level: float) -> float | None:
        lowest, tail = self._tail
        significant = bisect_left(tail, True, key=lambda p: not is_significant(p, level))
        if significant:
            return (self._observed - (lowest + significant - 1)) * self._worth_of_a_pass()
        # The mixed cases are too few even at their worst, so steady ones must start to fail.
        p, room = tail[0], (self._observed - lowest) * self._worth_of_a_pass()
        for (b, r), cases in self._passing.items():
            for failure in range(cases * r):
                left = r - failure % r
                p *= left / (b + left)
                room += 1 / r
                if is_significant(p, level):
                    return room
        return None

    def _worth_of_a_pass(self) -> float:
        """The drop when one pass changes sides, averaged over where that is likely to happen."""
        weights = [
            (cases * _variance(passes, b + r), 1 / b + 1 / r)
            for (b, r, passes), cases in self._mixed.items()
        ]
        if not weights:
            return 0.0
        return sum(w for w, _ in weights) / sum(w / worth for w, worth in weights)

    @cached_property
    def _tail(self) -> Chances:
        """The cumulative distribution of the candidate's passes in the mixed cases."""
        groups = [(_deal(*key), cases) for key, cases in sorted(self._mixed.items())]
        totals = sum((len(chances) - 1) * cases for (_, chances), cases in groups)
        lowest, chances = (_convolve_small if totals < NUMPY_FROM else _convolve_large)(groups)
        return lowest, list(accumulate(chances))


def _variance(passes: float, runs: int) -> float:
    return passes * (runs - passes) / (runs * (runs - 1)) if runs > 1 else 0.0


@lru_cache(maxsize=1024)
def _deal(b: int, r: int, passes: int) -> Chances:
    """How many of one case's passes fall to the candidate by chance."""
    possible = range(max(0, passes - b), min(r, passes) + 1)
    ways = math.comb(b + r, passes)
    return possible[0], [math.comb(r, y) * math.comb(b, passes - y) / ways for y in possible]


def _convolve_small(groups: list[tuple[Chances, int]]) -> Chances:
    def add(first: Chances, second: Chances) -> Chances:
        chances = [0.0] * (len(first[1]) + len(second[1]) - 1)
        for shift, weight in enumerate(second[1]):
            for index, chance in enumerate(first[1], shift):
                chances[index] += weight * chance
        return first[0] + second[0], chances

    return _add_up(groups, add)


def _convolve_large(groups: list[tuple[Chances, int]]) -> Chances:
    import numpy as np

    def add(first: Chances, second: Chances) -> Chances:
        chances = np.convolve(first[1], second[1])
        kept = (chances > NEGLIGIBLE).nonzero()[0]
        return first[0] + second[0] + int(kept[0]), chances[kept[0] : kept[-1] + 1].tolist()

    return _add_up(groups, add)


def _add_up(
    groups: list[tuple[Chances, int]], add: Callable[[Chances, Chances], Chances]
) -> Chances:
    """The distribution of the total over all cases; like cases are added by doubling."""
    total: Chances = (0, [1.0])
    for one, cases in groups:
        group = one
        for bit in f"{cases:b}"[1:]:
            group = add(group, group)
            if bit == "1":
                group = add(group, one)
        total = add(total, group)
    return total
