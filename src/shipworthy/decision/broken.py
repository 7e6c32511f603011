"""The broken-case check: a case that always passed and now only fails, which a mean can hide."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple, get_args

from msgspec.structs import replace

from shipworthy.core.figures import chance, counted
from shipworthy.core.finding import Finding, RuleResult, Status
from shipworthy.core.policy import Tier
from shipworthy.decision.causes import case_results, unscored_reasons
from shipworthy.decision.findings import bare_finding
from shipworthy.decision.outcomes import with_concerns
from shipworthy.decision.rows import STOPPING, Board, Row
from shipworthy.stats.binomial import streak_length, streak_p

SEGMENT = "broken cases"


class Streak(NamedTuple):
    """A case that passed every baseline run, has failed since, and has not passed."""

    row: Row
    case: str
    failures: int
    unscored: int
    needed: int
    """The run of failures that noise could not explain."""
    p_value: float


class Watch(NamedTuple):
    """One gate's rows that have a baseline, and the streaks in them."""

    rows: list[Row]
    streaks: list[Streak]


def watches(board: Board) -> Iterator[Watch]:
    for _, group in groupby(board.rows, key=lambda row: row.name):
        rows = [row for row in group if row.watches_cases and row.test("best")]
        if rows and not any(map(_fails_as_badly, rows)):
            found = {streak.case: streak for streak in _streaks(board, rows)}
            yield Watch(rows, [found[case] for case in sorted(found)])


def broken_findings(board: Board) -> Iterator[Finding]:
    for watch in watches(board):
        finding = _finding(watch)
        # One that can stop a release is always shown, so that a lucky re-run cannot drop it.
        if finding.concerns or finding.tier in STOPPING:
            yield finding


def _fails_as_badly(row: Row) -> bool:
    """Whether the drop itself already leads to all that a broken case could."""
    rank = get_args(Tier).index
    covers = rank(row.gate.level) <= rank(row.gate.broken_cases)
    return covers and row.rulings("best")[-1].result.status == "fail"


def _streaks(board: Board, rows: list[Row]) -> Iterator[Streak]:
    gate, roster = rows[0].gate, board.roster
    level = min(map(board.strictest_level, (gate.level, gate.broken_cases)))
    # From the plan, not the samples, so that a shard follows a streak as far as the whole needs.
    cases = len(roster.hashes) - len(roster.unplanned)
    if gate.selector:
        cases = len(set[str]().union(*roster.groups[gate.selector].values()))
    length = cache(partial(streak_length, cases, level=level))
    for row in rows:
        assert row.reference
        now, before = row.read("streak"), row.reference.values
        for case in [case for case, runs in now.high.items() if 0.0 in runs]:
            if any(now.low[case]) or min(before.get(case, [0])) < 1:
                continue
            if needed := length(runs := len(before[case])):
                failures, p_value = now.high[case].count(0), streak_p(cases, runs, needed)
                yield Streak(row, case, failures, len(now.high[case]) - failures, needed, p_value)


def _finding(watch: Watch) -> Finding:
    row = watch.rows[0]
    broken = [s for s in watch.streaks if s.failures >= s.needed]
    unsure = [s for s in watch.streaks if s.failures < s.needed <= s.failures + s.unscored]
    unscored = {streak.case: streak.unscored for streak in unsure}
    concerns: list[Status] = ["unscored"] if unsure else []
    p_value = min((streak.p_value for streak in broken), default=None)
    condition = f"{counted(len(broken or unsure), 'case')} passed every baseline run and now "
    if p_value is not None:
        concerns.insert(0, "untrusted" if row.distrusted else "fail")
        condition += f"failed {min(s.needed for s in broken)} times in a row ({chance(p_value)})"
    elif unsure:
        condition += "only failed or went unscored"
    else:
        condition = "no case that passed every baseline run now only fails"
    counts = [r.reference.comparison for r in watch.rows if r.reference and r.reference.comparison]
    finding = replace(
        bare_finding(row),
        segment=SEGMENT,
        tier=row.gate.broken_cases,
        p_value=p_value,
        cases=len(broken + unsure),
        samples=sum(streak.failures + streak.unscored for streak in broken + unsure),
        unscored=sum(unscored.values()),
        unscored_cases=list(unscored),
        unscored_reasons=unscored_reasons(row, unscored, "streak"),
        rules=[RuleResult("broken_cases", 0, len(broken), [*concerns, "pass"][0], condition)],
        comparison=replace(
            counts[0],
            compared=sum(count.compared for count in counts),
            new=sum(count.new for count in counts),
            changed=sum(count.changed for count in counts),
        ),
        failures=[case_results(s.row, [s.case], {s.case: [0.0] * s.failures})[0] for s in broken],
        failed_cases=[streak.case for streak in broken],
    )
    return with_concerns(finding, concerns)
