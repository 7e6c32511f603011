"""The broken-case check: a case that always passed and now only fails, which a mean can hide."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from shipworthy.core.figures import chance, counted
from shipworthy.core.finding import Finding, RuleResult
from shipworthy.decision.findings import bare_finding, case_results, with_concerns
from shipworthy.decision.rows import Board, Row
from shipworthy.stats.binomial import streak_length, streak_p

SEGMENT = "broken cases"


class Streak(NamedTuple):
    row: Row
    case: str
    failures: int
    needed: int
    """The run of failures that noise could not explain."""
    p_value: float


def streaks(board: Board) -> Iterator[Streak]:
    """Cases on their way to being called broken, in gates that do not fail already."""
    for _, group in groupby(board.rows, key=lambda row: row.name):
        rows = [row for row in group if row.watches_cases and row.view("high").test]
        if not rows or any(row.rulings("high")[-1].result.status == "fail" for row in rows):
            continue
        gate = rows[0].gate
        level = min(map(board.strictest_level, (gate.level, gate.broken_cases)))
        compared = sum(len(row.reference.values) for row in rows if row.reference)
        lengths: dict[int, int | None] = {}
        for row in rows:
            now = row.read("streak").high
            for case, before in row.reference.values.items() if row.reference else ():
                if any(now[case]) or min(before) < 1:
                    continue
                runs, failures = len(before), len(now[case])
                if runs not in lengths:
                    lengths[runs] = streak_length(compared, runs, level)
                if needed := lengths[runs]:
                    yield Streak(row, case, failures, needed, streak_p(compared, runs, needed))


def broken_findings(board: Board) -> Iterator[Finding]:
    full = (streak for streak in streaks(board) if streak.failures >= streak.needed)
    for _, group in groupby(full, key=lambda streak: streak.row.name):
        found = list({streak.case: streak for streak in group}.values())
        row, p_value = found[0].row, min(streak.p_value for streak in found)
        failures = [
            result
            for streak in found
            for result in case_results(
                streak.row, [streak.case], {streak.case: [0.0] * streak.failures}
            )
        ]
        condition = (
            f"{counted(len(found), 'case')} passed every baseline run "
            f"and now failed {found[0].needed} times in a row ({chance(p_value)})"
        )
        finding = replace(
            bare_finding(row),
            segment=SEGMENT,
            tier=row.gate.broken_cases,
            p_value=p_value,
            cases=len(found),
            samples=sum(streak.failures for streak in found),
            rules=[RuleResult("broken_cases", 0, len(found), "fail", condition)],
            failures=sorted(failures, key=lambda failure: failure.id),
            failed_cases=sorted(streak.case for streak in found),
        )
        yield with_concerns(finding, ["untrusted" if row.distrusted else "fail"])
