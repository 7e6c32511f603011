"""The ledger's record of how far a judge agrees with labels."""

from datetime import datetime

from shipworthy.core.event import Event
from shipworthy.core.policy import Labeller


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
