"""Hashes the files that make up a candidate, as they are on disk."""

import os
import re
from collections.abc import Collection, Sequence
from glob import glob
from pathlib import Path
from typing import NamedTuple

import msgspec

from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError
from shipworthy.core.finding import NO_DECISION, Decision
from shipworthy.formats.folder import file_digest
from shipworthy.hosts.git import SUBMODULE, Repository
from shipworthy.store.home import NAME

_NEVER = frozenset({NAME, "__pycache__"})
_EMPTY_BLOBS = ("", "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")
_REPORT = re.compile(rb'^$|^Shipworthy: |^age-encryption|(<!-- |class="|name=")shipworthy-report')
"""How each of our outputs but JSON begins. One that a shell is about to fill is still empty."""
_NUMBERED = re.compile(rb'{\s*"format":')
_TELLING_NAME = re.compile("decision|shipworthy", re.IGNORECASE)


class Snapshot(NamedTuple):
    files: dict[str, str]
    """Each file's path and the hash of its content."""
    commit: str | None = None
    dirty: bool = False


def snapshot(root: Path, watch: Sequence[str], loose: Collection[Path] = ()) -> Snapshot:
    """The files under `watch`, which starts at `root`; without `watch`, all that git tracks.

    `loose` files count even if git does not track them, or there is no git.
    Ignored files, empty files, `.shipworthy/`, untracked reports and saved decisions never count.
    A `watch` entry that matches nothing is a `FieldError`, since it would leave part of the
    candidate unwatched.
    """
    for pattern in watch:
        if not (root / pattern).exists() and not glob(pattern, root_dir=root, recursive=True):
            raise FieldError("", f"`{pattern}` matches no file. Paths start at the contract")
    repository = Repository.holding(root)
    return _in_git(repository, root, watch, loose) if repository else _on_disk(root, watch, loose)


def is_byproduct(folder: Path, name: str) -> bool:
    """Whether a file that git does not track is only what running leaves behind."""
    return not _NEVER.isdisjoint(name.split("/")) or _is_report(folder / name)


def committed_state(root: Path) -> list[str]:
    """What git tracks in `.shipworthy/` besides the ledger: runs or verdicts that anyone wrote."""
    if (repository := Repository.holding(root)) is None:
        return []
    home = (root / NAME).relative_to(repository.top).as_posix()
    tracked = repository.entries("ls-files", "-z", "--", f":(literal){home}")
    return [p for p in tracked if p != f"{home}/.gitignore" and not p.startswith(f"{home}/ledger/")]


def _in_git(
    repository: Repository, root: Path, watch: Sequence[str], loose: Collection[Path] = ()
) -> Snapshot:
    """Git has already hashed the unchanged files, so only the changed ones are read."""
    within = [repository.name_of(root / pattern) for pattern in watch]
    paths = ["--", *(within or ["."]), *(f":(exclude,glob)**/{name}/**" for name in _NEVER)]
    if watch and (ignored := repository.run("check-ignore", "--", *within).stdout.splitlines()):
        fix = "Stop ignoring it, or give its version under `versions`"
        raise FieldError("", f"git ignores `{os.fsdecode(ignored[0])}`, so it cannot count. {fix}")
    files, unsure = {}, set()
    for entry in repository.entries("ls-files", "-z", "--stage", "-v", *paths):
        facts, _, path = entry.partition("\t")
        flag, mode, blob, _ = facts.split(" ")
        files[path] = blob
        if mode == SUBMODULE:
            files[path] = _submodule(repository.top / path) or blob
        elif flag != "H":  # git was told not to look at it
            unsure.add(path)
    # Without `watch`, any other untracked file is as likely a log as part of the product.
    if unknown := set(map(repository.name_of, loose)).difference(files):
        unsure.update(unknown.intersection(repository.untracked(*paths[1:])))
    others = ["--others", "--exclude-standard"] if watch else []
    unsure.update(repository.entries("ls-files", "-z", "--modified", *others, *paths))
    unsure = {path for path in unsure if path in files or not _is_report(repository.top / path)}
    for path in _saved_decisions(repository, root, files, unsure):
        del files[path]
        unsure.discard(path)
    staged = {path: blob for path, blob in files.items() if blob not in _EMPTY_BLOBS}
    files.update(_hashed(repository, unsure))
    files = {path: blob for path, blob in files.items() if blob not in _EMPTY_BLOBS}
    commit = repository.commit("HEAD")
    in_index = repository.run("diff-index", "--quiet", "--cached", "HEAD", *paths).returncode
    return Snapshot(files, commit, bool(in_index) or files != staged)


def _saved_decisions(
    repository: Repository, root: Path, tracked: dict[str, str], unsure: set[str]
) -> list[str]:
    """The tracked files that hold a whole decision, so that committing one voids no sign-off.

    To keep a large tree quick, only JSON files in a likely place or with a likely path are opened.
    """
    found, likely = [], ("", root.relative_to(repository.top).as_posix())
    for path, blob in tracked.items():
        if not path.endswith(".json"):
            continue
        if path.rpartition("/")[0] not in likely and not _TELLING_NAME.search(path):
            continue
        if _is_report(file := repository.top / path) and (
            _is_decision(file.read_bytes())
            # A run that is about to write it again has put a placeholder there.
            or (path in unsure and _is_decision(repository.run("cat-file", "blob", blob).stdout))
        ):
            found.append(path)
    return found


def _is_decision(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=Decision)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return False
    keys = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
    return set(keys).issubset(Decision.__struct_fields__)


def _hashed(repository: Repository, paths: set[str]) -> dict[str, str]:
    """What git would call each file if it were added now; "" for one that is gone."""
    top, hashes, regular = repository.top, {}, []
    for path in paths:
        if (top / path).is_symlink():
            target = os.fsencode(os.readlink(top / path))
            blob = repository.output("hash-object", "--stdin", stdin=target)
            hashes[path] = blob.decode().strip()
        elif (top / path).is_file():
            regular.append(path)
        elif not (top / path).is_dir():
            hashes[path] = ""
    for start in range(0, len(regular), 500):
        batch = regular[start : start + 500]
        blobs = repository.output("hash-object", "--", *batch).decode().split()
        hashes.update(zip(batch, blobs, strict=True))
    return hashes


def _submodule(folder: Path) -> str | None:
    """Its commit, or a hash of its files if they differ from that commit."""
    if not (folder / ".git").exists():
        return None
    inner = _in_git(Repository(folder), folder, ())
    return digest(inner.files) if inner.dirty else inner.commit


def _on_disk(root: Path, watch: Sequence[str], loose: Collection[Path]) -> Snapshot:
    paths = list(loose)
    for pattern in watch:
        literal = (root / pattern).exists()
        for match in [pattern] if literal else glob(pattern, root_dir=root, recursive=True):
            paths += [root / match, *(root / match).rglob("*")]
    named = {Path(os.path.relpath(path, root)).as_posix(): path for path in paths if path.is_file()}
    return Snapshot(
        {n: file_digest(path) for n, path in named.items() if not is_byproduct(root, n)}
    )


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if _NUMBERED.match(start := file.read(200)):  # an application's own file may begin so too
            return start.rstrip() == NO_DECISION.encode() or _is_decision(start + file.read())
    return bool(_REPORT.search(start))
