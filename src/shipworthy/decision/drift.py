"""A baseline in a few figures, and how far they have moved since earlier baselines."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from shipworthy.core.baseline import Baseline, ancestry
from shipworthy.core.evidence import Candidate
from shipworthy.decision.readings import Values, case_means
from shipworthy.decision.reference import baseline_values
from shipworthy.stats.summary import mean


class Change(Struct, kw_only=True):
    """Against an earlier baseline, on the cases that both have unchanged."""

    baseline: str
    cases: int
    before: float
    change: float


class Measure(Struct, kw_only=True):
    """The mean over cases of one check or metric."""

    name: str
    version: str | None
    """None for a metric."""
    value: float
    cases: int
    changes: list[Change]
    """From each parent that it can be compared with."""
    drift: Change | None
    """From the first baseline that it can be compared with."""


class Parent(Struct, kw_only=True):
    id: str
    compared: int
    new: int
    changed: int
    removed: int


class Profile(Struct, kw_only=True):
    id: str
    at: datetime
    by: str
    reason: str
    run: str
    candidate: Candidate
    models: list[str]
    case_set: str
    judges: dict[str, str]
    cases: int
    samples: int
    repeats: tuple[int, int]
    """The fewest and the most samples of a case."""
    parents: list[Parent]
    measures: list[Measure]


def profile_of(baseline: Baseline, earlier: Sequence[Baseline]) -> Profile:
    """`earlier` holds the baselines that it descends from, oldest first."""
    parents = [each for each in earlier if each.id in baseline.parents]
    return Profile(
        id=baseline.id,
        at=baseline.at,
        by=baseline.by,
        reason=baseline.reason,
        run=baseline.run,
        candidate=baseline.candidate,
        models=baseline.models,
        case_set=baseline.case_set,
        judges=baseline.judges,
        cases=len(baseline.hashes),
        samples=sum(baseline.repeats),
        repeats=(min(baseline.repeats), max(baseline.repeats)),
        parents=[_parent(parent, baseline) for parent in parents],
        measures=list(_measures(baseline, parents, earlier)),
    )


def ancestors(baseline: Baseline, recorded: Sequence[Baseline]) -> list[Baseline]:
    found = ancestry([baseline], recorded)
    return [each for each in recorded if each.id in found]


def _parent(parent: Baseline, baseline: Baseline) -> Parent:
    then, now = parent.hashes, baseline.hashes
    known, same = len(then.keys() & now.keys()), len(then.items() & now.items())
    return Parent(
        id=parent.id,
        compared=same,
        new=len(now) - known,
        changed=known - same,
        removed=len(then) - known,
    )


def _measures(
    baseline: Baseline, parents: Sequence[Baseline], earlier: Sequence[Baseline]
) -> Iterator[Measure]:
    for name, version in [*baseline.checks.items(), *dict.fromkeys(baseline.metrics).items()]:
        if values := _values(baseline, name, version):
            yield Measure(
                name=name,
                version=version,
                value=mean(case_means(values)),
                cases=len(values),
                changes=list(_changes(baseline, values, name, version, parents)),
                drift=next(_changes(baseline, values, name, version, earlier), None),
            )


def _changes(
    baseline: Baseline, now: Values, name: str, version: str | None, others: Sequence[Baseline]
) -> Iterator[Change]:
    for other in others:
        then = _values(other, name, version)
        if same := [c for c in now if c in then and other.hashes[c] == baseline.hashes[c]]:
            before, after = (mean(case_means({c: side[c] for c in same})) for side in (then, now))
            yield Change(baseline=other.id, cases=len(same), before=before, change=after - before)


def _values(baseline: Baseline, name: str, version: str | None) -> Values:
    if version is None:
        return baseline_values(baseline, (), name) if name in baseline.metrics else {}
    return baseline_values(baseline, (name,), None) if baseline.checks.get(name) == version else {}
