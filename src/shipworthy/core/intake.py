"""What may be printed about the inbox: ids, signals and counts."""

from msgspec import Struct


class Imported(Struct, kw_only=True):
    format: int = 1
    added: int = 0
    updated: int = 0
    """Items that were there already and have gained a signal."""
    known: int = 0
    without_input: int = 0
    signals: dict[str, int] = {}
    name_models: list[str] = []
    """The spaCy models that looked for people's names."""


class Group(Struct):
    """Items that ask nearly the same, the one with the strongest signals first."""

    id: str
    weight: int
    signals: list[str]
    similar: list[str]


class Queue(Struct, kw_only=True):
    format: int = 1
    groups: list[Group]
    promoted: int


class Promoted(Struct, kw_only=True):
    format: int = 1
    case: str
    file: str
    gates: list[str]
