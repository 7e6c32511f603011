"""The manual's pages, as blocks to check and examples to run.

A fenced block is a file when the text before it ends in `NAME.EXT`: and a session when its language
is `console`. In a session, `$ COMMAND  # exit N` must exit with N (by default 0) and print the
lines under it, in that order. `...` stands for any text.
"""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "examples/*/README.md")
    for path in ROOT.glob(pattern)
)
_FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"`([\w./-]+\.\w+)`:\s*\Z")


class Block(NamedTuple):
    place: str
    language: str
    text: str
    file: str | None


class Command(NamedTuple):
    line: str
    code: int
    prints: list[str]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return _FENCE.sub("", read(page))


def blocks(page):
    text = read(page)
    for fence in _FENCE.finditer(text):
        before = text[: fence.start()]
        named, line = _FILE.search(before[-200:]), before.count("\n") + 1
        yield Block(f"{page}:{line}", fence[2], textwrap.dedent(fence[3]), named and named[1])


def commands(block):
    for entry in re.split(r"^\$ ", block.text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, *prints = entry.splitlines()
        code = re.search(r"# exit (\d+)", line)
        yield Command(line, int(code[1]) if code else 0, list(filter(str.strip, prints)))
