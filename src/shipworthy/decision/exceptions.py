"""Overrides and approvals: which of them count, and what they answer for."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from shipworthy.core.finding import Finding, Status
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate
from shipworthy.core.signoff import OBSERVED, Approval, Override, lapsed, listing, moment
from shipworthy.decision.breach import MEASURED, beyond
from shipworthy.decision.outcomes import outcomes, with_concerns
from shipworthy.decision.people import People, Word, outsider, overriders

REFUSALS_SHOWN = 3


class _Waiver(NamedTuple):
    event: Override | Approval
    word: Word
    waives: set[Status]
    cases: list[str]
    unscored: list[str]
    limit: float | None


class Exceptions:
    """The sign-offs of one ledger, held against one candidate at one time."""

    def __init__(
        self,
        ledger: Ledger,
        people: People,
        protected: dict[str, Gate],
        fingerprint: str,
        now: datetime,
    ) -> None:
        """`protected` holds the base's gates, while a change to them is not approved."""
        self.overrides, self.approvals = ledger.live(Override), ledger.live(Approval)
        self.people, self.protected = people, protected
        self.fingerprint, self.now = fingerprint, now

    def applied(self, finding: Finding, gate: Gate | None) -> Finding:
        if not finding.concerns or "error" in finding.concerns:
            return finding
        if gate and gate.approval:
            finding = self._signed_off(finding, gate.approval)
            if not finding.concerns:
                return finding
        found = [*self._overrides(finding, gate), *self._approvals(finding, gate)]
        if not found:
            return finding
        valid = [waiver for waiver in found if waiver.word.counts]
        if finding.unscored and any(
            concern in MEASURED and not _uncovered(finding, concern, valid)
            for concern in finding.concerns
        ):
            # They could not change a failing status, but they may hide further failures.
            finding = with_concerns(finding, ["unscored"])
        gaps = {concern: _uncovered(finding, concern, valid) for concern in finding.concerns}
        waived = [concern for concern, gap in gaps.items() if not gap]
        used = [waiver for waiver in valid if waiver.waives.intersection(waived)]
        notes = [_honoured(waiver) for waiver in used]
        led = outcomes(finding, gate)
        if any(gap and (c != "no_baseline" or led[c] == "review") for c, gap in gaps.items()):
            unused = [waiver for waiver in found if waiver not in used]
            notes += [_refused(waiver, gaps) for waiver in unused[-REFUSALS_SHOWN:]]
        overridden = any(isinstance(waiver.event, Override) for waiver in used)
        return replace(finding, waived=waived, overridden=overridden, notes=finding.notes + notes)

    def _signed_off(self, finding: Finding, role: str) -> Finding:
        refusals = []
        for event in self.approvals:
            subjects = [row.subject for row in event.rows if row.gate == finding.name]
            if finding.subject in subjects:
                if (word := self.people.word(event, [role])).counts:
                    return replace(finding, status="pass", concerns=[], notes=[said(event, word)])
                refusals.append(not_counted(event, word.text))
        return replace(finding, notes=finding.notes + refusals[-REFUSALS_SHOWN:])

    def _overrides(self, finding: Finding, gate: Gate | None) -> Iterator[_Waiver]:
        for event in self.overrides if gate else ():
            if (event.gate, event.segment) != (finding.name, finding.segment):
                continue
            why = lapsed(event.at, event.expires, self.now)
            if event.fingerprint != self.fingerprint:
                if why:
                    continue
                why = f"it is for candidate {event.fingerprint[:8]}, not {self.fingerprint[:8]}"
            elif not event.follow_up.strip():
                why = "nobody follows it up"
            word = Word(False, why) if why else self._word(event, finding.name, gate)
            if event.waives == ["unscored"]:
                yield _Waiver(event, word, {"unscored"}, [], event.cases, None)
            else:
                waives = _implied(event.waives).intersection(OBSERVED)
                yield _Waiver(event, word, waives, event.cases, [], event.limit)

    def _approvals(self, finding: Finding, gate: Gate | None) -> Iterator[_Waiver]:
        if gate and gate.approval:
            return
        # Unscored samples beside a failure become a concern only once that is answered for.
        led = outcomes(with_concerns(finding, ["unscored"]), gate)
        for event in self.approvals:
            for row in event.rows if event.fingerprint == self.fingerprint else ():
                if (row.gate, row.segment) != (finding.name, finding.segment):
                    continue
                word = self._word(event, finding.name, gate)
                if row.subject != finding.subject:
                    word = Word(False, "the gate, a check or the baseline has changed since")
                waives = {each for each in _implied(row.waives) if led.get(each) == "review"}
                yield _Waiver(event, word, waives, row.cases, row.unscored, row.limit)

    def _word(self, event: Override | Approval, name: str, gate: Gate | None) -> Word:
        roles = self.people.roles
        before = self.protected.get(name, gate)
        if before is not gate and (why := outsider(event.by, overriders(before, roles), roles)):
            return Word(False, f"{why} at the base")
        return self.people.word(event, overriders(gate, roles))


def said(event: Approval, word: Word) -> str:
    return f'Approved by {event.by} ({word.text}) as {event.id[:8]}: "{event.reason}"'


def not_counted(event: Override | Approval, why: str) -> str:
    return f"{event.label} by {event.by} does not count: {why}."


def _implied(waives: Sequence[Status]) -> set[Status]:
    """Whoever accepts a failure accepts the doubt of one, which is what a re-run turns it into."""
    return {*waives, "inconclusive"} if "fail" in waives else set(waives)


def _uncovered(finding: Finding, concern: Status, valid: list[_Waiver]) -> str | None:
    """Why the waivers, taken together, do not answer for a concern."""
    waivers = [waiver for waiver in valid if concern in waiver.waives]
    if not waivers:
        return f"it does not cover the status `{concern}`"
    if concern in MEASURED:
        cases = {case for waiver in waivers for case in waiver.cases}
        return beyond(finding, cases, [w.limit for w in waivers if w.limit is not None])
    if concern == "unscored":
        named = {case for waiver in waivers for case in waiver.unscored}
        if not finding.unscored_cases:
            return "this run has no evidence for the gate at all"
        if others := [case for case in finding.unscored_cases if case not in named]:
            return f"it does not name the unscored {listing(others)}"
    return None


def _honoured(waiver: _Waiver) -> str:
    if isinstance(event := waiver.event, Approval):
        return said(event, waiver.word)
    what = "Missing evidence waived" if waiver.unscored else "Overridden"
    return (
        f"{what} by {event.by} ({waiver.word.text}) until {moment(event.expires)} "
        f'as {event.id[:8]}: "{event.reason}" Follow-up: {event.follow_up}.'
    )


def _refused(waiver: _Waiver, gaps: dict[Status, str | None]) -> str:
    if not waiver.word.counts:
        return not_counted(waiver.event, waiver.word.text)
    own = [gap for concern, gap in gaps.items() if gap and concern in waiver.waives]
    return not_counted(waiver.event, own[0] if own else next(filter(None, gaps.values())))
