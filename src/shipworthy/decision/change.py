"""A change cannot grade itself: until its weakenings are approved, the base has the say."""

import shlex
from datetime import datetime

from msgspec.structs import replace

from shipworthy.core.baseline import Baseline, Quarantine
from shipworthy.core.event import Event
from shipworthy.core.finding import Finding
from shipworthy.core.ledger import Ledger, Revocation
from shipworthy.core.policy import Gate, Policy
from shipworthy.core.signoff import CHANGE, LONGEST, MAINTAINERS, Approval, Override, lapsed
from shipworthy.core.standing import Base, Standing
from shipworthy.decision.exceptions import REFUSALS_SHOWN, not_counted, said
from shipworthy.decision.outcomes import own_finding, with_concerns
from shipworthy.decision.people import ASSERTED, People, Word, credentials

_PROTECT = (
    "To protect the contract, name who must approve such changes: "
    "`roles: {maintainers: [{name: NAME, github: LOGIN}]}`, or with `ssh_key`."
)


def weakens(event: Event, ledger: Ledger) -> bool:
    """Whether adding an event changes the yardstick. Sign-offs answer for themselves."""
    if isinstance(event, Revocation):
        undone = (each for each in ledger.events if each.id == event.revokes)
        return not any(isinstance(each, Override | Approval | Quarantine) for each in undone)
    if isinstance(event, Quarantine):
        return event in ledger.live(Quarantine)
    return not isinstance(event, Override | Approval)


class Footing:
    """The ledger, roles and gates that a decision rests on. Without a base they are the given."""

    def __init__(
        self, policy: Policy, ledger: Ledger, standing: Standing, fingerprint: str, now: datetime
    ) -> None:
        self.ledger, self.people = ledger, People(policy.roles, standing)
        self.protected: dict[str, Gate] = {}
        self.cases: frozenset[str] | None = None
        """The cases on which bounds must also hold alone."""
        self._policy, self._fingerprint, self._now = policy, fingerprint, now
        self._held_back: list[Baseline] = []
        self._refusals: list[str] = []
        self._approval: tuple[Approval, Word] | None = None
        if (base := standing.base) is None or base.roles is None:
            return
        self.people = People(base.roles, standing)
        self._approval = self._approval_of(base) if base.changes else None
        if self._approval:
            self.people = People(policy.roles | base.roles, standing)
            return
        new = [e for e in ledger.events if self.people.is_new(e) and not weakens(e, ledger)]
        self.ledger = Ledger([*base.ledger.events, *new], ledger.problems)
        self.protected, self.cases = base.gates, base.cases
        self._held_back = list(filter(self.people.is_new, ledger.baselines))

    def findings(self) -> list[Finding]:
        base = self.people.standing.base
        return list(filter(None, [self._change(base), self._unverified()])) if base else []

    def excused(self, finding: Finding, gate: Gate | None) -> Finding:
        """A change that only adds sign-offs brings no candidate of its own to approve."""
        base = self.people.standing.base
        if not (base and base.only_signoffs and gate and gate.approval and finding.concerns):
            return finding
        note = "This change only adds sign-offs, so it need not wait for that. A release must."
        tier = finding.tier if finding.tier == "informational" else "advisory"
        return replace(finding, tier=tier, notes=[*finding.notes, note])

    def awaiting_baseline(self, finding: Finding) -> Finding:
        """Recording yet another baseline would not help the change that brings one."""
        if not self._held_back or finding.status not in ("no_baseline", "incomparable"):
            return finding
        approve = shlex.join(["shipworthy", "approve", "--gate", CHANGE, *self._policy.locator])
        step = f"The baseline that this change adds counts once the change is approved: {approve}"
        return replace(finding, next_step=f"{step} --by NAME --reason TEXT")

    def _approval_of(self, base: Base) -> tuple[Approval, Word] | None:
        for event in self.ledger.live(Approval):
            if any((row.gate, row.subject) == (CHANGE, base.subject) for row in event.rows):
                if (word := self._word(event, base)).counts:
                    return event, word
                self._refusals.append(not_counted(event, word.text))
            elif self.people.is_new(event) and any(row.gate == CHANGE for row in event.rows):
                self._refusals.append(not_counted(event, "it is for another diff"))
        return None

    def _word(self, event: Approval, base: Base) -> Word:
        if why := lapsed(event.at, event.at + LONGEST, self._now):
            return Word(False, why)
        # Or a change that was approved once, and undone since, could be made again unseen.
        if not self.people.is_new(event) and event.fingerprint != self._fingerprint:
            return Word(False, "it was merged earlier, for another candidate. Approve again")
        if _is_protected(base):
            return self.people.word(event, [MAINTAINERS])
        if any(credentials(event.by, (), self.people.roles)):
            return self.people.identity(event)
        return ASSERTED

    def _change(self, base: Base) -> Finding | None:
        finding = own_finding(CHANGE, "advisory", "pass")
        if base.roles is None:
            note = f"The base, {base.commit[:8]}, has no contract, so nothing guards this one yet."
            guarded = self._policy.roles.get(MAINTAINERS)
            step = "Its `maintainers` will protect it once it is merged." if guarded else _PROTECT
            return with_concerns(replace(finding, notes=[note], next_step=step), ["fail"])
        if not base.changes:
            return None
        heading = f"Against the base, {base.commit[:8]}, this is not provably stricter:"
        finding = replace(finding, subject=base.subject, notes=[heading, *base.changes])
        if _is_protected(base):
            finding.tier, finding.owner = "review", MAINTAINERS
        if self._approval:
            finding.notes.append(said(*self._approval))
            return finding
        finding.notes += self._refusals[-REFUSALS_SHOWN:]
        finding.notes.append(
            "Until this is approved, the base's ledger and cases also apply. "
            "A check or case that it removes was not run."
        )
        finding.next_step = None if _is_protected(base) else _PROTECT
        return with_concerns(finding, ["fail"])

    def _unverified(self) -> Finding | None:
        """Merged records are trusted, so one that needs a review may not be merged without it."""
        notes, awaited = [], False
        approval = self._approval and self._approval[0]
        for event in filter(self.people.is_new, self.ledger.signoffs):
            if event is approval or (isinstance(event, Override) and event.expires <= self._now):
                continue
            keys, logins = credentials(event.by, (), self._policy.roles | dict(self.people.roles))
            name = f"{event.label} by {event.by}"
            if self.people.is_proven(event, keys or logins):
                continue
            if logins:
                awaited = True
                notes.append(f"{name} awaits an approving review of the latest commit.")
            elif not keys:
                notes.append(f"{name} is merely asserted. It will count once it is merged.")
        if not notes:
            return None
        finding = own_finding("sign-offs", "advisory", "fail", *notes)
        finding.next_step = "Merge it only if that person stands behind it."
        if awaited:
            finding.tier = "review"
            finding.next_step = "Get the review and run again, or take the record out."
        return finding


def _is_protected(base: Base) -> bool:
    return bool(base.roles and base.roles.get(MAINTAINERS))
