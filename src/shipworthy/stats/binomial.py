"""Binomial tails, and the chance of a streak of failures."""

import math

from shipworthy.stats.holm import is_significant


def binomial_cdf(k: int, n: int, p: float = 0.5) -> float:
    """The chance of at most k successes in n tries."""
    if k >= n or k < 0:
        return float(k >= n)
    if p in (0, 1):
        return 1.0 - p
    if k <= n * p:
        return _lower_tail(k, n, math.log(p), math.log1p(-p))
    return 1 - _lower_tail(n - k - 1, n, math.log1p(-p), math.log(p))


def _lower_tail(k: int, n: int, log_p: float, log_q: float) -> float:
    """Sum from k downward, where the terms only shrink, until they no longer count."""
    log_ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    odds = math.exp(log_q - log_p) if k else 0.0
    total = term = 1.0
    for j in range(k, 0, -1):
        term *= odds * j / (n - j + 1)
        total += term
        if term < 1e-17:
            break
    return math.exp(log_ways + k * log_p + (n - k) * log_q + math.log(total))


def streak_p(cases: int, baseline_runs: int, failures: int) -> float:
    """A bound on the chance that any unchanged case passes every baseline run, then only fails.

    It takes the pass rate at which that is likeliest, so it holds however flaky the cases are.
    """
    worst_rate = baseline_runs / (baseline_runs + failures)
    return min(1.0, cases * worst_rate**baseline_runs * (1 - worst_rate) ** failures)


def streak_length(cases: int, baseline_runs: int, level: float, longest: int = 20) -> int | None:
    """The fewest failures in a row that are significant, or None if `longest` is too few."""
    for failures in range(1, longest + 1):
        if is_significant(streak_p(cases, baseline_runs, failures), level):
            return failures
    return None
