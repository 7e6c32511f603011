"""A candidate against a baseline on the same cases, where only run-to-run noise counts."""

import math
from functools import cached_property
from itertools import chain

from shipworthy.core.score import EPSILON
from shipworthy.stats import power
from shipworthy.stats.exact import PassTally
from shipworthy.stats.holm import is_significant
from shipworthy.stats.power import Cohort
from shipworthy.stats.summary import Z90
from shipworthy.stats.tally import Runs, Tally

UNSEEN_VARIANCE = 0.5
"""What an early pass allows, over a suite of scores, for flakiness that has not shown yet."""
_PASS_OR_FAIL = frozenset((0.0, 1.0))


class Paired:
    """The runs of each case on both sides: finite, higher is better, at least one a side.

    If nothing changed, it is chance which of a case's runs were the candidate's. The test asks
    how often dealing them out anew gives the candidate a total as low as the one it got.
    """

    def __init__(self, baseline: Runs, candidate: Runs) -> None:
        if len(baseline) != len(candidate):
            raise ValueError("the baseline and the candidate must hold the same cases")
        self._baseline, self._candidate = baseline, candidate
        self.cases = len(baseline)

    @cached_property
    def baseline_mean(self) -> float:
        return math.fsum(sums.baseline_mean for sums in self._tally.sums) / self.cases

    @cached_property
    def candidate_mean(self) -> float:
        return math.fsum(sums.candidate_mean for sums in self._tally.sums) / self.cases

    @cached_property
    def drop(self) -> float:
        return self.baseline_mean - self.candidate_mean

    @cached_property
    def p_value(self) -> float:
        """One-sided. Exact for pass/fail runs, from seeded shuffles for graded ones."""
        lowest = 0.5 if self.drop < self._least_drop else self._tally.resolution
        return max(lowest, self._tally.p_value())

    @cached_property
    def smallest_p(self) -> float:
        """The p-value if every candidate run were worse than every baseline run of its case."""
        log_deals = sum(cases * math.log(math.comb(b + r, r)) for cases, b, r, _ in self._pooled)
        return max(self._tally.resolution, math.exp(-log_deals))

    def interval(self) -> tuple[float, float]:
        """A 90% interval for the drop on these cases."""
        reach = Z90 * power.spread(self._pooled)
        return self.drop - reach, self.drop + reach

    def significant_drop(self, level: float) -> float:
        """The smallest drop that would have been significant; 1, the whole scale, if none would.

        The observed drop reaches it when the p-value is within the level, and only then.
        """
        headroom = self._tally.headroom(level) if is_significant(self.smallest_p, level) else None
        return 1.0 if headroom is None else max(self._least_drop, self.drop + headroom / self.cases)

    def noise_floor(self, level: float, planned: int = 1) -> float | None:
        """The drop that noise alone exceeds with probability `level`. None without repeats."""
        cohorts = self._unchanged(planned)
        return power.noise_floor(cohorts, level) if cohorts else None

    def detectable_drop(
        self, level: float, tolerance: float = 0.0, planned: int = 1
    ) -> float | None:
        """The drop that is blocked about 80% of the time. None without baseline repeats.

        After an early pass, give the `planned` runs: a real drop would have used them all.
        """
        cohorts = self._unchanged(planned)
        return power.detectable_drop(cohorts, level, tolerance) if cohorts else None

    def is_settled(
        self, planned: int, level: float, tolerance: float | None, pad: float = UNSEEN_VARIANCE
    ) -> bool:
        """Whether bringing each case up to `planned` runs is unlikely to take the drop too far."""
        final, to_come = [], 0.0
        for cases, b, done, variance in self._pooled:
            runs, padded = max(done, planned), variance + pad / self.cases
            final.append(Cohort(cases, b, runs, padded))
            to_come += cases * padded * (1 / done - 1 / runs)
        bar = power.noise_floor(final, level) if tolerance is None else tolerance
        return self.drop + Z90 * math.sqrt(to_come) / self.cases <= bar + EPSILON

    @cached_property
    def _tally(self) -> Tally:
        if _PASS_OR_FAIL.issuperset(chain.from_iterable(chain(self._candidate, self._baseline))):
            return PassTally(self._baseline, self._candidate)
        from shipworthy.stats.shuffle import ScoreTally

        return ScoreTally(self._baseline, self._candidate)

    @cached_property
    def _least_drop(self) -> float:
        """With uneven runs the total can fall while the mean does not. That is no regression."""
        shapes = {(sums.baseline_runs, sums.candidate_runs) for sums in self._tally.sums}
        return EPSILON if len(shapes) > 1 else -math.inf

    @cached_property
    def _pooled(self) -> list[Cohort]:
        """The noise as the runs of both sides show it."""
        return [
            Cohort(s.cases, s.baseline_runs, s.candidate_runs, s.pooled_variance / s.cases)
            for s in self._tally.sums
        ]

    def _unchanged(self, planned: int) -> list[Cohort]:
        """The noise as the baseline shows it. A case that ran once gets the others' average."""
        repeated = [s for s in self._tally.sums if s.baseline_runs > 1]
        if not repeated:
            return []
        average = sum(s.baseline_variance for s in repeated) / sum(s.cases for s in repeated)
        return [
            Cohort(
                s.cases,
                s.baseline_runs,
                max(s.candidate_runs, planned),
                s.baseline_variance / s.cases if s.baseline_runs > 1 else average,
            )
            for s in self._tally.sums
        ]
