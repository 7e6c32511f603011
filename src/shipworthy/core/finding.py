"""What deciding gives: one finding for each gate row, and the verdict. All of it is public."""

from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from shipworthy.core.evidence import Manifest
from shipworthy.core.policy import Tier

Verdict: TypeAlias = Literal["pass", "warn", "review", "block"]
"""From best to worst."""
Status: TypeAlias = Literal[
    "error", "fail", "unscored", "untrusted", "incomparable", "inconclusive", "no_baseline", "pass"
]
"""Where several apply, the first is shown."""
Kind: TypeAlias = Literal["structural", "semantic", "application", "budget"]

NO_DECISION = '{"format": 1, "run": null, "verdict": null, "gates": []}'
"""What a JSON report holds until its run is decided."""


class RuleResult(Struct, omit_defaults=True):
    rule: str
    limit: float | None
    value: float | None
    """The number held against the limit, with unscored samples at their worst."""
    status: Status
    condition: str
    """The comparison in words."""


class CaseResult(Struct, omit_defaults=True, gc=False):
    id: str
    score: float
    """The case's mean over its samples, or its worst reading of a metric."""
    samples: int = 1
    check: str | None = None
    """The check that scored lowest, with its reason, raw number and threshold."""
    reason: str | None = None
    raw: float | None = None
    threshold: float | None = None
    baseline: float | None = None
    critical: bool = False


class Comparison(Struct, kw_only=True):
    """A row against the baseline, on the cases that both have unchanged."""

    baseline: str
    """The ledger id of the baseline."""
    compared: int
    new: int
    changed: int
    removed: int
    current: float | None = None
    drop: float | None = None
    interval: tuple[float, float] | None = None
    tolerance: float | None = None
    detectable_drop: float | None = None
    low_power: bool = False


class Breach(Struct, omit_defaults=True):
    """What a sign-off has to cover. It includes the earlier attempts that still count."""

    cases: list[str] = []
    """The cases that break a rule about single cases."""
    lowest: float | None = None
    """The worst value under a floor."""
    highest: float | None = None
    """The worst value over a ceiling."""


class Finding(Struct, kw_only=True):
    name: str
    segment: str | None = None
    tier: Tier
    status: Status
    outcome: Verdict
    value: float | None = None
    baseline: float | None = None
    p_value: float | None = None
    cases: int = 0
    samples: int = 0
    unscored: int = 0
    failed_cases: list[str] = []
    overridden: bool = False

    concerns: list[Status] = []
    """Every status that applies, `status` first. The outcome is the worst of theirs."""
    waived: list[Status] = []
    """The concerns that a person has answered for. They lead to `warn` at worst."""
    breach: Breach | None = None
    subject: str | None = None
    """A hash of what an approval of this row is bound to."""
    checks: dict[str, str] = {}
    """Each check that it read, with its version."""
    metric: str | None = None
    stat: str | None = None
    rules: list[RuleResult] = []
    interval: tuple[float, float] | None = None
    comparison: Comparison | None = None
    record: tuple[int, int, int] | None = None
    """Wins, ties and losses of a pairwise check."""
    kind: Kind | None = None
    failures: list[CaseResult] = []
    unscored_cases: list[str] = []
    unscored_reasons: dict[str, int] = {}
    quarantined: list[CaseResult] = []
    notes: list[str] = []
    next_step: str | None = None
    reproduce: str | None = None
    inspect: str | None = None
    """The command that shows the private detail of that same case."""
    owner: str | None = None
    description: str | None = None
    line: int | None = None

    @property
    def label(self) -> str:
        return self.name if self.segment is None else f"{self.name}[{self.segment}]"


class Decision(Struct, kw_only=True):
    format: int = 1
    run: str
    stage: str | None
    verdict: Verdict
    exit_code: int
    """What the verdict means for CI. Only `--shadow` exits with another."""
    gates: list[Finding]
    notes: list[str] = []
    cases: int
    samples: int
    missing: int
    """Samples that got no reply through no fault of the application."""
    crashes: int = 0
    """Samples that the application failed."""
    decided: datetime
    contract: str
    """The hash of the contract that decided, which may be newer than the run."""
    base: str | None = None
    """The commit that the contract, cases and ledger were compared with."""
    shadow: bool = False
    report_url: str | None = None
    manifest: Manifest

    @property
    def ships(self) -> bool:
        return self.exit_code == 0

    def gate(self, name: str, segment: str | None = None) -> Finding:
        for finding in self.gates:
            if (finding.name, finding.segment) == (name, segment):
                return finding
        raise KeyError(name if segment is None else (name, segment))
