"""Binomial tails, and the chance of a streak of failures."""

import math

from shipworthy.stats.holm import is_significant

LONGEST_STREAK = 20


def binomial_cdf(k: int, n: int) -> float:
    """The chance of at most k heads in n tosses of a fair coin."""
    if k >= n or k < 0:
        return float(k >= n)
    return _lower_tail(k, n) if 2 * k <= n else 1 - _lower_tail(n - k - 1, n)


def _lower_tail(k: int, n: int) -> float:
    """Sum from k downward, where the terms only shrink, until they no longer count."""
    log_ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    total = term = 1.0
    for j in range(k, 0, -1):
        term *= j / (n - j + 1)
        total += term
        if term < 1e-17:
            break
    return math.exp(log_ways - n * math.log(2) + math.log(total))


def streak_p(cases: int, baseline_runs: int, failures: int) -> float:
    """A bound on the chance that any unchanged case passes every baseline run, then only fails.

    It takes the pass rate at which that is likeliest, so it holds however flaky the cases are.
    """
    worst_rate = baseline_runs / (baseline_runs + failures)
    return min(1.0, cases * worst_rate**baseline_runs * (1 - worst_rate) ** failures)


def streak_length(cases: int, baseline_runs: int, level: float) -> int | None:
    """The fewest failures in a row that are significant, or None if `LONGEST_STREAK` is too few."""
    for failures in range(1, LONGEST_STREAK + 1):
        if is_significant(streak_p(cases, baseline_runs, failures), level):
            return failures
    return None
