"""Baseline against candidate, case by case. Cases that would hide each other share one dot."""

import math
from collections import Counter
from dataclasses import dataclass

from shipworthy.core.score import SKIPPED
from shipworthy.report.private.material import Material, Scores
from shipworthy.stats.summary import mean

STEPS = 10
MOST_NUMBERED = 9
"""More dots than this are drawn small, without their counts."""


@dataclass
class Dot:
    before: float
    now: float
    change: int
    cases: list[str]
    critical: int
    radius: float


@dataclass
class Plot:
    check: str
    dots: list[Dot]
    changes: Counter[int]
    left_out: int
    """Cases that are new, edited or unscored."""
    skipped: int
    """Cases that got worse with a sample that no judge saw, since another check had failed."""

    @property
    def numbered(self) -> bool:
        return len(self.dots) <= MOST_NUMBERED

    @property
    def moved(self) -> bool:
        return bool(self.changes[-1] or self.changes[1])


def plots(material: Material) -> list[Plot]:
    """One for each check that the baseline shares, those that lost most cases first."""
    found = [_plot(name, each, material) for name, each in material.scores.items() if each.before]
    return sorted(found, key=lambda plot: (plot.skipped - plot.changes[-1], -plot.changes[1]))


def _plot(check: str, scores: Scores, material: Material) -> Plot:
    cells: dict[tuple[int, int, int], list[str]] = {}
    for case, before in scores.before.items():
        # The direction is part of the cell, so that a small loss is not drawn as no change.
        cell = round(before * STEPS), round(scores.now[case] * STEPS), scores.change(case)
        cells.setdefault(cell, []).append(case)
    most = max(map(len, cells.values()))
    smallest, largest = (8, 21) if len(cells) <= MOST_NUMBERED else (2.5, 8)
    dots = [
        Dot(
            before=mean([scores.before[case] for case in cases]),
            now=mean([scores.now[case] for case in cases]),
            change=change,
            cases=cases,
            critical=sum(map(material.is_critical, cases)),
            radius=round(smallest + (largest - smallest) * math.sqrt((len(cases) - 1) / most), 1),
        )
        for (_, _, change), cases in cells.items()
    ]
    dots.sort(key=lambda dot: (dot.change < 0, -dot.radius))  # later ones are drawn on top
    changes = Counter(map(scores.change, scores.before))
    skipped = sum(
        any(sample.marks.get(check) == SKIPPED for sample in material.grid.by_case[case])
        for case in scores.before
        if scores.change(case) < 0
    )
    return Plot(check, dots, changes, len(scores.now) - len(scores.before), skipped)
