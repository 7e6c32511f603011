"""`--base`: loads the contract as the base has it, and compares. None of its code is run."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from glob import glob
from pathlib import Path

from msgspec.structs import replace

from shipworthy.contract import compare
from shipworthy.contract.compare import Change
from shipworthy.contract.compare_cases import unchanged_cases
from shipworthy.contract.compare_code import grading_files
from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract, read_document
from shipworthy.contract.parse import Problems
from shipworthy.contract.spec import Spec
from shipworthy.contract.variables import APPLICATIONS, CREDENTIALS, expand
from shipworthy.core.baseline import Quarantine
from shipworthy.core.calibration import Calibration
from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError
from shipworthy.core.event import Event
from shipworthy.core.ledger import Ledger, Revocation
from shipworthy.core.options import listed
from shipworthy.core.policy import Member
from shipworthy.core.signoff import listing
from shipworthy.core.standing import Base
from shipworthy.decision.change import weakens
from shipworthy.formats.folder import file_digest
from shipworthy.formats.yaml import Document, parse_yaml
from shipworthy.hosts.base import BaseCommit
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger


def read_base(contract: Contract, stage: str | None, ledger: Ledger, ref: str) -> Base:
    commit = BaseCommit(contract.root.resolve(), ref)
    with tempfile.TemporaryDirectory(prefix="shipworthy-base-") as folder:
        return _Reader(contract, stage, commit, Path(folder).resolve()).read(ledger)


def with_losses(ledger: Ledger, base: Base) -> Ledger:
    """The ledger with a problem for each event of the base that it no longer holds intact."""
    held = {event.id: event for event in ledger.events}
    lost = [
        f"{_named(event)} of the base was {'edited' if event.id in held else 'deleted or edited'}. "
        "Restore its file; `revoke` undoes an event."
        for event in base.ledger.events
        if held.get(event.id) != event
    ]
    return replace(ledger, problems=ledger.problems + lost)


class _Reader:
    def __init__(self, head: Contract, stage: str | None, commit: BaseCommit, temp: Path) -> None:
        self.head, self.commit, self.temp = head, commit, temp
        self.stage = stage if head.stage(stage).traffic is not None else None
        self.root = head.root.resolve()
        self.name = (self.root / head.path.name).relative_to(commit.top).as_posix()
        named = head.yardstick.named | head.product.named
        self.named = {file.parent.resolve() / file.name for file in named}
        self.lent: set[Path] = set()
        self.exported: set[str] = set()

    def read(self, ledger: Ledger) -> Base:
        commit, head = self.commit, self.head
        name = self.name if self.name in commit.modes else self.former_name()
        folder = (commit.top / name).parent if name else self.root
        self.export(commit.within(Home(folder).ledger) + (self.needed(name) if name else []))
        base = Base(commit=commit.id, ledger=read_ledger(Home(self.then(folder))))
        base.untouched = frozenset(
            key
            for key, gate in head.gates.items()
            if gate.when_changed
            and commit.is_untouched([self.root / path for path in listed(gate.when_changed)])
        )
        if name is None:
            return base
        moved = [Change(f"The contract moved here from {name}.")] * (name != self.name)
        changes = [*moved, *_ledger_changes(ledger, base.ledger)]
        try:
            before = self.load(name)
        except InputError as error:
            spec = self.salvage(name)
            base.gates = spec.gates
            cause = error.problems[0].message.replace(str(self.then(commit.top)), ".").rstrip(".")
            text = f"The base's contract no longer loads, so nothing was compared ({cause})."
            yardstick = (head.hash, head.case_set, head.yardstick.digests())
            changes.append(Change(text, (commit.text(name), yardstick)))
        else:
            spec, base.gates = before.spec, before.gates
            changes = [*compare.changes(before, head), *self.file_changes(before), *changes]
            changes += self.vanished(before, base.ledger)
            changes += compare.additions(before, head) if changes else []
            same = unchanged_cases(before, head)
            if same != head.cases.ids or head.gates.keys() - before.gates.keys():
                base.cases = same
            base.notes = list(self.blind_spots(before))
        base.roles = {
            role: [Member(name=m) if isinstance(m, str) else m for m in members]
            for role, members in (self.latest_spec(name) or spec).roles.items()
        }
        base.changes, base.subject = [c.text for c in changes], digest((self.name, changes))
        if not changes and {e.id for e in ledger.events} > {e.id for e in base.ledger.events}:
            watched = [self.root / path for path in listed(head.spec.watch)]
            base.only_signoffs = commit.differs_only_in_records(watched)
        return base

    def former_name(self) -> str | None:
        """The most similar contract that this change deletes. Renaming must not start afresh."""
        commit, suffixes = self.commit, {".yaml", ".yml", ".json", self.head.path.suffix}
        deleted = (name for name in commit.changed if not (commit.top / name).exists())
        texts = {name: commit.text(name) or "" for name in deleted if Path(name).suffix in suffixes}
        found = {name: text.split() for name, text in texts.items() if _is_contract(text)}
        now = self.head.path.read_text("utf-8", "replace").split()
        return max(found, key=lambda n: SequenceMatcher(None, found[n], now).ratio(), default=None)

    def needed(self, name: str) -> list[str]:
        """The files of the base that its contract may read: at most its whole folder.

        An unchanged contract names what it names today, or files that the change touched.
        """
        commit = self.commit
        files = commit.within((commit.top / name).parent)
        if name != self.name or name in commit.changed:
            return files
        inside = (file for file in self.named if file.is_relative_to(commit.top))
        wanted = {name, *commit.changed, *(f.relative_to(commit.top).as_posix() for f in inside)}
        return [file for file in files if file in wanted or file.endswith(".py")]

    def load(self, name: str) -> Contract:
        """With as little of the repository as it needs, and then with files that git lacks."""
        commit, path = self.commit, self.then(self.commit.top / name)
        folder = (commit.top / name).parent
        ours = {file for file in self.named if file.is_relative_to(commit.top)}
        whole = self.exported.issuperset(commit.modes)
        # A glob that leaves the folder would otherwise match too few files, and say nothing.
        if not whole and (
            commit.has_links(commit.within(folder))
            or re.search(r"\.\.[/\\]|\$\{", commit.text(name) or "")
            or not all(file.is_relative_to(folder) for file in ours)
        ):
            self.export(list(commit.modes))
            whole = True
        self.lend(self.named - ours)
        with suppress(InputError):
            return self.loaded(path)
        given = {
            Path(os.path.normpath(self.root / match))
            for pattern in self.head.recorded
            for match in (pattern, *glob(pattern, root_dir=self.root, recursive=True))
        }
        self.lend((ours - commit.tracked_now()) | (ours & given))
        if not whole:
            with suppress(InputError):
                return self.loaded(path)
            self.export(list(commit.modes))
        return self.loaded(path)

    def loaded(self, path: Path) -> Contract:
        stage = self.stage if self.stage in (read_document(path).data.get("stages") or ()) else None
        return load_contract(path, stage=stage, recorded=self.head.recorded, needs_target=False)

    def salvage(self, name: str) -> Spec:
        """What can be read of a contract that does not load. Without its roles, nothing is safe."""
        try:
            return _valid_part(read_document(self.then(self.commit.top / name)))
        except (InputError, OSError):
            where = f"{name} at the base, {self.commit.id[:8]},"
            raise InputError(f"{where} cannot be read, so nobody knows who may approve.") from None

    def latest_spec(self, name: str) -> Spec | None:
        """Roles come from the tip: an old fork must not bring back a former member."""
        commit = self.commit
        if commit.tip != commit.id and (text := commit.text(name, commit.tip)):
            with suppress(InputError):
                if isinstance((document := parse_yaml(text, name)).data, dict):
                    return _valid_part(document)
        return None

    def file_changes(self, before: Contract) -> Iterator[Change]:
        top = self.commit.top
        changed = {top / name for name in self.commit.changed}
        for file in sorted(grading_files(before, self.now, self.commit.tracked_now(), self.root)):
            if not changed.isdisjoint((file, file.resolve(), *file.parents)):
                label = Path(os.path.relpath(file, top)).as_posix()
                content = file_digest(file) if file.is_file() else None
                yield Change(f"{label}, which grades replies, changed.", content)

    def vanished(self, before: Contract, ledger: Ledger) -> Iterator[Change]:
        """Where git does not hold the cases, the base's baseline still knows which there were."""
        if self.stage is None and any(self.blind_spots(before)):
            known = {case for baseline in ledger.baselines for case in baseline.hashes}
            if gone := sorted(known - self.head.cases.ids):
                yield Change(f"Cases of the base's baseline are gone: {listing(gone)}.", gone)

    def blind_spots(self, before: Contract) -> Iterator[str]:
        named = before.yardstick.named | (set() if before.spec.cases else before.product.named)
        if files := sorted(self.lent.intersection(map(self.now, named))):
            labels = [Path(os.path.relpath(file, self.root)).as_posix() for file in files]
            yield f"Not in the base, so changes to them go unseen: {listing(labels)}."

    def export(self, names: list[str]) -> None:
        names = [name for name in dict.fromkeys(names) if name not in self.exported]
        self.commit.export(names, self.then(self.commit.top), self.temp / "index")
        self.exported.update(names)

    def lend(self, files: set[Path]) -> None:
        for file in files:
            if not os.path.lexists(copy := self.then(file)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.symlink_to(file)
                self.lent.add(file)

    def then(self, path: Path) -> Path:
        """The export mirrors whole paths, so that `..` means what it means in the working tree."""
        return self.temp / "tree" / path.relative_to(path.anchor)

    def now(self, path: Path) -> Path:
        tree = self.temp / "tree"
        return Path(self.root.anchor, path.relative_to(tree)) if tree in path.parents else path


def _is_contract(text: str) -> bool:
    with suppress(InputError):
        if "target" in text and isinstance(data := parse_yaml(text, "").data, dict):
            return "target" in data and not data.keys().isdisjoint(("cases", "checks", "gates"))
    return False


def _valid_part(document: Document) -> Spec:
    problems = Problems(document, "")
    spec: Spec = problems.parse(expand(document.data, problems, CREDENTIALS + APPLICATIONS), Spec)
    return spec


def _ledger_changes(ledger: Ledger, before: Ledger) -> Iterator[Change]:
    yield from (Change(f"In the base: {problem}") for problem in before.problems)
    known, by_id = {e.id for e in before.events}, {e.id: e for e in ledger.events}
    for event in ledger.events:
        if event.id in known or not weakens(event, ledger):
            continue
        what = "is new"
        if isinstance(event, Revocation):
            undone = by_id.get(event.revokes)
            what = f"revokes {_named(undone) if undone else event.revokes[:8]}"
        elif isinstance(event, Quarantine):
            what = f"sets case {event.case} aside until {event.expires:%Y-%m-%d}"
        elif isinstance(event, Calibration):
            what = f"of check `{event.check}` is new"
        yield Change(f"{_named(event)}{f' by {event.by}' * bool(event.by)} {what}.", event.id)


def _named(event: Event) -> str:
    return f"{type(event).__name__} {event.id[:8]}"
