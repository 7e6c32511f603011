"""The part of a contract that deciding needs: gates, and facts about the checks they read."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Struct, field

from shipworthy.core.encoding import digest
from shipworthy.core.options import (
    Count,
    Duration,
    Names,
    Options,
    Percent,
    Share,
    Where,
    doc,
    listed,
    seconds,
)

Tier: TypeAlias = Literal["hard", "review", "advisory", "informational"]
Scale: TypeAlias = Literal["pass_fail", "graded", "pairwise", "undeclared"]
"""`pairwise` gives 1, 0.5 or 0 for a win, tie or loss. `undeclared` shows only in its values."""
Metric: TypeAlias = Literal[
    "latency_ms",
    "ttft_ms",
    "cost_usd",
    "input_tokens",
    "output_tokens",
    "output_chars",
    "tool_calls",
    "model_calls",
    "retrievals",
    "external_calls",
    "retries",
]
Labeller: TypeAlias = Literal["people", "model", "construction"]


class TrustRule(Options, kw_only=True):
    """What a judge must show before its verdicts count."""

    required: Annotated[bool, doc("Without a current calibration, gates are `untrusted`.")] = True
    min_kappa: Annotated[float, doc("The least agreement with the labels.", ge=-1, le=1)] = 0.6
    max_age: Annotated[Duration, doc("How long labels count.")] = seconds(30 * 86400)
    labelled_by: Annotated[list[Labeller], doc("Whose labels count.")] = field(
        default_factory=lambda: ["people"]
    )


class PassAll(Options, kw_only=True):
    k: Annotated[Count, doc("The number of tries that must all pass.")]
    rate: Annotated[Share, doc("The least chance of that, averaged over cases.")]


class Gate(Options, kw_only=True):
    """What the measurements must show. With no rule, no sample may fail."""

    check: Annotated[Names | None, doc("With several, a sample scores their minimum.")] = None
    metric: Annotated[Metric | None, doc("Read this instead of a check.")] = None
    stat: Annotated[
        Literal["mean", "p50", "p95", "p99", "max"], doc("How a metric is summed up.")
    ] = "mean"
    where: Annotated[Where | None, doc("The cases it reads. Default: all.")] = None
    by: Annotated[str | None, doc("One row for each value of this field.")] = None
    repeats: Annotated[Count | None, doc("The samples that each of its cases needs.")] = None

    min: Annotated[float | None, doc("The value may not be below this.")] = None
    max: Annotated[float | None, doc("The value may not be above this.")] = None
    min_per_case: Annotated[Share | None, doc("No case's mean may be below this.")] = None
    min_pass_all: Annotated[PassAll | None, doc("The least pass^k.")] = None
    max_drop: Annotated[
        Share | Literal["calibrated"] | None,
        doc("The tolerated drop from the baseline. `calibrated` fails any significant drop."),
    ] = None
    max_increase: Annotated[Percent | None, doc("The tolerated rise of a metric.")] = None
    min_win_rate: Annotated[Share | None, doc("Wins plus half the ties, as a share.")] = None
    max_losses: Annotated[int | None, doc("The most cases that a pairwise check may lose.")] = None
    approval: Annotated[str | None, doc("The role that must approve the candidate.")] = None
    when_changed: Annotated[
        Names | None, doc("An approval holds for as long as these files stay as they are.")
    ] = None

    tier: Annotated[
        Tier | None, doc("What a failure leads to. Default: `hard`; `review` for an approval.")
    ] = None
    on_unscored: Annotated[
        Literal["warn", "review", "block"] | None,
        doc("What missing evidence leads to. Default: as the tier says."),
    ] = None
    broken_cases: Annotated[
        Tier, doc("With `max_drop`: the tier for cases that always passed and now always fail.")
    ] = "advisory"
    stages: Annotated[Names | None, doc("The stages it applies in. Default: all.")] = None
    override: Annotated[
        Names | None, doc("Roles that may override it, or `never`. Default: `owner`, if a role.")
    ] = None
    owner: Annotated[str | None, doc("Whom to ask when it fails.")] = None
    description: Annotated[str | None, doc("Why it exists.")] = None

    @property
    def checks(self) -> list[str]:
        return listed(self.check)

    @property
    def level(self) -> Tier:
        return self.tier or ("review" if self.approval else "hard")

    @property
    def rules(self) -> list[str]:
        return [rule for rule in RULES if getattr(self, rule) is not None]

    @property
    def allows_no_failure(self) -> bool:
        return not self.rules and self.metric is None

    @property
    def bounds_cases(self) -> bool:
        """Whether it blocks on the graded score of a single critical case."""
        bounds = (self.min, self.max, self.min_per_case)
        return self.level == "hard" and any(bound is not None for bound in bounds)

    @property
    def needs_baseline(self) -> bool:
        return self.max_drop is not None or self.max_increase is not None

    @property
    def baseline_rule(self) -> str:
        return "max_increase" if self.metric else "max_drop"

    @property
    def tolerance(self) -> float | None:
        """The limit of its rule against the baseline, if that is a number."""
        limit = getattr(self, self.baseline_rule)
        return None if limit in (None, "calibrated") else float(limit)

    @property
    def is_timed(self) -> bool:
        return self.metric in ("latency_ms", "ttft_ms")

    @property
    def allows_no_override(self) -> bool:
        return listed(self.override) == ["never"]

    @property
    def samples_needed(self) -> int:
        return max(self.repeats or 1, self.min_pass_all.k if self.min_pass_all else 1)

    @property
    def selector(self) -> str | None:
        """Names its choice of cases in evidence, which may not hold the fields it chooses by."""
        return digest((self.where, self.by))[:12] if self.where or self.by else None


RULES = (
    "min",
    "max",
    "min_per_case",
    "min_pass_all",
    "max_drop",
    "max_increase",
    "min_win_rate",
    "max_losses",
    "approval",
)


class CheckFacts(Struct, frozen=True, omit_defaults=True):
    version: str
    scale: Scale
    """After its threshold, if it has one."""
    structural: bool = False
    threshold: float | None = None
    judged: bool = False
    trust: TrustRule | None = None


class Member(Options, kw_only=True):
    """A person in a role. With neither key, records in that name are asserted, not verified."""

    name: Annotated[str, doc("The name given to `--by`.")]
    github: Annotated[str | None, doc("Verified by this login's approving review.")] = None
    ssh_key: Annotated[str | None, doc("Verified by a signature of this public key.")] = None


class Policy(Struct, kw_only=True):
    """A contract at one stage, as the decision sees it."""

    name: str
    contract: str
    """The contract's hash."""
    gates: dict[str, Gate]
    """Each names its checks, and the implied gates are included."""
    checks: dict[str, CheckFacts]
    sweeping: frozenset[str] = frozenset()
    """The gates that named no check, and so read whichever are pass/fail."""
    lines: dict[str, int] = {}
    """Where each gate stands in the contract."""
    roles: dict[str, list[Member]] = {}
    false_block_rate: float = 0.05
    sticky: bool = False
    locator: list[str] = []
    """The arguments that point a command at this contract, if it is not the default one."""
