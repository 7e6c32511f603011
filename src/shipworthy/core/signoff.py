"""The ledger's records of what people have answered for."""

from datetime import timedelta

from msgspec import Struct

from shipworthy.core.event import Event, Moment
from shipworthy.core.finding import Status

LONGEST = timedelta(days=30)
"""How long an override, or the approval of a contract change, can last."""
MAINTAINERS = "maintainers"


class Override(Event, kw_only=True):
    """Lets one candidate ship, for a time, with known faults in one gate row."""

    gate: str
    segment: str | None = None
    fingerprint: str
    waives: list[Status]
    """`unscored` stands alone: missing evidence is waived apart from what was observed."""
    cases: list[str] = []
    limit: float | None = None
    """The worst value of an aggregate that it covers."""
    expires: Moment
    follow_up: str
    """Who sees to the fix."""


class Reviewed(Struct, kw_only=True, omit_defaults=True):
    """One row, as its reviewer saw it."""

    gate: str
    segment: str | None = None
    subject: str
    waives: list[Status] = []
    cases: list[str] = []
    unscored: list[str] = []
    limit: float | None = None


class Approval(Event, kw_only=True):
    """Resolves the rows of a decision that asked for a person."""

    fingerprint: str
    rows: list[Reviewed]
