"""Turns a complete run into a baseline."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from operator import attrgetter

from shipworthy.core.baseline import Baseline
from shipworthy.core.evidence import Evidence, Metrics, Sample
from shipworthy.core.figures import counted
from shipworthy.core.policy import Policy
from shipworthy.core.reply import Usage

REPEATS = 5
OUTAGE = 0.1
"""Failures beyond this share of the samples would hide a drop that any team wants to see."""


def gaps(evidence: Evidence) -> list[str]:
    """Why a run cannot stand for the application. An occasional crash is a real zero."""
    samples, found = evidence.samples, list(evidence.problems)
    if missing := [(s.case, s.reason) for s in samples if s.state == "missing"]:
        found.append(
            f"{len(missing):,} of {counted(len(samples), 'sample')} got no reply{_causes(missing)}"
        )
    unscored = [
        (sample.case, f"{name}: {mark.reason}")
        for sample in samples
        for name, mark in sample.marks.items()
        if mark.value is None and sample.state != "missing"
    ]
    if unscored:
        found.append(f"{counted(len(unscored), 'score')} could not be given{_causes(unscored)}")
    if not samples:
        found.append("No gate reads any case, so nothing was measured.")
    elif why := outage(samples):
        found.append(why)
    ending = evidence.manifest.ending
    return [*found, *ending.advice] if found and ending else found


def outage(samples: Sequence[Sample]) -> str | None:
    """One broken case among others is no outage, however small the suite."""
    crashes = [(sample.case, sample.reason) for sample in samples if sample.state == "failed"]
    if crashes and len(crashes) == len(samples):
        extent = "every sample"
    elif len(crashes) > OUTAGE * len(samples) and len(dict(crashes)) > 1:
        extent = f"{len(crashes):,} of {len(samples):,} samples, which is over {OUTAGE:.0%}"
    else:
        return None
    return f"The application failed on {extent}{_causes(crashes)}"


def baseline_of(
    evidence: Evidence,
    policy: Policy,
    *,
    parents: list[str],
    judges: dict[str, str],
    price: Callable[[Sequence[Usage]], float | None],
    at: datetime,
    by: str,
    reason: str,
) -> Baseline:
    manifest, roster = evidence.manifest, evidence.roster
    samples = sorted(evidence.samples, key=attrgetter("case", "repeat"))
    repeats = Counter(sample.case for sample in samples)
    scores = {
        name: _column(mark.value if (mark := s.marks.get(name)) else None for s in samples)
        for name in manifest.checks
    }
    # A quick or free crash is not what an answer takes.
    measured = [Metrics() if s.state == "failed" else s.metrics for s in samples]
    metrics = {name: _column(map(attrgetter(name), measured)) for name in Metrics.__struct_fields__}
    segments: dict[str, set[str]] = {}
    for gate in policy.gates.values():
        if gate.by and gate.selector:
            segments.setdefault(gate.by, set()).update(roster.groups[gate.selector])
    usage = [_repriceable(sample, price) for sample in samples]
    return Baseline(
        at=at,
        by=by,
        reason=reason,
        parents=parents,
        run=manifest.run,
        candidate=manifest.candidate,
        models=manifest.ending.models if manifest.ending else [],
        case_set=manifest.case_set,
        checks=manifest.checks,
        judges=judges,
        segments={field: sorted(values) for field, values in segments.items()},
        hashes={case: roster.hashes[case] for case in repeats},
        repeats=list(repeats.values()),
        scores=scores,
        metrics={name: c for name, c in metrics.items() if c.count(None) < len(c)},
        usage=usage if any(usage) else [],
    )


def _column(values: Iterable[float | None]) -> list[int | float | None]:
    """Whole numbers lose their point. Others keep every digit: rounding errors add up over a
    large suite, and an unchanged application must equal its own baseline."""
    return [v if v is None or v % 1 else int(v) for v in values]


def _repriceable(
    sample: Sample, price: Callable[[Sequence[Usage]], float | None]
) -> list[Usage] | None:
    """A cost that the application reported itself is not ours to work out again."""
    if sample.state == "failed":
        return None
    cost = sample.metrics.cost_usd
    return sample.usage if sample.usage and (cost is None or cost == price(sample.usage)) else None


def _causes(faults: list[tuple[str, str]]) -> str:
    reasons = Counter(reason for _, reason in faults).most_common(5)
    listed = ", ".join(f"{reason} ×{count:,}" for reason, count in reasons)
    return f" ({listed}). `shipworthy show {min(faults)[0]}` has the private detail."
