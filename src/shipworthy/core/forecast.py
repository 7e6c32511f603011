"""What a run would do, before it does it."""

from msgspec import Struct

from shipworthy.core.spend import Limits


class Calls(Struct):
    purpose: str
    """`application`, or a check's name."""
    target: str
    fewest: int
    most: int
    usd_each: float | None
    basis: str | None
    """Where that price comes from."""


class Forecast(Struct, kw_only=True):
    format: int = 1
    name: str
    stage: str | None
    cases: int
    samples: tuple[int, int]
    """With an early pass after the first round, and without one."""
    gates: list[str]
    checks: dict[str, int]
    """The number of cases that each check scores."""
    calls: list[Calls]
    limits: Limits | None
