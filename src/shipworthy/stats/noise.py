"""What repeated runs of an unchanged system say about the comparisons to come."""

import math
from bisect import bisect_left
from collections.abc import Callable

from shipworthy.stats import power
from shipworthy.stats.power import Cohort
from shipworthy.stats.summary import mean
from shipworthy.stats.tally import Runs

RESAMPLES = 1_000
LARGEST_RESAMPLE = 5_000
"""Larger suites are resampled at this size, and the error is scaled down to theirs."""
MOST_CASES = 1_000_000
MOST_REPEATS = 100


class Noise:
    """The noise between a baseline of `baseline_runs` and a candidate of `repeats` runs a case.

    Cases that ran once are taken to be as noisy as the others. At least one must have run twice.
    """

    def __init__(self, runs: Runs, baseline_runs: int, repeats: int) -> None:
        self._variances = sorted(
            math.dist(case, [mean(case)] * len(case)) ** 2 / (len(case) - 1)
            for case in runs
            if len(case) > 1
        )
        if not self._variances:
            raise ValueError("measuring noise needs at least two runs of a case")
        self._suite = Cohort(len(runs), baseline_runs, repeats, mean(self._variances))

    @property
    def spread(self) -> float:
        """The standard deviation of the difference between the two means."""
        return power.spread([self._suite])

    def spread_interval(self) -> tuple[float, float]:
        """A 90% bootstrap interval for the spread, from resampling the cases."""
        import numpy as np

        rng, variances = np.random.default_rng(0), np.array(self._variances)
        size = min(len(variances), LARGEST_RESAMPLE)
        means = [rng.choice(variances, size).mean() for _ in range(RESAMPLES)]
        observed = self._suite.variance
        errors = (np.quantile(means, [0.05, 0.95]) - observed) * math.sqrt(size / len(variances))
        low, high = (self._suite._replace(variance=max(0.0, observed + e)) for e in errors)
        return power.spread([low]), power.spread([high])

    def tolerance(self, level: float) -> float:
        """The drop that noise alone exceeds with probability `level`."""
        return power.noise_floor([self._suite], level)

    def detectable_drop(self, level: float, tolerance: float = 0.0) -> float:
        """The drop that is blocked about 80% of the time; 1, the whole scale, if none is."""
        return min(1.0, power.detectable_drop([self._suite], level, tolerance))

    def cases_needed(self, drop: float, level: float, tolerance: float = 0.0) -> int | None:
        """The fewest cases like these that detect `drop`; None if `MOST_CASES` do not."""

        def detects(cases: int) -> bool:
            suite = self._suite._replace(cases=cases)
            return power.detectable_drop([suite], level, tolerance) <= drop

        return _fewest(detects, MOST_CASES)

    def repeats_needed(self, drop: float, level: float, tolerance: float = 0.0) -> int | None:
        """The fewest repeats that detect `drop`, given a baseline with at least as many runs.

        None if `MOST_REPEATS` do not.
        """

        def detects(repeats: int) -> bool:
            baseline_runs = max(repeats, self._suite.baseline_runs)
            suite = self._suite._replace(baseline_runs=baseline_runs, candidate_runs=repeats)
            return power.detectable_drop([suite], level, tolerance) <= drop

        return _fewest(detects, MOST_REPEATS)


def _fewest(is_enough: Callable[[int], bool], most: int) -> int | None:
    fewest = 1 + bisect_left(range(1, most + 1), True, key=is_enough)
    return fewest if fewest <= most else None
