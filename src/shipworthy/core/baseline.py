"""The ledger's records of how the application behaves when nothing has changed."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct

from shipworthy.core.event import Event
from shipworthy.core.evidence import Candidate
from shipworthy.core.reply import Usage


class Baseline(Event, kw_only=True):
    """Every sample of a complete run, as columns. A case's repeats stand next to each other."""

    parents: list[str] = []
    """The baseline it replaces; two or more where it joins branches."""
    run: str
    contract_file: str = ""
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

    def names_of(self, check: str, versions: Mapping[str, str]) -> list[str]:
        """What it calls a check, given the contract's versions. A version outlasts a renaming."""
        if self.checks.get(check) == versions[check]:
            return [check]
        same = (name for name, version in self.checks.items() if version == versions[check])
        return [name for name in same if versions.get(name) != versions[check]]


def ancestry(baselines: Iterable[Baseline], recorded: Iterable[Baseline]) -> set[str]:
    """The ids of all that some baselines descend from."""
    parents, found = {each.id: each.parents for each in recorded}, set()
    pending = [parent for baseline in baselines for parent in baseline.parents]
    while pending:
        if (parent := pending.pop()) not in found:
            found.add(parent)
            pending += parents.get(parent, ())
    return found


class NoiseRow(Struct, kw_only=True):
    """One gate row at one stage. For a metric, the noise is a share of its value."""

    stage: str | None
    gate: str
    segment: str | None
    metric: str | None
    cases: int
    baseline_runs: int
    repeats: int
    value: float
    spread: float
    """The standard deviation of the difference between a baseline and an unchanged candidate."""
    interval: tuple[float, float]
    """For the spread: 90%, from resampling the cases."""
    tolerance: float
    """The difference that noise exceeds in this row's share of the false-block rate."""
    limit: float | None = None
    """The gate's own `max_drop` or `max_increase`, if that is a number."""
    detectable_drop: float | None = None
    cases_needed: int | None = None
    repeats_needed: int | None = None
    """Either one detects the calibration's `drop`. None where no practical number does."""
    floor: float | None = None
    safe_floor: float | None = None
    """The highest `min` that noise alone would rarely break."""


class NoiseCalibration(Event, kw_only=True):
    """How much each regression gate's value moves between runs of the unchanged application."""

    run: str = ""
    case_set: str
    checks: dict[str, str]
    judges: dict[str, str] = {}
    samples: int = 0
    false_block_rate: float = 0.05
    drop: float = 0.05
    """The drop that the team wants to detect."""
    rows: list[NoiseRow] = []


class Quarantine(Event, kw_only=True):
    """A flaky case still runs and shows, but no gate counts it."""

    case: str
    owner: str
    expires: datetime
