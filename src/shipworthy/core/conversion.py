"""What became of another tool's suite: places, reasons and ids, never its text."""

from msgspec import Struct


class Loss(Struct):
    reason: str
    places: list[str]


class Conversion(Struct, kw_only=True):
    format: int = 1
    files: list[str]
    """The contract first."""
    cases: int
    incomplete: list[str]
    """The cases that test less, or something else, than their originals."""
    judged: bool
    losses: list[Loss]
