"""GitHub Actions' workflow commands, which put each troubled gate on its line of the contract."""

from shipworthy.core.finding import Decision
from shipworthy.report.public import detail, wording
from shipworthy.report.screen import inert

PER_LEVEL, MAX_CHARACTERS, CASES_SHOWN = 10, 4000, 5
"""The runner drops annotations past ten of a level in a step, and cuts them at 4,096."""

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(decision: Decision, contract: str | None) -> str:
    """`contract` is the file's path from the top of the repository."""
    rows = [row for row in wording.worst_first(decision.gates) if row.outcome != "pass"]
    levels: dict[str, list[str]] = {"error": [], "warning": []}
    red = "warning" if decision.shadow else "error"
    if any(row.status == "error" for row in rows):  # they all have one cause
        lines = [wording.headline(decision), *decision.notes]
        levels[red].append(_command(red, "no evidence", lines, contract, None))
    for row in rows:
        level = "warning" if row.outcome == "warn" else red
        if row.status != "error" and len(levels[level]) < PER_LEVEL:
            lines = detail.lines(row, CASES_SHOWN) or [wording.cause(row)]
            levels[level].append(_command(level, detail.title(row), lines, contract, row.line))
    return "".join(levels["error"] + levels["warning"])


def _command(level: str, title: str, lines: list[str], file: str | None, line: int | None) -> str:
    properties = {"title": f"Shipworthy: {title[:200]}", "file": file, "line": file and line}
    given = ",".join(
        f"{key}={inert(str(value)).translate(_PROPERTY)}"
        for key, value in properties.items()
        if value
    )
    message = "\n".join(map(inert, lines))[:MAX_CHARACTERS]
    return f"::{level} {given}::{message.translate(_DATA)}\n"
