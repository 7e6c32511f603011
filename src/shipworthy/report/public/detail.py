"""A finding as plain lines, for formats that show one gate at a time."""

from shipworthy.core.finding import Finding
from shipworthy.report.public import wording
from shipworthy.report.screen import inert

NO_VERDICT = "The run did not reach a verdict. Its log says why."


def title(finding: Finding) -> str:
    return inert(f"{finding.label}: {wording.cause(finding)} ({finding.outcome})")


def lines(finding: Finding, cases: int) -> list[str]:
    found, failures = [finding.description, *wording.conditions(finding)], wording.culprits(finding)
    for case in failures[:cases]:
        found.append(f"{case.id}  {wording.case_score(case, finding)}  {wording.case_reason(case)}")
    if len(failures) > cases:
        found.append(f"… and {len(failures) - cases:,} more; --format json lists them all.")
    labelled = {"Owner": finding.owner, "Next": finding.next_step, "Reproduce": finding.reproduce}
    found += [f"{label}: {text}" for label, text in labelled.items() if text]
    return [inert(line.rstrip()) for line in found if line]
