"""Simulates releases through the real sampling and decision code, and checks the promised rates.

    python -m benchmarks.false_blocks [TRIALS]

Every row has a seed of its own, so it gives the same figures alone as in the whole table.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import msgspec
import numpy as np

from shipworthy.core.attempt import Memory
from shipworthy.core.baseline import Baseline
from shipworthy.core.evidence import Evidence, Metrics, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import CheckFacts, Gate
from shipworthy.core.score import Mark
from shipworthy.decision.rows import Board
from shipworthy.decision.sampling import is_settled
from shipworthy.decision.verdict import decide
from shipworthy.stats.agreement import kappa_interval
from tests.support.evidence import NOW, baseline_of, evidence_of, policy_of

TRIALS = 5_000
BASELINE_RUNS, ROUNDS = 10, 5
DROPS = {30: 0.10, 50: 0.06, 200: 0.04, 1000: 0.03}
SEGMENT_DROPS = {200: 0.10, 1000: 0.04}
EXPECTED = {
    # Broad power, concentrated power and saving, from a separate simulation of the formulas alone.
    (30, "calibrated"): (0.954, 0.994, 1.92),
    (30, 0.02): (0.967, 0.997, 1.45),
    (50, "calibrated"): (0.902, 0.973, 1.93),
    (50, 0.02): (0.913, 0.975, 1.64),
    (200, "calibrated"): (0.991, 0.999, 1.91),
    (200, 0.02): (0.970, 0.995, 2.80),
    (1000, "calibrated"): (1.0, 1.0, 1.91),
    (1000, 0.02): (0.986, 0.998, 4.82),
}


class Figure(NamedTuple):
    name: str
    value: float
    low: float = -math.inf
    high: float = math.inf
    style: str = ".1%"

    @property
    def holds(self) -> bool:
        return self.low <= self.value <= self.high

    def __str__(self) -> str:
        ends = ((">=", self.low), ("<=", self.high))
        bound = " and ".join(f"{s} {end:{self.style}}" for s, end in ends if math.isfinite(end))
        result = f"{bound:<24}{'pass' if self.holds else 'FAIL'}" if bound else ""
        return f"  {self.name:<32}{self.value:>8{self.style}}  {result}".rstrip()


class Release:
    """A contract over a suite. Outcomes come as arrays of [run, case, check]."""

    def __init__(self, cases, checks, gates, groups=lambda ids: None):
        self.ids, self.checks = [f"c{index:04}" for index in range(cases)], checks
        self.policy = policy_of(gates, dict.fromkeys(checks, CheckFacts("v1", "pass_fail")))
        suite = dict.fromkeys(self.ids, ())
        self.empty = evidence_of(self.policy, suite, groups=groups(self.ids), repeats=ROUNDS)
        # Every sample that could occur, made once: [round, case, outcomes as binary digits].
        self._digits = 2 ** np.arange(len(checks))[::-1]
        self._samples = np.empty((ROUNDS, cases, 2 ** len(checks)), object)
        for code, scores in enumerate(product((0.0, 1.0), repeat=len(checks))):
            marks = dict(zip(checks, map(Mark, scores), strict=True))
            for repeat, (index, case) in product(range(ROUNDS), enumerate(self.ids)):
                self._samples[repeat, index, code] = Sample(case, repeat, marks, Metrics())

    def record(self, passed) -> Ledger:
        columns = passed.T.reshape(len(self.checks), -1).astype(float).tolist()
        baseline = baseline_of(
            {},
            checks=self.empty.manifest.checks,
            hashes=self.empty.roster.hashes,
            repeats=[len(passed)] * len(self.ids),
            scores=dict(zip(self.checks, columns, strict=True)),
        )
        return Ledger([baseline])

    def gather(self, ledger, passed) -> Evidence:
        """Round by round, as the runner does."""
        evidence = msgspec.structs.replace(self.empty, samples=[])
        cases = np.arange(len(self.ids))
        for done, codes in enumerate(passed @ self._digits, 1):
            evidence.samples += self._samples[done - 1, cases, codes].tolist()
            if done < ROUNDS and is_settled(Board(self.policy, evidence, ledger, NOW), done):
                break
        return evidence

    def decide(self, ledger, evidence):
        return decide(self.policy, evidence, ledger, Memory(), NOW)

    def blocks(self, ledger, passed) -> bool:
        return self.decide(ledger, self.gather(ledger, passed)).verdict == "block"

    def unchanged(self, ledger, passed, tally):
        evidence = self.gather(ledger, passed)
        decision = self.decide(ledger, evidence)
        stored = msgspec.json.encode((ledger.events[0], evidence))
        baseline, evidence = msgspec.json.decode(stored, type=tuple[Baseline, Evidence])
        tally["same"] += self.decide(Ledger([baseline]), evidence) == decision
        tally[decision.verdict] += 1
        tally["rounds"] += decision.samples / decision.cases
        return decision


def pass_rates(rng, cases):
    """Most cases nearly always pass, a few nearly never do, and the rest are flaky."""
    shapes = np.array([(199, 1), (1, 199), (2, 2)])[rng.choice(3, cases, p=(0.8, 0.05, 0.15))]
    return rng.beta(*shapes.T)[:, None]


def outcomes(rng, rates, runs):
    """Half of the time, a check has the luck of its sample and not its own."""
    shape = (runs, *rates.shape)
    luck = np.where(rng.random(shape) < 0.5, rng.random((*shape[:2], 1)), rng.random(shape))
    return luck < rates


def broad(rates, drop):
    return rates * (1 - drop / rates.mean())


def concentrated(rates, drop):
    rates = rates.copy()
    rates[np.flatnonzero(rates > 0.95)[: round(drop * len(rates))]] = 0
    return rates


def one_gate(cases, max_drop, trials) -> Iterator[Figure]:
    rng, tally = np.random.default_rng([1, cases]), Counter()
    release = Release(cases, ["a"], Gate(check="a", max_drop=max_drop))
    for _ in range(trials):
        rates = pass_rates(rng, cases)
        ledger = release.record(outcomes(rng, rates, BASELINE_RUNS))
        decision = release.unchanged(ledger, outcomes(rng, rates, ROUNDS), tally)
        printed = decision.gates[0].comparison.detectable_drop
        tally["printed"] += printed
        for name, worse in (
            ("broad", broad(rates, DROPS[cases])),
            ("concentrated", concentrated(rates, DROPS[cases])),
            ("at printed", broad(rates, printed)),
        ):
            tally[name] += release.blocks(ledger, outcomes(rng, worse, ROUNDS))
    *powers, saving = EXPECTED[cases, max_drop]
    yield from _unchanged(tally, trials)
    for name, power in zip(("broad", "concentrated"), powers, strict=True):
        reach = _reach(0.02, trials)
        yield Figure(f"{name} power", tally[name] / trials, power - reach, min(1, power + reach))
    reach = _reach(0.1, trials)
    yield Figure("saving", ROUNDS * trials / tally["rounds"], saving - reach, saving + reach, ".2f")
    yield Figure("printed detectable drop", tally["printed"] / trials, style=".3f")
    yield Figure("power at that drop", tally["at printed"] / trials, 0.8 - _reach(0.03, trials))


def ten_gates(cases, trials) -> Iterator[Figure]:
    """Four correlated checks, and six segments of the first."""
    rng, tally, checks = np.random.default_rng([2, cases]), Counter(), list("abcd")
    gates = {check: Gate(check=check, max_drop="calibrated") for check in checks}
    gates["segments"] = Gate(check="a", by="part", max_drop="calibrated")
    parts = [slice(part * cases // 6, (part + 1) * cases // 6) for part in range(6)]
    release = Release(
        cases, checks, gates, lambda ids: {"segments": {str(p.start): ids[p] for p in parts}}
    )
    for _ in range(trials):
        first = pass_rates(rng, cases)
        own = np.hstack([pass_rates(rng, cases) for _ in checks[1:]])
        rates = np.hstack([first, np.where(rng.random(own.shape) < 0.5, first, own)])
        ledger = release.record(outcomes(rng, rates, BASELINE_RUNS))
        release.unchanged(ledger, outcomes(rng, rates, ROUNDS), tally)
        rates[parts[0], 0] = broad(rates[parts[0], 0], SEGMENT_DROPS[cases])
        tally["segment"] += release.blocks(ledger, outcomes(rng, rates, ROUNDS))
    yield from _unchanged(tally, trials)
    yield Figure("power on one bad segment", tally["segment"] / trials)
    yield Figure("saving", ROUNDS * trials / tally["rounds"], style=".2f")


def kappa_coverage(trials) -> Iterator[Figure]:
    """150 labels, 85% of them passes, and a judge of sensitivity 0.95 and specificity 0.80."""
    rng, covered = np.random.default_rng(3), 0
    cells = [(True, True), (True, False), (False, True), (False, False)]
    both, missed, lenient, neither = shares = 0.85 * 0.95, 0.85 * 0.05, 0.15 * 0.2, 0.15 * 0.8
    by_chance = (both + missed) * (both + lenient) + (neither + lenient) * (neither + missed)
    truth = (both + neither - by_chance) / (1 - by_chance)
    tables = Counter(map(tuple, rng.multinomial(150, shares, trials).tolist()))
    for counts, times in tables.items():
        pairs = chain.from_iterable([cell] * n for cell, n in zip(cells, counts, strict=True))
        low, high = kappa_interval(pairs, (True, False))
        covered += times * (low <= truth <= high)
    yield Figure("coverage of the 90% interval", covered / trials, 0.9 - _reach(0.03, trials))


def _unchanged(tally, trials) -> Iterator[Figure]:
    yield Figure("false blocks", tally["block"] / trials, high=0.05 + _reach(0.009, trials))
    yield Figure("inconclusive", tally["review"] / trials)
    yield Figure("same when decided again", tally["same"] / trials, 1)


def _reach(margin, trials):
    """A margin for sampling error at the full number of trials, widened for fewer."""
    return margin * math.sqrt(max(1, TRIALS / trials))


ROWS = {
    "kappa": kappa_coverage,
    **{f"one gate, {n} cases, {t}": partial(one_gate, n, t) for n, t in EXPECTED if n < 1000},
    "ten gates, 200 cases": partial(ten_gates, 200),
    **{f"one gate, {n} cases, {t}": partial(one_gate, n, t) for n, t in EXPECTED if n == 1000},
    "ten gates, 1000 cases": partial(ten_gates, 1000),
}


def main(trials=TRIALS) -> int:
    misses = 0
    for title, row in ROWS.items():
        figures = list(row(trials))
        misses += sum(not figure.holds for figure in figures)
        print(f"{title} ({trials:,} trials)", *figures, sep="\n", flush=True)
    print(f"Figures outside their bounds: {misses}")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
