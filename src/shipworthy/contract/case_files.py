"""The files that cases name, such as a document to summarise. Each is a part of its case."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shipworthy.contract.application import is_output, top_of
from shipworthy.contract.cases import Cases
from shipworthy.core.encoding import to_json

LONGEST_TEXT = 2000
"""A longer text is a document itself, and not a request that points at one."""
_DOCUMENT = r"\.(?i:pdf|docx?|xlsx?|pptx?|csv|png|jpe?g|gif|webp|tiff?|wav|mp3|m4a|mp4|eml)\b"
_has_document = re.compile(_DOCUMENT).search
_WORD = re.compile(r"[\w./-]*\w")


def named_files(
    cases: Cases, columns: Collection[str] | None, root: Path, deleted: Collection[Path] = ()
) -> dict[str, list[Path]]:
    """For each case that names any, its files. Without `columns`, all metadata is read.

    A path starts at the contract, at the case's file or at the top of the repository. It is a whole
    value or, if it has a folder or a document's suffix, a word in a text.
    """
    top, gone = top_of(root), frozenset(map(str, deleted))
    bound = os.path.join(top or root.parent, "")
    start = cache(lambda label: _Start.at({root, (root / label).parent, top or root}, deleted))

    def is_file(path: str) -> bool:
        if not path.startswith(bound) or f"{os.sep}." in path[len(bound) - 1 :]:
            return False
        return path in gone or (os.path.isfile(path) and os.access(path, os.R_OK))

    found: dict[str, list[Path]] = {}
    pending = iter(cases)
    while batch := list(islice(pending, 1000)):
        # Most suites name no file, which one search of many cases shows quickly.
        hints = set[bytes]().union(
            *(start(label).hints for label in set(map(cases.file_of, batch)))
        )
        for case in batch if any(map(to_json(batch).__contains__, hints)) else ():
            values = [case.input, case.context, case.turns]
            if metadata := case.metadata:
                values.append({k: metadata[k] for k in metadata if columns is None or k in columns})
            paths = start(cases.file_of(case)).paths(_words(case.expected, values))
            if paths and (files := sorted(map(Path, filter(is_file, paths)))):
                found[case.id] = files
    return _without_ignored(found, top) if found and top else found


def _without_ignored(found: dict[str, list[Path]], top: Path) -> dict[str, list[Path]]:
    """What git ignores is most often what the application writes, such as an expected chart."""
    asked = b"\0".join({os.fsencode(file) for files in found.values() for file in files})
    try:
        command = ["git", "check-ignore", "--stdin", "-z"]
        listed = subprocess.run(command, cwd=top, input=asked, capture_output=True).stdout
    except OSError:
        return found
    ignored = {Path(os.fsdecode(name)) for name in listed.split(b"\0")}
    return {case: [f for f in files if f not in ignored] for case, files in found.items()}


class _Start(NamedTuple):
    """The folders that a case's paths may start at."""

    folders: set[str]
    steps: set[str]
    """What a path can begin with."""
    hints: set[bytes]
    """Any such path holds one of these."""

    @classmethod
    def at(cls, folders: set[Path], deleted: Collection[Path]) -> "_Start":
        steps = {name for folder in folders for name in os.listdir(folder)}
        for folder in folders:
            steps.update(p.relative_to(folder).parts[0] for p in deleted if folder in p.parents)
        steps = {name for name in steps if name[0] != "."} | {".."}
        hints = {to_json(os.path.splitext(name)[1] or f"{name}/")[1:-1] for name in steps}
        return cls(set(map(os.path.normpath, folders)), steps | {"", "."}, hints)

    def paths(self, words: list[str]) -> set[str]:
        return {
            os.path.normpath(os.path.join(folder, word))
            for word in words
            if word.partition("/")[0] in self.steps
            for folder in self.folders
        }


def _words(expected: object, values: list[object]) -> list[str]:
    """What could be a path. Where the application is told to write is no part of the question."""
    words: list[str] = []
    values.append(list(expected.values()) if isinstance(expected, dict) else expected)
    for value in values:  # it grows
        if isinstance(value, str):
            if len(value) <= LONGEST_TEXT and ("." in value or "/" in value):
                words += _spelled(value)
        elif isinstance(value, dict):
            values += (item for key, item in value.items() if not _is_destination(key))
        elif value and isinstance(value, list | tuple):
            values += value
    return words


@cache
def _is_destination(key: object) -> bool:
    return bool(re.match(r"(out|output|dest|destination|save)(_|$|[A-Z])", str(key)))


def _spelled(text: str) -> Iterator[str]:
    yield text.strip().removeprefix("file://")
    if ("/" in text or _has_document(text)) and " " in text:
        for word in _WORD.findall(text):
            if ("/" in word or _has_document(word)) and not is_output(word.rpartition("/")[0]):
                yield word.removeprefix("//")
