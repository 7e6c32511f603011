"""The ledger: immutable, content-free events that a team commits beside its contract."""

from functools import cached_property
from typing import TypeAlias, TypeVar

from msgspec import Struct

from shipworthy.core.baseline import Baseline, NoiseCalibration, Quarantine, ancestry
from shipworthy.core.calibration import Calibration
from shipworthy.core.event import Event
from shipworthy.core.signoff import Approval, Override


class Revocation(Event, kw_only=True):
    revokes: str


AnyEvent: TypeAlias = (
    Baseline | NoiseCalibration | Calibration | Quarantine | Override | Approval | Revocation
)
E = TypeVar("E", bound=Event)


class Ledger(Struct, dict=True):
    events: list[AnyEvent] = []
    """Oldest first."""
    problems: list[str] = []
    """Files that were edited or cannot be read. Any of them blocks."""

    def live(self, kind: type[E]) -> list[E]:
        """The events of one kind that nobody has revoked, oldest first."""
        return [e for e in self.events if isinstance(e, kind) and e.id not in self._revoked]

    @property
    def signoffs(self) -> list[Override | Approval]:
        return [*self.live(Override), *self.live(Approval)]

    @cached_property
    def baselines(self) -> list[Baseline]:
        """The baselines that nothing replaces: one, unless branches each recorded their own."""
        live = self.live(Baseline)
        replaced = ancestry(live, (event for event in self.events if isinstance(event, Baseline)))
        return [baseline for baseline in live if baseline.id not in replaced]

    @cached_property
    def _revoked(self) -> set[str]:
        return {event.revokes for event in self.events if isinstance(event, Revocation)}
