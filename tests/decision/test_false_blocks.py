"""The simulation of benchmarks/false_blocks.py, with few trials and bounds widened to match."""

import pytest

from benchmarks.false_blocks import ROWS


@pytest.mark.parametrize(
    ("row", "trials"),
    [
        ("one gate, 30 cases, calibrated", 300),
        ("one gate, 50 cases, 0.02", 200),
        ("ten gates, 200 cases", 40),
        ("kappa", 100),
    ],
)
def test_the_promised_rates_hold(row, trials):
    assert [str(figure) for figure in ROWS[row](trials) if not figure.holds] == []
