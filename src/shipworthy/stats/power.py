"""What run-to-run noise lets a comparison see."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Cohort(NamedTuple):
    """Cases that have the same number of baseline runs and the same number of candidate runs."""

    cases: int
    baseline_runs: int
    candidate_runs: int
    variance: float
    """Between the runs of one case, averaged over the cases."""


def critical_z(level: float) -> float:
    """The normal deviate that chance exceeds with probability `level`."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf(level)


def spread(cohorts: Sequence[Cohort]) -> float:
    """The standard deviation of the drop when nothing has changed."""
    total = sum(cases * variance * (1 / b + 1 / r) for cases, b, r, variance in cohorts)
    return math.sqrt(total) / sum(cohort.cases for cohort in cohorts)


def noise_floor(cohorts: Sequence[Cohort], level: float) -> float:
    """The drop that noise alone exceeds with probability `level`."""
    return critical_z(level) * spread(cohorts)


def detectable_drop(cohorts: Sequence[Cohort], level: float, tolerance: float) -> float:
    """The drop in a pass rate that is blocked about 80% of the time. Above 1, none is.

    A regression adds variance of its own, so the drop is on both sides of the equation.
    """
    cases = sum(cohort.cases for cohort in cohorts)
    baseline_step = sum(cohort.cases / cohort.baseline_runs for cohort in cohorts) / cases**2
    candidate_step = sum(cohort.cases / cohort.candidate_runs for cohort in cohorts) / cases**2
    variance, z = spread(cohorts) ** 2, critical_z(level)
    drop = 0.1
    for _ in range(20):
        bar = z * math.sqrt(variance + drop * baseline_step) + candidate_step / 2
        drop = max(tolerance, bar) + math.sqrt(variance + drop * candidate_step)
    return drop
