"""What a run found: ids, numbers and reason codes. No type here has room for content."""

from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from shipworthy.core.case import Severity
from shipworthy.core.encoding import digest
from shipworthy.core.reply import Usage
from shipworthy.core.score import Mark
from shipworthy.core.spend import Spend

Purpose: TypeAlias = Literal["planned", "unstable", "streak"]
"""Why a sample was drawn. The last two depend on outcomes, so they would bias a comparison."""


class Metrics(Struct, omit_defaults=True, gc=False):
    latency_ms: float | None = None
    ttft_ms: float | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    output_chars: int | None = None
    tool_calls: int | None = None
    model_calls: int | None = None
    retrievals: int | None = None
    external_calls: int | None = None
    retries: int | None = None


class Sample(Struct, omit_defaults=True, gc=False):
    """One try of one case."""

    case: str
    repeat: int
    marks: dict[str, Mark]
    metrics: Metrics
    state: Literal["replied", "failed", "missing"] = "replied"
    """`failed` is the application's fault, `missing` the harness's or a provider's."""
    reason: str = ""
    purpose: Purpose = "planned"
    model: str | None = None
    usage: list[Usage] | None = None


class Roster(Struct):
    """The contract's cases as one run saw them, over all of its shards."""

    hashes: dict[str, str]
    """Case id to a hash of what is asked and expected."""
    unplanned: list[str] = []
    """The cases that this run had no reason to try."""
    severities: dict[str, Severity] = {}
    """Routine cases are left out."""
    groups: dict[str, dict[str, list[str]]] = {}
    """For each gate selector, the case ids of each segment. Without `by`, the segment is ""."""
    read: dict[str, list[str | None]] = {}
    """For each check, the selectors on whose cases it ran. None is every case."""
    format: int = 1


class Candidate(Struct, kw_only=True, omit_defaults=True):
    """The product under test."""

    fingerprint: str
    files: str
    """A hash of the watched files. With `target` and `versions` it makes the fingerprint."""
    target: str
    versions: dict[str, str] = {}
    imports: str = ""
    """A hash of the application's code, also where `watch` or `.gitignore` leaves it out."""
    commit: str | None = None
    dirty: bool = False


class Ending(Struct, kw_only=True):
    at: datetime
    seconds: float
    models: list[str]
    """The model ids that served the application's requests."""
    application: Spend
    evaluation: Spend
    advice: list[str]
    samples: int = 0
    """How many were stored, so that a file that was cut short is noticed."""


class Manifest(Struct, kw_only=True):
    """Versions a run's product and yardstick together."""

    format: int = 1
    shipworthy: str
    run: str
    name: str
    task: str = "run"
    """The command that it was gathered for."""
    stage: str | None
    started: datetime
    candidate: Candidate
    contract: str
    case_set: str
    checks: dict[str, str]
    """The version of each check that ran."""
    repeats: int = 1
    """The most rounds that were planned. An early pass uses fewer."""
    recorded: list[str] = []
    """The files given to `--recorded`."""
    only: list[str] = []
    """The ids given to `--case`. Such a run cannot authorise a release."""
    shard: tuple[int, int] | None = None
    shards: list[str] = []
    """The runs that it was merged from."""
    ending: Ending | None = None
    """None while the run is unfinished."""

    @property
    def draw(self) -> str:
        """Names these very samples. Shards can be merged in many ways, and each way is a draw."""
        return f"{self.run}+{digest(self.shards)[:6]}" if self.shards else self.run

    @property
    def attempt(self) -> str:
        """Equal for runs that put the same question: candidate, yardstick and stage."""
        yardstick = (self.contract, self.case_set, self.checks)
        return digest((self.candidate.fingerprint, yardstick, self.stage, self.only))

    def is_part_of(self, whole: "Manifest") -> bool:
        """Whether two shards put the same question to the same code."""
        return (self.attempt, self.candidate.imports) == (whole.attempt, whole.candidate.imports)


class Evidence(Struct):
    manifest: Manifest
    roster: Roster
    samples: list[Sample]
    problems: list[str] = []
    """Why the suite does not count as run, such as a missing shard."""
