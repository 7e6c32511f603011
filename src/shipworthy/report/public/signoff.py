"""What `override`, `approve`, `revoke` and `verify` print."""

from msgspec import Struct

from shipworthy.core.event import Event
from shipworthy.core.ledger import Revocation
from shipworthy.core.signoff import Approval, Override, Reviewed, listing, moment
from shipworthy.decision.release import Verification
from shipworthy.report.public import wording
from shipworthy.report.screen import Cell, Screen


class Receipt(Struct, kw_only=True):
    format: int = 1
    events: list[Event]
    files: list[str]
    verified: bool
    reviewer: str | None = None
    """The login whose approving review will verify it."""
    notes: list[str] = []


def render_receipt(receipt: Receipt, screen: Screen) -> None:
    for event, file in zip(receipt.events, receipt.files, strict=True):
        identity = "verified by signature" if receipt.verified else "asserted"
        screen.line(Cell(event.label, "bold"), f" by {event.by}, {identity}")
        for line in _scope(event):
            screen.prose(line, 2, hang=2)
        screen.line(Cell(file, "dim"), indent=2)
    screen.blank()
    for note in receipt.notes:
        screen.prose(note, style="yellow", hang=2)
    if not receipt.verified and not isinstance(receipt.events[0], Revocation):
        screen.prose(
            f"In a pull request it counts once {receipt.reviewer} approves the latest commit."
            if receipt.reviewer
            else "It is merely asserted: merge it first, in a pull request that adds nothing else."
        )
    screen.prose("Next: commit the ledger. `shipworthy decide` applies it, with no model calls.")


def render_verification(result: Verification, screen: Screen) -> None:
    stage = f" at stage {result.stage}" if result.stage else ""
    screen.line(Cell("Shipworthy: ", "bold"), f"candidate {result.fingerprint[:8]}{stage}")
    if decision := result.decision:
        started = moment(decision.manifest.started)
        screen.prose(f"Run {decision.run} of {started}, decided now: {decision.verdict}.")
        screen.blank()
        for row in decision.gates:
            if row.outcome != "pass" or (row.subject and row.notes):
                screen.line(Cell(row.label, "bold"), f": {wording.status(row)} ({row.outcome})")
                for line in wording.conditions(row):
                    screen.prose(line, 2)
    screen.blank()
    for reason in result.reasons:
        screen.prose(reason, hang=2)
    if result.verified:
        screen.line(Cell("VERIFIED", "bold green"), "  It may be deployed.")
    else:
        screen.line(Cell("NOT VERIFIED", "bold red"), Cell(f"  Exit {result.exit_code}.", "dim"))


def _scope(event: Event) -> list[str]:
    if isinstance(event, Override):
        return [
            _extent(event),
            f"For candidate {event.fingerprint[:8]}, until {moment(event.expires)}.",
            f"Follow-up: {event.follow_up}.",
        ]
    if isinstance(event, Approval):
        return [*map(_extent, event.rows), f"Reviewed on candidate {event.fingerprint[:8]}."]
    return [f"Revokes {event.revokes[:8]}."] if isinstance(event, Revocation) else []


def _extent(row: Override | Reviewed) -> str:
    parts = [", ".join(row.waives) or "as shown"]
    parts += [f"cases {listing(row.cases)}"] if row.cases else []
    parts += [] if row.limit is None else [f"a value no worse than {row.limit:.6g}"]
    return f"{wording.row_label(row.gate, row.segment)}: {'; '.join(parts)}."
