"""A re-run cannot erase a failure."""

from collections.abc import Sequence

from msgspec.structs import replace

from shipworthy.core.attempt import Attempt, FailedRow
from shipworthy.core.finding import Decision, Finding
from shipworthy.decision.bounds import FOR_CRITICAL
from shipworthy.decision.breach import RELATIVE
from shipworthy.decision.outcomes import with_concerns
from shipworthy.decision.rows import Board

_AGAINST_BASELINE = (*RELATIVE, "broken_cases")


def attempt_of(decision: Decision) -> Attempt:
    """The failures that this run saw for itself. Missing evidence is not among them."""
    failed = []
    for finding in decision.gates:
        rules = {result.rule for result in finding.rules if result.status == "fail"}
        if "error" in finding.concerns:  # part of a run shows failed samples, but no true rate
            rules &= {"no_failure"}
        if rules and finding.samples:
            relative = finding.comparison and rules.issubset(_AGAINST_BASELINE)
            baseline = finding.comparison.baseline if finding.comparison and relative else None
            cases = [failure.id for failure in finding.failures]
            reason = finding.failures[0].reason if finding.failures else None
            value = None if rules.issubset(FOR_CRITICAL) else finding.value
            row = FailedRow(finding.name, finding.segment, cases, value, baseline, reason)
            failed.append(row)
    started = decision.manifest.started
    return Attempt(
        run=decision.manifest.draw, started=started, verdict=decision.verdict, failed=failed
    )


def failures_of(finding: Finding, attempts: Sequence[Attempt]) -> list[tuple[str, FailedRow]]:
    """Each run in which the finding's row failed, and how."""
    return [
        (attempt.run, row)
        for attempt in attempts
        for row in attempt.failed
        if (row.name, row.segment) == (finding.name, finding.segment)
    ]


def remembering(finding: Finding, earlier: Sequence[Attempt], board: Board) -> Finding:
    """The finding, given earlier attempts of the same candidate, contract and stage."""
    if (gate := board.policy.gates.get(finding.name)) is None:
        return finding
    quarantined = board.quarantined_from(gate)
    seen = failures_of(finding, earlier)
    failures = [(run, row) for run, row in seen if _still_counts(row, finding, quarantined)]
    if not failures:
        return finding
    run, first = failures[0]
    run += f" ({first.reason})" if first.reason else ""
    if not board.policy.sticky:
        note = f"It failed for this same candidate in run {run}."
        return finding if finding.status == "fail" else _noted(finding, note)
    note = (
        f"It failed for this same candidate in run {run}, and a re-run cannot clear that. "
        "If the fix was outside git, name what changed under `versions`."
    )
    if not gate.allows_no_failure:
        if finding.status == "fail":
            return finding
        return with_concerns(_noted(finding, note), ["inconclusive"])
    then = {case for _, row in failures for case in row.cases} - quarantined
    cases = [*finding.failed_cases, *sorted(then - set(finding.failed_cases))]
    if cases == finding.failed_cases:
        return finding
    return with_concerns(replace(_noted(finding, note), failed_cases=cases), ["fail"])


def _still_counts(row: FailedRow, finding: Finding, quarantined: frozenset[str]) -> bool:
    if row.cases and quarantined.issuperset(row.cases):
        return False
    current = finding.comparison.baseline if finding.comparison else row.baseline
    return row.baseline in (None, current)


def _noted(finding: Finding, note: str) -> Finding:
    return replace(finding, notes=[*finding.notes, note])
