"""How long the ledger's records will go on counting."""

from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

State: TypeAlias = Literal["stale", "missing", "expired", "expiring", "current"]
"""From most to least urgent."""


class Standing(Struct):
    kind: Literal["ledger", "baseline", "noise", "judge", "override", "quarantine"]
    subject: str
    state: State
    why: str = ""
    fix: str = ""
    expires: datetime | None = None


class Standings(Struct, kw_only=True):
    format: int = 1
    name: str
    records: list[Standing]
