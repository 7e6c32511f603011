"""How a contract differs from its base. Whatever is not provably stricter is a change."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import asdict

from shipworthy.contract.compare_cases import added_cases, case_changes
from shipworthy.contract.compare_gates import gate_changes
from shipworthy.contract.contract import Contract
from shipworthy.contract.spec import RiskRepeats, Sampling, Stage
from shipworthy.core.encoding import to_text
from shipworthy.core.options import listed
from shipworthy.core.signoff import listing
from shipworthy.core.spend import Limits

_APART = ("target", "cases", "checks", "gates", "stages", "judges", "roles")
"""Each is compared in its own way. Any key that is in no list must stay as it is."""
_HARMLESS = ("tuning_set", *Sampling.__struct_fields__)
"""Sampling is compared stage by stage, where it takes effect."""
_PRODUCT = {
    "model": {"model", "system", "prompt", "params", "tools", "stream", "api_key"},
    "http": {"body", "headers"},
}
"""The target's options that are the product itself, which a change is free to alter."""
_BY_VALUE = ("cases", "gates", "stages", "watch", "limits", *Sampling.__struct_fields__)
"""Compared with variables filled in, so a new variable could hide a later weakening."""


class Change(NamedTuple):
    text: str
    """Public: it names keys, ids and bounds, never a prompt or a case's content."""
    detail: object = None
    """What it changed to. It is hashed, so that an approval holds for exactly this."""


def changes(base: Contract, head: Contract) -> list[Change]:
    parts = (_settings, _target, _roles, _stages, gate_changes, _checks, _judges, case_changes)
    return [Change(*change) for part in parts for change in part(base, head)]


def additions(base: Contract, head: Contract) -> list[Change]:
    """New cases need no approval. But an approved change lets them count, so it must show them."""
    ids = added_cases(base, head)
    text = f"Cases added, which count in full once this is approved: {listing(ids)}."
    return [Change(text, [head.cases.by_id[case] for case in ids])] if ids else []


def differing(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return [key for key in before | after if before.get(key) != after.get(key)]


def _settings(base: Contract, head: Contract) -> Iterator[Change]:
    before, after = base.document.data, head.document.data
    for key in differing(before, after):
        is_stricter = key in _STRICTER and _STRICTER[key](base, head)
        if key not in (*_APART, *_HARMLESS) and not is_stricter:
            numbers = all(isinstance(side.get(key, 0), int | float) for side in (before, after))
            values = f"{before.get(key, 'the default')} → {after.get(key, 'the default')}"
            yield Change(f"`{key}`: {values}." if numbers else f"`{key}` changed.", after.get(key))
        if key in _BY_VALUE and _variables(after.get(key)) - _variables(before.get(key)):
            yield Change(f"`{key}` depends on the environment in a new way.", after[key])


def _variables(value: object) -> set[str]:
    return set(re.findall(r"\$\{[^{}]*\}", to_text(value)))


def _watches_more(base: Contract, head: Contract) -> bool:
    before = listed(base.spec.watch)
    return bool(before) and set(before).issubset(listed(head.spec.watch))


def _keeps_versions(base: Contract, head: Contract) -> bool:
    """A new value is a new candidate. One that is dropped or frozen hides the next."""
    before, after = (side.document.data.get("versions") or {} for side in (base, head))
    return all(
        key in after and _variables(v) <= _variables(after[key]) for key, v in before.items()
    )


def _caps_no_lower(base: Contract, head: Contract) -> bool:
    before, after = (asdict(side.spec.limits or Limits()) for side in (base, head))
    return all(
        cap is None or (before[key] is not None and cap >= before[key])
        for key, cap in after.items()
    )


def _times_nothing(base: Contract, head: Contract) -> bool:
    return not any(gate.is_timed for gate in base.spec.gates.values())


_STRICTER: dict[str, Callable[[Contract, Contract], bool]] = {
    "watch": _watches_more,
    "versions": _keeps_versions,
    "limits": _caps_no_lower,
    "concurrency": _times_nothing,
}


def _target(base: Contract, head: Contract) -> Iterator[Change]:
    before, after = _section(base, "target"), _section(head, "target")
    kinds = before.keys() & after.keys() & _PRODUCT.keys()
    free = {"version"}.union(*(_PRODUCT[kind] for kind in kinds))
    if keys := [key for key in differing(before, after) if key not in free]:
        yield Change(f"The target's {_keys(keys)} changed.", [after.get(key) for key in keys])
    if read := sorted(head.target.reads() - base.target.reads() - {"input", "context"}):
        yield Change(f"The target now sees the cases' {_keys(read)}.", read)


def _roles(base: Contract, head: Contract) -> Iterator[Change]:
    before, after = base.spec.members, head.spec.members
    for role in differing(before, after):
        then, now = ({m.name: m for m in side.get(role, ())} for side in (before, after))
        what = [
            f"{name} {'added' if name not in then else 'altered' if name in now else 'removed'}"
            for name in differing(then, now)
        ]
        yield Change(f"Role `{role}`: {', '.join(what) or 'changed'}.", after.get(role))


def _stages(base: Contract, head: Contract) -> Iterator[Change]:
    for key in _laxer(base.stage(None), head.stage(None)):
        yield Change(f"`{key}` changed.", getattr(head.spec, key))
    for name in base.spec.stages:
        if name not in head.spec.stages:
            yield Change(f"Stage `{name}` is removed.")
        elif keys := list(_laxer(base.stage(name), stage := head.stage(name))):
            yield Change(f"Stage `{name}`: {_keys(keys)} changed.", stage)
    for name in head.spec.stages:
        if name not in base.spec.stages:
            yield from _new_stage(base, head, name)


def _new_stage(base: Contract, head: Contract, name: str) -> Iterator[Change]:
    """A job that asks for a stage which the contract lacks runs every gate on every case."""
    stage = head.stage(name)
    laxer = _laxer(base.stage(None), stage)
    # No merge or release rests on the scheduled run, which tries one candidate night after night.
    if keys := [key for key in laxer if (name, key) != ("nightly", "attempts")]:
        yield Change(f"Stage `{name}` is new, and sets {_keys(keys)}.", stage)
    on_cases = {key for key, each in base.spec.stages.items() if each.traffic is None}
    skipping = {
        key for key, g in head.spec.gates.items() if g.stages and name not in listed(g.stages)
    }
    left_out = [
        key
        for key, gate in base.spec.gates.items()
        if key in skipping and (not gate.stages or on_cases.intersection(listed(gate.stages)))
    ]
    if left_out and stage.traffic is None:
        yield Change(f"Stage `{name}` is new, and leaves out {_keys(left_out)}.", left_out)


def _laxer(before: Stage, after: Stage) -> Iterator[str]:
    risks = (asdict(stage.repeats_for or RiskRepeats()).values() for stage in (before, after))
    sampled = before.judged_sample
    stricter = {
        "repeats": (after.repeats or 1) >= (before.repeats or 1),
        "repeats_for": all(then <= now for then, now in zip(*risks, strict=True)),
        "attempts": after.attempts == "sticky" or before.attempts == "independent",
        "cache": after.cache is False,
        "judged_sample": bool(sampled and (after.judged_sample or sampled) >= sampled),
    }
    return (key for key in differing(asdict(before), asdict(after)) if not stricter.get(key))


def _checks(base: Contract, head: Contract) -> Iterator[Change]:
    written = _section(head, "checks")
    for name, before in _section(base, "checks").items():
        if name not in written:
            yield Change(f"Check `{name}` is removed.")
            continue
        keys, makings = differing(before, written[name]), _makings(head, name)
        if keys and not (keys == ["threshold"] and _raises_threshold(base, head, name)):
            yield Change(f"Check `{name}`: {_keys(keys)} changed.", (written[name], makings))
        elif makings != _makings(base, name):
            yield Change(f"Check `{name}`: its code, files, tools or judge changed.", makings)


def _makings(contract: Contract, name: str) -> object:
    """What a check's version holds besides its options."""
    bound = contract.checks.get(name)
    return bound and (bound.first.identity(), bound.setting.folder.digests())


def _raises_threshold(base: Contract, head: Contract, name: str) -> bool:
    if _variables(_section(head, "checks")[name].get("threshold")):
        return False
    if not all(name in side.checks and side.checks[name].shared for side in (base, head)):
        return False
    check, readers = base.checks[name].first, (g for g in base.gates.values() if name in g.checks)
    before, after = check.cutoff(), head.checks[name].first.cutoff()
    fewer_passes_harm = all(gate.max is None and not gate.needs_baseline for gate in readers)
    return bool(before and after and after >= before and fewer_passes_harm and not check.negate)


def _judges(base: Contract, head: Contract) -> Iterator[Change]:
    after = _section(head, "judges")
    for name, before in _section(base, "judges").items():
        if keys := differing(before, after.get(name, {})):
            yield Change(f"Judge `{name}`: {_keys(keys)} changed.", after.get(name))


def _section(contract: Contract, key: str) -> dict[str, Any]:
    return contract.document.data.get(key) or {}


def _keys(keys: list[str]) -> str:
    return ", ".join(f"`{key}`" for key in keys)
