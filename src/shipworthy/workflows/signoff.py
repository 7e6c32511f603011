"""`override`, `approve` and `revoke`. The decision checks all of it again; this only helps."""

import math
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from shipworthy.contract.load import load_contract
from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.core.finding import Decision, Finding, Status
from shipworthy.core.ledger import Revocation
from shipworthy.core.policy import Policy
from shipworthy.core.signoff import (
    CHANGE,
    MAINTAINERS,
    OBSERVED,
    Approval,
    Override,
    Reviewed,
    lifetime,
)
from shipworthy.decision.breach import beyond, observed, with_room
from shipworthy.decision.outcomes import outcomes
from shipworthy.decision.people import Roles, approvers, outsider, overriders
from shipworthy.report.public.signoff import Receipt
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.signer import Signer


def override(
    signer: Signer,
    decision: Decision,
    gate: str,
    *,
    expires: str,
    segment: str | None = None,
    cases: Sequence[str] = (),
    limit: float | None = None,
    missing: bool = False,
    follow_up: str | None = None,
) -> Receipt:
    """One event for each of the gate's rows that needs it."""
    until, (policy, known) = signer.now + lifetime(expires), signer.policy(decision)
    if gate == CHANGE and gate not in policy.gates:
        raise InputError(f"`{CHANGE}` is not overridden, but reviewed: use `shipworthy approve`.")
    if gate not in policy.gates:
        raise InputError(f"There is no gate `{gate}`. {did_you_mean(gate, policy.gates)}")
    entitled = overriders(policy.gates[gate], policy.roles)
    if why := outsider(signer.by, entitled, policy.roles):
        raise InputError(f"`{gate}` cannot be overridden: {why}.")
    for case in set(cases) - known:
        raise InputError(f"--case: there is no case `{case}`. {did_you_mean(case, known)}")
    if limit is not None and (missing or not math.isfinite(limit)):
        raise InputError("--limit takes a finite number, and does not go with --missing.")
    events, notes = [], []
    for row in _rows(decision, gate, segment, missing):
        if missing:
            waives: list[Status] = ["unscored"]
            named, bound = list(cases) or row.unscored_cases, None
        else:
            named, bound = _extent(row, cases, limit)
            # Naming an extent accepts a failure of that size, whatever this run happened to show.
            shown = {*row.concerns, *["fail"] * bool(cases or limit is not None)}
            waives = [status for status in OBSERVED if status in shown]
            if gap := beyond(row, set(named), [] if bound is None else [bound]):
                notes.append(f"It does not yet cover {row.label}: {gap}.")
            if row.unscored:
                notes.append(f"{row.label} also has unscored samples: waive those with --missing.")
        events.append(
            Override(
                at=signer.now,
                by=signer.by,
                reason=signer.reason,
                gate=gate,
                segment=row.segment,
                fingerprint=decision.manifest.candidate.fingerprint,
                waives=waives,
                cases=sorted(set(named)),
                limit=bound,
                expires=until,
                follow_up=(follow_up or "").strip() or signer.by,
            )
        )
    return replace(signer.record(events, entitled, policy.roles), notes=notes + signer.cautions())


def approve(signer: Signer, decision: Decision, gates: Sequence[str] = ()) -> Receipt:
    """Every row that waits for a person, as far as this person may answer for it."""
    policy, _ = signer.policy(decision)
    waiting = [(row, seen) for row in decision.gates if (seen := _reviewed(row, policy))]
    for name in set(gates) - {row.name for row, _ in waiting}:
        hint = did_you_mean(name, {row.name for row, _ in waiting}) if waiting else ""
        raise InputError(f"--gate: `{name}` does not wait for approval. {hint}".strip())
    if not waiting:
        hint = " A failed hard gate needs `shipworthy override`." * (decision.verdict == "block")
        raise InputError(f"Nothing in run {decision.run} waits for approval.{hint}")
    rows, notes, entitled = [], [], list[str]()
    for row, seen in waiting:
        if gates and row.name not in gates:
            continue
        roles = approvers(policy.gates.get(row.name), policy.roles)
        why = outsider(signer.by, roles, policy.roles)
        if row.name == CHANGE and row.owner != MAINTAINERS:
            why = None  # the base names no maintainers
        if why:
            notes.append(f"{row.label} is not approved: {why}.")
        else:
            rows.append(seen)
            entitled += roles
    if not rows:
        raise InputError(*notes)
    fingerprint = decision.manifest.candidate.fingerprint
    event = Approval(
        at=signer.now, by=signer.by, reason=signer.reason, fingerprint=fingerprint, rows=rows
    )
    receipt = signer.record([event], entitled, policy.roles)
    # These hold for a diff or for files, on any candidate; but a bare name's diff is merged first.
    lasting = {name for name, gate in policy.gates.items() if gate.when_changed}
    lasting |= {CHANGE} if receipt.verified or receipt.reviewer else set()
    cautions = [] if lasting.issuperset(row.gate for row in rows) else signer.cautions()
    return replace(receipt, notes=notes + cautions)


def revoke(signer: Signer, prefix: str) -> Receipt:
    ledger = read_ledger(signer.home)
    found = [event for event in ledger.events if len(prefix) >= 4 and event.id.startswith(prefix)]
    if len(found) != 1:
        many = "Several events start with" if found else "The ledger has no event"
        raise InputError(f"{many} `{prefix}`. Give four or more characters of one event's id.")
    if isinstance(event := found[0], Revocation):
        raise InputError("A revocation is final. Record the event again instead.")
    if event not in ledger.live(type(event)):
        raise InputError(f"{event.id[:8]} is already revoked.")
    roles: Roles = {}
    with suppress(InputError):  # withdrawing must work even where the contract does not load
        roles = load_contract(signer.path, needs_target=False).spec.members
    revocation = Revocation(at=signer.now, by=signer.by, reason=signer.reason, revokes=event.id)
    return signer.record([revocation], (), roles)


def _rows(decision: Decision, gate: str, segment: str | None, missing: bool) -> list[Finding]:
    rows = [row for row in decision.gates if row.name == gate]
    if segment is not None and not (chosen := [row for row in rows if row.segment == segment]):
        hint = did_you_mean(segment, [row.segment for row in rows if row.segment])
        raise InputError(f"--segment: `{gate}` has no row `{segment}`. {hint}")
    rows = rows if segment is None else chosen
    if any("error" in row.concerns for row in rows):
        raise InputError("The suite did not run, and nothing waives that. Run it again.")
    lacking = [row for row in rows if row.unscored_cases]
    failing = [row for row in rows if set(OBSERVED).intersection(row.concerns)]
    if not (found := lacking if missing else failing):
        what = "unscored case" if missing else "failure"
        hint = " Missing evidence is waived with --missing." * bool(lacking)
        raise InputError(f"`{gate}` has no {what} in run {decision.run}.{hint}")
    return found


def _extent(
    row: Finding, cases: Sequence[str], limit: float | None
) -> tuple[list[str], float | None]:
    """What was asked for, and otherwise exactly what was observed."""
    failing, value = row.breach.cases if row.breach else [], observed(row)
    if limit is not None and value is None:
        raise InputError(f"--limit: no aggregate of {row.label} is beyond its bound.")
    if cases and not failing:
        raise InputError(f"--case: {row.label} does not fail case by case. Use --limit.")
    return list(cases) or failing, value if limit is None else limit


def _reviewed(row: Finding, policy: Policy) -> Reviewed | None:
    """What approving a row would accept, if it waits for that."""
    gate = policy.gates.get(row.name)
    if row.subject is None or not row.concerns or "error" in row.concerns:
        return None
    if row.name == CHANGE or (gate and gate.approval):
        return Reviewed(gate=row.name, subject=row.subject)
    if row.outcome != "review":
        return None
    beside: list[Status] = ["unscored"] if row.unscored else []
    led = outcomes(replace(row, concerns=row.concerns + beside, waived=[]), gate)
    return Reviewed(
        gate=row.name,
        segment=row.segment,
        subject=row.subject,
        waives=[status for status, outcome in led.items() if outcome == "review"],
        cases=row.breach.cases if row.breach else [],
        unscored=row.unscored_cases if led.get("unscored") == "review" else [],
        limit=with_room(row),
    )
