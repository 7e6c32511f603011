"""Where a gate's value stands against each of its limits. Places are percentages of a width."""

import math
from dataclasses import dataclass, field

from shipworthy.core.figures import figure
from shipworthy.core.finding import Finding, RuleResult

_CEILINGS = ("max", "max_critical", "max_increase", "max_losses")
_REACH = 44
"""How far from the limit, which is always in the middle, the farthest mark is drawn."""


@dataclass
class Gauge:
    """One rule, in the unit of the gate's value."""

    rule: RuleResult
    metric: str | None
    value: float
    limit: float
    interval: tuple[float, float] | None = None
    baseline: float | None = None
    span: float = field(init=False)
    """The distance from the limit that is drawn at full reach."""

    def __post_init__(self) -> None:
        marks = [self.value, *(self.interval or ())]
        marks += [] if self.baseline is None else [self.baseline]
        # A least span keeps a hair's breadth from looking like a wide margin.
        least = abs(self.limit) / 4 if self.metric else 0.05
        self.span = max(least, *(abs(mark - self.limit) for mark in marks)) or 1

    @property
    def is_ceiling(self) -> bool:
        return self.rule.rule in _CEILINGS

    def show(self, number: float) -> str:
        return f"{number:,.0f}" if self.rule.rule == "max_losses" else figure(number, self.metric)

    def place(self, number: float) -> float:
        return round(50 + _REACH * (number - self.limit) / self.span, 2)


def gauges(finding: Finding) -> list[Gauge]:
    found = (_gauge(finding, rule) for rule in finding.rules if finding.value is not None)
    return [gauge for gauge in found if gauge and math.isfinite(gauge.value)]


def on_shared_scales(findings: list[Finding]) -> dict[str, list[Gauge]]:
    """Each row's gauges by its label. A gate's segments share a scale, so that they compare."""
    drawn = {finding.label: gauges(finding) for finding in findings}
    scales: dict[tuple[str, str], list[Gauge]] = {}
    for finding in findings:
        for gauge in drawn[finding.label]:
            scales.setdefault((finding.name, gauge.rule.rule), []).append(gauge)
    for sharing in scales.values():
        widest = max(gauge.span for gauge in sharing)
        for gauge in sharing:
            gauge.span = widest
    return drawn


def _gauge(finding: Finding, rule: RuleResult) -> Gauge | None:
    metric, baseline, compared = finding.metric, finding.baseline, finding.comparison
    if rule.value is None or rule.rule in ("no_failure", "broken_cases"):
        return None
    if rule.rule not in ("max_drop", "max_increase"):
        interval = finding.interval if rule.rule in ("min", "max") else None
        if rule.limit is None:
            return None
        return Gauge(rule, metric, rule.value, rule.limit, interval)
    tolerance = compared.tolerance if compared and rule.limit is None else rule.limit
    if baseline is None or tolerance is None:
        return None
    if rule.rule == "max_increase":
        value, limit = baseline * (1 + rule.value), baseline * (1 + tolerance)
        return Gauge(rule, metric, value, limit, None, baseline)
    drops = compared and compared.interval
    interval = (max(0, baseline - drops[1]), min(1, baseline - drops[0])) if drops else None
    limit = max(0, baseline - tolerance)
    return Gauge(rule, metric, baseline - rule.value, limit, interval, baseline)
