"""Quality, cost and latency: how much room each has left, and how a metric is spread."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from shipworthy.core.figures import figure
from shipworthy.core.finding import Finding
from shipworthy.decision.readings import Values
from shipworthy.decision.reference import baseline_values
from shipworthy.report.private.gauges import Gauge, gauges
from shipworthy.report.private.material import Material
from shipworthy.stats.summary import quantile

BINS = 40
_RULES = ("min", "max", "max_drop", "max_increase", "min_win_rate")


@dataclass
class Budget:
    finding: Finding
    gauge: Gauge
    end: float = 1.0
    """The axis runs from 0 to here. The last bin also holds whatever lies beyond."""
    now: list[float] = field(default_factory=list)
    before: list[float] = field(default_factory=list)
    """The height of each bin, from 0 to 1."""

    def place(self, number: float) -> float:
        return round(100 * min(1, max(0, number / self.end)), 2)

    @property
    def room(self) -> str:
        gauge = self.gauge
        gap = gauge.value - gauge.limit
        if math.isclose(gauge.value, gauge.limit, rel_tol=1e-9):
            return "at its limit"
        side = "above" if gap > 0 else "below"
        return f"{figure(abs(gap), gauge.metric)} {side} its limit of {gauge.show(gauge.limit)}"


def budgets(material: Material) -> Iterator[Budget]:
    """Each whole gate that has a limit, held against the tightest of them."""
    for finding in material.decision.gates:
        found = [gauge for gauge in gauges(finding) if gauge.rule.rule in _RULES]
        if finding.segment is None and found:
            gauge = min(found, key=lambda g: (g.limit - g.value) * (1 if g.is_ceiling else -1))
            budget = Budget(finding, gauge)
            if finding.metric:
                _spread(budget, finding.metric, material)
            yield budget


def _spread(budget: Budget, metric: str, material: Material) -> None:
    gauge, baseline = budget.gauge, material.baseline
    gate = material.policy.gates.get(budget.finding.name)
    selected = material.evidence.roster.groups.get(gate.selector or "", {}) if gate else {}
    cases = set(selected.get("", material.grid.by_case))
    now = _observed(material.grid.metric(metric, "unstable").high, cases)
    before = []
    if baseline and metric in baseline.metrics:
        before = _observed(baseline_values(baseline, (), metric), cases & material.unchanged)
    tails = [quantile(values, 0.99) for values in (now, before) if values]
    budget.end = 1.1 * max(gauge.value, gauge.limit, gauge.baseline or 0, *tails) or 1
    shares = [_shares(values, budget.end) for values in (now, before)]
    tallest = max(shares[0] + shares[1], default=1)
    budget.now, budget.before = ([share / tallest for share in side] for side in shares)


def _observed(values: Values, cases: set[str]) -> list[float]:
    return [value for case in cases for value in values.get(case, ()) if math.isfinite(value)]


def _shares(values: list[float], end: float) -> list[float]:
    counts = Counter(min(BINS - 1, int(BINS * value / end)) for value in values)
    return [counts[index] / len(values) for index in range(BINS)] if values else []
