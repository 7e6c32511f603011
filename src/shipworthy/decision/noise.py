"""Each gate row's run-to-run noise, from repeated runs of the unchanged application."""

from collections.abc import Iterator

from shipworthy.core.baseline import NoiseRow
from shipworthy.core.figures import counted
from shipworthy.decision.rows import Board, Row
from shipworthy.stats.noise import Noise
from shipworthy.stats.summary import mean


def noise_rows(
    board: Board, stage: str | None, baseline_runs: int, repeats: int, drop: float
) -> list[NoiseRow]:
    return [
        _measured(row, stage, baseline_runs, max(repeats, row.gate.samples_needed), drop)
        for row in board.rows
        if _has_a_noisy_mean(row) and not _obstacle(row)
    ]


def unmeasured(board: Board) -> Iterator[str]:
    """What a reader should know about the gates that get no figures."""
    for row in board.rows:
        if row.counts_failures:
            if flaky := sorted(c for c, runs in row.reading.high.items() if min(runs) < max(runs)):
                yield (
                    f"`{row.name}` allows no failure, and {counted(len(flaky), 'case')} both "
                    f"passed and failed. Start with `shipworthy diagnose {flaky[0]}`."
                )
        elif _has_a_noisy_mean(row) and (why := _obstacle(row)):
            yield f"`{row.name}` has no figures: {why}."


def _has_a_noisy_mean(row: Row) -> bool:
    if row.gate.metric:
        return row.gate.needs_baseline
    return bool(row.gate.rules) and not row.is_pairwise


def _obstacle(row: Row) -> str | None:
    runs = list(row.answers().values())
    if row.gate.stat != "mean":
        return f"noise is measured for means, not for a {row.gate.stat}"
    if row.gate.metric and not any(map(any, runs)):
        return f"{row.gate.metric} was zero or not observed"
    return None if any(len(case) > 1 for case in runs) else "none of its cases ran twice"


def _measured(
    row: Row, stage: str | None, baseline_runs: int, repeats: int, drop: float
) -> NoiseRow:
    gate, runs = row.gate, list(row.answers().values())
    value = mean([mean(case) for case in runs])
    if gate.metric:
        runs = [[number / value for number in case] for case in runs]
    noise, level = Noise(runs, baseline_runs, repeats), row.board.strictest_level(gate.level)
    found = NoiseRow(
        stage=stage,
        gate=row.name,
        segment=row.segment,
        metric=gate.metric,
        cases=len(runs),
        baseline_runs=baseline_runs,
        repeats=repeats,
        value=value,
        spread=noise.spread,
        interval=noise.spread_interval(),
        tolerance=noise.tolerance(level),
        limit=gate.tolerance,
    )
    if gate.max_drop is not None:
        tolerance = found.limit or 0.0
        found.detectable_drop = noise.detectable_drop(level, tolerance)
        found.cases_needed = noise.cases_needed(drop, level, tolerance)
        found.repeats_needed = noise.repeats_needed(drop, level, tolerance)
    if gate.min is not None and not gate.metric:
        # The value is itself an estimate, so these runs stand where a baseline would.
        against_these = Noise(runs, round(mean([len(case) for case in runs])), repeats)
        margin = against_these.tolerance(row.board.policy.false_block_rate)
        found.floor, found.safe_floor = gate.min, max(0.0, value - margin)
    return found
