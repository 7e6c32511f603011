"""What `status` prints: how long the ledger's records will go on counting."""

from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from shipworthy.core.figures import counted
from shipworthy.report.screen import Cell, Screen

State: TypeAlias = Literal["stale", "missing", "expired", "expiring", "current"]
"""From most to least urgent."""

_COLORS = {"current": "green", "expiring": "yellow"}


class Validity(Struct):
    kind: Literal["ledger", "baseline", "noise", "judge", "override", "quarantine"]
    subject: str
    state: State
    why: str = ""
    fix: str = ""
    expires: datetime | None = None


class Status(Struct, kw_only=True):
    format: int = 1
    name: str
    records: list[Validity]


def render_status(status: Status, screen: Screen) -> None:
    screen.line(Cell("Shipworthy: ", "bold"), status.name)
    screen.blank()
    for record in status.records:
        state = Cell(f"{record.state:<10}", _COLORS.get(record.state, "red"))
        end = Cell(f"  until {record.expires:%Y-%m-%d}" if record.expires else "", "dim")
        screen.line(state, Cell(f"{record.kind} {record.subject}".strip(), "bold"), end)
        if record.why:
            screen.prose(record.why, 10)
        if record.fix:
            screen.line(Cell(record.fix, "cyan"), indent=10)
    screen.blank()
    if due := sum(record.state != "current" for record in status.records):
        screen.line(f"{counted(due, 'record')} to see to.")
    else:
        screen.line("Nothing is stale or expires this week.")
