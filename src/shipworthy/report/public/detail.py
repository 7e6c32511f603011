"""A finding as plain lines, for formats that show one gate at a time."""

from collections.abc import Iterable
from typing import get_args

from shipworthy.core.finding import CaseResult, Finding, Verdict
from shipworthy.report.public import wording
from shipworthy.report.screen import inert

NO_VERDICT = "The run did not reach a verdict. Its log says why."


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    order = get_args(Verdict)
    return sorted(findings, key=lambda row: (-order.index(row.outcome), row.status == "pass"))


def title(finding: Finding) -> str:
    return inert(f"{finding.label}: {wording.cause(finding)} ({finding.outcome})")


def culprits(finding: Finding) -> list[CaseResult]:
    """The cases that failed, if it matters that they did."""
    broken = any(rule.status != "pass" for rule in finding.rules)
    return finding.failures if broken and finding.status != "no_baseline" else []


def lines(finding: Finding, cases: int) -> list[str]:
    found, failures = [finding.description, *wording.conditions(finding)], culprits(finding)
    for case in failures[:cases]:
        found.append(f"{case.id}  {wording.case_score(case, finding)}  {wording.case_reason(case)}")
    if len(failures) > cases:
        found.append(f"… and {len(failures) - cases:,} more; --format json lists them all.")
    labelled = {"Owner": finding.owner, "Next": finding.next_step, "Reproduce": finding.reproduce}
    found += [f"{label}: {text}" for label, text in labelled.items() if text]
    return [inert(line.rstrip()) for line in found if line]
