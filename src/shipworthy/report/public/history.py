"""`history` and `status` in the terminal."""

from shipworthy.core.figures import counted, figure
from shipworthy.core.signoff import Override
from shipworthy.core.status import Standings
from shipworthy.decision.history import History, Readiness
from shipworthy.report.screen import Cell, Screen

RELEASES_SHOWN, GATES_SHOWN = 15, 5
_COLORS = {"current": "green", "expiring": "yellow", "pass": "green", "warn": "yellow"}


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


def render_status(standings: Standings, screen: Screen) -> None:
    screen.line(Cell("Shipworthy: ", "bold"), standings.name)
    screen.blank()
    for record in standings.records:
        state = Cell(f"{record.state:<10}", _COLORS.get(record.state, "red"))
        end = Cell(f"  until {record.expires:%Y-%m-%d}" if record.expires else "", "dim")
        screen.line(state, Cell(f"{record.kind} {record.subject}".strip(), "bold"), end)
        if record.why:
            screen.prose(record.why, 10)
        if record.fix:
            screen.line(Cell(record.fix, "cyan"), indent=10)
    screen.blank()
    due = sum(record.state != "current" for record in standings.records)
    screen.line(
        f"{counted(due, 'record')} to see to." if due else "Nothing is stale or expires this week."
    )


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
            Cell(release.verdict, _COLORS[release.verdict]),
            f"  {(release.commit or 'no commit')[:9]}  {release.run}  {release.stage or ''}",
            indent=2,
        )
        for event in release.overrides:
            screen.prose(_override(event), 4, "yellow", hang=2)
        if release.overridden and not release.overrides:
            gates = ", ".join(release.overridden)
            screen.prose(f"Overridden, in a ledger that is not here: {gates}.", 4, "yellow")
    if more := len(releases[RELEASES_SHOWN:]):
        screen.prose(f"… and {more:,} more; --format json lists them all", 2, "dim")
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
    seconds = (
        f"median {readiness.median_seconds:,.1f} s, longest {readiness.longest_seconds:,.1f} s"
    )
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
        "Time": seconds,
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
    shown = [f"{gate} ×{times:,}" for gate, times in list(counts.items())[:GATES_SHOWN]]
    return ", ".join([*shown, *["…"] * (len(counts) > GATES_SHOWN)])
