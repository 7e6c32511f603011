"""`max_drop` and `max_increase`: is the candidate worse than it was, beyond noise?"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from shipworthy.core.figures import apart, chance, counted, figure
from shipworthy.core.finding import Comparison, RuleResult, Status
from shipworthy.core.policy import Gate
from shipworthy.core.score import EPSILON
from shipworthy.decision.bounds import Ruling, Tally
from shipworthy.decision.readings import Values
from shipworthy.stats.binomial import binomial_cdf
from shipworthy.stats.holm import is_significant
from shipworthy.stats.paired import UNSEEN_VARIANCE, Paired
from shipworthy.stats.summary import QUANTILES, mean, quantile

LOW_POWER_DROP = 0.10


class Design(NamedTuple):
    """What was fixed about a test before any sample was drawn."""

    gate: Gate
    rounds: int
    strictest: float
    """The level that the test is held against unless others are significant too."""


class Regression(ABC):
    """A row's statistical test. `level` is the significance level that Holm gave the row."""

    def __init__(self, design: Design) -> None:
        self.design, self.gate, self.tolerance = design, design.gate, design.gate.tolerance

    @property
    @abstractmethod
    def baseline(self) -> float: ...

    @property
    @abstractmethod
    def current(self) -> float: ...

    @property
    @abstractmethod
    def p_value(self) -> float: ...

    @abstractmethod
    def ruling(self, level: float) -> Ruling: ...

    @abstractmethod
    def is_settled(self) -> bool:
        """Whether the rounds still to come are unlikely to turn it red."""

    def described(self, counts: Comparison, level: float) -> Comparison:
        return counts

    def cautions(self) -> list[str]:
        return []


class Fall(Regression):
    """The rule `max_drop`, whatever the score is compared with."""

    cases: int

    @property
    @abstractmethod
    def smallest_p(self) -> float: ...

    @abstractmethod
    def worse_cases(self) -> list[str]: ...

    @property
    def can_tell(self) -> bool:
        """At the strictest level, or another gate's failure could turn this one green."""
        return is_significant(self.smallest_p, self.design.strictest)

    def ruling(self, level: float) -> Ruling:
        drop, tolerance = self.baseline - self.current, self.tolerance
        fell, limit = apart(drop, tolerance or 0.0)
        beyond = drop > (tolerance or 0) + EPSILON
        condition = f"{figure(self.current)} against the baseline's {figure(self.baseline)}: "
        condition += f"fell {fell}" if drop > EPSILON else "did not fall"
        if tolerance is not None:
            condition += f", {'beyond' if beyond else 'within'} the tolerance {limit}"
        status: Status = "pass"
        if beyond:
            condition += _significance(self.p_value, level, self.cases)
            if is_significant(self.p_value, level):
                status = "fail"
            elif tolerance is not None or not self.can_tell:
                status = "inconclusive"
        return Ruling(RuleResult("max_drop", tolerance, drop, status, condition), self.worse_cases)


class Drop(Fall):
    """A check against the baseline."""

    def __init__(self, design: Design, before: Values, values: Values) -> None:
        super().__init__(design)
        self.before, self.cases = before, len(before)
        self._after = list(map(values.__getitem__, before))
        self.paired = Paired(list(before.values()), self._after)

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

    def worse_cases(self) -> list[str]:
        return [
            case
            for (case, before), after in zip(self.before.items(), self._after, strict=True)
            if sum(before) / len(before) - sum(after) / len(after) > EPSILON
        ]

    @cached_property
    def detectable(self) -> float | None:
        _, rounds, strictest = self.design
        return self.paired.detectable_drop(strictest, self.tolerance or 0.0, rounds)

    @property
    def is_blind(self) -> bool:
        """Whether even a fall to zero might not be blocked."""
        return not self.can_tell or (self.detectable or 0) > self.baseline

    def described(self, counts: Comparison, level: float) -> Comparison:
        paired, tolerance = self.paired, self.tolerance
        enough = 2 * tolerance if tolerance else LOW_POWER_DROP
        return replace(
            counts,
            current=self.current,
            drop=paired.drop,
            interval=paired.interval(),
            tolerance=paired.significant_drop(level) if tolerance is None else tolerance,
            detectable_drop=None if self.is_blind else self.detectable,
            low_power=self.is_blind or (self.detectable or 0) > enough + EPSILON,
        )

    def cautions(self) -> list[str]:
        notes = _thin_baseline(self.before, self.design.rounds)
        if self.is_blind:
            notes.append("LOW POWER: no drop is sure to be seen. Add cases or `repeats`.")
        floor = self.paired.noise_floor(self.design.strictest, self.design.rounds)
        if self.tolerance is not None and floor is not None and self.tolerance < floor - EPSILON:
            notes.append(
                f"The tolerance is below the noise floor of {figure(floor)}, so unchanged builds "
                "will often be inconclusive. Use `max_drop: calibrated`."
            )
        return notes

    def is_settled(self) -> bool:
        return self.paired.is_settled(self.design.rounds, self.design.strictest, self.tolerance)


class Losses(Fall):
    """A pairwise check, whose other side ran alongside: its baseline is an even score."""

    def __init__(self, design: Design, values: Values) -> None:
        super().__init__(design)
        self.tally, self.cases = Tally(design.gate, values), len(values)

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
        return binomial_cdf(0, self.cases)

    def worse_cases(self) -> list[str]:
        return self.tally.below(0.5)

    def is_settled(self) -> bool:
        return self.current >= 0.5


class Increase(Regression):
    """A metric against the baseline, once the candidate is divided by one plus the allowance."""

    def __init__(self, design: Design, before: Values, values: Values) -> None:
        super().__init__(design)
        self.before, self.after = before, {case: values[case] for case in before}
        self.allowance = self.tolerance or 0.0

    @cached_property
    def paired(self) -> Paired:
        before = list(self.before.values())
        after = [[value / (1 + self.allowance) for value in runs] for runs in self.after.values()]
        sides = before, after
        # The test looks for a drop, so it reads the negated values, or the share under a quantile.
        if self.gate.stat == "mean":
            scores = ([[-value for value in runs] for runs in side] for side in sides)
        else:
            cut = quantile(list(chain(*before, *after)), QUANTILES[self.gate.stat])
            scores = ([[float(v <= cut) for v in runs] for runs in side] for side in sides)
        return Paired(*scores)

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

    def ruling(self, level: float) -> Ruling:
        metric, beyond = self.gate.metric, self.rise > self.allowance + EPSILON
        change = f"{self.rise:+.1%}" if math.isfinite(self.rise) else "up"
        condition = (
            f"{self.gate.stat} {metric} {figure(self.current, metric)} against the baseline's "
            f"{figure(self.baseline, metric)}: {change}, "
            f"{'beyond' if beyond else 'within'} the allowed +{self.allowance * 100:g}%"
        )
        status: Status = "inconclusive" if beyond else "pass"
        if math.isinf(self.current):
            status = "fail"
            condition = (
                f"{self.gate.stat} {metric} has no bound, so it is beyond the allowed "
                f"+{self.allowance * 100:g}% on the baseline's {figure(self.baseline, metric)}"
            )
        elif beyond and self.gate.is_timed:  # latency drifts by more than the test allows for
            condition += "; timings from different days cannot prove a regression"
        elif beyond:
            status = "fail" if is_significant(self.p_value, level) else status
            condition += _significance(self.p_value, level, len(self.before))
        result = RuleResult("max_increase", self.allowance, self.rise, status, condition)
        return Ruling(result, self.worse_cases)

    def worse_cases(self) -> list[str]:
        if unbounded := Tally(self.gate, self.after).unbounded:
            return unbounded
        scale = 1 + self.allowance + EPSILON
        return [c for c, runs in self.before.items() if mean(self.after[c]) > mean(runs) * scale]

    def described(self, counts: Comparison, level: float) -> Comparison:
        current = self.current if math.isfinite(self.current) else None
        return replace(counts, current=current, tolerance=self.allowance)

    def cautions(self) -> list[str]:
        return _thin_baseline(self.before, self.design.rounds)

    def is_settled(self) -> bool:
        if math.isinf(self.current):
            return False
        # A mean is in the metric's own unit, where an amount meant for scores has no meaning.
        pad = 0.0 if self.gate.stat == "mean" else UNSEEN_VARIANCE
        return self.paired.is_settled(self.design.rounds, self.design.strictest, 0.0, pad)


def _thin_baseline(before: Values, rounds: int) -> list[str]:
    if (runs := min(map(len, before.values()))) >= max(3, rounds):
        return []
    fix = f"record one with --repeats {max(5, rounds)}"
    return [f"The baseline has only {counted(runs, 'run')} a case; {fix}."]


def _significance(p_value: float, level: float, cases: int) -> str:
    reading = "more than noise" if is_significant(p_value, level) else "noise could explain it"
    evidence = f"{chance(p_value)} against a level of {level:.2g}, on {counted(cases, 'case')}"
    return f"; {reading} ({evidence})"
