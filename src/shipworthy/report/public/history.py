"""What `history` prints."""

from shipworthy.core.figures import counted, figure
from shipworthy.core.signoff import Override, listing
from shipworthy.decision.history import History, Readiness
from shipworthy.report.public.wording import COLORS
from shipworthy.report.screen import Cell, Screen

RELEASES_SHOWN, GATES_SHOWN = 15, 5


def render_history(history: History, screen: Screen) -> None:
    scope = [history.name, f"stage {history.stage}" if history.stage else "all stages"]
    screen.line(Cell("Shipworthy: ", "bold"), " · ".join([*scope, counted(history.runs, "run")]))
    _releases(history, screen)
    if history.repeatedly_overridden:
        _heading(screen, "Overridden repeatedly")
        for gate, times in history.repeatedly_overridden.items():
            screen.prose(f"{gate}: for {times:,} candidates", 2)
    if history.overdue:
        _heading(screen, "Overdue follow-ups")
        for event in history.overdue:
            since = f"expired on {event.expires:%Y-%m-%d}, and no later run has passed the gate"
            screen.prose(f"{event.follow_up}: the override of {event.gate} {since}.", 2, hang=2)
    _heading(screen, "Readiness for enforcement")
    if history.readiness:
        _readiness(history.readiness, screen)
    else:
        screen.prose("No shadow runs. `run --shadow` records verdicts without enforcing them.", 2)
    for note in history.notes:
        screen.blank()
        screen.prose(note, style="yellow")


def _heading(screen: Screen, text: str) -> None:
    screen.blank()
    screen.line(Cell(text, "bold"))


def _releases(history: History, screen: Screen) -> None:
    releases = history.releases
    _heading(screen, "Releases")
    if not releases:
        screen.prose("No enforcing run has let a candidate through.", 2)
        return
    for release in releases[:RELEASES_SHOWN]:
        screen.line(
            f"{release.time:%Y-%m-%d %H:%M}  ",
            Cell(release.verdict, COLORS[release.verdict]),
            f"  {(release.commit or 'no commit')[:9]}  {release.run}  {release.stage or ''}",
            indent=2,
        )
        for event in release.overrides:
            screen.prose(_override(event), 4, "yellow", hang=2)
        if release.overridden and not release.overrides:
            gates = ", ".join(release.overridden)
            screen.prose(f"Overridden, in a ledger that is not here: {gates}.", 4, "yellow")
    screen.more(len(releases) - RELEASES_SHOWN, indent=2)
    overridden = sum(bool(release.overridden) for release in releases)
    rate = f"{_share(history.override_rate)} ({overridden:,} of {len(releases):,})"
    screen.prose(f"Override rate: {rate}.", 2)


def _override(event: Override) -> str:
    return (
        f"{event.gate} overridden by {event.by} until {event.expires:%Y-%m-%d}, "
        f"follow-up {event.follow_up}: {event.reason}"
    )


def _readiness(readiness: Readiness, screen: Screen) -> None:
    again = counted(readiness.rerun_candidates, "candidate")
    median, longest = readiness.median_seconds, readiness.longest_seconds
    facts = {
        "Shadow runs": f"{readiness.runs:,}",
        "Would block": _share(readiness.would_block_rate),
        "Would need review": _share(readiness.would_review_rate),
        "Stopped by": _most(readiness.stopped_by),
        "Flake rate": f"{_share(readiness.flake_rate)} of {again} run more than once"
        if readiness.rerun_candidates
        else "unknown: no candidate was run twice",
        "Flaky gates": _most(readiness.flaky_gates),
        "Missing scores": _share(readiness.missing_score_rate),
        "Time": f"median {median:,.1f} s, longest {longest:,.1f} s",
        "Cost": "unknown: a model has no price"
        if readiness.mean_usd is None
        else f"{figure(readiness.mean_usd, 'cost_usd')} a run, as far as calls report it",
    }
    screen.table([[Cell(name, "dim"), text] for name, text in facts.items() if text], "<<", 2)


def _share(rate: float | None) -> str:
    if rate is None:
        return "unknown"
    return "under 0.1%" if 0 < rate < 0.001 else f"{rate:.1%}"


def _most(counts: dict[str, int]) -> str:
    return listing([f"{gate} ×{times:,}" for gate, times in counts.items()], GATES_SHOWN)
