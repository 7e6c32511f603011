"""The commit that a change starts from, read through git alone."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from shipworthy.core.errors import InputError
from shipworthy.hosts.git import LINK, SUBMODULE, Repository
from shipworthy.hosts.worktree import is_byproduct
from shipworthy.store.home import NAME

_FETCH = "Fetch the history: `git fetch --unshallow`, `fetch-depth: 0` or `GIT_DEPTH: 0`."


def is_record(name: str) -> bool:
    """Whether a path is in some contract's ledger, or is the `.gitignore` that comes with it."""
    inside = f"/{name}".partition(f"/{NAME}/")[2]
    return inside.startswith("ledger/") or inside == ".gitignore"


class BaseCommit:
    """Where the working tree forked from a ref. What landed on the ref since is not the change."""

    def __init__(self, folder: Path, ref: str) -> None:
        if (repository := Repository.holding(folder)) is None:
            raise InputError(f"The base `{ref}` cannot be read: {folder} is in no git repository.")
        self.repository, self.top = repository, repository.top
        if (tip := repository.commit(ref) or repository.commit(f"origin/{ref}")) is None:
            raise InputError(f"The base `{ref}` is not in this clone. Check its name. {_FETCH}")
        self.tip, self.id = tip, repository.run("merge-base", tip, "HEAD").stdout.decode().strip()
        if not self.id:
            raise InputError(f"This clone has no commit common to `{ref}` and HEAD. {_FETCH}")

    @cached_property
    def modes(self) -> dict[str, str]:
        """Each of its files, by its path from the top, with its git mode."""
        entries = self.repository.entries("ls-tree", "-r", "-z", self.id)
        return {entry.partition("\t")[2]: entry[:6] for entry in entries}

    @cached_property
    def changed(self) -> list[str]:
        """The tracked paths that differ in the working tree, deleted and added ones included."""
        return self.differences()

    @cached_property
    def deleted(self) -> list[str]:
        return self._diff("--diff-filter=D")

    def has_changed(self, file: Path) -> bool:
        """Also where it is reached through a link, or is in a submodule that changed."""
        return not self._changed_paths.isdisjoint((file, file.resolve(), *file.parents))

    @cached_property
    def _changed_paths(self) -> set[Path]:
        return {self.top / name for name in self.changed}

    def differences(self, *paths: str) -> list[str]:
        return self._diff("--", *paths)

    def tracked_now(self) -> set[Path]:
        return {self.top / name for name in self.repository.entries("ls-files", "-z")}

    def is_untouched(self, patterns: Sequence[Path]) -> bool:
        names = map(self.repository.name_of, patterns)
        return not self.differences(*names) and not self._has_untracked(patterns)

    def differs_only_in_records(self, watched: Sequence[Path]) -> bool:
        """Of the files that git does not track yet, the watched ones count."""
        return all(map(is_record, self.changed)) and not self._has_untracked(watched)

    def text(self, name: str, commit: str | None = None) -> str | None:
        done = self.repository.run("cat-file", "blob", f"{commit or self.id}:{name}")
        return None if done.returncode else done.stdout.decode("utf-8-sig", "replace")

    def within(self, folder: Path) -> list[str]:
        prefix = "" if folder == self.top else f"{folder.relative_to(self.top).as_posix()}/"
        return [name for name in self.modes if name.startswith(prefix)]

    def has_links(self, names: Iterable[str]) -> bool:
        return any(self.modes[name] == LINK for name in names)

    def export(self, names: Iterable[str], into: Path, index: Path) -> None:
        """Write files as a checkout would. An archive would skip those marked `export-ignore`."""
        repository = Repository(self.top, index)
        repository.output("read-tree", "--no-sparse-checkout", self.id)
        files = b"".join(os.fsencode(n) + b"\0" for n in names if self.modes[n] != SUBMODULE)
        # In a work tree of its own, the change's `.gitattributes` cannot garble it.
        into.mkdir(parents=True, exist_ok=True)
        repository.output(
            f"--work-tree={into}", "checkout-index", "-f", "-z", "--stdin", stdin=files
        )

    def _has_untracked(self, patterns: Sequence[Path]) -> bool:
        repository = self.repository
        names = repository.untracked(*map(repository.name_of, patterns)) if patterns else []
        return not all(is_byproduct(self.top, name) for name in names)

    def _diff(self, *arguments: str) -> list[str]:
        options = ("--name-only", "-z", "--no-renames", "--ignore-submodules=none")
        return self.repository.entries("diff", *options, self.id, *arguments)
