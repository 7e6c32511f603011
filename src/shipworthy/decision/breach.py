"""How far a row is from its rules, and whether what people accepted reaches that far."""

import math
from collections.abc import Collection, Sequence

from shipworthy.core.attempt import FailedRow
from shipworthy.core.figures import apart
from shipworthy.core.finding import Breach, Finding, RuleResult, Status
from shipworthy.core.policy import Gate
from shipworthy.core.signoff import listing
from shipworthy.decision.bounds import CEILINGS, FOR_CRITICAL, slack

MEASURED: tuple[Status, ...] = ("fail", "untrusted", "inconclusive")
"""The concerns that come with a size: some cases, or a value."""
PER_CASE = ("no_failure", "min_per_case", "max_losses", "broken_cases", *FOR_CRITICAL)
RELATIVE = ("max_drop", "max_increase")


def breach_of(finding: Finding, gate: Gate, earlier: Sequence[FailedRow]) -> Breach | None:
    """`earlier` holds this row's failures in attempts that a re-run cannot clear."""
    if set(MEASURED).isdisjoint(finding.concerns):
        return None
    broken = [rule for rule in finding.rules if rule.status in (*MEASURED, "unscored")]
    cases: list[str] = []
    if gate.allows_no_failure or any(rule.rule in PER_CASE for rule in broken):
        cases += finding.failed_cases
    elif gate.metric and any(rule.value is None for rule in broken):
        # No limit covers the crashes that leave a metric without a bound.
        cases += [case.id for case in finding.failures if case.reason]
    lows, highs = list[float](), list[float]()
    for rule in broken:
        if rule.rule not in PER_CASE and (value := _value(rule, finding)) is not None:
            (highs if rule.rule in CEILINGS else lows).append(value)
    names = {rule.rule for rule in finding.rules}
    aggregates = names.difference(PER_CASE)
    for row in earlier:
        by_case = row.value is None or names != aggregates
        if by_case and not gate.allows_no_failure:  # else they are `failed_cases`
            cases += row.cases
        if aggregates and row.value is not None:
            over = gate.max is not None and row.value > gate.max
            (highs if over or aggregates.issubset(CEILINGS) else lows).append(row.value)
    return Breach(sorted(set(cases)), min(lows, default=None), max(highs, default=None))


def beyond(finding: Finding, cases: Collection[str], limits: Sequence[float]) -> str | None:
    """What of a finding's breach lies outside some accepted cases and limits, if anything."""
    breach = finding.breach or Breach()
    if others := [case for case in breach.cases if case not in cases]:
        return f"it does not name {listing(others)}"
    for value, sign in ((breach.lowest, 1), (breach.highest, -1)):
        if value is None:
            continue
        if not limits:
            return "it sets no limit for the value"
        limit = min(limits, key=lambda limit: sign * limit)
        if sign * (limit - value) > slack(limit):
            shown, bound = apart(value, limit, finding.metric)
            return f"{shown} is {'below' if sign > 0 else 'above'} its limit of {bound}"
    return None


def observed(finding: Finding) -> float | None:
    breach = finding.breach or Breach()
    return breach.highest if breach.lowest is None else breach.lowest


def with_room(finding: Finding) -> float | None:
    """The limit of an approval: twice as far from the bound or the baseline as was reviewed.

    Committing an approval starts a fresh run, which would land beyond the reviewed value half of
    the time.
    """
    if (value := observed(finding)) is None:
        return None
    sign = 1 if finding.breach and finding.breach.lowest is not None else -1
    anchors = [
        finding.baseline if rule.rule in RELATIVE else rule.limit
        for rule in finding.rules
        if rule.rule not in PER_CASE and (rule.rule in CEILINGS) == (sign < 0)
    ]
    gaps = [abs(anchor - value) for anchor in anchors if anchor is not None]
    return value - sign * min(gaps, default=0.0)


def _value(rule: RuleResult, finding: Finding) -> float | None:
    """A rule against the baseline is about a change, but limits are set on the value itself."""
    compared = finding.comparison.current if finding.comparison else None
    value = compared if rule.rule in RELATIVE else rule.value
    return value if value is not None and math.isfinite(value) else finding.value
