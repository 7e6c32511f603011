"""Numbers and counts as every message prints them."""

import math


def figure(value: float | None, metric: str | None = None) -> str:
    if value is None:
        return "-"
    if math.isinf(value):
        return "unknown"
    if metric is None:
        # 0.9996 must not read as a perfect score, nor 0.0004 as none.
        exact = round(value, 6)
        return f"{exact:.6f}".rstrip("0") if 0 < min(exact, 1 - exact) < 0.0005 else f"{value:.3f}"
    if metric == "cost_usd":
        return f"${value:,.2f}" if value >= 1 or not value else f"${value:.{_decimals(value)}f}"
    number = f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"
    return f"{number} ms" if metric.endswith("_ms") else number


def apart(value: float, limit: float, metric: str | None = None) -> tuple[str, str]:
    """Two numbers with enough digits to show that they differ."""
    shown = figure(value, metric), figure(limit, metric)
    if shown[0] == shown[1] and not math.isclose(value, limit, rel_tol=1e-9):
        return f"{value:.9g}", f"{limit:.9g}"
    return shown


def chance(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _decimals(value: float) -> int:
    return 2 - math.floor(math.log10(abs(value)))
