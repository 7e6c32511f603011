"""Whether every case of the base is still asked, and still counts where it did."""

from collections.abc import Iterator
from typing import get_args

from shipworthy.contract.compare_gates import judges_each_case
from shipworthy.contract.contract import Contract
from shipworthy.core.case import Case, Severity
from shipworthy.core.signoff import listing


def added_cases(base: Contract, head: Contract) -> list[str]:
    return sorted(head.cases.ids - base.cases.ids)


def unchanged_cases(base: Contract, head: Contract) -> frozenset[str]:
    """As they are written. The files that they name are compared through git."""
    # A new check may read a further column, which alters every hash but no case.
    before, after = (side.cases.hashes(base.reads()) for side in (base, head))
    same = frozenset(case for case in before if before[case] == after.get(case))
    if not base.reads_any_column:
        return same
    then, now = base.cases.by_id, head.cases.by_id
    return frozenset(case for case in same if then[case].metadata == now[case].metadata)


def case_changes(base: Contract, head: Contract) -> Iterator[tuple[str, object]]:
    kept, then, now = base.cases.ids & head.cases.ids, base.cases.by_id, head.cases.by_id
    found = {
        "Cases removed": base.cases.ids - kept,
        "Cases edited": kept - unchanged_cases(base, head),
        "Cases with a lower severity": {c for c in kept if _rank(now[c]) < _rank(then[c])},
        "Cases that lost a tag": {c for c in kept if set(then[c].tags).difference(now[c].tags)},
        **dict(_moves(base, head, kept)),
    }
    for what, cases in found.items():
        if ids := sorted(cases):
            yield f"{what}: {listing(ids)}.", [now.get(case, case) for case in ids]


def _moves(
    base: Contract, head: Contract, kept: frozenset[str]
) -> Iterator[tuple[str, frozenset[str]]]:
    """A case is retagged by its effect: it leaves a gate, or joins a mean that it can lift."""
    for name, gate in base.gates.items():
        if name in head.gates and not gate.approval:
            for check in gate.checks or [""]:
                before, after = (_seats(side, name, check, gate.by, kept) for side in (base, head))
                on = f" on `{check}`" * (len(gate.checks) > 1)
                yield f"Cases that left gate `{name}`{on}", _ids(before - after)
                if not judges_each_case(gate):
                    joined = _ids(after - before) - _ids(before - after)
                    yield f"Cases that joined the aggregate of gate `{name}`{on}", joined
    for name, stage in base.spec.stages.items():
        if stage.where and stage.traffic is None:
            then, now = (side.cases.select(stage.where, or_none=True) for side in (base, head))
            yield f"Cases that left or joined stage `{name}`", (then ^ now) & kept


def _seats(
    contract: Contract, gate: str, check: str, by: str | None, among: frozenset[str]
) -> set[tuple[str, str]]:
    ids = contract.selected[gate] & among
    if check in contract.checks:
        ids &= contract.checks[check].applies
    segments = contract.cases.segments(ids, by)
    return {(segment, case) for segment, cases in segments.items() for case in cases}


def _ids(seats: set[tuple[str, str]]) -> frozenset[str]:
    return frozenset(case for _, case in seats)


def _rank(case: Case) -> int:
    return get_args(Severity).index(case.severity)
