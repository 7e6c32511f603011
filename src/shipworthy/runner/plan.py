"""What a run will do: which cases, which checks on each, and how many samples."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from shipworthy.checks.base import Layer
from shipworthy.contract.cases import both, either
from shipworthy.contract.checks import BoundCheck
from shipworthy.contract.contract import Contract
from shipworthy.contract.spec import RiskRepeats, Stage
from shipworthy.core.case import Case, Severity
from shipworthy.core.errors import InputError, Problem, did_you_mean
from shipworthy.core.evidence import Roster
from shipworthy.core.policy import Gate, Policy


class Step(NamedTuple):
    """One check's part in a run."""

    name: str
    check: BoundCheck
    cases: frozenset[str]
    stops: frozenset[str]
    """The cases on which its failure already blocks, so that no judge need be paid."""
    judged: bool


@dataclass
class Plan:
    contract: Contract
    stage: str | None
    settings: Stage
    policy: Policy
    roster: Roster
    cases: list[Case]
    """This process's share, critical ones first."""
    steps: list[Step]
    least: dict[str, int]
    """The samples that a case gets whatever happens, where that is more than one."""
    risk: RiskRepeats
    rounds: int
    """The most passes over all cases."""
    adaptive: bool
    """Whether outcomes may end the rounds early or add samples."""
    only: list[str]
    shard: tuple[int, int] | None
    settled: frozenset[str] | None
    """The base's cases. Whoever plans a part of this run again needs them."""


def make_plan(
    contract: Contract,
    stage: str | None = None,
    *,
    only: Sequence[str] = (),
    shard: tuple[int, int] | None = None,
    repeats: int | None = None,
    settled: frozenset[str] | None = None,
) -> Plan:
    """With `repeats`, every case gets exactly that many samples, as a baseline needs.

    `settled` are the base's cases, which new ones may not push out of a judged sample.
    """
    settings, policy, cases = contract.stage(stage), contract.policy(stage), contract.cases
    scope = cases.select(settings.where)
    _require_cases_for_gates(contract, policy, stage, scope)
    if only:
        scope = _chosen(contract, scope, only)
    selected = {name: both(scope, contract.selected[name]) for name in policy.gates}
    steps = _steps(contract, policy.gates, selected)
    if size := settings.judged_sample:
        sample = _judged_sample(contract, policy.gates, selected, steps, size, settled)
        steps = [s._replace(cases=s.cases & sample) if s.judged else s for s in steps]
    measured = (selected[name] for name, gate in policy.gates.items() if gate.metric)
    planned = either([*(step.cases for step in steps), *measured])

    ordered = list(cases.among(planned))
    severities: dict[str, Severity] = {
        case.id: case.severity for case in ordered if case.severity != "routine"
    }
    if severities:
        ordered.sort(key=lambda case: ("critical", "high", "routine").index(case.severity))
    roster = Roster(
        hashes=contract.case_hashes,
        unplanned=[] if planned is cases.ids else sorted(cases.ids - planned),
        severities=severities,
    )
    for name, gate in policy.gates.items():
        if gate.selector:
            roster.groups[gate.selector] = cases.segments(both(selected[name], planned), gate.by)
        for check in gate.checks:
            roster.read.setdefault(check, []).append(gate.selector if gate.where else None)
    risk = settings.repeats_for or RiskRepeats()
    return Plan(
        contract=contract,
        stage=stage,
        settings=settings,
        policy=policy,
        roster=roster,
        cases=ordered[shard[0] - 1 :: shard[1]] if shard else ordered,
        steps=steps,
        least={} if repeats else _least(contract, policy.gates, selected, roster, risk),
        risk=risk,
        rounds=repeats or settings.repeats or 1,
        adaptive=repeats is None,
        only=sorted(set(only)),
        shard=shard,
        settled=settled,
    )


def _chosen(contract: Contract, scope: frozenset[str], only: Sequence[str]) -> frozenset[str]:
    for case in only:
        if case not in contract.cases.by_id:
            raise InputError(f"There is no case `{case}`. {did_you_mean(case, contract.cases.ids)}")
        if case not in scope:
            raise InputError(f"Case `{case}` is not in this stage. Leave out --stage.")
    return frozenset(only)


def _require_cases_for_gates(
    contract: Contract, policy: Policy, stage: str | None, scope: frozenset[str]
) -> None:
    for name, gate in policy.gates.items():
        if stage and gate.stages and not both(scope, contract.selected[name]):
            message = f"gates.{name}: stage `{stage}` runs none of its cases. See both `where`s"
            raise InputError(Problem(message, contract.path.name, policy.lines.get(name, "")))


def _steps(
    contract: Contract, gates: dict[str, Gate], selected: dict[str, frozenset[str]]
) -> list[Step]:
    steps = []
    for name, bound in contract.checks.items():
        if readers := {key: gate for key, gate in gates.items() if name in gate.checks}:
            ids = both(bound.applies, either(selected[key] for key in readers))
            judged = bound.first.layer == "judged"
            strict = [k for k, g in readers.items() if g.level == "hard" and g.allows_no_failure]
            stopping = [] if contract.facts[name].judged else strict
            steps.append(Step(name, bound, ids, either(selected[key] for key in stopping), judged))
    return sorted(steps, key=lambda step: get_args(Layer).index(step.check.first.layer))


def _judged_sample(
    contract: Contract,
    gates: dict[str, Gate],
    selected: dict[str, frozenset[str]],
    steps: list[Step],
    size: int,
    settled: frozenset[str] | None,
) -> frozenset[str]:
    """A stratified sample, and every case that the `where` of a judged gate names."""
    judged = {step.name: step.cases for step in steps if step.judged}
    narrow = [name for name, gate in gates.items() if gate.where and judged.keys() & gate.checks]
    pool = either(judged.values())
    sample = _stratified(contract, pool, size) | either(selected[name] for name in narrow)
    return sample if settled is None else sample | _stratified(contract, pool & settled, size)


def _stratified(contract: Contract, pool: frozenset[str], size: int) -> frozenset[str]:
    """All critical cases, and `size` others in proportion to severity, by lowest id hash."""
    strata: dict[str, list[str]] = {"critical": [], "high": [], "routine": []}
    for case in contract.cases.among(pool):
        strata[case.severity].append(case.id)
    critical, high, routine = strata.values()
    share = max(1, round(size * len(high) / (len(high) + len(routine)))) if high else 0
    for stratum in (high, routine):
        stratum.sort(key=lambda case: hashlib.sha256(case.encode()).digest())
    return frozenset([*critical, *high[:share], *routine[: max(0, size - share)]])


def _least(
    contract: Contract,
    gates: dict[str, Gate],
    selected: dict[str, frozenset[str]],
    roster: Roster,
    risk: RiskRepeats,
) -> dict[str, int]:
    least = {case: getattr(risk, severity) for case, severity in roster.severities.items()}
    for name, gate in gates.items():
        if gate.samples_needed > 1:
            ids = selected[name]
            if gate.checks:
                ids = both(ids, either(contract.checks[check].applies for check in gate.checks))
            for case in ids:
                least[case] = max(least.get(case, 1), gate.samples_needed)
    return least
