"""What differs between two runs: the product, the yardstick, and the cases that flipped."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from shipworthy.core.evidence import Evidence, Manifest
from shipworthy.core.finding import Decision
from shipworthy.core.score import EPSILON
from shipworthy.decision.readings import Grid
from shipworthy.stats.summary import mean


class Changed(Struct):
    what: str
    before: str | None
    after: str | None


class Flip(Struct, gc=False):
    case: str
    before: float
    after: float
    reason: str | None
    """Why the lower side scored as it did."""


class CheckChange(Struct, kw_only=True):
    """One check of the same version, on the unchanged cases that both runs scored in full."""

    check: str
    cases: int
    unscored: int
    """Cases left out, as either run lacks one of their scores."""
    before: float | None
    after: float | None
    fell: list[Flip]
    rose: list[Flip]


class Difference(Struct, kw_only=True):
    format: int = 1
    before: str
    after: str
    product: list[Changed]
    yardstick: list[Changed]
    new_cases: list[str]
    changed_cases: list[str]
    removed_cases: list[str]
    outcomes: list[Changed]
    """The verdict and each gate's status, where both runs were decided."""
    checks: list[CheckChange]
    incomparable: list[str]
    """Checks whose version changed, so that a flip would say nothing about the product."""
    notes: list[str]


def difference(
    first: Evidence, second: Evidence, decisions: tuple[Decision | None, Decision | None]
) -> Difference:
    a, b, then, now = first.manifest, second.manifest, first.roster.hashes, second.roster.hashes
    same = {case for case, _ in then.items() & now.items()}
    grids = Grid(first.samples), Grid(second.samples)
    shared = [name for name in b.checks if name in a.checks]
    old, new = decisions
    return Difference(
        before=a.run,
        after=b.run,
        product=list(_changes(_product(a), _product(b))),
        yardstick=list(_changes(_yardstick(a), _yardstick(b))),
        new_cases=sorted(now.keys() - then.keys()),
        changed_cases=sorted((then.keys() & now.keys()) - same),
        removed_cases=sorted(then.keys() - now.keys()),
        outcomes=list(_changes(_outcomes(old), _outcomes(new))) if old and new else [],
        checks=[_check(name, same, *grids) for name in shared if a.checks[name] == b.checks[name]],
        incomparable=[name for name in shared if a.checks[name] != b.checks[name]],
        notes=[f"Run {m.run} did not finish." for m in (a, b) if m.ending is None],
    )


def _product(manifest: Manifest) -> dict[str, str | None]:
    candidate = manifest.candidate
    return {
        "watched files": candidate.files[:12],
        "target": candidate.target[:12],
        "models": ", ".join(manifest.ending.models) or None if manifest.ending else None,
        "commit": candidate.commit and candidate.commit[:12] + " (dirty)" * candidate.dirty,
        **{f"versions.{name}": version for name, version in candidate.versions.items()},
    }


def _yardstick(manifest: Manifest) -> dict[str, str | None]:
    return {
        "contract": manifest.contract[:12],
        "case set": manifest.case_set[:12],
        **{f"check {name}": version for name, version in manifest.checks.items()},
        "stage": manifest.stage,
        "repeats": str(manifest.repeats),
        "chosen cases": ", ".join(manifest.only) or None,
        "shipworthy": manifest.shipworthy,
    }


def _outcomes(decision: Decision) -> dict[str, str | None]:
    return {"verdict": decision.verdict, **{f"gate {f.label}": f.status for f in decision.gates}}


def _changes(then: Mapping[str, str | None], now: Mapping[str, str | None]) -> Iterator[Changed]:
    for what in {**then, **now}:
        if then.get(what) != now.get(what):
            yield Changed(what, then.get(what), now.get(what))


def _check(name: str, unchanged: set[str], first: Grid, second: Grid) -> CheckChange:
    then, now = (grid.checks([name], "planned") for grid in (first, second))
    both = unchanged & then.low.keys() & now.low.keys()
    cases = both - then.unscored.keys() - now.unscored.keys()
    pairs = [(case, mean(then.low[case]), mean(now.low[case])) for case in cases]
    flips = [
        Flip(case, before, after, _reason(second if after < before else first, case, name))
        for case, before, after in pairs
        if abs(after - before) > EPSILON
    ]
    flips.sort(key=lambda flip: (-round(abs(flip.after - flip.before), 9), flip.case))
    return CheckChange(
        check=name,
        cases=len(cases),
        unscored=len(both) - len(cases),
        before=mean([before for _, before, _ in pairs]) if pairs else None,
        after=mean([after for _, _, after in pairs]) if pairs else None,
        fell=[flip for flip in flips if flip.after < flip.before],
        rose=[flip for flip in flips if flip.after > flip.before],
    )


def _reason(grid: Grid, case: str, check: str) -> str | None:
    marks = [sample.marks[check] for sample in grid.by_case[case]]
    scored = [(mark.value, mark.reason) for mark in marks if mark.value is not None]
    return min(scored)[1] or None
