"""A run's planned calls and estimated cost."""

from collections.abc import Callable
from typing import Any

from shipworthy.core.figures import counted, figure
from shipworthy.core.forecast import Forecast
from shipworthy.report.screen import Cell, Row, Screen


def render_forecast(forecast: Forecast, screen: Screen) -> None:
    stage = f" · stage {forecast.stage}" if forecast.stage else ""
    counts = f"{counted(forecast.cases, 'case')}, {_span(*forecast.samples)} samples"
    screen.line(Cell("Shipworthy: ", "bold"), f"plan for {forecast.name}{stage} · {counts}")
    screen.blank()
    screen.prose(f"Gates: {', '.join(forecast.gates)}", hang=2)
    if forecast.checks:
        checks = ", ".join(f"{name} ({cases:,})" for name, cases in forecast.checks.items())
        screen.prose(f"Checks (cases): {checks}", hang=2)
    screen.blank()
    if not forecast.calls:
        screen.prose("It makes no calls.")
        return
    rows: list[Row] = []
    for calls in forecast.calls:
        each = calls.usd_each
        cost = "unknown" if each is None else _span(calls.fewest * each, calls.most * each, _usd)
        count = _span(calls.fewest, calls.most)
        rows.append([calls.purpose, calls.target, count, cost, Cell(calls.basis or "", "dim")])
    screen.table(rows, "<<>><", headers=("FOR", "TARGET", "CALLS", "ESTIMATE", "FROM"))
    screen.blank()
    _total(forecast, screen)


def _total(forecast: Forecast, screen: Screen) -> None:
    calls, limits = forecast.calls, forecast.limits
    fewest, most = sum(c.fewest for c in calls), sum(c.most for c in calls)
    low = sum(c.fewest * (c.usd_each or 0) for c in calls)
    high = sum(c.most * (c.usd_each or 0) for c in calls)
    cost = f"about {_span(low, high, _usd)}"
    if any(c.usd_each is None for c in calls):
        cost = f"{cost} plus calls at an unknown price" if high else "at an unknown price"
    screen.prose(f"Total: {_span(fewest, most)} calls, {cost}.", style="bold")
    screen.prose("Cached verdicts lower this; retries and follow-up samples raise it.", style="dim")
    if limits and ((limits.calls and most > limits.calls) or (limits.usd and high > limits.usd)):
        risk = "This may reach the contract's `limits` and leave evidence missing."
        screen.prose(risk, style="yellow")


def _usd(amount: float) -> str:
    return figure(amount, "cost_usd")


def _span(low: float, high: float, show: Callable[[Any], str] = "{:,}".format) -> str:
    return show(low) if low == high else f"{show(low)} to {show(high)}"
