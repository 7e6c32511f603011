"""The files that the application's code leads to. The code is read, never run.

A file that the application or a CI job writes must not be among them, or each run would make a new
candidate. So data counts only where the code appears to read it, or where it is named as a prompt.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from glob import glob
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shipworthy.contract.imports import imports, module_files
from shipworthy.formats.folder import Folder

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".tsx", ".rb")
"""Their imports leave the suffix out."""
_CODE = (".py", ".sh", ".php", ".pl", *_SCRIPTS)
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".prompt", ".prompty", ".tmpl", ".hbs", ".mustache")
_TEXTS = (".txt", ".md", ".yaml", ".yml", ".toml", *_TEMPLATES)
_DATA = (".json", ".jsonl", ".csv", ".tsv", ".xml", ".html", ".ini", ".cfg", ".sql", *_TEXTS)
_STAMP = "_version.py"
"""Packaging tools write the commit there."""

_WORD = re.compile(r"""(["'`]?)([\w./*:-]+)""")
_ASSIGNED = re.compile(r"\s*(?:\w+[ .])*(\w+)\s*(?::[^=]*)?=(?!=)")
_PATH_TEXT = re.compile(r"""(["'`])[\w./*-]+\1""")
_READING = re.compile(
    r"(?<![A-Za-z])(?:read|load|open(?!ai)|r?glob|listdir|iterdir|walk|get_template|require|cat\b)"
    r"|Loader\(|^import\b"
)
_writes = re.compile(
    r"""(?:write|dump(?!s)|save|persist|touch|unlink|makedirs|mkdir|to_csv|to_json|appendFile)\w*\("""
    r"""|\b(?:tee|\w*FileHandler|basicConfig)\b|\s>>?\s*["'$]?[\w./-]+\.[a-z]"""
    r"""|(?:open\(|,\s*|mode=)["'](?:[wax][bt+]*|r[bt]?\+)["']\s*[,)]"""
).search
_builds_path = re.compile(r"[Pp]ath|/|join|glob|dir|Dir|DIR|walk|Loader").search
_is_prompt = re.compile(r"prompt(?!foo)|few.?shot|instruction|^system\b", re.IGNORECASE).search
_is_setting = re.compile(r"prompt|shot|example|config|setting|tool|schema", re.IGNORECASE).search
is_output = re.compile(
    r"(^|[/_.-])(log|out|output|result|report|cache|trace|tmp|last)s?([/_.-]|$)", re.IGNORECASE
).search
_is_state = re.compile(
    r"(^|[_.-])(memory|state|history|session|checkpoint|store|db)s?(\.jsonl?|\.csv)$", re.IGNORECASE
).search


class Application(NamedTuple):
    code: set[Path]
    data: set[Path]


def application_of(product: Folder, argv: list[str]) -> Application:
    """From the files that the target and hooks name, and the code that a command names."""
    root = product.root
    entries = [str(file) for file in product.named if file.suffix in _CODE]
    if not entries and not argv:
        return Application(set(), set())
    reader, words = _Reader(root), " ".join(argv).split()
    for before, word in pairwise(["", *words]):
        if word.endswith(_CODE) and not os.path.isabs(word):
            entries.append(os.path.join(root, word))
        elif before == "-m" or ":" in word:  # as in `python -m app` and `uvicorn app:api`
            entries += reader.modules(word, root)
    reader.follow(entries)
    return Application(reader.code, reader.data())


def top_of(root: Path) -> Path | None:
    """The top of the repository, which is where CI starts a command."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def _is_own(folder: Path) -> bool:
    """Whether a folder on the import path holds neither installed packages nor Python itself."""
    installed = not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)
    return not installed and not folder.is_relative_to(Path(os.__file__).parent)


class _Reader:
    def __init__(self, root: Path) -> None:
        self.root, self.top = root, top_of(root) or root
        # Not `sys.path`, which differs from one command to the next.
        given = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        usual = [root, root / "src", self.top, self.top / "src"]
        self.search = list(dict.fromkeys([*usual, *filter(_is_own, map(Path.absolute, given))]))
        self.code: set[Path] = set()
        self.read: set[Path] = set()
        self.written: set[Path] = set()
        self.exists = cache(os.path.exists)

    def follow(self, pending: list[str]) -> None:
        ours, seen = Path(__file__).parents[1], set[str]()
        while pending:
            if (name := pending.pop()) in seen:
                continue
            seen.add(name)
            if not os.path.isfile(name) or not os.access(name, os.R_OK):
                continue
            file = Path(os.path.normpath(name))
            is_foreign = file.name == _STAMP or file in self.written or file.is_relative_to(ours)
            if file not in self.code and not is_foreign:
                self.code.add(file)
                pending += self.scan(file)  # first, as it may add to the import path
                pending += imports(file, self.search)

    def modules(self, reference: str, folder: Path) -> Iterator[str]:
        if re.fullmatch(r"[\w.]+", name := reference.partition(":")[0]):
            yield from module_files(f"{name}.__main__", [folder, *self.search])

    def scan(self, file: Path) -> Iterator[str]:
        """The further code that a file names in its text. Every path that it names is noted."""
        text = file.read_text("utf-8", errors="replace")
        lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "//"))]
        folders = list(map(str, {self.root, self.top, *file.parents[:2]}))
        is_shell = file.suffix == ".sh"
        for line in lines:
            if not (is_shell or '"' in line or "'" in line or "`" in line):
                continue
            words = [word.lstrip("/") for quote, word in _WORD.findall(line) if quote or is_shell]
            if not (words := [word for word in words if word.strip("./*")]):
                continue
            if file.suffix == ".py" and "import_" in line:
                yield from (path for word in words for path in self.modules(word, file.parent))
            elif file.suffix in _SCRIPTS and re.search(r"\b(import|require|from)\b", line):
                near = [
                    file.parent / f"{word}{index}" for word in words for index in ("", "/index")
                ]
                yield from (f"{path}{suffix}" for path in near for suffix in _SCRIPTS)
            if _builds_path(line):  # as in `HERE / "texts" / "greeting.txt"`
                words += ["/".join(words[start:]) for start in range(min(len(words) - 1, 4))]
            else:
                words = [word for word in words if word.endswith(_CODE + _DATA)]
            if found := self.existing(words, folders):
                self.note(found, line, lines)
                yield from (str(path) for path in found if path.suffix in _CODE)

    def existing(self, words: list[str], folders: list[str]) -> set[Path]:
        """The files that one line names or, failing that, the folders."""
        paths = [f"{folder}{os.sep}{word}" for folder in folders for word in words]
        for pattern in (word for word in words if "*" in word and word.endswith(_DATA)):
            matches = ((at, name) for at in folders for name in glob(pattern, root_dir=at))
            paths += (os.path.join(at, name) for at, name in matches if not is_output(name))
        found = {Path(os.path.normpath(path)) for path in paths if self.exists(path)}
        return set(filter(Path.is_file, found)) or found

    def note(self, found: set[Path], line: str, lines: list[str]) -> None:
        """A path is judged by its line, and by those that use the variable assigned there."""
        uses = [line]
        if (assigned := _ASSIGNED.match(line)) and not _reads(line[assigned.end() :]):
            uses += filter(re.compile(rf"\b{assigned[1]}\b").search, lines)
        if any("sys.path" in use for use in uses):
            self.search += found
        elif any(map(_writes, uses)):
            self.written |= found
        elif any(map(_reads, uses)):
            self.read |= found
        elif (texts := {p for p in found if p.suffix in _TEXTS}) and not any(map(_writes, lines)):
            self.read.update(text for text in texts if _may_count(text.name))  # by some helper

    def data(self) -> set[Path]:
        found = {path for path in self.read if path.suffix in _DATA and not _is_state(path.name)}
        for folder in self.read - self.written:
            found.update(_inside(folder, _DATA))
        if top_of(self.root) is None:  # so no `.gitignore` tells data from state and caches
            found = {
                f for f in found if f.suffix in _TEXTS or _is_setting(os.path.relpath(f, self.root))
            }
        for folder in {self.root, *(file.parent for file in self.code)}:
            for path in set(folder.iterdir()) - self.written:
                if (_is_prompt(path.name) or path.suffix in _TEMPLATES) and _may_count(path.name):
                    found.update(_inside(path, _TEXTS), [path] if path.suffix in _TEXTS else [])
        return {
            file for file in found - self.written if os.access(file, os.R_OK) and file.is_file()
        }


def _reads(line: str) -> bool:
    return bool(_READING.search(_PATH_TEXT.sub("", line)))


def _may_count(name: str) -> bool:
    return not (is_output(name) or name.startswith(".") or name == "node_modules")


def _inside(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder) if _may_count(folder.name) else ():
        folders[:] = filter(_may_count, folders)
        yield from (Path(parent, n) for n in names if n.endswith(suffixes) and _may_count(n))
