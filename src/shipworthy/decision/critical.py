"""A mean may not hide a critical case. The `critical` gate sees to that where a 0 is a failure;
on any other check, the bounds of its hard gates hold for each sample of a critical case."""

from itertools import chain

from shipworthy.core.policy import Gate, Policy
from shipworthy.decision.readings import Grid


def held_checks(gate: Gate, policy: Policy, grid: Grid) -> list[str]:
    """Those of a gate's checks on which `critical` could not tell a failure."""
    return [name for name in gate.checks if _is_held(name, gate, policy, grid)]


def lacks_a_bound(check: str, gate: Gate, policy: Policy) -> bool:
    """Whether no hard gate says what score is too low for a single case."""
    readers = (each for each in policy.gates.values() if check in each.checks)
    return gate.max_drop is not None and not any(each.bounds_cases for each in readers)


def _is_held(check: str, gate: Gate, policy: Policy, grid: Grid) -> bool:
    scale = policy.checks[check].scale
    if scale == "pairwise":
        return False
    if scale == "graded" or (gate.max is not None and not gate.min):
        return True
    if scale == "pass_fail":
        return False
    scores = chain.from_iterable(grid.checks([check], "streak").high.values())
    return not {0, 1}.issuperset(scores)
