"""The ledger: immutable, content-free events that a team commits beside its contract."""

from datetime import datetime
from functools import cached_property
from typing import TypeAlias, TypeVar

from msgspec import Struct

from shipworthy.core.evidence import Candidate
from shipworthy.core.policy import Labeller
from shipworthy.core.reply import Usage


class Event(Struct, kw_only=True, tag_field="event", tag=str.lower, omit_defaults=True):
    id: str = ""
    """A hash of everything else but the signature. The store sets it."""
    at: datetime
    by: str = ""
    reason: str = ""
    signature: str | None = None


class Baseline(Event, kw_only=True):
    """Every sample of a complete run, as columns. A case's repeats stand next to each other."""

    parents: list[str] = []
    """The baseline it replaces; two or more where it joins branches."""
    run: str
    candidate: Candidate
    models: list[str] = []
    case_set: str
    checks: dict[str, str]
    """Each check's version, which covers its judge and prompt."""
    judges: dict[str, str] = {}
    """For a judged check, a hash of its judge and prompt alone."""
    segments: dict[str, list[str]] = {}
    """For each `by` field, the values it had."""
    hashes: dict[str, str]
    repeats: list[int]
    """How many samples each case has, in the order of the sorted ids."""
    scores: dict[str, list[int | float | None]]
    """None where the check does not apply."""
    metrics: dict[str, list[int | float | None]] = {}
    usage: list[list[Usage] | None] = []
    """Where a cost was worked out from tokens, so that both sides can use one price table."""


class Calibration(Event, kw_only=True):
    """A judge's agreement with labels."""

    check: str
    version: str
    labelled_by: Labeller
    labelled_at: datetime
    """When these labels were first used. Running old labels again renews nothing."""
    kappa: float | None
    kappa_interval: tuple[float, float] | None = None
    labels: int
    unscored: int = 0
    insufficient: str | None = None
    """Why the labels cannot support any kappa, if they cannot."""


class Quarantine(Event, kw_only=True):
    """A flaky case still runs and shows, but no gate counts it."""

    case: str
    owner: str
    expires: datetime


class Revocation(Event, kw_only=True):
    revokes: str


AnyEvent: TypeAlias = Baseline | Calibration | Quarantine | Revocation
E = TypeVar("E", bound=Event)


class Ledger(Struct, dict=True):
    events: list[AnyEvent] = []
    """Oldest first."""
    problems: list[str] = []
    """Files that were edited or cannot be read. Any of them blocks."""

    def live(self, kind: type[E]) -> list[E]:
        """The events of one kind that nobody has revoked, oldest first."""
        return [e for e in self.events if isinstance(e, kind) and e.id not in self._revoked]

    @cached_property
    def baselines(self) -> list[Baseline]:
        """The baselines that nothing replaces: one, unless branches each recorded their own."""
        parents = {e.id: e.parents for e in self.events if isinstance(e, Baseline)}
        replaced: set[str] = set()
        pending = [parent for baseline in self.live(Baseline) for parent in baseline.parents]
        while pending:
            if (parent := pending.pop()) not in replaced:
                replaced.add(parent)
                pending += parents.get(parent, ())
        return [baseline for baseline in self.live(Baseline) if baseline.id not in replaced]

    @cached_property
    def _revoked(self) -> set[str]:
        return {event.revokes for event in self.events if isinstance(event, Revocation)}
