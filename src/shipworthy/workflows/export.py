"""Loads the contract and ledger as the base has them. None of its code is run."""

import os
import re
from contextlib import suppress
from difflib import SequenceMatcher
from glob import glob
from pathlib import Path

from shipworthy.contract.contract import Contract
from shipworthy.contract.load import load_contract, read_document
from shipworthy.contract.parse import Problems
from shipworthy.contract.spec import Spec
from shipworthy.contract.variables import APPLICATIONS, CREDENTIALS, expand
from shipworthy.core.errors import InputError
from shipworthy.core.ledger import Ledger
from shipworthy.formats.text import read_text
from shipworthy.formats.yaml import Document, parse_yaml
from shipworthy.hosts.base import BaseCommit
from shipworthy.store.home import Home
from shipworthy.store.ledger import read_ledger


class Export:
    """The files of the base that its contract needs, in a temporary folder."""

    def __init__(self, head: Contract, stage: str | None, commit: BaseCommit, temp: Path) -> None:
        self.head, self.commit, self.temp = head, commit, temp
        self.stage = stage if head.stage(stage).traffic is not None else None
        self.root = head.root.resolve()
        self.name = (self.root / head.path.name).relative_to(commit.top).as_posix()
        named = head.yardstick.named | head.product.named
        self.named = {file.parent.resolve() / file.name for file in named}
        self.lent: set[Path] = set()
        self.exported: set[str] = set()

    def ledger(self, name: str | None) -> Ledger:
        """The one beside the base's contract, or else beside ours."""
        folder = (self.commit.top / name).parent if name else self.root
        self._write(self.commit.within(Home(folder).ledger) + (self._needed(name) if name else []))
        return read_ledger(Home(self.then(folder)))

    def former_name(self) -> str | None:
        """The most similar contract that this change deletes. Renaming must not start afresh."""
        commit, suffixes = self.commit, {".yaml", ".yml", ".json", self.head.path.suffix}
        deleted = (name for name in commit.deleted if Path(name).suffix in suffixes)
        texts = {name: commit.text(name) or "" for name in deleted}
        found = {name: text.split() for name, text in texts.items() if _is_contract(text)}
        now = read_text(self.head.path, self.name).split()
        return max(found, key=lambda n: SequenceMatcher(None, found[n], now).ratio(), default=None)

    def _needed(self, name: str) -> list[str]:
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
            self._write(list(commit.modes))
            whole = True
        self._lend(self.named - ours)
        with suppress(InputError):
            return self._loaded(path)
        given = {
            Path(os.path.normpath(self.root / match))
            for pattern in self.head.recorded
            for match in (pattern, *glob(pattern, root_dir=self.root, recursive=True))
        }
        self._lend((ours - commit.tracked_now()) | (ours & given))
        if not whole:
            with suppress(InputError):
                return self._loaded(path)
            self._write(list(commit.modes))
        return self._loaded(path)

    def _loaded(self, path: Path) -> Contract:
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

    def _write(self, names: list[str]) -> None:
        names = [name for name in dict.fromkeys(names) if name not in self.exported]
        self.commit.export(names, self.then(self.commit.top), self.temp / "index")
        self.exported.update(names)

    def _lend(self, files: set[Path]) -> None:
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
