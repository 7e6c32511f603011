"""What git, signatures and reviews have to say. It is looked up before the decision."""

from msgspec import Struct

from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate, Member


class Base(Struct, kw_only=True):
    """The commit that a change starts from, and how the change differs from it."""

    commit: str
    ledger: Ledger
    roles: dict[str, list[Member]] | None = None
    """None if the base has no contract."""
    gates: dict[str, Gate] = {}
    changes: list[str] = []
    """Whatever is not provably stricter, in words that hold no content."""
    subject: str = ""
    """A hash of those changes in full."""
    cases: frozenset[str] | None = None
    """The base's unchanged cases. None if nothing was added that could dilute them."""
    untouched: frozenset[str] = frozenset()
    """The approval gates whose `when_changed` files are as in the base."""
    only_signoffs: bool = False
    """Whether the change adds or revokes sign-offs, and leaves all else as the base has it."""
    notes: list[str] = []


class Standing(Struct, kw_only=True, frozen=True):
    proofs: frozenset[tuple[str, str]] = frozenset()
    """An event's id with the SSH key that signed it, or the login whose review confirms it."""
    unreviewed: str = ""
    """Why no review could be read, if none could."""
    contents: dict[str, str] = {}
    """For each approval gate with `when_changed`, a hash of those files."""
    base: Base | None = None
