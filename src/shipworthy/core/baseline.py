"""The ledger's records of how the application behaves when nothing has changed."""

from datetime import datetime

from shipworthy.core.event import Event
from shipworthy.core.evidence import Candidate
from shipworthy.core.reply import Usage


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


class NoiseCalibration(Event, kw_only=True):
    """How much each regression gate's value moves between runs of the unchanged application."""

    case_set: str
    checks: dict[str, str]


class Quarantine(Event, kw_only=True):
    """A flaky case still runs and shows, but no gate counts it."""

    case: str
    owner: str
    expires: datetime
