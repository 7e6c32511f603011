"""What `diagnose` and `quarantine` print."""

from datetime import datetime
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct

from shipworthy.core.baseline import Quarantine
from shipworthy.core.figures import counted, figure
from shipworthy.decision.flakes import Cause, Diagnosis
from shipworthy.report.public.commands import command
from shipworthy.report.screen import Cell, Screen

State: TypeAlias = Literal["active", "expired", "void", "released"]
"""A quarantine is void once its case is critical."""

_NAMES: dict[Cause, str] = {
    "unstable_product": "unstable product behaviour",
    "evaluator_variance": "evaluator variance",
    "infrastructure": "infrastructure",
    "consistent_failure": "a consistent failure",
    "model_variance": "expected model variance",
    "stable": "no variation",
}
_ADVICE: dict[Cause, str] = {
    "unstable_product": "The application gets this right only some of the time, as users will "
    "find. Fix it; do not quarantine it.",
    "evaluator_variance": "One and the same reply gets different scores. Sharpen the criterion, "
    "lower the judge's temperature, or use a deterministic check.",
    "infrastructure": "Replies or scores went missing. Look at the provider, `timeout` and "
    "`concurrency`; the case itself may be sound.",
    "consistent_failure": "It fails every time, so it is not flaky. Fix the feature or the case.",
    "model_variance": "The replies vary within what the gates tolerate. Nothing needs fixing; "
    "`shipworthy calibrate noise` sizes the tolerances.",
    "stable": "Every reply and every score was the same. A rare fault needs more --repeats.",
}


class Held(Struct, kw_only=True):
    id: str
    case: str
    state: State
    owner: str
    reason: str
    since: datetime
    expires: datetime

    @classmethod
    def of(cls, event: Quarantine, state: State) -> "Held":
        return cls(
            id=event.id,
            case=event.case,
            state=state,
            owner=event.owner,
            reason=event.reason,
            since=event.at,
            expires=event.expires,
        )


class Quarantined(Struct, kw_only=True):
    format: int = 1
    cases: list[Held]
    files: list[str] = []
    """What was added to the ledger."""


def render_diagnosis(contract: Path, found: Diagnosis, screen: Screen) -> None:
    earlier = f" ({found.earlier:,} from earlier runs)" if found.earlier else ""
    screen.line(
        Cell(f"Case {found.case}", "bold"),
        f" · {counted(found.samples, 'sample')}{earlier} · {found.distinct_replies:,} distinct",
    )
    screen.blank()
    if found.checks:
        rows = [
            [each.check, _scores(each.frozen), _scores(each.replies), _NAMES[each.cause]]
            for each in found.checks
        ]
        screen.table(rows, "<>><", headers=("CHECK", "ONE REPLY", "ALL REPLIES", "SHOWS"))
    if found.crashes:
        screen.prose(f"The application failed on {counted(found.crashes, 'sample')}.")
    if found.outages:
        reasons = ", ".join(f"{why} ×{count:,}" for why, count in found.outages.items())
        screen.prose(f"No reply or no score: {reasons}.")
    for cause in found.causes or [found.cause]:
        screen.blank()
        screen.line(Cell(f"{'Cause' if cause == found.cause else 'Also'}: {_NAMES[cause]}", "bold"))
        screen.prose(_ADVICE[cause], 2)
        if cause == "evaluator_variance":
            screen.prose(_meanwhile(found), 2)
        if cause == "unstable_product" and not found.critical:
            screen.prose("Promote the case to `severity: critical`, so any failure blocks.", 2)
    screen.blank()
    screen.line("Private detail: ", command(contract, "show", found.case, found.run))


def _meanwhile(found: Diagnosis) -> str:
    if found.slips:
        return (
            f"The cached verdict of {', '.join(found.slips)} was a slip, and is dropped. Run "
            "again. Where attempts are sticky, as in CI, the failed run still counts: sign it off "
            "as the next run says, or push a change."
        )
    if found.can_quarantine:
        return "Quarantine the case meanwhile."
    return "This case cannot be set aside. A changed criterion or judge is asked afresh."


def render_quarantined(found: Quarantined, screen: Screen) -> None:
    if not found.cases:
        screen.prose("No case is in quarantine.")
        return
    for held in found.cases:
        state = "void, as the case is now critical" if held.state == "void" else held.state
        screen.line(
            Cell(held.case, "bold"),
            " · ",
            Cell(state, "yellow" if held.state == "active" else ""),
            f" · owner {held.owner}",
            f" · {held.since:%Y-%m-%d} to {held.expires:%Y-%m-%d %H:%M} UTC",
        )
        screen.prose(held.reason, 2)
    for file in found.files:
        screen.line("Commit ", Cell(file, "cyan"))


def _scores(scores: list[float]) -> str:
    if not scores:
        return "-"
    if {0, 1}.issuperset(scores):
        return f"{scores.count(1)} of {len(scores)} pass"
    return " to ".join(dict.fromkeys((figure(min(scores)), figure(max(scores)))))
