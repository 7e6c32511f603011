"""What `lint` finds out about a contract and its cases: ids, names and counts only."""

from msgspec import Struct


class Leak(Struct):
    file: str
    kind: str
    """`watched` or `tuning_set`."""
    cases: list[str]


class Health(Struct, kw_only=True):
    format: int = 1
    contract: str
    cases: int
    checks: int
    gates: int
    composition: dict[str, dict[str, int]]
    """For `source`, `severity`, `tags` and each gate's `by`: the cases with each value."""
    synthetic: int
    near_duplicates: list[list[str]]
    leaks: list[Leak]
    notes: list[str]
