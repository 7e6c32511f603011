"""Lines for a terminal or a CI log, in which users' text stays text."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

_CONTROLS = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_RUNNER_COMMAND = re.compile(r"##(?=(vso)?\[)")
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}


def inert(text: str) -> str:
    """One line that neither a terminal nor a CI runner will take for a command."""
    text = _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    text = _RUNNER_COMMAND.sub(r"##\\", text)
    return text.replace("::", "\\::", 1) if text.lstrip().startswith("::") else text


class Cell(NamedTuple):
    text: str
    style: str = ""
    """Any of bold, dim and a colour's name, with spaces between."""


Row = Sequence[str | Cell]


class Screen:
    def __init__(self, width: int = 100, color: bool = False) -> None:
        self.width, self.color = width, color
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines) + "\n"

    def line(self, *parts: str | Cell, indent: int = 0) -> None:
        """One line, however long, such as a command to copy."""
        cells = [Cell(part) if isinstance(part, str) else part for part in parts]
        whole = "".join(cell.text for cell in cells)
        text = "".join(map(self._painted, cells)) if self.color else inert(whole)
        self._lines.append((" " * indent + text).rstrip())

    def prose(self, text: str, indent: int = 0, style: str = "", hang: int = 0) -> None:
        for paragraph in text.splitlines() or [""]:
            lines = textwrap.wrap(
                paragraph,
                max(20, self.width - indent),
                subsequent_indent=" " * hang,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for line in lines or [""]:
                self.line(Cell(line, style), indent=indent)

    def blank(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def more(self, count: int, indent: int = 0) -> None:
        """The end of a list that was cut short, if it was."""
        if count > 0:
            self.prose(f"… and {count:,} more; --format json lists them all", indent, "dim")

    def table(
        self, rows: Sequence[Row], align: str, indent: int = 0, headers: Sequence[str] = ()
    ) -> None:
        """`align` has `<` or `>` for each column. A column with nothing in it takes no room."""
        if headers:
            rows = [[Cell(header, "dim") for header in headers], *rows]
        cells = [[Cell(c) if isinstance(c, str) else c for c in row] for row in rows]
        cells = [[Cell(inert(cell.text), cell.style) for cell in row] for row in cells]
        widths = [max(len(cell.text) for cell in column) for column in zip(*cells, strict=True)]
        for row in cells:
            parts = [
                Cell(f"{cell.text:{side}{width}}  ", cell.style)
                for cell, side, width in zip(row, align, widths, strict=True)
                if width
            ]
            self.line(*parts[:-1], Cell(parts[-1].text.rstrip(), parts[-1].style), indent=indent)

    def _painted(self, cell: Cell) -> str:
        codes = ";".join(str(_CODES[name]) for name in cell.style.split())
        text = inert(cell.text)
        return f"\x1b[{codes}m{text}\x1b[0m" if codes and text else text
