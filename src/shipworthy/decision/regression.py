"""`max_drop` and `max_increase`: is the candidate worse than it was, beyond noise?"""

import math
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from shipworthy.core.figures import chance, counted, figure
from shipworthy.core.finding import Comparison, RuleResult, Status
from shipworthy.core.policy import Gate
from shipworthy.core.score import EPSILON
from shipworthy.decision.bounds import Ruling, Tally
from shipworthy.decision.readings import Values
from shipworthy.stats.binomial import binomial_cdf
from shipworthy.stats.holm import is_significant
from shipworthy.stats.paired import Paired
from shipworthy.stats.summary import mean, quantile

LOW_POWER_DROP = 0.10
_QUANTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}


class Drop:
    """A check against the baseline. `level` is the significance level that Holm gave its row."""

    def __init__(self, gate: Gate, before: Values, values: Values) -> None:
        self.gate, self.before = gate, before
        self.after = values if values.keys() == before.keys() else {c: values[c] for c in before}
        self.tolerance = gate.max_drop if isinstance(gate.max_drop, float | int) else None

    @cached_property
    def paired(self) -> Paired:
        return Paired(list(self.before.values()), [self.after[case] for case in self.before])

    @property
    def baseline(self) -> float:
        return self.paired.baseline_mean

    @property
    def current(self) -> float:
        return self.paired.candidate_mean

    @property
    def p_value(self) -> float:
        return self.paired.p_value

    @property
    def smallest_p(self) -> float:
        return self.paired.smallest_p

    def status(self, level: float) -> Status:
        drop = self.baseline - self.current
        if drop <= (self.tolerance or 0) + EPSILON:
            return "pass"
        if is_significant(self.p_value, level):
            return "fail"
        could_tell = self.tolerance is None and is_significant(self.smallest_p, level)
        return "pass" if could_tell else "inconclusive"

    def ruling(self, level: float) -> Ruling:
        status, drop = self.status(level), self.baseline - self.current
        change = f"fell {figure(drop)}" if drop > EPSILON else "did not fall"
        condition = (
            f"{figure(self.current)} against the baseline's {figure(self.baseline)}: {change}"
        )
        if self.tolerance is not None:
            side = "within" if status == "pass" else "beyond"
            condition += f", {side} the tolerance {figure(self.tolerance)}"
        if status != "pass":
            condition += _significance(status == "fail", self.p_value, level, len(self.before))
        result = RuleResult("max_drop", self.tolerance, drop, status, condition)
        return Ruling(result, self.worse_cases())

    def worse_cases(self) -> list[str]:
        falls = {
            case: fall
            for case, before in self.before.items()
            if (after := self.after[case]) != before
            and (fall := sum(before) / len(before) - sum(after) / len(after)) > EPSILON
        }
        return sorted(falls, key=lambda case: (-round(falls[case], 9), case))

    def described(self, counts: Comparison, level: float, planned: int) -> Comparison:
        paired, tolerance = self.paired, self.tolerance
        detectable = paired.detectable_drop(level, tolerance or 0.0, planned)
        enough = 2 * tolerance if tolerance else LOW_POWER_DROP
        return replace(
            counts,
            current=self.current,
            drop=paired.drop,
            interval=paired.interval(),
            tolerance=paired.significant_drop(level) if tolerance is None else tolerance,
            detectable_drop=detectable,
            low_power=detectable is not None and detectable > enough + EPSILON,
        )

    def cautions(self, level: float, planned: int) -> list[str]:
        notes = []
        runs = min(map(len, self.before.values()))
        if runs < 3 or runs < planned:
            fix = f"record one with --repeats {max(5, planned)}"
            notes.append(f"The baseline has only {counted(runs, 'run')} a case; {fix}.")
        floor = self.paired.noise_floor(level, planned)
        if self.tolerance is not None and floor is not None and self.tolerance < floor - EPSILON:
            notes.append(
                f"The tolerance is below the noise floor of {figure(floor)}, so unchanged builds "
                "will often be inconclusive. Use `max_drop: calibrated`."
            )
        return notes

    def is_settled(self, level: float, planned: int) -> bool:
        return self.paired.is_settled(planned, level, self.tolerance)


class Losses(Drop):
    """A pairwise check, whose other side ran alongside: its baseline is an even score."""

    def __init__(self, gate: Gate, values: Values) -> None:
        super().__init__(gate, values, values)
        self.tally = Tally(gate, values)

    @property
    def baseline(self) -> float:
        return 0.5

    @property
    def current(self) -> float:
        return self.tally.win_rate

    @property
    def p_value(self) -> float:
        wins, _, losses = self.tally.record
        return binomial_cdf(wins, wins + losses)

    @property
    def smallest_p(self) -> float:
        return binomial_cdf(0, len(self.after))

    def worse_cases(self) -> list[str]:
        return self.tally.below(0.5)

    def cautions(self, level: float, planned: int) -> list[str]:
        return []

    def is_settled(self, level: float, planned: int) -> bool:
        return self.current >= 0.5


class Increase(Drop):
    """A metric against the baseline, once the candidate is divided by one plus the allowance."""

    def __init__(self, gate: Gate, before: Values, values: Values) -> None:
        super().__init__(gate, before, values)
        self.allowance = float(gate.max_increase or 0)

    @cached_property
    def paired(self) -> Paired:
        before = list(self.before.values())
        after = [[value / (1 + self.allowance) for value in self.after[c]] for c in self.before]
        if self.gate.stat == "mean":
            return Paired(
                *([[-value for value in runs] for runs in side] for side in (before, after))
            )
        cut = quantile(list(chain(*before, *after)), _QUANTILES[self.gate.stat])
        return Paired(
            *([[float(v <= cut) for v in runs] for runs in side] for side in (before, after))
        )

    @cached_property
    def baseline(self) -> float:
        return Tally(self.gate, self.before).value

    @cached_property
    def current(self) -> float:
        return Tally(self.gate, self.after).value

    @property
    def p_value(self) -> float:
        return 0.0 if math.isinf(self.current) else self.paired.p_value

    @property
    def rise(self) -> float:
        if self.baseline:
            return self.current / self.baseline - 1
        return math.inf if self.current else 0.0

    def status(self, level: float) -> Status:
        if self.rise <= self.allowance + EPSILON:
            return "pass"
        if not is_significant(self.p_value, level) or not can_block(self.gate):
            return "inconclusive"
        return "fail"

    def ruling(self, level: float) -> Ruling:
        status, metric = self.status(level), self.gate.metric
        change = f"{self.rise:+.1%}" if math.isfinite(self.rise) else "up"
        condition = (
            f"{self.gate.stat} {metric} {figure(self.current, metric)} against the baseline's "
            f"{figure(self.baseline, metric)}: {change}, "
            f"{'within' if status == 'pass' else 'beyond'} the allowed +{self.allowance * 100:g}%"
        )
        if status != "pass" and not can_block(self.gate):
            condition += "; timings from different days cannot prove a regression"
        elif status != "pass":
            condition += _significance(status == "fail", self.p_value, level, len(self.before))
        result = RuleResult("max_increase", self.allowance, self.rise, status, condition)
        return Ruling(result, self.worse_cases())

    def worse_cases(self) -> list[str]:
        scale = 1 + self.allowance + EPSILON
        return [c for c, runs in self.before.items() if mean(self.after[c]) > mean(runs) * scale]

    def described(self, counts: Comparison, level: float, planned: int) -> Comparison:
        return replace(counts, current=self.current, tolerance=self.allowance)

    def cautions(self, level: float, planned: int) -> list[str]:
        return []

    def is_settled(self, level: float, planned: int) -> bool:
        return self.paired.is_settled(planned, level, 0.0, pad=0)


def can_block(gate: Gate) -> bool:
    """Latency drifts between recordings by more than a test of stored runs can allow for."""
    return gate.metric not in ("latency_ms", "ttft_ms")


def _significance(significant: bool, p_value: float, level: float, cases: int) -> str:
    evidence = f"{chance(p_value)} against a level of {level:.2g}, on {counted(cases, 'case')}"
    return f"; {'more than noise' if significant else 'noise could explain it'} ({evidence})"
