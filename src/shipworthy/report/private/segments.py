"""Each check's mean by severity, source, tag and every field that a gate splits by."""

from collections.abc import Iterable
from dataclasses import dataclass

from shipworthy.report.private.casebook import Entry
from shipworthy.report.private.material import Material, Scores
from shipworthy.stats.summary import mean

MOST_SEGMENTS = 10


@dataclass
class Mean:
    value: float
    change: float | None
    """From the baseline, on the cases that both have."""


@dataclass
class Segment:
    name: str
    cases: list[str]
    failed: int
    cells: list[Mean | None]


@dataclass
class Family:
    field: str
    segments: list[Segment]
    hidden: int


def telling_checks(material: Material) -> list[str]:
    """The checks that can tell segments apart: not those that pass every case, then and now."""
    return [
        name
        for name, scores in material.scores.items()
        if min([*scores.now.values(), *scores.before.values()]) < 1
    ]


def families(material: Material, entries: dict[str, Entry]) -> list[Family]:
    columns = [material.scores[name] for name in telling_checks(material)]
    found = []
    for field, members in _fields(material, entries.values()).items():
        groups = {name: [c for c in cases if c in entries] for name, cases in members.items()}
        segments = [
            Segment(
                name,
                cases,
                sum("failed" in entries[case].states for case in cases),
                [_cell(scores, cases) for scores in columns],
            )
            for name, cases in groups.items()
            if cases
        ]
        if any(len(segment.cases) < len(entries) for segment in segments):
            segments.sort(key=_worst_first)
            found.append(Family(field, segments[:MOST_SEGMENTS], len(segments[MOST_SEGMENTS:])))
    return found


def _worst_first(segment: Segment) -> tuple[float, float, str]:
    lowest = min((cell.value for cell in segment.cells if cell), default=1)
    return -segment.failed / len(segment.cases), lowest, segment.name


def _fields(material: Material, entries: Iterable[Entry]) -> dict[str, dict[str, list[str]]]:
    fields: dict[str, dict[str, list[str]]] = {}
    for entry in entries:
        own = {"severity": [entry.severity], "source": [entry.source], "tags": list(entry.tags)}
        for field, names in own.items():
            for name in filter(None, dict.fromkeys(names)):
                fields.setdefault(field, {}).setdefault(name, []).append(entry.id)
    groups = material.evidence.roster.groups
    for name, gate in material.policy.gates.items():
        if gate.by and gate.by not in fields and gate.selector in groups:
            fields[f"{gate.by} in {name}" if gate.where else gate.by] = groups[gate.selector]
    return fields


def _cell(scores: Scores, cases: list[str]) -> Mean | None:
    values = [scores.now[case] for case in cases if case in scores.now]
    gains = [scores.now[case] - scores.before[case] for case in cases if case in scores.before]
    return Mean(mean(values), mean(gains) if gains else None) if values else None
