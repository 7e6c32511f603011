"""What every ledger event has."""

from datetime import datetime
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

Moment: TypeAlias = Annotated[datetime, Meta(tz=True)]


class Event(Struct, kw_only=True, tag_field="event", tag=str.lower, omit_defaults=True):
    id: str = ""
    """A hash of everything else but the signature. The store sets it."""
    at: Moment
    by: str = ""
    reason: str = ""
    signature: str | None = None

    @property
    def label(self) -> str:
        return f"{type(self).__name__} {self.id[:8]}"
