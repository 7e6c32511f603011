import math

import pytest

from shipworthy.core.figures import apart, chance, counted, figure


@pytest.mark.parametrize(
    ("value", "metric", "shown"),
    [
        (None, None, "-"),
        (math.inf, "latency_ms", "unknown"),
        (0.9, None, "0.900"),
        (0.9996, None, "0.9996"),
        (0.0004, None, "0.0004"),
        (1 - 1e-12, None, "1.000"),
        (1e-12, None, "0.000"),
        (0, "cost_usd", "$0.00"),
        (0.001384, "cost_usd", "$0.00138"),
        (1234.5, "cost_usd", "$1,234.50"),
        (1234.4, "latency_ms", "1,234 ms"),
        (2.345678, "tool_calls", "2.35"),
    ],
)
def test_figure(value, metric, shown):
    assert figure(value, metric) == shown


def test_numbers_that_differ_are_shown_to_differ():
    assert apart(0.8999, 0.9) == ("0.8999", "0.9")
    assert apart(0.9999999, 1) == ("0.9999999", "1")
    assert apart(0.1 + 0.2, 0.3) == ("0.300", "0.300")


def test_chances_and_counts():
    assert (chance(1e-9), chance(0.0312)) == ("p < 0.0001", "p = 0.031")
    assert (counted(1, "case"), counted(1200, "case")) == ("1 case", "1,200 cases")
