"""Which further samples are worth their cost. Sampling may pass early; it never blocks early."""

from shipworthy.core.baseline import Baseline
from shipworthy.decision.broken import streaks
from shipworthy.decision.reference import baseline_values
from shipworthy.decision.rows import Board, Row
from shipworthy.stats.summary import floor_is_settled


def is_settled(board: Board, done: int) -> bool:
    """Whether the rounds after the first `done` are unlikely to turn any gate red."""
    rows = [row for row in board.rows if row.gate.rules and row.gate.level != "informational"]
    watched = [row for row in rows if row.view("low").test or _has_floor(row)]
    return (
        bool(watched)
        and not any(row.reading.unscored or not row.reading.low for row in rows)
        and all(_has_headroom(row, done) for row in watched)
        and all(ruling.result.status == "pass" for row in rows for ruling in row.rulings("low"))
    )


def unfinished_streaks(board: Board) -> set[str]:
    """The cases that need another sample before they can be called broken, or cleared."""
    return {streak.case for streak in streaks(board) if streak.failures < streak.needed}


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
    view, planned = row.view("low"), row.board.evidence.manifest.repeats
    if view.test and not view.test.is_settled(row.board.strictest_level(row.gate.level), planned):
        return False
    if not _has_floor(row):
        return True
    cases = len(view.tally.values)
    return floor_is_settled(view.tally.value, row.gate.min or 0.0, cases, done, planned)
