"""The within-case permutation test for graded runs. Importing this loads NumPy."""

import hashlib
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from shipworthy.core.score import EPSILON
from shipworthy.stats.tally import Runs, Sums

SHUFFLES = 9_999
SHUFFLED_CASES = 500
"""The noisiest cases are shuffled, up to this many.

The rest, none of which can then dominate, are drawn as one total with their exact variance and
skew. So outliers and suites with few informative cases always get the real shuffle.
"""
LISTED_DEALS = 5_000
"""Up to this many ways to deal a case's runs, all are listed and a shuffle is one look-up."""
UNLISTED_COST = 16
"""A case with more ways than that counts as this many towards `SHUFFLED_CASES`."""

Floats = NDArray[np.float64]


class ScoreTally:
    """Graded runs. Nothing here depends on the order of the cases, or of a case's runs."""

    resolution = 1 / (SHUFFLES + 1)

    def __init__(self, baseline: Runs, candidate: Runs) -> None:
        self.sums: list[Sums] = []
        self._mixed: list[tuple[int, Floats]] = []
        """Candidate runs per case, and a sorted, centred row for each case that varies."""
        self._observed = self._tie = 0.0
        for before, after in _tables(baseline, candidate):
            (cases, b), r = before.shape, after.shape[1]
            pooled = np.sort(np.hstack([before, after]))
            varies = pooled[:, 0] < pooled[:, -1]
            # Relative, because a cost per call can itself be close to EPSILON.
            self._tie = max(self._tie, EPSILON * max(pooled.max(), -pooled.min()))
            rows = pooled[varies]
            rows -= _means(rows)[:, None]
            old, new = _means(before), _means(after)
            old_variance = _total(_squares(before - old[:, None])) / max(1, b - 1)
            variance = _total(_squares(rows)) / (b + r - 1)
            self.sums.append(Sums(cases, b, r, _total(old), _total(new), old_variance, variance))
            self._mixed.append((r, rows))
            self._observed += _total((new - old)[varies]) / (1 / b + 1 / r)

    def p_value(self) -> float:
        as_low = np.searchsorted(self._totals, self._observed + self._tie, side="right")
        return (1 + int(as_low)) / (SHUFFLES + 1)

    def headroom(self, level: float) -> float | None:
        allowed = int(level * (1 + EPSILON) * (SHUFFLES + 1)) - 1
        if allowed < 0:
            return None
        critical = self._totals[min(allowed, SHUFFLES - 1)] - 2 * self._tie
        # A unit that changes sides adds 1/b + 1/r to the drop; average that by where noise is.
        noise = sum(s.pooled_variance for s in self.sums)
        units = sum(
            s.pooled_variance / (1 / s.baseline_runs + 1 / s.candidate_runs) for s in self.sums
        )
        return float(self._observed - critical) * (noise / units if units else 1.0)

    @cached_property
    def _totals(self) -> Floats:
        """The candidate's centred total in each shuffle, in ascending order."""
        shuffled = self._noisiest()
        digest = hashlib.sha256(b"".join(row.astype("<f8").tobytes() for _, row in shuffled))
        rng = np.random.default_rng(int.from_bytes(digest.digest()))
        totals = np.zeros(SHUFFLES)
        for r, row in shuffled:
            totals += _shuffle(row, r, rng)
        if len(shuffled) < sum(len(rows) for _, rows in self._mixed):
            rest = sum(_moments(rows, r) for r, rows in self._mixed)
            variance, third = np.subtract(rest, sum(_moments(row[None], r) for r, row in shuffled))
            totals += _skewed_normal(variance, third, rng) - self._step() / 2
        return np.sort(totals)

    def _step(self) -> float:
        """The finest gap between scores. Smooth draws move by half of it, so ties still count."""
        gaps = np.concatenate([np.diff(rows).ravel() for _, rows in self._mixed])
        gaps = gaps[gaps > self._tie]
        return float(gaps.min()) if len(gaps) else 0.0

    def _noisiest(self) -> list[tuple[int, Floats]]:
        """The cases to shuffle, ordered by their values alone."""
        ranked: list[tuple[float, int, list[float]]] = []
        for r, rows in self._mixed:
            variance = _squares(rows) * _variance_factor(rows.shape[1], r)
            least = np.sort(variance)[-SHUFFLED_CASES:].min(initial=np.inf)
            top = np.flatnonzero(variance >= least)
            top = top[np.lexsort((*rows[top].T, variance[top]))[-SHUFFLED_CASES:]]
            ranked += [(variance[index], r, rows[index].tolist()) for index in top]
        chosen, cost = [], 0
        for _, r, row in sorted(ranked, reverse=True):
            cost += 1 if math.comb(len(row), r) <= LISTED_DEALS else UNLISTED_COST
            if cost > SHUFFLED_CASES:
                break
            chosen.append((r, np.array(row)))
        return chosen


def _tables(baseline: Runs, candidate: Runs) -> Iterator[tuple[Floats, Floats]]:
    """A baseline table and a candidate table, one row a case, for each pair of run counts."""
    (b, old), (r, new) = _flatten(baseline), _flatten(candidate)
    old_starts, new_starts = b.cumsum() - b, r.cumsum() - r
    shapes = b * (r.max() + 1) + r
    order = shapes.argsort(kind="stable")
    for cases in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        yield (
            np.sort(old[old_starts[cases, None] + np.arange(b[cases[0]])]),
            np.sort(new[new_starts[cases, None] + np.arange(r[cases[0]])]),
        )


def _flatten(runs: Runs) -> tuple[NDArray[np.int64], Floats]:
    lengths = np.fromiter(map(len, runs), np.int64, len(runs))
    return lengths, np.fromiter(chain.from_iterable(runs), np.float64, int(lengths.sum()))


def _means(rows: Floats) -> Floats:
    """Column by column, so that a row rounds the same way wherever it lies in memory."""
    return np.asarray(reduce(np.add, rows.T) / rows.shape[1])


def _squares(rows: Floats) -> Floats:
    return np.asarray(reduce(np.add, (rows * rows).T))


def _total(values: Floats) -> float:
    """Sorted first, so that rounding does not depend on the order of the cases."""
    return float(np.sort(values).sum())


def _variance_factor(runs: int, r: int) -> float:
    return r * (runs - r) / (runs * (runs - 1))


def _moments(rows: Floats, r: int) -> Floats:
    """The variance and third moment of the total of r values drawn from each centred row."""
    runs = rows.shape[1]
    factor = _variance_factor(runs, r)
    lopsided = (runs - 2 * r) / max(1, runs - 2)
    squares, cubes = np.einsum("ij,ij", rows, rows), np.einsum("ij,ij,ij", rows, rows, rows)
    return np.array([factor * squares, factor * lopsided * cubes])


def _skewed_normal(variance: float, third: float, rng: np.random.Generator) -> Floats:
    """Draws with mean zero and these moments (Cornish-Fisher)."""
    if variance <= 0:  # the rest was lost in rounding beside the shuffled cases
        return np.zeros(SHUFFLES)
    bend = max(-1.0, min(1.0, third / variance**1.5)) / 6
    z = rng.standard_normal(SHUFFLES)
    return math.sqrt(variance / (1 + 2 * bend**2)) * (z + bend * (z * z - 1))


def _shuffle(row: Floats, r: int, rng: np.random.Generator) -> Floats:
    """The total of r values drawn from the row, once for each shuffle."""
    if math.comb(len(row), r) <= LISTED_DEALS:
        listed = row.take(_deals(len(row), r)).sum(axis=0)
        return np.asarray(listed[rng.integers(len(listed), size=SHUFFLES)])
    return np.asarray(rng.permuted(np.tile(row, (SHUFFLES, 1)), axis=1)[:, :r].sum(axis=1))


@lru_cache(maxsize=64)
def _deals(runs: int, r: int) -> NDArray[np.int64]:
    """Every way to pick r of the runs, one a column."""
    return np.array(list(combinations(range(runs), r))).T.copy()
