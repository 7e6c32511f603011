"""What `calibrate noise` prints, and `baseline show` repeats."""

from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from shipworthy.core.baseline import NoiseCalibration, NoiseRow
from shipworthy.core.encoding import to_json
from shipworthy.core.figures import counted, figure
from shipworthy.core.score import EPSILON
from shipworthy.report.public.wording import row_label
from shipworthy.report.screen import Cell, Screen

_HEADERS = ("GATE", "CASES", "VALUE", "SPREAD (90%)", "TOLERANCE", "DETECTS")


class Calibrated(Struct, kw_only=True):
    format: int = 1
    run: str
    problems: list[str] = []
    """Why nothing was recorded."""
    file: str | None = None
    calibration: NoiseCalibration | None = None
    notes: list[str] = []


class Noise(Struct, kw_only=True):
    calibration: NoiseCalibration
    stale: str | None


def render_calibrated(result: Calibrated, screen: Screen) -> None:
    if result.calibration is None:
        screen.line(Cell("No noise was recorded", "bold red"), ": it needs a complete run.")
        for problem in result.problems:
            screen.prose(problem, 2, hang=2)
        return
    render_noise(Noise(calibration=result.calibration, stale=None), screen)
    screen.blank()
    for note in result.notes:
        screen.prose(note, hang=2)
    screen.prose(
        "SPREAD is the usual difference between the baseline and an unchanged build. Noise rarely "
        "exceeds TOLERANCE. A drop of DETECTS is blocked about 80% of the time.",
        style="dim",
    )
    screen.line("Commit ", Cell(result.file or "", "cyan"))


def render_noise(noise: Noise, screen: Screen) -> None:
    record = noise.calibration
    screen.line(
        Cell(f"Noise {record.id[:8]}", "bold"),
        f" · {record.at:%Y-%m-%d} · {counted(record.samples, 'sample')}",
        f" · false-block rate {record.false_block_rate * 100:g}%",
    )
    if noise.stale:
        screen.prose(f"STALE: {noise.stale}. Run `shipworthy calibrate noise`.", style="yellow")
    alike: dict[bytes, tuple[list[str], list[NoiseRow]]] = {}
    for stage, group in groupby(record.rows, key=lambda row: row.stage):
        rows = [replace(row, stage=None) for row in group]
        alike.setdefault(to_json(rows), ([], rows))[0].append(stage or "(none)")
    for stages, rows in alike.values():
        screen.blank()
        if stages != ["(none)"] or len(alike) > 1:
            screen.prose(f"Stage {', '.join(stages)}", style="bold")
        screen.table([*map(_cells, rows)], "<>>>>>", indent=2, headers=_HEADERS)
        for row in rows:
            if advice := " ".join(_advice(row, record.drop)):
                screen.prose(f"{row_label(row.gate, row.segment)}: {advice}", 2, hang=2)


def _cells(row: NoiseRow) -> list[str]:
    spread, low, high = (_size(number, row) for number in (row.spread, *row.interval))
    detects = row.detectable_drop
    return [
        row_label(row.gate, row.segment),
        f"{row.cases:,} × {row.repeats}",
        figure(row.value, row.metric),
        f"{spread} ({low}-{high})",
        _size(row.tolerance, row),
        "nothing" if detects and detects >= 1 else figure(detects),
    ]


def _advice(row: NoiseRow, drop: float) -> Iterator[str]:
    floor, safe = row.floor, row.safe_floor
    if floor is not None and safe is not None and floor > safe + EPSILON:
        yield (
            f"`min: {floor:g}` has no headroom, so unchanged builds will fail it; "
            f"noise rarely goes below {figure(safe, row.metric)}."
        )
    if row.limit is not None and row.limit < row.tolerance - EPSILON:
        yield f"Its limit of {_size(row.limit, row)} is within the noise: expect `inconclusive`."
    if row.detectable_drop is None or row.detectable_drop <= drop:
        return
    ways = [counted(row.cases_needed, "case")] if row.cases_needed else []
    if repeats := row.repeats_needed:
        both = ", in the baseline too" if repeats > row.baseline_runs else ""
        ways.append(counted(repeats, "repeat") + both)
    if ways:
        yield f"Detecting a drop of {drop:g} takes {' or '.join(ways)}."
    else:
        yield f"No number of cases or repeats detects a drop of {drop:g} under its limit."


def _size(number: float, row: NoiseRow) -> str:
    return f"{number:.1%}" if row.metric else f"{number:.3f}"
