"""New cases and gates lift nothing: what the base had must also hold by itself."""

from collections.abc import Collection, Mapping
from datetime import datetime

from msgspec.structs import replace

from shipworthy.core.attempt import Attempt, FailedRow
from shipworthy.core.evidence import Evidence
from shipworthy.core.figures import counted
from shipworthy.core.finding import Finding, RuleResult
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate, Policy
from shipworthy.decision.breach import PER_CASE, RELATIVE
from shipworthy.decision.findings import finding_of
from shipworthy.decision.outcomes import with_concerns
from shipworthy.decision.rows import Board


def findings_alone(
    policy: Policy,
    evidence: Evidence,
    ledger: Ledger,
    now: datetime,
    gates: Collection[str],
    cases: frozenset[str],
) -> dict[str, Finding]:
    """By label. Further gates would take a share of the false-block rate, so they are left out."""
    ruled = {name: gate for name, gate in policy.gates.items() if name in gates and gate.rules}
    samples = [sample for sample in evidence.samples if sample.case in cases]
    board = Board(replace(policy, gates=ruled), replace(evidence, samples=samples), ledger, now)
    return {finding.label: finding for finding in map(finding_of, board.rows)}


def undiluted(finding: Finding, alone: Finding | None) -> Finding:
    if alone is None or not (broken := [rule for rule in alone.rules if _is_news(rule, finding)]):
        return finding
    scope = f"on the base's {counted(alone.cases, 'case')} alone"
    rules = [replace(rule, condition=f"{scope}, {rule.condition}") for rule in broken]
    names = {rule.rule for rule in broken}
    known = set(finding.failed_cases)
    failures = finding.failures + [case for case in alone.failures if case.id not in known]
    finding = replace(
        finding,
        rules=[r for r in finding.rules if r.status != "pass" or r.rule not in names] + rules,
        failures=failures,
        failed_cases=[case.id for case in failures],
        kind=finding.kind or alone.kind,
    )
    if any(rule.rule in RELATIVE for rule in broken):
        finding.comparison, finding.baseline = alone.comparison, alone.baseline
        finding.p_value = alone.p_value
    return with_concerns(finding, [rule.status for rule in broken])


def without_failures_alone(attempt: Attempt, gates: Mapping[str, Gate]) -> Attempt:
    """Once new cases count, a bound that failed only without them has not failed."""
    return replace(attempt, failed=[r for r in attempt.failed if not _held(r, gates.get(r.name))])


def _held(row: FailedRow, gate: Gate | None) -> bool:
    if gate is None or row.value is None or not gate.rules or set(gate.rules) - {"min", "max"}:
        return False
    too_low = gate.min is not None and row.value < gate.min
    too_high = gate.max is not None and row.value > gate.max
    return not (too_low or too_high)


def _is_news(rule: RuleResult, finding: Finding) -> bool:
    """Not `inconclusive`: adding cases is the honest way out of that."""
    return (
        rule.status in ("fail", "untrusted", "unscored")
        and rule.rule not in PER_CASE
        and all(
            (seen.rule, seen.status, seen.value) != (rule.rule, rule.status, rule.value)
            for seen in finding.rules
        )
    )
