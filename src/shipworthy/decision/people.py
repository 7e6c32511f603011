"""Whose word counts for what, and whether a record is verified or merely asserted."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from shipworthy.core.event import Event
from shipworthy.core.options import listed
from shipworthy.core.policy import Gate, Member
from shipworthy.core.signoff import MAINTAINERS
from shipworthy.core.standing import Standing

Roles = Mapping[str, Sequence[Member]]


class Word(NamedTuple):
    """What a record is worth: how it was established if it counts, and else why it does not."""

    counts: bool
    text: str


ASSERTED = Word(True, "asserted, not verified")


def overriders(gate: Gate | None, roles: Collection[str]) -> list[str]:
    """The roles that may override a gate or approve its review. With `never` there are none."""
    if gate and gate.override:
        return [] if gate.allows_no_override else listed(gate.override)
    return [gate.owner if gate and gate.owner and gate.owner in roles else MAINTAINERS]


def approvers(gate: Gate | None, roles: Collection[str]) -> list[str]:
    return [gate.approval] if gate and gate.approval else overriders(gate, roles)


def outsider(name: str, entitled: Sequence[str], roles: Roles) -> str | None:
    """Why a name is not one of those entitled. Where there are no roles, any name is."""
    if not entitled:
        return "the gate has `override: never`"
    if not roles or _named(name, entitled, roles):
        return None
    wanted = " or ".join(f"`{role}`" for role in entitled)
    members = dict.fromkeys(member.name for role in entitled for member in roles.get(role, ()))
    return f"{name} is not in {wanted} ({', '.join(members) or 'which has nobody; see `roles`'})"


def credentials(name: str, entitled: Sequence[str], roles: Roles) -> tuple[list[str], list[str]]:
    """A name's SSH keys and GitHub logins. Being bare in one role is no way round them."""
    for members in (_named(name, entitled, roles), _named(name, roles, roles)):
        keys = [member.ssh_key for member in members if member.ssh_key]
        logins = [member.github for member in members if member.github]
        if keys or logins:
            return keys, logins
    return [], []


class People:
    def __init__(self, roles: Roles, standing: Standing) -> None:
        self.roles, self.standing = roles, standing
        base = standing.base
        self._merged = {event.id for event in base.ledger.events} if base else None

    def is_new(self, event: Event) -> bool:
        """Whether the change under test added it."""
        return self._merged is not None and event.id not in self._merged

    def is_proven(self, event: Event, keys_or_logins: Sequence[str]) -> bool:
        return any((event.id, each) in self.standing.proofs for each in keys_or_logins)

    def word(self, event: Event, entitled: Sequence[str]) -> Word:
        if why := outsider(event.by, entitled, self.roles):
            return Word(False, why + " at the base" * bool(entitled and self.standing.base))
        return self.identity(event, entitled)

    def identity(self, event: Event, entitled: Sequence[str] = ()) -> Word:
        keys, logins = credentials(event.by, entitled, self.roles)
        if self.is_proven(event, keys or logins):
            return Word(True, f"verified by {'signature' if keys else 'review'}")
        if keys:
            return Word(False, f"it is not signed with the `ssh_key` of {event.by}")
        if not event.by.strip() or not event.reason.strip():
            return Word(False, "it lacks a name or a reason")
        if self.is_new(event) and logins:
            lack = self.standing.unreviewed or "there is none yet"
            need = f"an approving review of the latest commit by {logins[0]}, not as its author"
            return Word(False, f"this change adds it, so it needs {need}; {lack}")
        # It would count once merged, and merging nothing else puts no new candidate out.
        if not self.is_new(event) or (self.standing.base and self.standing.base.only_signoffs):
            return ASSERTED
        alone = "merge the record first, in a change of its own"
        fix = f"Give {event.by} an `ssh_key` or `github` in `roles`, or {alone}"
        return Word(False, f"this change adds it, and it is merely asserted. {fix}")


def _named(name: str, among: Collection[str], roles: Roles) -> list[Member]:
    return [member for role in among for member in roles.get(role, ()) if member.name == name]
