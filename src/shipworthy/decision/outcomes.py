"""From statuses to outcomes, the verdict and the exit code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from shipworthy.core.errors import EXIT_FAILED, EXIT_NO_EVIDENCE, EXIT_REVIEW, EXIT_SHIP
from shipworthy.core.finding import Finding, Status, Verdict
from shipworthy.core.policy import Gate, Tier

_OUTCOMES: dict[Status, tuple[Verdict, Verdict, Verdict, Verdict]] = {
    "pass": ("pass", "pass", "pass", "pass"),
    "fail": ("block", "review", "warn", "pass"),
    "inconclusive": ("review", "review", "warn", "pass"),
    "untrusted": ("review", "review", "warn", "pass"),
    "no_baseline": ("review", "review", "warn", "pass"),
    "incomparable": ("review", "review", "warn", "pass"),
    "unscored": ("block", "review", "warn", "warn"),
    "error": ("block", "block", "block", "block"),
}
"""For each tier, the strictest first."""


def with_concerns(finding: Finding, concerns: Iterable[Status]) -> Finding:
    """The finding with further statuses. Its outcome is set last, by `decide`."""
    ordered = sorted({*finding.concerns, *concerns} - {"pass"}, key=get_args(Status).index)
    return replace(finding, concerns=ordered, status=ordered[0] if ordered else "pass")


def own_finding(name: str, tier: Tier, status: Status, *notes: str) -> Finding:
    """A finding that reads no samples."""
    finding = Finding(name=name, tier=tier, status="pass", outcome="pass", notes=list(notes))
    return with_concerns(finding, [status])


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=get_args(Verdict).index, default="pass")


def outcomes(finding: Finding, gate: Gate | None) -> dict[Status, Verdict]:
    """What each of a finding's concerns leads to."""
    found: dict[Status, Verdict] = {}
    for concern in finding.concerns:
        outcome = _OUTCOMES[concern][get_args(Tier).index(finding.tier)]
        if concern == "unscored" and gate and gate.on_unscored:
            outcome = gate.on_unscored
        if concern == "no_baseline" and outcome == "review" and _can_wait_for_a_baseline(finding):
            outcome = "warn"
        found[concern] = "warn" if concern in finding.waived and outcome != "pass" else outcome
    return found


def _can_wait_for_a_baseline(finding: Finding) -> bool:
    """Another of its rules was checked, or the gate has a baseline and only this segment is new."""
    return finding.comparison is not None or any(r.status != "no_baseline" for r in finding.rules)


def exit_code(findings: Sequence[Finding], gates: Mapping[str, Gate]) -> int:
    verdict = worst(finding.outcome for finding in findings)
    if verdict != "block":
        return EXIT_REVIEW if verdict == "review" else EXIT_SHIP
    ran = (finding for finding in findings if finding.status != "error")
    failed = any(outcomes(f, gates.get(f.name)).get("fail") == "block" for f in ran)
    return EXIT_FAILED if failed else EXIT_NO_EVIDENCE
