"""Builds what the decision reads, from a few characters.

A suite maps each case to its samples. A sample is a score of the check `ok`, None if it is
missing, or a dict of scores and metrics. As text, "10?" is a pass, a failure and a missing sample,
and "x" is a crash.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec

from shipworthy.core.attempt import Memory
from shipworthy.core.baseline import Baseline, Quarantine
from shipworthy.core.calibration import Calibration
from shipworthy.core.evidence import Candidate, Evidence, Manifest, Metrics, Roster, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import CheckFacts, Gate, Policy, TrustRule
from shipworthy.core.score import Mark
from shipworthy.decision.rows import Board
from shipworthy.decision.verdict import decide

NOW = datetime(2027, 1, 1, tzinfo=UTC)
CANDIDATE = Candidate(fingerprint="f", files="f", target="t")
CHECKS = {
    "ok": CheckFacts("v1", "pass_fail"),
    "valid": CheckFacts("v1", "pass_fail", structural=True),
    "grade": CheckFacts("v1", "graded"),
    "custom": CheckFacts("v1", "undeclared"),
    "better": CheckFacts("v1", "pairwise"),
    "judge": CheckFacts("v1", "pass_fail", judged=True, trust=TrustRule()),
}
METRICS = Metrics.__struct_fields__
CRASH = Sample(
    "",
    0,
    dict.fromkeys(CHECKS, Mark(0.0, "app_error")),
    Metrics(**dict.fromkeys(METRICS, 0)),
    "failed",
    "app_error",
)
"""As quick and as free as can be."""
_LETTERS = {"1": 1.0, "0": 0.0, "?": None, "x": CRASH}


def suite(*groups):
    """Cases c000, c001, ... from (how many, their samples) pairs."""
    runs = [samples for count, samples in groups for _ in range(count)]
    return {f"c{index:03}": samples for index, samples in enumerate(runs)}


def gate(**options):
    """A gate on the check `ok`, unless it names another or a metric."""
    reads = {} if options.keys() & {"check", "metric", "approval"} else {"check": "ok"}
    return Gate(**reads, **options)


def policy_of(gates, checks=CHECKS, **options):
    """From gates by name, or from one gate, which is named `gate`."""
    gates = {"gate": gates} if isinstance(gates, Gate) else gates
    return Policy(name="app", contract="k", gates=gates, checks=checks, **options)


def sample_of(case, repeat, given, **options):
    given = _LETTERS.get(given, given) if isinstance(given, str) else given
    if isinstance(given, Sample):
        return msgspec.structs.replace(given, case=case, repeat=repeat)
    if given is None:
        marks = dict.fromkeys(CHECKS, Mark(None, "unavailable"))
        return Sample(case, repeat, marks, Metrics(), "missing", "unavailable", **options)
    given = given if isinstance(given, dict) else {"ok": given}
    marks = {name: _mark(value) for name, value in given.items() if name not in METRICS}
    metrics = Metrics(**{name: value for name, value in given.items() if name in METRICS})
    return Sample(case, repeat, marks, metrics, **options)


def _mark(value):
    if isinstance(value, Mark):
        return value
    if value is None:
        return Mark(None, "judge_error")
    return Mark(float(value), "wrong" if value < 1 else "")


def evidence_of(policy, cases, *, groups=None, critical=(), hashes=None, **manifest):
    """`groups` gives, for each gate with `where` or `by`, the ids of each of its segments."""
    samples = [
        sample_of(case, repeat, given)
        for case, runs in cases.items()
        for repeat, given in enumerate(runs)
    ]
    roster = Roster(
        hashes=dict.fromkeys(cases, "h") | (hashes or {}),
        severities=dict.fromkeys(critical, "critical"),
        groups={policy.gates[name].selector: ids for name, ids in (groups or {}).items()},
        read={check: [None] for check in policy.checks},
    )
    facts = {
        "shipworthy": "0",
        "run": "run-1",
        "name": policy.name,
        "stage": None,
        "started": NOW,
        "candidate": CANDIDATE,
        "contract": policy.contract,
        "case_set": "s",
        "checks": {name: facts.version for name, facts in policy.checks.items()},
    }
    return Evidence(Manifest(**facts | manifest), roster, samples)


def baseline_of(cases, **options):
    samples = [sample_of(case, 0, given) for case in sorted(cases) for given in cases[case]]
    checks = {check for sample in samples for check in sample.marks}
    metrics = {name: [getattr(sample.metrics, name) for sample in samples] for name in METRICS}
    facts = {
        "id": "base",
        "at": NOW,
        "run": "run-0",
        "candidate": CANDIDATE,
        "case_set": "s",
        "checks": dict.fromkeys(checks, "v1"),
        "hashes": dict.fromkeys(cases, "h"),
        "repeats": list(Counter(sample.case for sample in samples).values()),
        "scores": {c: [s.marks.get(c, Mark(None)).value for s in samples] for c in checks},
        "metrics": {name: column for name, column in metrics.items() if None not in column},
    }
    return Baseline(**facts | options)


def calibration(check="judge", **options):
    facts = {"version": "v1", "labelled_by": "people", "labelled_at": NOW, "kappa": 0.8}
    return Calibration(id="cal", at=NOW, check=check, labels=100, **facts | options)


def quarantine(case, days=1):
    return Quarantine(id=f"q-{case}", at=NOW, case=case, owner="kim", expires=NOW + timedelta(days))


def decided(gates, cases, *events, memory=None, **options):
    """The decision on a suite, under gates or a whole policy, with these events in the ledger."""
    policy = gates if isinstance(gates, Policy) else policy_of(gates)
    evidence = evidence_of(policy, cases, **options)
    return decide(policy, evidence, Ledger(list(events)), memory or Memory(), NOW)


def found(gates, cases, *events, **options):
    """The first finding of that decision."""
    return decided(gates, cases, *events, **options).gates[0]


def board_of(gates, cases, *events, **options):
    policy = policy_of(gates)
    return Board(policy, evidence_of(policy, cases, **options), Ledger(list(events)), NOW)
