"""Everything that the HTML report is drawn from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from shipworthy.core.baseline import Baseline, Quarantine
from shipworthy.core.event import Event
from shipworthy.core.evidence import Evidence, Sample
from shipworthy.core.finding import Decision
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Policy
from shipworthy.core.score import EPSILON
from shipworthy.core.signoff import Approval, Override
from shipworthy.core.summary import Summary
from shipworthy.decision.readings import Grid, Values, case_means
from shipworthy.decision.reference import baseline_values
from shipworthy.transcripts.calibrations import Disagreement
from shipworthy.transcripts.records import Transcript


@dataclass
class Scores:
    """One check's mean for each case."""

    now: dict[str, float]
    """Unscored samples count as 0, so that missing evidence never flatters."""
    unscored: dict[str, int]
    before: dict[str, float]
    """Only where the baseline asked the same of the same check, and every sample is scored."""

    def change(self, case: str) -> int:
        """-1 for worse than the baseline, 1 for better, else 0."""
        gain = self.now[case] - self.before[case] if case in self.before else 0
        return (gain > EPSILON) - (gain < -EPSILON)


@dataclass
class Material:
    decision: Decision
    evidence: Evidence
    policy: Policy
    ledger: Ledger
    """As it stood when the run was decided."""
    baseline: Baseline | None
    transcripts: Iterable[Transcript]
    baseline_transcripts: Iterable[Transcript]
    """Both are read once, and need not fit in memory."""
    baseline_samples: list[Sample]
    disagreements: Callable[[str], list[Disagreement]]
    """By the id of a calibration."""
    history: list[Summary]

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.evidence.samples)

    @cached_property
    def unchanged(self) -> set[str]:
        """The cases that ask and expect what they did in the baseline."""
        before, now = self.baseline.hashes if self.baseline else {}, self.evidence.roster.hashes
        return {case for case in self.grid.by_case if before.get(case) == now[case]}

    @cached_property
    def scores(self) -> dict[str, Scores]:
        checks = self.evidence.manifest.checks
        found = {name: self._scores(name, version) for name, version in checks.items()}
        return {name: scores for name, scores in found.items() if scores.now}

    @cached_property
    def exceptions(self) -> list[Event]:
        """This candidate's overrides and approvals, and the quarantines in force."""
        decision = self.decision
        fingerprint = decision.manifest.candidate.fingerprint
        subjects = {finding.subject for finding in decision.gates if finding.waived}
        return [
            *(e for e in self.ledger.live(Override) if e.fingerprint == fingerprint),
            *(
                e
                for e in self.ledger.live(Approval)
                if e.fingerprint == fingerprint or any(row.subject in subjects for row in e.rows)
            ),
            *(e for e in self.ledger.live(Quarantine) if decision.decided < e.expires),
        ]

    def is_critical(self, case: str) -> bool:
        return self.evidence.roster.severities.get(case) == "critical"

    def _scores(self, check: str, version: str) -> Scores:
        reading, baseline = self.grid.checks([check], "streak"), self.baseline
        before: dict[str, float] = {}
        if baseline and check in baseline.scores and baseline.checks.get(check) == version:
            before = _means(baseline_values(baseline, (check,), None))
        comparable = (self.unchanged & reading.low.keys()) - reading.unscored.keys()
        before = {case: score for case, score in before.items() if case in comparable}
        return Scores(_means(reading.low), reading.unscored, before)


def _means(values: Values) -> dict[str, float]:
    return dict(zip(values, case_means(values), strict=True))
