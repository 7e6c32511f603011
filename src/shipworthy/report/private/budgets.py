"""Quality, cost and latency: how much room each has left, and how a metric is spread."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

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
    def margin(self) -> float:
        """The room that is left; negative beyond the limit."""
        gauge = self.gauge
        return round((gauge.limit - gauge.value) * (1 if gauge.is_ceiling else -1), 12)


def budgets(material: Material) -> Iterator[Budget]:
    """Each whole gate that has a limit, held against the tightest of them."""
    for finding in material.decision.gates:
        found = [gauge for gauge in gauges(finding) if gauge.rule.rule in _RULES]
        if finding.segment is None and found:
            budget = min((Budget(finding, gauge) for gauge in found), key=attrgetter("margin"))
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
