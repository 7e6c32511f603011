"""The rules that need no baseline. They are taken literally."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from shipworthy.core.figures import apart, chance, counted, figure
from shipworthy.core.finding import RuleResult
from shipworthy.core.policy import Gate
from shipworthy.core.score import EPSILON
from shipworthy.decision.readings import Values, case_means
from shipworthy.stats.binomial import binomial_cdf
from shipworthy.stats.summary import mean, pass_all, summarise

WIN_LEVEL = 0.05
CEILINGS = ("max", "max_increase", "max_critical")
"""The rules to which a high number is the bad one."""
FOR_CRITICAL = {"min_critical": "min", "max_critical": "max"}
"""The rules that hold each sample of a critical case to a bound of its gate, with that bound."""


class Ruling(NamedTuple):
    """One rule held against one reading."""

    result: RuleResult
    cases: Callable[[], list[str]]
    """Lists the cases that count against the rule, which most readings are never asked for."""


class Tally:
    """One reading of a row, summed up in each way that a rule may ask."""

    def __init__(self, gate: Gate, values: Values) -> None:
        self.gate, self.values = gate, values

    @cached_property
    def means(self) -> list[float]:
        return case_means(self.values)

    @cached_property
    def value(self) -> float:
        if self.gate.stat == "mean":
            return mean(self.means)
        return summarise(list(chain.from_iterable(self.values.values())), self.gate.stat)

    @cached_property
    def record(self) -> tuple[int, int, int]:
        """Wins, ties and losses: one outcome a case."""
        wins, losses = len(self.above(0.5)), len(self.below(0.5))
        return wins, len(self.means) - wins - losses, losses

    @property
    def win_rate(self) -> float:
        wins, ties, _ = self.record
        return (wins + ties / 2) / len(self.means)

    @property
    def unbounded(self) -> list[str]:
        """The cases that make the value infinite, if it is."""
        cases = self.values if self.value == math.inf else {}
        return [case for case, runs in cases.items() if math.inf in runs]

    def below(self, limit: float) -> list[str]:
        limit -= EPSILON
        return [case for case, value in zip(self.values, self.means, strict=True) if value < limit]

    def above(self, limit: float) -> list[str]:
        limit += EPSILON
        return [case for case, value in zip(self.values, self.means, strict=True) if value > limit]


def no_failure(tally: Tally) -> Ruling:
    failed = tally.below(1)
    samples = sum(value < 1 for case in failed for value in tally.values[case])
    condition = f"{counted(samples, 'sample')} failed in {counted(len(failed), 'case')}; none may"
    return _ruling("no_failure", 1.0, tally.value, not failed, condition, lambda: failed)


def bound(rule: str, tally: Tally) -> Ruling:
    if rule in FOR_CRITICAL:
        return _each_critical(rule, tally, getattr(tally.gate, FOR_CRITICAL[rule]))
    return BOUNDS[rule](tally, getattr(tally.gate, rule))


def _min(tally: Tally, limit: float) -> Ruling:
    holds = tally.value >= limit - slack(limit)
    value, shown = apart(tally.value, limit, tally.gate.metric)
    condition = f"{_subject(tally.gate)}{value} is {'not ' * holds}below the minimum {shown}"

    def cases() -> list[str]:
        is_pass_fail = {0, 1}.issuperset(chain.from_iterable(tally.values.values()))
        return tally.below(1 if is_pass_fail and not tally.gate.metric else limit)

    return _ruling("min", limit, tally.value, holds, condition, cases)


def _max(tally: Tally, limit: float) -> Ruling:
    ceiling = limit + slack(limit)
    holds = tally.value <= ceiling
    value, shown = apart(tally.value, limit, tally.gate.metric)
    condition = f"{_subject(tally.gate)}{value} is {'not ' * holds}above the maximum {shown}"
    if tally.value == math.inf:
        condition = f"{_subject(tally.gate)}has no bound, so it is above the maximum {shown}"

    def cases() -> list[str]:
        return tally.unbounded or [c for c, runs in tally.values.items() if max(runs) > ceiling]

    return _ruling("max", limit, tally.value, holds, condition, cases)


def _each_critical(rule: str, tally: Tally, limit: float) -> Ruling:
    worst, sign, side = (max, -1, "above") if rule in CEILINGS else (min, 1, "below")
    scores = {case: worst(runs) for case, runs in tally.values.items()}
    cases = [case for case, score in scores.items() if sign * (limit - score) > EPSILON]
    condition = f"{counted(len(cases), 'critical case')} scored {side} {figure(limit)}; none may"
    return _ruling(rule, limit, worst(scores.values()), not cases, condition, lambda: cases)


def _min_per_case(tally: Tally, limit: float) -> Ruling:
    cases = tally.below(limit)
    condition = f"{counted(len(cases), 'case')} scored below {figure(limit)}; none may"
    return _ruling("min_per_case", limit, min(tally.means), not cases, condition, lambda: cases)


def _min_pass_all(tally: Tally, _: object) -> Ruling:
    rule = tally.gate.min_pass_all
    assert rule
    rate = mean([pass_all(runs.count(1), len(runs), rule.k) for runs in tally.values.values()])
    holds, (value, shown) = rate >= rule.rate - EPSILON, apart(rate, rule.rate)
    condition = f"pass^{rule.k} {value} is {'not ' * holds}below the minimum {shown}"
    return _ruling("min_pass_all", rule.rate, rate, holds, condition, partial(tally.below, 1))


def _min_win_rate(tally: Tally, limit: float) -> Ruling:
    (wins, ties, losses), holds = tally.record, tally.win_rate >= limit - EPSILON
    value, shown = apart(tally.win_rate, limit)
    condition = (
        f"win rate {value} ({wins} won, {ties} tied, {losses} lost) "
        f"is {'not ' * holds}below the minimum {shown}"
    )
    ruling = _ruling(
        "min_win_rate", limit, tally.win_rate, holds, condition, partial(tally.below, 0.5)
    )
    # A limit under one half asks for "not much worse", which needs no proof of a win.
    if holds and limit >= 0.5 and (p := binomial_cdf(losses, wins + losses)) > WIN_LEVEL + EPSILON:
        ruling.result.status = "inconclusive"
        ruling.result.condition += f", but chance could explain the lead ({chance(p)})"
    return ruling


def _max_losses(tally: Tally, limit: float) -> Ruling:
    lost = tally.below(0.5)
    condition = f"{counted(len(lost), 'case')} lost; at most {limit} may"
    return _ruling("max_losses", limit, len(lost), len(lost) <= limit, condition, lambda: lost)


BOUNDS = {
    "min": _min,
    "max": _max,
    "min_pass_all": _min_pass_all,
    "min_win_rate": _min_win_rate,
    "min_per_case": _min_per_case,
    "max_losses": _max_losses,
}


def _ruling(
    rule: str,
    limit: float,
    value: float,
    holds: bool,
    condition: str,
    cases: Callable[[], list[str]],
) -> Ruling:
    return Ruling(RuleResult(rule, limit, value, "pass" if holds else "fail", condition), cases)


def _subject(gate: Gate) -> str:
    return f"{gate.stat} {gate.metric} " if gate.metric else ""


def slack(limit: float) -> float:
    return EPSILON * (abs(limit) or 1e-3)  # relative, since a cost limit may itself be tiny
