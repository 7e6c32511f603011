"""`shipworthy status`: what is stale, and what expires within a week."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import get_args

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract
from shipworthy.core.calibration import Calibration
from shipworthy.core.ledger import Ledger
from shipworthy.core.signoff import Override
from shipworthy.decision.trust import distrust, expires
from shipworthy.report.public.commands import command
from shipworthy.report.public.status import State, Status, Validity
from shipworthy.report.public.wording import row_label
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger
from shipworthy.workflows.noise import current_noise, noise_staleness
from shipworthy.workflows.quarantine import latest_quarantines
from shipworthy.workflows.yardstick import yardstick_changes

SOON = timedelta(days=7)


def status(path: str | Path, now: datetime | None = None) -> Status:
    contract, now = load_contract(path, needs_target=False), now or datetime.now(UTC)
    ledger = read_ledger(Home(contract.root))
    records = [
        *(Validity("ledger", "", "stale", problem) for problem in ledger.problems),
        *_baseline(contract, ledger),
        *_noise(contract, ledger),
        *_judges(contract, ledger, now),
        *_exceptions(contract, ledger, now),
    ]
    records.sort(key=lambda record: get_args(State).index(record.state))
    return Status(name=contract.name, records=records)


def _baseline(contract: Contract, ledger: Ledger) -> Iterator[Validity]:
    fix = _command(contract, "baseline", "update", "--by", "NAME", "--reason", "TEXT")
    needing = {name: gate for name, gate in contract.gates.items() if gate.needs_baseline}
    if needing and not ledger.baselines:
        yield Validity("baseline", "", "missing", f"it is needed by {', '.join(needing)}", fix)
    for baseline in ledger.baselines:
        why = yardstick_changes(baseline, contract)
        versions = {name: facts.version for name, facts in contract.facts.items()}
        held = {*baseline.metrics, *(c for c in versions if baseline.names_of(c, versions))}
        read = {name for g in needing.values() for name in ([g.metric] if g.metric else g.checks)}
        if len(ledger.baselines) > 1:
            why = "another baseline was recorded beside it"
        elif not why and read - held:
            why = f"it does not hold {', '.join(sorted(read - held))}"
        state: State = "stale" if why else "current"
        yield Validity("baseline", baseline.id[:8], state, why or "", fix if why else "")


def _noise(contract: Contract, ledger: Ledger) -> Iterator[Validity]:
    for record in current_noise(ledger):
        if why := noise_staleness(record, contract):
            fix = _command(contract, "calibrate", "noise")
            yield Validity("noise", record.id[:8], "stale", why, fix)
        else:
            yield Validity("noise", record.id[:8], "current")


def _judges(contract: Contract, ledger: Ledger, now: datetime) -> Iterator[Validity]:
    for name, facts in contract.facts.items():
        if not (rule := facts.trust) or not rule.required:
            continue
        fix = _command(contract, "calibrate", "judge", name, "--labels", "FILE")
        records = [record for record in ledger.live(Calibration) if record.check == name]
        if why := distrust(name, facts, ledger, now):
            yield Validity("judge", name, "stale" if records else "missing", why, fix)
            continue
        current = [r for r in records if r.version == facts.version]
        end = expires([r for r in current if r.labelled_by in rule.labelled_by][-1], rule)
        if (state := _by_date(end, now)) == "current":
            yield Validity("judge", name, state, expires=end)
        else:
            yield Validity("judge", name, state, "it needs fresh labels", fix, end)


def _exceptions(contract: Contract, ledger: Ledger, now: datetime) -> Iterator[Validity]:
    """An expired override is over, and `history` follows it up. A quarantine needs releasing."""
    for event in ledger.live(Override):
        if now < event.expires:
            row = row_label(event.gate, event.segment)
            why, state = f"{event.follow_up} follows it up", _by_date(event.expires, now)
            yield Validity("override", row, state, why, expires=event.expires)
    for held in latest_quarantines(ledger):
        state = _by_date(held.expires, now)
        fix = "" if state == "current" else _command(contract, "diagnose", held.case)
        yield Validity("quarantine", held.case, state, f"{held.owner} owns it", fix, held.expires)


def _by_date(end: datetime, now: datetime) -> State:
    return "expired" if end <= now else "expiring" if end <= now + SOON else "current"


def _command(contract: Contract, *arguments: str) -> str:
    return command(os.path.relpath(contract.path), *arguments).text
