"""Which further samples are worth their cost. Sampling may pass early; it never blocks early."""

from shipworthy.core.baseline import Baseline
from shipworthy.decision.broken import watches
from shipworthy.decision.reference import baseline_values
from shipworthy.decision.rows import Board, Row
from shipworthy.stats.summary import floor_is_settled


def is_settled(board: Board, done: int) -> bool:
    """Whether the rounds after the first `done` are unlikely to turn any gate red."""
    rows = [row for row in board.rows if row.gate.rules and row.gate.level != "informational"]
    watched = [row for row in rows if row.test("worst") or _has_floor(row)]
    return (
        bool(watched)
        and not any(row.reading.unscored or not row.reading.low for row in rows)
        and all(_has_headroom(row, done) for row in watched)
        and all(ruling.result.status == "pass" for row in rows for ruling in row.rulings("worst"))
    )


def unfinished_streaks(board: Board) -> set[str]:
    """The cases that need another sample before they can be called broken, or cleared.

    It counts samples drawn, not samples scored, so asking again always comes to an end.
    """
    drawn = board.grid.by_case
    return {
        s.case for watch in watches(board) for s in watch.streaks if len(drawn[s.case]) < s.needed
    }


def unstable_cases(baseline: Baseline) -> set[str]:
    """The cases on which some check both passed and failed."""
    return {
        case
        for check in baseline.scores
        for case, runs in baseline_values(baseline, (check,), None).items()
        if 0 in runs and 1 in runs
    }


def _has_floor(row: Row) -> bool:
    return row.gate.min is not None and row.gate.metric is None


def _has_headroom(row: Row, done: int) -> bool:
    if (test := row.test("worst")) and not test.is_settled():
        return False
    if not _has_floor(row):
        return True
    tally, planned = row.view("worst", "min").tally, row.board.evidence.manifest.repeats
    return floor_is_settled(tally.value, row.gate.min or 0.0, len(tally.values), done, planned)
