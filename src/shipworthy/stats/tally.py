"""What a paired comparison needs to know about its runs, be they pass/fail or graded."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

Runs = Sequence[Sequence[float]]
"""For each case, the value of each of its runs."""


class Sums(NamedTuple):
    """Per-case figures, added up over cases that have the same numbers of runs."""

    cases: int
    baseline_runs: int
    candidate_runs: int
    baseline_mean: float
    candidate_mean: float
    baseline_variance: float
    pooled_variance: float


class Tally(Protocol):
    """Runs, and how the candidate's total varies when each case's runs are dealt out anew."""

    sums: list[Sums]
    resolution: float
    """No p-value is reported below this."""

    def p_value(self) -> float:
        """The chance of a candidate total as low as the observed one."""

    def headroom(self, level: float) -> float | None:
        """How far the candidate's case means, added up, are from being significantly low.

        At most zero when they already are; None when no outcome could be.
        """
