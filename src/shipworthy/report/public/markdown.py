"""Markdown for a step summary or a pull request, in which users' text stays text."""

import re
from collections.abc import Iterable

from shipworthy.core.figures import figure
from shipworthy.core.finding import Decision, Finding
from shipworthy.report.public import detail, wording
from shipworthy.report.screen import Screen, inert

MARK = "<!-- shipworthy-report -->"
MAX_BYTES = 59_000
"""GitHub refuses a comment of more than 65,536 characters."""
SIGNS = {"pass": "✅", "warn": "⚠️", "review": "✋", "block": "❌"}
CASES_SHOWN = 10

# A host turns mentions, references and addresses into links, and notifies people, unless in code.
_AS_CODE = re.compile(r"`([^`]+)`|(?<!\S)(\S*(?:@|[#!]\d|://|www\.|:\w+:)\S*)")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=:]))")


def render(decision: Decision, screen: Screen) -> str:
    headline = f"**{text(wording.headline(decision))}**{wording.exit_note(decision)}"
    head = (
        f"{MARK}\n## {SIGNS[decision.verdict]} Shipworthy: {decision.verdict.upper()}\n\n"
        f"{headline}\n\n{text(wording.scope(decision))}\n\n"
    )
    rows = wording.worst_first(decision.gates)
    notes = _fitted([f"- {text(note)}\n" for note in decision.notes], MAX_BYTES // 10, "notes")
    table = (
        "| | Gate | Value | Limit | Baseline | Cases | Unscored | Status | Outcome |\n"
        "|---|---|--:|---|--:|--:|--:|---|---|\n"
    ) + _fitted(map(_row, rows), MAX_BYTES // 3, "rows")
    start, foot = f"{head}{table}\n" + (notes and f"{notes}\n"), _foot(decision)
    sections = (_section(row) for row in rows if row.status != "error")
    return start + _fitted(sections, MAX_BYTES - len(f"{start}{foot}".encode()), "gates") + foot


def unfinished() -> str:
    return f"{MARK}\n## {SIGNS['block']} Shipworthy: no verdict\n\n{detail.NO_VERDICT}\n"


def text(words: str) -> str:
    """One line of prose. Only its `code` keeps a meaning."""
    parts = _AS_CODE.split(_short(words.strip(), 1000))
    line = "".join(
        code(part) if index % 3 else _MARKUP.sub(r"\\\g<0>", inert(part))
        for index, part in enumerate(parts)
        if part
    )
    return _BLOCK_START.sub(r"\1\\", line)


def code(words: str) -> str:
    words = inert(_short(words, 300))
    if re.search(r"[`|\\<]", words) or not words.strip():
        return f"<code>{re.sub(r'[!-/:-@[-`{-~]', _entity, words)}</code>"
    return f"`{words}`"


def _entity(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _short(words: str, most: int) -> str:
    return words if len(words) <= most else f"{words[:most]}…"


def _row(finding: Finding) -> str:
    cells = [
        SIGNS.get(wording.tone(finding), ""),
        code(finding.label),
        text(wording.value(finding)) if finding.value is not None else "",
        text(wording.limit(finding)),
        "" if finding.baseline is None else text(figure(finding.baseline, finding.metric)),
        f"{finding.cases:,}" if finding.cases else "",
        f"{finding.unscored:,} of {finding.samples:,}" if finding.unscored else "",
        text(wording.status(finding)),
        finding.outcome,
    ]
    return f"| {' | '.join(cells)} |\n"


def _section(finding: Finding) -> str:
    if finding.status == "pass":
        remarks = " ".join(wording.conditions(finding))
        return f"- {code(finding.label)}: {text(remarks)}\n\n" if remarks else ""
    facts = [finding.description, *wording.conditions(finding)]
    facts += [f"Owner: {finding.owner}"] if finding.owner else []
    blocks = [
        f"### {SIGNS[finding.outcome]} {code(finding.label)}: {wording.cause(finding)}",
        "\n".join(f"- {text(fact)}" for fact in [fact for fact in facts if fact][:40]),
    ]
    if failures := wording.culprits(finding):
        rows = ["| Case | Score | Why |", "|---|--:|---|"]
        for case in failures[:CASES_SHOWN]:
            score, reason = wording.case_score(case, finding), wording.case_reason(case)
            name = code(case.id) + " (critical)" * case.critical
            rows.append(f"| {name} | {text(score)} | {text(reason)} |")
        if more := len(failures[CASES_SHOWN:]):
            rows.append(f"| … and {more:,} more | | |")
        blocks.append("\n".join(rows))
    blocks += [f"**Next:** {text(finding.next_step)}"] if finding.next_step else []
    blocks += [f"**Reproduce:** {code(finding.reproduce)}"] if finding.reproduce else []
    return "".join(f"{block}\n\n" for block in blocks if block)


def _foot(decision: Decision) -> str:
    commit = decision.manifest.candidate.commit
    parts = [f"Run `{decision.run}`", *([f"commit `{commit[:12]}`"] if commit else [])]
    parts += map(text, wording.spending(decision))
    if re.fullmatch(r"https?://[^\s<>\\]{1,2000}", decision.report_url or ""):
        parts.append(f"[Private report](<{inert(decision.report_url or '')}>)")
    return f"<sub>{' · '.join(parts)}</sub>\n"


def _fitted(pieces: Iterable[str], room: int, noun: str) -> str:
    """As many whole pieces as there is room for, and a word about the rest."""
    rest = f"\n… more {noun} are left out; `--format json` has them all.\n\n"
    kept: list[str] = []
    room -= len(rest.encode())
    for piece in pieces:
        if (room := room - len(piece.encode())) < 0:
            return "".join([*kept, rest])
        kept.append(piece)
    return "".join(kept)
