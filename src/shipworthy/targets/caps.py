"""What one run may spend: the contract's `limits`."""

import time

from shipworthy.core.errors import Unavailable
from shipworthy.core.spend import Limits, Spend


class Caps:
    def __init__(self, limits: Limits, *spends: Spend) -> None:
        self._limits, self._spends = limits, spends
        self._deadline = float("inf") if limits.time is None else time.monotonic() + limits.time

    def time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def require_room(self) -> None:
        """Raise `Unavailable` if no further call may start."""
        limits, spends = self._limits, self._spends
        if limits.calls is not None and sum(spend.calls for spend in spends) >= limits.calls:
            raise capped("calls")
        if limits.usd is not None:
            if any(spend.unpriced for spend in spends):
                advice = "`limits.usd` cannot be kept: a model has no price. Add it to `prices`."
                raise Unavailable(reason="unknown_price", advice=advice)
            if sum(spend.usd for spend in spends) >= limits.usd:
                raise capped("usd")
        if limits.time is not None and not self.time_left():
            raise capped("time")


def capped(limit: str) -> Unavailable:
    advice = f"The run reached `limits.{limit}`. --resume goes on, with as much again."
    return Unavailable(reason=f"{limit}_cap", advice=advice)
