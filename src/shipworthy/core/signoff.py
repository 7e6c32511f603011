"""The ledger's records of what people have answered for."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.event import Event, Moment
from shipworthy.core.finding import Status
from shipworthy.core.options import Duration

LONGEST = timedelta(days=30)
"""How long an override, or the approval of a contract change, can last."""
_CLOCK_SKEW = timedelta(hours=1)
MAINTAINERS = "maintainers"
CHANGE, GAP = "contract-change", "earlier-attempt"
"""The rows that no gate makes, and that a person can approve."""
OBSERVED: tuple[Status, ...] = ("fail", "untrusted", "incomparable", "inconclusive")
"""What the override of a failure can waive."""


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


def approval_subject(role: str | None, content: str) -> str:
    """What approving an approval gate is bound to: a hash of its files, or else the candidate."""
    return digest((role, content))


def listing(ids: Sequence[str], shown: int = 8) -> str:
    more = f" and {len(ids) - shown:,} more" if len(ids) > shown else ""
    return ", ".join(ids[:shown]) + more


def lifetime(expires: str) -> timedelta:
    """The value of `--expires`."""
    with suppress(ValueError):
        span = timedelta(seconds=Duration.parse(expires))
        if span <= LONGEST and expires.strip()[-1].isalpha():  # a bare 3 would be seconds
            return span
    raise InputError(f"--expires takes a duration of at most 30d, such as 3d, not `{expires}`.")


def lapsed(at: datetime, expires: datetime, now: datetime) -> str | None:
    """Why a record with these dates is not in force, if it is not."""
    if expires <= now:
        return f"it expired on {moment(expires)}"
    if expires - at > LONGEST:
        return "it lasts more than 30 days"
    return "it is dated in the future" if at > now + _CLOCK_SKEW else None


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
