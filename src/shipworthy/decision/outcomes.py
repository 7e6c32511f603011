"""From statuses to outcomes, the verdict and the exit code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

from shipworthy.core.errors import EXIT_FAILED, EXIT_NO_EVIDENCE, EXIT_REVIEW, EXIT_SHIP
from shipworthy.core.finding import Finding, Status, Verdict
from shipworthy.core.policy import Gate, Tier

_TIERS: tuple[Tier, ...] = ("hard", "review", "advisory", "informational")
_OUTCOMES: dict[Status, tuple[Verdict, Verdict, Verdict, Verdict]] = {
    "pass": ("pass", "pass", "pass", "pass"),
    "fail": ("block", "review", "warn", "pass"),
    "inconclusive": ("review", "review", "warn", "pass"),
    "untrusted": ("review", "review", "warn", "pass"),
    "no_baseline": ("warn", "warn", "warn", "pass"),
    "incomparable": ("review", "review", "warn", "pass"),
    "unscored": ("block", "review", "warn", "warn"),
    "error": ("block", "block", "block", "block"),
}


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=get_args(Verdict).index, default="pass")


def outcomes(finding: Finding, gate: Gate | None) -> dict[Status, Verdict]:
    """What each of a finding's concerns leads to."""
    found: dict[Status, Verdict] = {}
    for concern in finding.concerns:
        outcome = _OUTCOMES[concern][_TIERS.index(finding.tier)]
        if concern == "unscored" and gate and gate.on_unscored:
            outcome = gate.on_unscored
        found[concern] = "warn" if concern in finding.waived and outcome != "pass" else outcome
    return found


def exit_code(findings: Sequence[Finding], gates: Mapping[str, Gate]) -> int:
    verdict = worst(finding.outcome for finding in findings)
    if verdict != "block":
        return EXIT_REVIEW if verdict == "review" else EXIT_SHIP
    ran = (finding for finding in findings if finding.status != "error")
    failed = any(outcomes(f, gates.get(f.name)).get("fail") == "block" for f in ran)
    return EXIT_FAILED if failed else EXIT_NO_EVIDENCE
