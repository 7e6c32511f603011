"""Each gate's value over the runs of this stage that led up to this one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from shipworthy.core.finding import Finding
from shipworthy.core.summary import Summary
from shipworthy.report.private.material import Material

MOST_RUNS = 30


class Point(NamedTuple):
    run: Summary
    value: float
    across: float
    """From 0, the oldest run, to 1."""
    up: float
    """From 0, the lowest value, to 1."""


@dataclass
class Line:
    finding: Finding
    points: list[Point]


def recent_runs(material: Material) -> list[Summary]:
    """Oldest first. One run is no trend."""
    manifest = material.decision.manifest
    runs = [r for r in material.history if r.stage == manifest.stage and r.time <= manifest.started]
    return runs[-MOST_RUNS:] if len(runs) > 1 else []


def lines(material: Material, runs: list[Summary]) -> Iterator[Line]:
    """One for each whole gate whose value has moved."""
    for finding in material.decision.gates:
        known = {
            index: value
            for index, run in enumerate(runs)
            if (value := run.values.get(finding.label)) is not None
        }
        if finding.segment is None and len(set(known.values())) > 1:
            low, high = min(known.values()), max(known.values())
            # A least span keeps noise from looking like a cliff.
            span = max(high - low, high / 4 if finding.metric else 0.05)
            middle, last = (low + high) / 2, len(runs) - 1
            points = [
                Point(runs[index], value, index / last, 0.5 + (value - middle) / span)
                for index, value in known.items()
            ]
            yield Line(finding, points)
