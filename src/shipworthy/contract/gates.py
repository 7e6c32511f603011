"""Validates a contract's gates, and adds the ones that it implies."""

from collections.abc import Collection, Iterator, Mapping
from itertools import starmap

from msgspec.structs import replace

from shipworthy.contract.checks import INLINE, INLINE_JUDGED
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.core.options import listed
from shipworthy.core.policy import Gate, Scale
from shipworthy.formats.paths import matcher

_FOR_METRICS = ("min", "max", "max_increase")
_FOR_PAIRS = ("min_win_rate", "max_losses")


def mistakes(
    gate: Gate, checks: Collection[str], roles: Collection[str], stages: Collection[str]
) -> Iterator[FieldError]:
    """What is wrong with a gate as it is written."""
    overriders = [] if gate.allows_no_override else listed(gate.override)
    for option, noun, names, known in (
        ("check", "check", gate.checks, checks),
        ("stages", "stage", listed(gate.stages), stages),
        ("approval", "role", listed(gate.approval), roles),
        ("override", "role", overriders, roles),
    ):
        if getattr(gate, option) == []:
            yield FieldError(option, "is empty. Name one, or remove the key")
        for name in names:
            if name not in known:
                yield FieldError(option, f"unknown {noun} `{name}`. {did_you_mean(name, known)}")
    if gate.approval:
        if gate.check or gate.metric or gate.where or gate.by or len(gate.rules) > 1:
            yield FieldError("approval", "measures nothing. Put the rest in a gate of its own")
    elif gate.when_changed:
        yield FieldError("when_changed", "belongs to an `approval` gate")
    elif gate.metric:
        yield from _metric_mistakes(gate)
    else:
        yield from _check_mistakes(gate)
    if gate.min is not None and gate.max is not None and gate.min > gate.max:
        yield FieldError("min", "is above `max`, so nothing could pass")


def _metric_mistakes(gate: Gate) -> Iterator[FieldError]:
    if gate.check:
        yield FieldError("metric", "a gate reads `check` or `metric`, not both")
    for rule in gate.rules:
        if rule not in _FOR_METRICS:
            yield FieldError(rule, "is for checks. A metric takes `min`, `max` or `max_increase`")
    if not gate.rules and gate.level != "informational":
        yield FieldError("", "give it `max`, `min` or `max_increase`, or `tier: informational`")
    if gate.max_increase is not None and gate.stat == "max":
        yield FieldError("stat", "one extreme cannot be tested against a baseline. Use `p99`")


def _check_mistakes(gate: Gate) -> Iterator[FieldError]:
    if gate.max_increase is not None:
        yield FieldError("max_increase", "is for metrics. A check takes `max_drop`")
    if gate.stat != "mean":
        yield FieldError("stat", "is for metrics. A check gate's value is a mean")
    if gate.max_losses is not None and gate.max_losses < 0:
        yield FieldError("max_losses", "cannot be negative")
    for rule in ("min", "max"):
        if not 0 <= (getattr(gate, rule) or 0) <= 1:
            yield FieldError(rule, "scores run from 0 to 1: write 90% as 0.9")


def require_scales(gate: Gate, scales: Mapping[str, Scale]) -> None:
    """Refuse rules that the gate's checks cannot answer."""
    counts = gate.min_pass_all or (gate.allows_no_failure and gate.level != "informational")
    for name in gate.checks:
        if scales[name] == "pairwise" and (counts or len(gate.checks) > 1):
            raise FieldError("check", f"read `{name}` alone, with `min_win_rate` or `max_losses`")
        if scales[name] == "graded" and counts:
            fix = "Give the check a `threshold`, or the gate a rule such as `min`"
            raise FieldError("check", f"`{name}` is graded, so it has no failures to count. {fix}")
    for rule in set(gate.rules) & set(_FOR_PAIRS):
        if [scales[name] for name in gate.checks] != ["pairwise"]:
            raise FieldError(rule, "needs one `pairwise` check without a `threshold`")


def with_implied(
    written: Mapping[str, Gate], checks: Collection[str], has_critical: bool
) -> dict[str, Gate]:
    """Adds a gate for each check if there are none, one for inline checks, and `critical`."""
    inline = [name for name in (INLINE, INLINE_JUDGED) if name in checks]
    gates = dict(written) or {name: Gate(check=name) for name in checks if name not in inline}
    if inline and not any(INLINE in gate.checks for gate in gates.values()):
        gates[_unused(INLINE, gates)] = Gate(check=INLINE)
    if has_critical and not any(starmap(_guards_critical, gates.items())):
        gates[_unused("critical", gates)] = Gate(where={"severity": "critical"})
    return {
        name: replace(gate, check=[c for c in gate.checks if c != INLINE] + inline)
        if INLINE in gate.checks
        else gate
        for name, gate in gates.items()
    }


def sweeps(gate: Gate) -> bool:
    return not (gate.check or gate.metric or gate.approval)


def swept_checks(gates: Mapping[str, Gate], scales: Mapping[str, Scale]) -> list[str]:
    """What a gate that names no check reads: inline checks, and pass/fail ones of hard gates."""
    # Under `max` alone a pass is the unwanted result, as with a rate of refusals.
    hard = [gate for gate in gates.values() if gate.level == "hard" and gate.rules != ["max"]]
    named = {name for gate in hard for name in gate.checks} | {INLINE, INLINE_JUDGED}
    return [n for n, scale in scales.items() if n in named and scale in ("pass_fail", "undeclared")]


def _guards_critical(name: str, gate: Gate) -> bool:
    """Whether it does all that the implied gate would, or is written in that gate's place."""
    where = gate.where or {}
    if not sweeps(gate) or gate.level == "informational" or where.keys() != {"severity"}:
        return False
    is_as_strict = gate.level == "hard" and gate.allows_no_failure and gate.stages is None
    return (is_as_strict or name == "critical") and matcher(where)({"severity": "critical"})


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name}-cases", taken) if name in taken else name
