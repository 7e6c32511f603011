"""The check that is being calibrated, and the labels that it takes."""

from pathlib import Path
from typing import Any

from shipworthy.checks.base import Check
from shipworthy.checks.external import RecordedScore
from shipworthy.checks.registry import check_class
from shipworthy.contract.checks import INLINE, INLINE_JUDGED, BoundCheck
from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract
from shipworthy.core.case import Case
from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.core.options import listed
from shipworthy.formats.labels import Scheme


def open_check(
    path: str | Path, name: str, *, needs_target: bool = False
) -> tuple[Contract, BoundCheck]:
    contract = load_contract(path, needs_target=needs_target)
    name = INLINE_JUDGED if name == INLINE and INLINE_JUDGED in contract.checks else name
    if name not in contract.checks:  # it may be read on one stage's traffic alone
        gates = [gate for gate in contract.spec.gates.values() if name in gate.checks]
        if stages := [stage for gate in gates for stage in listed(gate.stages)]:
            contract = load_contract(path, stage=stages[0], needs_target=needs_target)
    judged = [
        key
        for key, bound in contract.checks.items()
        if isinstance(bound.first, RecordedScore) or contract.facts[key].judged
    ]
    if name in judged:
        return contract, contract.checks[name]
    if name in contract.checks:
        raise InputError(f"Check `{name}` has no judge. Labels are for judged and `score` checks.")
    raise InputError(f"There is no judged check `{name}`. {did_you_mean(name, judged)}")


def scheme_of(check: Check) -> Scheme:
    if isinstance(check, RecordedScore) and (check.range or check.threshold is not None):
        return Scheme(False, check.range or (0.0, 1.0), check.threshold, check.negate)
    return Scheme(pairwise=check.scale() == "pairwise")


def judged_inline(case: Case) -> list[dict[str, Any]]:
    return [each for each in case.checks if check_class(str(each.get("type"))).layer == "judged"]
