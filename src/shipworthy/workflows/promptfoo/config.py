"""A promptfoo config's files, each value with its place, and the list of what was lost."""

import os
from collections.abc import Collection, Iterator
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.text import read_text
from shipworthy.formats.yaml import Document, KeyPath, parse_yaml

FILE = "file://"
PACKAGE = "package:"
DATA = (".yaml", ".yml", ".json")
CODE = (".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".go", ".sh")


class Lost(Exception):
    """Something cannot be converted. The message is public, so it quotes no prompt or value."""


class Node(NamedTuple):
    value: Any
    file: Path
    document: Document
    path: KeyPath = ()

    @classmethod
    def at(cls, value: Any, file: Path, line: int | str) -> "Node":
        """A value from a file with one line, or row, for each."""
        if isinstance(line, str):  # a spreadsheet's place ends in its row
            line = int("".join(filter(str.isdigit, line[-9:])) or 1)
        return cls(value, file, Document(value, {(): line}))

    @property
    def place(self) -> str:
        return f"{os.path.relpath(self.file)}:{self.document.line(self.path)}"

    @property
    def mapping(self) -> dict[str, Any]:
        if not isinstance(self.value, dict | None):
            raise Lost("A mapping is expected here")
        return self.value or {}

    def get(self, key: str) -> "Node":
        return self._replace(value=self.mapping.get(key), path=(*self.path, key))

    def items(self) -> list["Node"]:
        """One value stands for a list of one."""
        if not isinstance(self.value, list):
            return [] if self.value is None else [self]
        return [self._replace(value=v, path=(*self.path, n)) for n, v in enumerate(self.value)]

    def others(self, known: Collection[str]) -> Iterator[tuple[str, "Node"]]:
        """The keys that nothing reads, so that none is dropped in silence."""
        for key, value in self.mapping.items():
            if key not in known and value not in (None, {}, []):
                yield key[:40], self.get(key)


class Config:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(Problem("there is no such file", str(path)))
        if path.suffix.lower() not in DATA:
            raise InputError(Problem("is not YAML or JSON. Save the config as one", str(path)))
        self.folder, self.root = path.parent, load(path)
        self.losses: dict[str, dict[str, None]] = {}
        self.tests_missing = False
        if not isinstance(self.root.value, dict) or self.root.value.keys().isdisjoint(
            ("prompts", "providers", "targets", "tests")
        ):
            message = "is not a promptfoo config: it has no `prompts`, `providers` or `tests`"
            raise InputError(Problem(message, str(path)))

    def lose(self, node: Node, reason: object) -> None:
        self.losses.setdefault(str(reason), {})[node.place] = None

    def files(self, reference: str, folder: Path | None = None) -> list[Path]:
        name, folder = reference.removeprefix(FILE), folder or self.folder
        if "://" in name:
            raise Lost("Remote sources are not fetched. Save this one as a file")
        if is_code(name):
            raise Lost("Code that makes prompts, tests or values is not run")
        exact = os.path.isfile(folder / name)  # its name may look like a pattern
        matches = [name] if exact else glob(name, root_dir=folder, recursive=True)
        found = [Path(os.path.normpath(folder / match)) for match in sorted(matches)]
        if not (found := [path for path in found if path.is_file()]):
            raise Lost(f"There is no file `{name[:100]}`")
        return found

    def resolved(self, node: Node) -> Node:
        """What a `$ref` or a `file://` of data points to; any other node as it is."""
        for _ in range(20):
            match node.value:
                case {"$ref": str(reference)}:
                    file, _, pointer = reference.partition("#")
                    node = self._one(file) if file else self.root
                    for step in filter(None, pointer.split("/")):
                        node = _step(node, step)
                case str(text) if text.startswith(FILE) and text.lower().endswith(DATA):
                    node = self._one(text)
                case _:
                    return node
        raise Lost("A `$ref` leads back to itself")

    def content(self, reference: str) -> Any:
        """The data or text in a file that stands for a value."""
        is_data = reference.lower().endswith(DATA)
        return self._one(reference).value if is_data else self.text(reference)

    def text(self, reference: str) -> str:
        path = self._path(reference)
        try:
            return text_of(path).strip()
        except InputError:
            raise Lost("A file that is not UTF-8 text, such as an image, is not read") from None

    def _one(self, reference: str) -> Node:
        return load(self._path(reference))

    def _path(self, reference: str) -> Path:
        first, *others = self.files(reference)
        if others:
            raise Lost("A pattern that stands for one value matches several files")
        return first


def load(path: Path) -> Node:
    text, label = text_of(path), os.path.relpath(path)
    if path.suffix.lower() == ".json":
        text = text.replace("\t", " ")  # YAML reads JSON, with lines, unless tabs indent it
    document = parse_yaml(text, label)
    return Node(document.data, path, document)


def text_of(path: Path) -> str:
    return read_text(path, os.path.relpath(path))


def is_code(reference: str) -> bool:
    return reference.endswith(CODE) or reference.rpartition(":")[0].endswith(CODE)


def _step(node: Node, step: str) -> Node:
    if isinstance(node.value, list) and step.isdecimal() and int(step) < len(node.value):
        return node.items()[int(step)]
    if isinstance(node.value, dict) and step in node.value:
        return node.get(step)
    raise Lost("A `$ref` points to nothing")
