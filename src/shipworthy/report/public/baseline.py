"""What `baseline update` and `baseline show` print."""

from pathlib import Path

from msgspec import Struct

from shipworthy.core.figures import counted, figure
from shipworthy.core.score import EPSILON
from shipworthy.decision.drift import Change, Measure, Profile
from shipworthy.report.public.commands import command
from shipworthy.report.public.noise import Noise, render_noise
from shipworthy.report.screen import Cell, Screen


class Update(Struct, kw_only=True):
    format: int = 1
    run: str
    problems: list[str] = []
    """Why nothing was recorded."""
    resumable: bool = False
    """Whether filling in what is missing would be enough."""
    file: str | None = None
    baseline: Profile | None = None
    failing: dict[str, list[str]] = {}
    """The hard gates that its own run fails, with how."""
    notes: list[str] = []


class Overview(Struct, kw_only=True):
    format: int = 1
    baselines: list[Profile]
    """One, unless branches each recorded their own."""
    noise: list[Noise]
    notes: list[str]


def render_overview(contract: Path, overview: Overview, screen: Screen) -> None:
    if not overview.baselines:
        screen.prose("There is no baseline. On a build that you trust:")
        update = command(contract, "baseline", "update", "--by", "NAME", "--reason", "TEXT")
        screen.line(update, indent=2)
    for baseline in overview.baselines:
        screen.blank()
        _profile(baseline, screen)
    if overview.notes:
        screen.blank()
    for note in overview.notes:
        screen.prose(note, style="yellow", hang=2)
    for noise in overview.noise:
        screen.blank()
        render_noise(noise, screen)


def render_update(update: Update, screen: Screen) -> None:
    if update.baseline is None:
        screen.line(Cell("No baseline was recorded", "bold red"), ": it needs a complete run.")
        for problem in update.problems:
            screen.prose(problem, 2, hang=2)
        resume = "--resume fills in what is missing and keeps the rest."
        afresh = "Record it afresh once the application works: --resume would keep the failures."
        screen.prose(f"Run {update.run}. {resume if update.resumable else afresh}")
        return
    _profile(update.baseline, screen)
    screen.blank()
    if update.failing:
        screen.prose("The run that is now the baseline fails hard gates:", style="yellow")
    for label, conditions in update.failing.items():
        screen.prose(f"{label}: {'; '.join(conditions)}.", 2, hang=2)
    for note in update.notes:
        screen.prose(note, hang=2)
    screen.line("Commit ", Cell(update.file or "", "cyan"))


def _profile(baseline: Profile, screen: Screen) -> None:
    fewest, most = baseline.repeats
    repeats = counted(most, "repeat") if fewest == most else f"{fewest} to {most} repeats"
    screen.line(
        Cell(f"Baseline {baseline.id[:8]}", "bold"),
        f" · {counted(baseline.cases, 'case')}, {repeats}",
    )
    screen.prose(f"{baseline.at:%Y-%m-%d}, by {baseline.by}: {baseline.reason}", hang=2)
    candidate = baseline.candidate
    facts = [f"Run {baseline.run}"]
    if candidate.commit:
        facts.append(f"commit {candidate.commit[:8]}{' (dirty)' * candidate.dirty}")
    facts += [f"case set {baseline.case_set[:8]}", *(f"model {m}" for m in baseline.models)]
    facts += [f"{name} {version}" for name, version in candidate.versions.items()]
    screen.prose(" · ".join(facts), style="dim", hang=2)
    for parent in baseline.parents:
        screen.prose(
            f"Parent {parent.id[:8]}: {parent.compared:,} compared, {parent.new:,} new, "
            f"{parent.changed:,} changed, {parent.removed:,} removed."
        )
    screen.blank()
    _measures(baseline, screen)


def _measures(baseline: Profile, screen: Screen) -> None:
    parents = [parent.id for parent in baseline.parents]
    headers = ["MEASURE", "VERSION", "MEAN", "CASES"]
    headers += ["CHANGE"] if len(parents) == 1 else [f"FROM {parent[:8]}" for parent in parents]
    headers += ["DRIFT", "SINCE"] if parents else []
    rows = []
    for measure in baseline.measures:
        value = figure(measure.value, None if measure.version else measure.name)
        row: list[str | Cell] = [measure.name, measure.version or "", Cell(value, "bold")]
        changes = {change.baseline: change for change in measure.changes}
        row += [f"{measure.cases:,}", *(_change(changes.get(p), measure) for p in parents)]
        if parents:
            drift = measure.drift
            row += [_change(drift, measure), drift.baseline[:8]] if drift else ["", ""]
        rows.append(row)
    screen.table(rows, "<<".ljust(len(headers), ">"), headers=headers)


def _change(change: Change | None, measure: Measure) -> Cell:
    if change is None:
        return Cell("incomparable", "dim")
    if abs(change.change) <= EPSILON * abs(change.before):
        return Cell("none")
    if measure.version is None and change.before:
        return Cell(f"{change.change / change.before:+.1%}")
    size = figure(abs(change.change), None if measure.version else measure.name)
    return Cell(f"-{size}", "red") if change.change < 0 else Cell(f"+{size}")
