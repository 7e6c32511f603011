"""`--base`: how a change differs from its base in contract, grading files and ledger."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract import compare
from shipworthy.contract.compare import Change
from shipworthy.contract.compare_cases import unchanged_cases
from shipworthy.contract.compare_code import grading_files
from shipworthy.contract.contract import Contract
from shipworthy.core.baseline import Quarantine
from shipworthy.core.calibration import Calibration
from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.ledger import Ledger, Revocation
from shipworthy.core.options import listed
from shipworthy.core.signoff import listing
from shipworthy.core.standing import Base
from shipworthy.decision.change import weakens
from shipworthy.formats.folder import Folder, file_digest
from shipworthy.hosts.base import BaseCommit
from shipworthy.workflows.export import Export


def read_base(contract: Contract, stage: str | None, ledger: Ledger, ref: str) -> Base:
    commit = BaseCommit(contract.root.resolve(), ref)
    with tempfile.TemporaryDirectory(prefix="shipworthy-base-") as folder:
        return _compared(Export(contract, stage, commit, Path(folder).resolve()), ledger)


def with_losses(ledger: Ledger, base: Base) -> Ledger:
    """The ledger with a problem for each event of the base that it no longer holds intact."""
    held = {event.id: event for event in ledger.events}
    lost = [
        f"{event.label} of the base was {'edited' if event.id in held else 'deleted or edited'}. "
        "Restore its file; `revoke` undoes an event."
        for event in base.ledger.events
        if held.get(event.id) != event
    ]
    return replace(ledger, problems=ledger.problems + lost)


def _compared(export: Export, ledger: Ledger) -> Base:
    commit, head = export.commit, export.head
    name = export.name if export.name in commit.modes else export.former_name()
    base = Base(commit=commit.id, ledger=export.ledger(name))
    base.untouched = frozenset(
        key
        for key, gate in head.gates.items()
        if gate.when_changed
        and commit.is_untouched([export.root / path for path in listed(gate.when_changed)])
    )
    if name is None:
        return base
    moved = [Change(f"The contract moved here from {name}.")] * (name != export.name)
    changes = [*moved, *_ledger_changes(ledger, base.ledger)]
    try:
        before = export.load(name)
    except InputError as error:
        spec = export.salvage(name)
        base.gates = spec.gates
        cause = error.problems[0].message.replace(str(export.then(commit.top)), ".").rstrip(".")
        text = f"The base's contract no longer loads, so nothing was compared ({cause})."
        yardstick = (head.hash, head.case_set, head.yardstick.digests())
        changes.append(Change(text, (commit.text(name), yardstick)))
    else:
        spec, base.gates = before.spec, before.gates
        changes = [*compare.changes(before, head), *_file_changes(export, before), *changes]
        if swapped := _swapped(export, before):
            text = f"Cases that name a file which changed: {listing(sorted(swapped))}."
            changes.append(Change(text, swapped))
        if unseen := _unseen(export, before):
            base.notes = [f"Not in the base, so changes to them go unseen: {listing(unseen)}."]
            changes += _vanished(head, base.ledger) if export.stage is None else []
        changes += compare.additions(before, head) if changes else []
        same = unchanged_cases(before, head).difference(swapped)
        if same != head.cases.ids or head.gates.keys() - before.gates.keys():
            base.cases = same
    base.roles = (export.latest_spec(name) or spec).members
    base.changes, base.subject = [c.text for c in changes], digest((export.name, changes))
    # Any other new event is among the changes.
    if not changes and {e.id for e in ledger.events} > {e.id for e in base.ledger.events}:
        watched = [export.root / path for path in listed(head.spec.watch)]
        base.only_signoffs = commit.differs_only_in_records(watched)
    return base


def _file_changes(export: Export, before: Contract) -> Iterator[Change]:
    commit = export.commit
    for file in sorted(grading_files(before, export.now, commit.tracked_now(), export.root)):
        if commit.has_changed(file):
            text = f"{commit.repository.name_of(file)}, which grades replies, changed."
            yield Change(text, file_digest(file) if file.is_file() else None)


def _swapped(export: Export, before: Contract) -> dict[str, str]:
    """The base's cases that name a changed file, each with its present hash."""
    commit, head = export.commit, export.head
    named = head.case_files([commit.top / name for name in commit.deleted])
    return {
        case: head.case_hashes[case]
        for case, files in named.items()
        if case in before.cases.ids and any(map(commit.has_changed, files))
    }


def _unseen(export: Export, before: Contract) -> list[str]:
    """The files of the base's yardstick that git does not hold."""
    named = before.yardstick.named | (set() if before.spec.cases else before.product.named)
    files = sorted(export.lent.intersection(map(export.now, named)))
    return list(map(Folder(export.root).label, files))


def _vanished(head: Contract, ledger: Ledger) -> Iterator[Change]:
    """Where git does not hold the cases, the base's baseline still knows which there were."""
    known = {case for baseline in ledger.baselines for case in baseline.hashes}
    if gone := sorted(known - head.cases.ids):
        yield Change(f"Cases of the base's baseline are gone: {listing(gone)}.", gone)


def _ledger_changes(ledger: Ledger, before: Ledger) -> Iterator[Change]:
    yield from (Change(f"In the base: {problem}") for problem in before.problems)
    known, by_id = {e.id for e in before.events}, {e.id: e for e in ledger.events}
    for event in ledger.events:
        if event.id in known or not weakens(event, ledger):
            continue
        what = "is new"
        if isinstance(event, Revocation):
            undone = by_id.get(event.revokes)
            what = f"revokes {undone.label if undone else event.revokes[:8]}"
        elif isinstance(event, Quarantine):
            what = f"sets case {event.case} aside until {event.expires:%Y-%m-%d}"
        elif isinstance(event, Calibration):
            what = f"of check `{event.check}` is new"
        yield Change(f"{event.label}{f' by {event.by}' * bool(event.by)} {what}.", event.id)
