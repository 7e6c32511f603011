"""Looks up what the pure decision cannot: the base, signatures, reviews and approved files."""

from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from shipworthy.contract.contract import Contract
from shipworthy.core.baseline import Baseline
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError, InputError, Problem
from shipworthy.core.ledger import Ledger
from shipworthy.core.options import listed
from shipworthy.core.policy import Policy
from shipworthy.core.signoff import Override, approval_subject, listing
from shipworthy.core.standing import Base, Standing
from shipworthy.decision.change import Footing
from shipworthy.hosts import ci
from shipworthy.hosts.worktree import committed_state, snapshot
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.candidate import candidate_of
from shipworthy.workflows.prices import repriced


class Records(NamedTuple):
    """A contract's ledger and its base, both read before any of the change's code runs."""

    ledger: Ledger
    base: Base | None = None

    @property
    def settled(self) -> frozenset[str] | None:
        return self.base.cases if self.base else None


def records_of(contract: Contract, stage: str | None, ref: str | None) -> Records:
    """Without `ref`, the base is that of the pull request being checked, if there is one."""
    if ref is not None and not ref.strip():
        raise InputError("--base is empty. Name a branch or commit, or leave it out.")
    ledger, job = read_ledger(Home(contract.root)), ci.current()
    if (ref := ref or (job.base if job else None)) is None:
        return Records(_own(ledger, contract))
    from shipworthy.workflows.base import read_base, with_losses

    base = read_base(contract, stage, ledger, ref)
    ledger = guarded(with_losses(ledger, base), contract)
    return Records(ledger, replace(base, ledger=_own(base.ledger, contract)))


def guarded(ledger: Ledger, contract: Contract) -> Ledger:
    """The ledger for a decision that protects a branch or a deploy. Evidence in git blocks it."""
    if planted := committed_state(contract.root):
        fix = "Only the ledger belongs in git: remove them with `git rm -r --cached`."
        problem = f"Runs or caches are committed: {listing(planted, 3)}. {fix}"
        ledger = replace(ledger, problems=[*ledger.problems, problem])
    return _own(ledger, contract)


def _own(ledger: Ledger, contract: Contract) -> Ledger:
    """The baseline of another contract in the same folder says nothing of this one's target."""
    others = {baseline.contract_file for baseline in ledger.baselines} - {contract.path.name}
    if any((contract.root / name).is_file() for name in others):
        return replace(ledger, events=[e for e in ledger.events if not isinstance(e, Baseline)])
    return repriced(ledger, contract)


def ledger_in_force(contract: Contract, policy: Policy, records: Records) -> Ledger:
    """The ledger that will decide, for a run to draw its samples against."""
    _contents(contract, policy)  # a mistake in `when_changed` must not cost a whole run
    if records.base is None or not records.base.changes:
        return records.ledger
    fingerprint = candidate_of(contract).fingerprint
    standing = standing_of(contract, policy, records, fingerprint)
    return Footing(policy, records.ledger, standing, fingerprint, datetime.now(UTC)).ledger


def standing_of(contract: Contract, policy: Policy, records: Records, fingerprint: str) -> Standing:
    contents = _contents(contract, policy)
    base, proofs, unreviewed = records.base, set[tuple[str, str]](), ""
    merged = {event.id for event in base.ledger.events} if base else None
    lasting = {approval_subject(policy.gates[g].approval, files) for g, files in contents.items()}
    roles = [*policy.roles.values(), *(base.roles.values() if base and base.roles else ())]
    awaited = set()
    for event in records.ledger.signoffs:
        is_new = merged is not None and event.id not in merged
        rows = () if isinstance(event, Override) else event.rows
        # A long ledger must not cost a process for each of its signatures.
        if is_new or event.fingerprint == fingerprint or any(r.subject in lasting for r in rows):
            members = [member for role in roles for member in role if member.name == event.by]
            keys = {member.ssh_key for member in members if member.ssh_key}
            if event.signature and keys:
                from shipworthy.hosts.signatures import is_signed

                proofs |= {(event.id, k) for k in keys if is_signed(event.id, event.signature, k)}
            logins = [m.github for m in members if m.github and not m.ssh_key]
            awaited |= {(event.id, login) for login in logins if is_new}
    if awaited:
        from shipworthy.hosts.reviews import current_reviews

        approvers, unreviewed = current_reviews()
        proofs |= {(event, login) for event, login in awaited if login.lower() in approvers}
    return Standing(proofs=frozenset(proofs), unreviewed=unreviewed, contents=contents, base=base)


def _contents(contract: Contract, policy: Policy) -> dict[str, str]:
    return {
        name: _content(contract, name, listed(gate.when_changed))
        for name, gate in policy.gates.items()
        if gate.when_changed
    }


def _content(contract: Contract, gate: str, patterns: list[str]) -> str:
    try:
        if files := snapshot(contract.root, patterns).files:
            return digest(files)
        raise FieldError("", "its files are all empty or ignored, so no change would be seen")
    except FieldError as error:
        line = contract.document.line(("gates", gate, "when_changed"))
        problem = Problem(f"gates.{gate}.when_changed: {error}", contract.path.name, line)
        raise InputError(problem) from None
