"""What the baseline has to say about a gate row, if anything."""

from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from shipworthy.core.baseline import Baseline
from shipworthy.core.evidence import Roster
from shipworthy.core.finding import Comparison, Status
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate, Policy
from shipworthy.decision.readings import Grid, Values


class Reference(NamedTuple):
    values: Values
    """The baseline's samples of the row's unchanged cases. Empty when there is an obstacle."""
    comparison: Comparison | None = None
    obstacle: Status | None = None
    why: str = ""


class References:
    def __init__(self, policy: Policy, roster: Roster, grid: Grid, ledger: Ledger) -> None:
        self.policy, self.roster, self.grid, self.ledger = policy, roster, grid, ledger
        self._versions = {name: facts.version for name, facts in policy.checks.items()}
        self._read = cache(self._read_columns)

    def of(self, gate: Gate, segment: str | None, cases: Values) -> Reference:
        ever = [event for event in self.ledger.events if isinstance(event, Baseline)]
        if not any(self._holds(baseline, gate) for baseline in ever):
            return _obstacle("no_baseline", "no baseline has been recorded for it")
        if not self.ledger.baselines:
            return _obstacle("incomparable", "its baseline was revoked")
        baseline, *rivals = self.ledger.baselines
        if rivals:
            names = " and ".join(found.id for found in self.ledger.baselines)
            return _obstacle("incomparable", f"baselines {names} were recorded side by side")
        if why := self._mismatch(baseline, gate):
            return _obstacle("incomparable", why)
        recorded = self._like_for_like(gate, cases)
        before, now = baseline.hashes, self.roster.hashes
        if self._same_cases and cases.keys() == recorded.keys():
            known = values = recorded
        else:
            known = {case: recorded[case] for case in cases if case in recorded}
            values = {case: runs for case, runs in known.items() if before[case] == now[case]}
        comparison = Comparison(
            baseline=baseline.id,
            compared=len(values),
            new=len(cases) - len(known),
            changed=len(known) - len(values),
            removed=len(self._removed & recorded.keys()),
        )
        if 2 * len(self._removed) > len(before):
            why = f"{len(self._removed):,} of the baseline's {len(before):,} cases are gone"
            return Reference({}, comparison, "incomparable", why)
        if segment is not None and not known and not _had_segment(ever, gate, segment):
            return Reference({}, comparison, "no_baseline", "the baseline has no such segment")
        if 2 * len(values) < len(cases):
            why = f"only {len(values):,} of its {len(cases):,} cases are unchanged in the baseline"
            return Reference({}, comparison, "incomparable", why)
        return Reference(values, comparison)

    def unmeasured(self, reference: Reference) -> float:
        """The share of the baseline's samples of those cases that have no value, as crashes."""
        baseline = self.ledger.baselines[0]
        repeats = dict(zip(sorted(baseline.hashes), baseline.repeats, strict=True))
        measured = sum(map(len, reference.values.values()))
        return 1 - measured / sum(repeats[case] for case in reference.values)

    def _like_for_like(self, gate: Gate, cases: Values) -> Values:
        """The baseline on just the checks that each case has now, since a stage may judge few."""
        checks = tuple(gate.checks)
        recorded = self._read(checks, gate.metric)
        narrower: Values = {}
        for case in cases if len(checks) > 1 else ():
            marks = self.grid.by_case[case][0].marks
            if (own := tuple(filter(marks.__contains__, checks))) != checks:
                narrower[case] = self._read(own, None).get(case, [])
        if not narrower:
            return recorded
        return {case: runs for case, runs in (recorded | narrower).items() if runs}

    def _mismatch(self, baseline: Baseline, gate: Gate) -> str | None:
        for name in gate.checks:
            if baseline.names_of(name, self._versions):
                continue
            if (then := baseline.checks.get(name)) is None:
                return f"the baseline does not hold check `{name}`"
            now = self._versions[name]
            return f"check `{name}` is version {now}, and the baseline has version {then}"
        return None if self._holds(baseline, gate) else f"the baseline does not hold {gate.metric}"

    def _holds(self, baseline: Baseline, gate: Gate) -> bool:
        if gate.metric:
            return gate.metric in baseline.metrics
        return any(
            c in baseline.scores or baseline.names_of(c, self._versions) for c in gate.checks
        )

    @cached_property
    def _same_cases(self) -> bool:
        return self.ledger.baselines[0].hashes == self.roster.hashes

    @cached_property
    def _removed(self) -> set[str]:
        if self._same_cases:
            return set()
        return self.ledger.baselines[0].hashes.keys() - self.roster.hashes.keys()

    def _read_columns(self, checks: tuple[str, ...], metric: str | None) -> Values:
        baseline = self.ledger.baselines[0]
        names = (name for check in checks for name in baseline.names_of(check, self._versions))
        return baseline_values(baseline, tuple(names), metric)


def baseline_values(baseline: Baseline, checks: tuple[str, ...], metric: str | None) -> Values:
    """A metric, or the lowest of some checks, for every sample that has one."""
    first, *others = [baseline.metrics[metric]] if metric else [baseline.scores[c] for c in checks]
    column = first
    for other in others:
        column = [
            a if b is None or (a is not None and a < b) else b
            for a, b in zip(column, other, strict=True)
        ]
    spans = pairwise(accumulate(baseline.repeats, initial=0))
    found = zip(sorted(baseline.hashes), (column[start:end] for start, end in spans), strict=True)
    if None not in column:
        return dict(found)  # type: ignore[arg-type]
    return {case: kept for case, runs in found if (kept := [v for v in runs if v is not None])}


def _had_segment(baselines: list[Baseline], gate: Gate, segment: str) -> bool:
    return any(segment in baseline.segments.get(gate.by or "", ()) for baseline in baselines)


def _obstacle(status: Status, why: str) -> Reference:
    return Reference({}, None, status, why)
