"""`shipworthy quarantine`: a flaky case still runs and shows, but for a while does not count."""

from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path

from shipworthy.contract.load import contract_file, load_contract
from shipworthy.core.baseline import Quarantine
from shipworthy.core.errors import InputError, did_you_mean
from shipworthy.core.ledger import Ledger, Revocation
from shipworthy.core.signoff import lifetime
from shipworthy.report.public.commands import command
from shipworthy.report.public.flakes import Held, Quarantined, State
from shipworthy.store.home import Home
from shipworthy.store.ledger import file_to_commit, read_ledger, record


def add(path: str | Path, case: str, *, owner: str, reason: str, expires: str) -> Quarantined:
    if not owner.strip() or not reason.strip():
        raise InputError("--owner and --reason may not be blank: someone has to fix the case.")
    span, contract = lifetime(expires), load_contract(path, needs_target=False)
    if (found := contract.cases.by_id.get(case)) is None:
        raise InputError(f"There is no case `{case}`. {did_you_mean(case, contract.cases.ids)}")
    if found.severity == "critical":
        diagnose = command(path, "diagnose", case).text
        fix = (
            f"If a judge slipped, `{diagnose}` drops that verdict; then run again. "
            "Otherwise fix the application or the check, or lower the case's `severity`."
        )
        raise InputError(f"Case `{case}` is critical, so it cannot be quarantined. {fix}")
    home, now = Home(contract.root), datetime.now(UTC)
    for held in read_ledger(home).live(Quarantine):
        if held.case == case and now < held.expires:
            until = f"{held.expires:%Y-%m-%d}"
            raise InputError(f"Case `{case}` is in quarantine until {until}. Release it first.")
    owner, reason = owner.strip(), reason.strip()
    event = Quarantine(at=now, by=owner, reason=reason, case=case, owner=owner, expires=now + span)
    event = record(home, event)
    return Quarantined(cases=[Held.of(event, "active")], files=[file_to_commit(home, event)])


def release(path: str | Path, case: str, *, by: str, reason: str) -> Quarantined:
    if not by.strip() or not reason.strip():
        raise InputError("--by and --reason may not be blank.")
    home, now = Home.beside(contract_file(path)), datetime.now(UTC)
    events = read_ledger(home).live(Quarantine)
    if not (held := [event for event in events if event.case == case]):
        hint = did_you_mean(case, {event.case for event in events}) if events else "None is."
        raise InputError(f"Case `{case}` is not in quarantine. {hint}")
    revocations = [
        record(home, Revocation(at=now, by=by.strip(), reason=reason.strip(), revokes=event.id))
        for event in held
    ]
    return Quarantined(
        cases=[Held.of(event, "released") for event in held],
        files=[file_to_commit(home, revocation) for revocation in revocations],
    )


def listing(path: str | Path) -> Quarantined:
    """Each case's latest quarantine. An expired one stays listed until it is released."""
    ledger = read_ledger(Home.beside(contract_file(path)))
    critical, now = set[str](), datetime.now(UTC)
    with suppress(InputError):  # the ledger can be read where the contract does not load
        cases = load_contract(path, needs_target=False).cases
        critical = {case.id for case in cases if case.severity == "critical"}

    def state(event: Quarantine) -> State:
        return "expired" if event.expires <= now else "void" if event.case in critical else "active"

    return Quarantined(cases=[Held.of(event, state(event)) for event in latest_quarantines(ledger)])


def latest_quarantines(ledger: Ledger) -> list[Quarantine]:
    """One for each case, soonest expiry first."""
    by_expiry = attrgetter("expires")
    latest = {event.case: event for event in sorted(ledger.live(Quarantine), key=by_expiry)}
    return sorted(latest.values(), key=by_expiry)
