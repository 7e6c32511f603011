"""Whether a gate asks at least what it asked in the base."""

from collections.abc import Iterator
from typing import Any, get_args

from msgspec.structs import asdict

from shipworthy.contract.cases import both, either
from shipworthy.contract.contract import Contract
from shipworthy.core.options import Percent, listed
from shipworthy.core.policy import RULES, Gate, PassAll, Tier

_FLOORS = ("min", "min_per_case", "min_win_rate")
_CEILINGS = ("max", "max_drop", "max_increase", "max_losses")
_IMPLIED_BY_NO_FAILURE = ("min", "min_per_case", "min_pass_all", "max_drop")
_UNSCORED = {"hard": "block", "review": "review", "advisory": "warn", "informational": "warn"}


def gate_changes(base: Contract, head: Contract) -> Iterator[tuple[str, object]]:
    now = head.spec.gates | head.gates  # a gate on production traffic is only in the first
    for name, before in (base.spec.gates | base.gates).items():
        if (after := now.get(name)) is None:
            yield f"Gate `{name}` is removed.", None
            continue
        if before.allows_no_failure and not after.allows_no_failure:
            rules = ", ".join(f"`{rule}` {_shown(getattr(after, rule))}" for rule in after.rules)
            yield f"Gate `{name}` allowed no failure, and now has {rules or 'a metric'}.", after
        then = asdict(before)
        for key, value in asdict(after).items():
            if value != then[key] and not _is_stricter(key, name, before, after, base, head):
                # A `where` may quote the cases.
                values = "changed" if key == "where" else f"{_shown(then[key])} → {_shown(value)}"
                yield f"Gate `{name}`: `{key}` {values}.", value


def judges_each_case(gate: Gate) -> bool:
    """Whether further cases can only add failures, and never outweigh one."""
    if gate.metric:
        return gate.stat == "max" and gate.rules == ["max"]
    return {"min_per_case", "max_losses"}.issuperset(gate.rules)


def _is_stricter(
    key: str, name: str, before: Gate, after: Gate, base: Contract, head: Contract
) -> bool:
    then, now = getattr(before, key), getattr(after, key)
    # Asking for more than the evidence holds would turn a failure into forgiven missing evidence.
    asks_more = key in ("repeats", "min_pass_all") or (key in RULES and after.allows_no_failure)
    if asks_more and after.on_unscored in ("warn", "review"):
        return False
    if key in _IMPLIED_BY_NO_FAILURE and after.allows_no_failure:
        return after.level != "informational" and after.samples_needed >= before.samples_needed
    if key in (*_FLOORS, *_CEILINGS, "min_pass_all") and (then is None or now is None):
        return then is None
    if key in _FLOORS:
        return bool(now >= then)
    if key in _CEILINGS:
        return "calibrated" not in (then, now) and now <= then
    match key:
        case "description":
            return True
        case "min_pass_all":
            return bool(now.k >= then.k and now.rate >= then.rate)
        case "repeats":
            return after.samples_needed >= before.samples_needed
        case "tier":
            return _rank(after.level) <= _rank(before.level)
        case "broken_cases":
            return _rank(now) <= _rank(then)
        case "on_unscored":
            led = [gate.on_unscored or _UNSCORED[gate.level] for gate in (before, after)]
            return led == sorted(led, key=("warn", "review", "block").index)
        case "stages" if now is None:  # only a gate that names a traffic stage applies in it
            return all(base.spec.stages[stage].traffic is None for stage in listed(then))
        case "stages" | "when_changed":
            return now is None or (bool(then) and set(listed(then)) <= set(listed(now)))
        case "override":
            return after.allows_no_override or bool(now and set(listed(now)) <= set(listed(then)))
        case "owner":
            return bool(after.override) or {then, now}.isdisjoint(base.spec.roles | head.spec.roles)
        case "where":
            return now is None and judges_each_case(before)
        case "by":
            return then is None and _splits_soundly(name, after, head)
        case "check":
            return _reads_more(name, before, after, head)
    return False


def _splits_soundly(name: str, gate: Gate, head: Contract) -> bool:
    """A bound that holds in each part of a partition holds for the whole."""
    if name not in head.gates or gate.stat != "mean":
        return False
    ids = head.selected[name]
    is_partition = sum(map(len, head.cases.segments(ids, gate.by).values())) == len(ids)
    return is_partition and {"min", "max", "min_per_case", "min_pass_all"}.issuperset(gate.rules)


def _reads_more(name: str, before: Gate, after: Gate, head: Contract) -> bool:
    """A further check can only lower a sample's score, unless it brings cases of its own."""
    old, new = set(before.checks), set(after.checks)
    if old == new:
        return True
    if not old < new or before.max is not None or before.needs_baseline or name not in head.gates:
        return False
    then, now = (
        both(head.selected[name], either(head.checks[check].applies for check in checks))
        for checks in (old, new)
    )
    return judges_each_case(before) or then == now


def _rank(tier: Tier) -> int:
    return get_args(Tier).index(tier)


def _shown(value: Any) -> str:
    match value:
        case None:
            return "unset"
        case Percent():
            return f"{value * 100:g}%"
        case float():
            return f"{value:.9g}"
        case PassAll():
            return f"{value.rate:g} at k = {value.k}"
        case list():
            return ", ".join(value)
    return str(value)
