"""What is remembered of earlier runs of the same candidate."""

from datetime import datetime

from msgspec import Struct

from shipworthy.core.finding import Verdict


class FailedRow(Struct):
    name: str
    segment: str | None
    cases: list[str]
    value: float | None
    baseline: str | None
    """The baseline it fell from, if that is all that failed. A new one clears it."""
    reason: str | None = None


class Attempt(Struct, kw_only=True):
    """What later runs of the same candidate need to know of a decision."""

    format: int = 1
    run: str
    started: datetime
    verdict: Verdict
    failed: list[FailedRow]


class Memory(Struct):
    attempts: list[Attempt] = []
    """The other decided runs of the same candidate, yardstick and stage, oldest first."""
    gap: str | None = None
    """Why an earlier attempt may be missing from them. A person then has to look."""
