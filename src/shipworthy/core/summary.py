"""The few facts of a decision that history needs, so that it never reads whole decisions."""

from datetime import datetime

from msgspec import Struct

from shipworthy.core.finding import Verdict


class Summary(Struct, kw_only=True):
    format: int = 1
    run: str
    time: datetime
    """When the run started."""
    stage: str | None
    verdict: Verdict
    commit: str | None
    fingerprint: str
    question: str
    """Equal for runs of the same candidate, yardstick and stage."""
    shadow: bool
    values: dict[str, float | None]
    """By row label. Of a gate with very many segments, only the first are kept."""
    stopped: list[str]
    """The gates that led to review or block."""
    failed: list[str]
    """The gates, informational ones aside, that failed on this run's own samples."""
    passed: list[str]
    overridden: list[str]
    samples: int
    """Summed over rows, like `unscored`."""
    unscored: int
    seconds: float
    usd: float | None
    """None if some call's price is unknown."""
    recorded: bool = False
    """Whether it graded files given to `--recorded`."""

    @property
    def ships(self) -> bool:
        return self.verdict in ("pass", "warn")
