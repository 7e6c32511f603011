"""The ledger's record of how far a judge agrees with labels."""

from datetime import datetime
from typing import TypeAlias

from msgspec import Struct

from shipworthy.core.event import Event
from shipworthy.core.policy import Labeller

Confusion: TypeAlias = dict[str, dict[str, int]]
"""For each label, how often the judge gave each verdict."""


class Orders(Struct, frozen=True):
    """A pairwise judge, one order at a time."""

    kappa_original: float | None
    kappa_pooled: float | None
    consistent: int
    flips: int
    favours_first: int
    """Flips in which it chose whichever reply came first."""
    favours_second: int


class Advantage(Struct, frozen=True):
    """How much more often outputs with a trait pass or win than those without, from -1 to 1."""

    judge: float
    labels: float


class Steadiness(Struct, frozen=True):
    """Verdicts that stayed the same on a second asking."""

    same: int
    of: int


class Probes(Struct, frozen=True):
    """Signs of bias. None was not measured, or nothing in the labels differed in that way."""

    longer: Advantage | None = None
    formatted: Advantage | None = None
    shared_family: str | None = None
    repeated: Steadiness | None = None
    reworded: Steadiness | None = None


class Calibration(Event, kw_only=True):
    """A judge's agreement with labels."""

    check: str
    version: str
    labelled_by: Labeller
    labelled_at: datetime
    """Half of the labels were first used then or later. Running old ones again renews nothing."""
    kappa: float | None
    kappa_interval: tuple[float, float] | None = None
    labels: int
    unscored: int = 0
    insufficient: str | None = None
    """Why the labels cannot support any kappa, if they cannot."""
    confusion: Confusion = {}
    raters: int = 1
    alphas: dict[str, float | None] = {}
    """Krippendorff's alpha between the raters, for each level that their ratings have."""
    tied: int = 0
    """Outputs left out because their raters had no majority."""
    blank: int = 0
    unscored_reasons: dict[str, int] = {}
    orders: Orders | None = None
    probes: Probes = Probes()
    disagreements: list[str] = []
    first_used: list[tuple[datetime, list[str]]] = []
    """A short hash of each labelled output, under the time that its age counts from."""

    @property
    def scored(self) -> int:
        return self.labels - self.unscored

    @property
    def agreement(self) -> float | None:
        agreed = sum(row.get(label, 0) for label, row in self.confusion.items())
        return agreed / self.scored if self.confusion and self.scored else None

    @property
    def rater_alpha(self) -> float | None:
        return self.alphas.get("ordinal", self.alphas.get("nominal"))

    @property
    def sensitivity(self) -> float | None:
        return self._share("pass", "pass")

    @property
    def specificity(self) -> float | None:
        return self._share("fail", "fail")

    @property
    def false_pass_rate(self) -> float | None:
        return self._share("fail", "pass")

    @property
    def leaning(self) -> str | None:
        """Whether the judge passes more outputs than the labels do, or fewer."""
        if "pass" not in self.confusion:
            return None
        excess = self.confusion["fail"]["pass"] - self.confusion["pass"]["fail"]
        return "lenient" if excess > 0 else "strict" if excess < 0 else "balanced"

    def _share(self, label: str, verdict: str) -> float | None:
        row = self.confusion.get(label, {})
        return row[verdict] / total if (total := sum(row.values())) else None


class Outcome(Struct, kw_only=True):
    """A new calibration, and what follows from it."""

    record: Calibration
    previous: Calibration | None
    min_kappa: float
    shortfall: str | None
    """Why it does not earn trust, if it does not."""
    expires: datetime
    ledger_file: str
    private_file: str
