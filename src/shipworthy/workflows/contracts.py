"""`shipworthy contracts`: which of a repository's contracts a change can affect."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from msgspec import Struct

from shipworthy.contract.compare_code import files_read
from shipworthy.contract.contract import Contract
from shipworthy.contract.load import contract_file, load_contract, read_document
from shipworthy.core.errors import InputError
from shipworthy.core.options import listed
from shipworthy.formats.json import texts_in
from shipworthy.hosts import ci
from shipworthy.hosts.base import BaseCommit, is_record
from shipworthy.hosts.git import Repository
from shipworthy.store.home import Home
from shipworthy.workflows.standing import records_of

_UNCHANGED = "nothing that it watches or names has changed"


class Listed(Struct):
    contract: str
    """Its path from the working folder."""
    status: Literal["affected", "unaffected", "removed"]
    why: str
    stage: str | None = None
    """The stage that was asked for, if this contract has it."""


def is_contract(path: str) -> bool:
    name = re.search(r"(^|[/.])shipworthy(\.[\w-]+)?\.ya?ml$", path)
    return bool(name) and not re.search(r"(^|/)\.[^/.]+[^/]*/", path)  # not a CI host's own file


def list_contracts(given: Sequence[Path], base: str | None, stage: str | None) -> list[Listed]:
    """The contracts given, or else all in the repository. In doubt, a contract is affected."""
    job, repository = ci.current(), Repository.holding(Path.cwd())
    files = map(contract_file, given)
    paths = [file.parent.resolve() / file.name for file in files] or _found(repository)
    scheduled = bool(job and job.scheduled)
    base = None if scheduled else base or (job.base if job else None)
    change = _Change(base) if base else None
    always = "a scheduled run looks for drift" if scheduled else "there is no base to compare with"
    listing = []
    for path in paths:
        own_stage = stage if stage in _stages(path) else None
        why = change.reaches(path, own_stage) if change else always
        if why:
            listing.append(Listed(_shown(path), "affected", why, own_stage))
        else:
            listing.append(Listed(_shown(path), "unaffected", _UNCHANGED, own_stage))
    if change and not given:
        gone = [change.repository.top / name for name in change.deleted if is_contract(name)]
        listing += [Listed(_shown(path), "removed", "only the base has it") for path in gone]
    return listing


def _found(repository: Repository | None) -> list[Path]:
    top = repository.top if repository else Path.cwd()
    if repository:
        asked = ("--cached", "--others", "--exclude-standard", "--", "*shipworthy*.y*ml")
        names = repository.entries("ls-files", "-z", *asked)
    else:
        names = [path.relative_to(top).as_posix() for path in top.rglob("*shipworthy*.y*ml")]
    paths = [top / name for name in sorted(set(names)) if is_contract(name)]
    if found := [path for path in paths if path.is_file()]:
        return found
    raise InputError(f"There is no shipworthy.yaml under {top}. Name a contract with -c.")


class _Change:
    """From where this work left the base, to the files as they are on disk."""

    def __init__(self, base: str) -> None:
        self.commit = commit = BaseCommit(Path.cwd(), base)
        self.repository, self.deleted, self.base = commit.repository, commit.deleted, base
        self.tracked = commit.tracked_now() | {commit.top / name for name in self.deleted}

    def reaches(self, path: Path, stage: str | None) -> str | None:
        """Why the contract is affected, if it is."""
        try:
            contract = load_contract(path, stage=stage)
        except InputError:
            return "it does not load here; `shipworthy lint` says why"
        return self._edits(contract) or self._holds_up(contract, stage)

    def _holds_up(self, contract: Contract, stage: str | None) -> str | None:
        """What a run's own comparison with the base would object to, whatever the replies."""
        try:
            ledger, base = records_of(contract, stage, self.base)
        except InputError:
            return "it cannot be compared with the base; its run says why"
        assert base
        touched = [
            f"the files of approval gate `{name}` changed"
            for name, gate in contract.policy(stage).gates.items()
            if gate.when_changed and name not in base.untouched
        ]
        return next(iter([*base.changes, *ledger.problems, *touched]), None)

    def _edits(self, contract: Contract) -> str | None:
        path, name_of = contract.path, self.repository.name_of
        ledger = name_of(Home(contract.root).ledger)
        watch = [name_of(contract.root / pattern) for pattern in listed(contract.spec.watch)]
        read = {path, path.resolve(), *files_read(contract, self.tracked)}
        own = [ledger, *map(name_of, sorted(read))]
        if any(name.startswith("../") for name in (*watch, name_of(path))):
            return "it reaches outside this repository"
        paths = [*watch, *(f":(literal){name}" for name in own if not name.startswith("../"))]
        tracked = self.commit.differences(*paths) if watch else self.commit.changed
        changed = [*tracked, *self.repository.untracked(*paths)]
        changed = [
            name
            for name in dict.fromkeys([*changed, *self._no_longer_matched(contract)])
            if name.startswith(f"{ledger}/") or not is_record(name)  # not another contract's
        ]
        if not changed:
            return None
        return f"{changed[0]}{f' and {len(changed) - 1:,} more' * (len(changed) > 1)} changed"

    def _no_longer_matched(self, contract: Contract) -> Iterator[str]:
        """A deleted file is not among those that a glob names now."""
        for text in texts_in(contract.document.data) if self.deleted else ():
            if set(text) & set("*?[") and "\0" not in text:
                pattern = self.repository.name_of(contract.root / text).replace("**/", "*")
                yield from (name for name in self.deleted if fnmatchcase(name, pattern))


def _stages(path: Path) -> list[str]:
    try:
        stages = read_document(path).data.get("stages")
    except InputError:  # its run reports this
        return []
    return list(stages) if isinstance(stages, dict) else []


def _shown(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()
