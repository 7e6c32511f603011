"""The gate matrix, then the evidence for each gate that did not pass, then the verdict."""

import textwrap
from itertools import groupby

from shipworthy.core.figures import figure
from shipworthy.core.finding import Decision, Finding
from shipworthy.report.public import wording
from shipworthy.report.public.wording import COLORS, SIGNS, culprits, worst_first
from shipworthy.report.screen import Cell, Screen

CASES_SHOWN, SEGMENTS_SHOWN, SEGMENTS_EXPLAINED = 5, 12, 5
_SET_UP = ("untrusted", "no_baseline")
"""Statuses that a new contract has on many gates at once, for one cause."""


def render(decision: Decision, screen: Screen) -> str:
    screen.line(Cell("Shipworthy: ", "bold"), wording.scope(decision))
    screen.blank()
    gates = [list(rows) for _, rows in groupby(decision.gates, key=lambda finding: finding.name)]
    _matrix(screen, gates)
    for rows in gates:
        troubled = [row for row in worst_first(rows) if _needs_explaining(row)]
        for finding in troubled[:SEGMENTS_EXPLAINED]:
            _explain(screen, finding)
        if more := len(troubled[SEGMENTS_EXPLAINED:]):
            screen.prose(f"… and {more:,} more segments; see --format json.", 2, "dim")
    for status in _SET_UP:
        _explain_together(screen, [f for f in decision.gates if _lacks_set_up(f, status)])
    screen.blank()
    for rows in gates:
        _caveats(screen, [row for row in rows if row.status == "pass"])
    for note in decision.notes:
        screen.prose(note, hang=2)
    _trace_errors(screen, decision)
    for line in wording.spending(decision):
        screen.prose(line, style="dim", hang=2)
    screen.line(Cell(f"Run {decision.run}", "dim"))
    if inspect := next((f.inspect for f in worst_first(decision.gates) if f.inspect), None):
        screen.line(Cell(f"Private detail: {inspect} (`report` has all)", "dim"))
    if decision.report_url:
        screen.line(Cell(f"Report: {decision.report_url}", "dim"))
    screen.blank()
    _verdict(screen, decision)
    return str(screen)


def _matrix(screen: Screen, gates: list[list[Finding]]) -> None:
    headers = ("", "GATE", "VALUE", "", "LIMIT", "BASELINE", "CASES", "UNSCORED", "OUTCOME")
    rows: list[list[Cell]] = []
    for segments in gates:
        shown = worst_first(segments)[:SEGMENTS_SHOWN] if segments[SEGMENTS_SHOWN:] else segments
        rows += [_row(finding, screen.width // 3) for finding in shown]
        if hidden := len(segments) - len(shown):
            rows.append([Cell(""), Cell(f"… {hidden:,} more", "dim"), *[Cell("")] * 7])
    used = [name if any(row[n].text for row in rows) else "" for n, name in enumerate(headers)]
    screen.table(rows, "<<>><>>><", headers=used)


def _row(finding: Finding, room: int) -> list[Cell]:
    color, label = COLORS[finding.outcome], finding.label
    status = wording.status(finding)
    is_plain = status == "pass" or (status == "fail" and finding.outcome != "pass")
    if status == "fail" and finding.rules and all(r.status == "pass" for r in finding.rules):
        status, is_plain = "failed earlier", False
    return [
        Cell(SIGNS[wording.tone(finding)], color),
        Cell(label if len(label) <= room else f"{label[: room // 2]}…{label[-room // 2 + 1 :]}"),
        Cell(wording.value(finding), "bold"),
        Cell(wording.change(finding), "bold"),
        Cell(wording.limit(finding)),
        Cell("" if finding.baseline is None else figure(finding.baseline, finding.metric)),
        Cell(f"{finding.cases:,}" if finding.cases else ""),
        Cell(f"{finding.unscored:,} of {finding.samples:,}" if finding.unscored else "", "yellow"),
        Cell(finding.outcome if is_plain else f"{finding.outcome}: {status}", color),
    ]


def _lacks_set_up(finding: Finding, status: str) -> bool:
    undisputed = all(rule.status in ("pass", "no_baseline") for rule in finding.rules)
    return finding.status == status and undisputed and not (finding.unscored or finding.waived)


def _needs_explaining(finding: Finding) -> bool:
    together = any(_lacks_set_up(finding, status) for status in _SET_UP)
    return finding.status not in ("pass", "error") and not together


def _explain_together(screen: Screen, findings: list[Finding]) -> None:
    if not findings:
        return
    first, names = worst_first(findings)[0], dict.fromkeys(f.name for f in findings)
    screen.blank()
    title = f"{SIGNS[first.outcome]} {', '.join(names)}: {wording.cause(first)}"
    screen.prose(title, style=f"bold {COLORS[first.outcome]}", hang=2)
    for line in dict.fromkeys(line for finding in findings for line in finding.notes):
        screen.prose(line, 2)
    _next_step(screen, first.next_step)


def _explain(screen: Screen, finding: Finding) -> None:
    screen.blank()
    facts = [f"{finding.tier} gate"]
    facts += [f"owner {finding.owner}"] if finding.owner else []
    facts += [f"contract line {finding.line}"] if finding.line else []
    title = f"{SIGNS[finding.outcome]} {finding.label}: {wording.cause(finding)}"
    screen.line(
        Cell(title, f"bold {COLORS[finding.outcome]}"), Cell(f" ({', '.join(facts)})", "dim")
    )
    for line in [*filter(None, [finding.description]), *wording.conditions(finding)]:
        screen.prose(line, 2)
    _cases(screen, finding)
    _next_step(screen, finding.next_step)
    if finding.reproduce:
        screen.line("Reproduce: ", Cell(finding.reproduce, "cyan"), indent=2)


def _caveats(screen: Screen, passed: list[Finding]) -> None:
    """What qualifies a pass. Of a gate's segments, the one with the least power speaks for all."""
    qualified = [finding for finding in passed if wording.conditions(finding)]
    if not qualified:
        return
    segments = sum(bool(f.comparison and f.comparison.detectable_drop) for f in passed)
    weakest = max(qualified, key=lambda f: (f.comparison and f.comparison.detectable_drop) or 0)
    for finding in qualified:
        if finding is weakest or finding.unscored or finding.quarantined:
            label = finding.label
            if finding is weakest and segments > 1:
                label += f", the weakest of {segments:,} segments"
            screen.prose(f"{label}: {' '.join(wording.conditions(finding))}", style="dim", hang=2)


def _next_step(screen: Screen, step: str | None) -> None:
    """A command gets a line of its own, unwrapped, so that it can be copied."""
    if step:
        words, found, command = step.partition(": shipworthy ")
        screen.prose(f"Next: {words}{':' * bool(found)}", 2, hang=2)
        if found:
            screen.line(Cell(f"shipworthy {command}", "cyan"), indent=4)


def _cases(screen: Screen, finding: Finding) -> None:
    failures = culprits(finding)
    rows = [
        [
            Cell(case.id, "bold"),
            Cell("critical" * case.critical, "red"),
            Cell(wording.case_score(case, finding)),
            Cell(wording.case_reason(case)),
        ]
        for case in failures[:CASES_SHOWN]
    ]
    if rows:
        screen.table(rows, "<<><", indent=4)
    screen.more(len(failures) - CASES_SHOWN, indent=4)


def _trace_errors(screen: Screen, decision: Decision) -> None:
    """Where the suite did not run, every row has the same cause; say it once."""
    for finding in decision.gates:
        if finding.status == "error" and finding.unscored_cases:
            screen.prose(f"Cause: {', '.join(finding.unscored_reasons)}.")
            return


def _verdict(screen: Screen, decision: Decision) -> None:
    word = decision.verdict.upper()
    sentence = wording.headline(decision) + wording.exit_note(decision)
    first, *rest = textwrap.wrap(sentence, max(20, screen.width - 8), break_on_hyphens=False)
    screen.line(Cell(word, f"bold {COLORS[decision.verdict]}"), f"  {first}")
    for line in rest:
        screen.line(line, indent=len(word) + 2)
