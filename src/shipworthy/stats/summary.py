"""Summaries of one set of numbers."""

import math
from collections.abc import Sequence
from operator import mul
from typing import Literal

from shipworthy.core.score import EPSILON

Z90 = 1.6448536269514722
"""A 90% interval reaches this many standard errors to each side."""

QUANTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def summarise(values: Sequence[float], stat: Literal["mean", "p50", "p95", "p99", "max"]) -> float:
    if stat == "mean":
        return mean(values)
    if stat == "max":
        return max(values)
    return quantile(values, QUANTILES[stat])


def quantile(values: Sequence[float], q: float) -> float:
    """Interpolate linearly between ranks. Any weight on an infinite value gives that value."""
    ordered = sorted(values)
    position = q * (len(ordered) - 1)
    rank = int(position + EPSILON)
    weight = position - rank
    below = ordered[rank]
    if weight < EPSILON or math.isinf(below):
        return below
    return below + weight * (ordered[rank + 1] - below)


def pass_all(passes: int, tries: int, k: int) -> float:
    """pass^k of one case: the chance that k of its tries, picked at random, all passed."""
    if tries < k:
        raise ValueError(f"pass^{k} needs {k} tries, not {tries}")
    return math.comb(passes, k) / math.comb(tries, k)


def mean_interval(case_means: Sequence[float]) -> tuple[float, float]:
    """A 90% interval for a mean of scores from 0 to 1.

    It is Wilson's with the observed variance in place of p(1 - p), so it always has a width.
    """
    cases, total = len(case_means), sum(case_means)
    squares = max(0.0, sum(map(mul, case_means, case_means)) - total * total / cases)
    centre = total + Z90**2 / 2
    reach = Z90 * math.sqrt(squares + Z90**2 / 4)
    weight = cases + Z90**2
    observed = total / cases  # rounding must not leave a perfect score outside its own interval
    low, high = min(observed, (centre - reach) / weight), max(observed, (centre + reach) / weight)
    return max(0.0, low), min(1.0, high)


def floor_is_settled(rate: float, floor: float, cases: int, done: int, planned: int) -> bool:
    """Whether the rounds still to come are unlikely to pull the rate below the floor."""
    to_come = max(0.0, floor * (1 - floor)) / cases * max(0.0, 1 / done - 1 / planned)
    return rate - Z90 * math.sqrt(to_come) >= floor - EPSILON
