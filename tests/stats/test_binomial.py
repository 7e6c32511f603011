import numpy as np
import pytest
from scipy import stats

from shipworthy.stats.binomial import LONGEST_STREAK, binomial_cdf, streak_length, streak_p


@pytest.mark.parametrize("n", [0, 1, 7, 200, 1_000_000])
def test_cdf_matches_scipy(n):
    centre = n // 2
    for k in (-1, 0, 1, n // 3, centre - 900, centre, centre + 1, centre + 900, n - 1, n):
        expected = stats.binom.cdf(k, n, 0.5)
        assert binomial_cdf(k, n) == pytest.approx(expected, rel=1e-7, abs=1e-250)


def test_a_streak_is_judged_at_the_worst_pass_rate():
    rates = np.linspace(0, 1, 10_001)
    assert streak_p(50, 10, 6) == pytest.approx(50 * max(rates**10 * (1 - rates) ** 6))
    assert streak_p(50, 10, 0) == streak_p(50, 1, 1) == 1


def test_streak_length_is_the_shortest_that_is_significant():
    length = streak_length(200, 10, 0.005)
    assert streak_p(200, 10, length) <= 0.005 < streak_p(200, 10, length - 1)
    assert streak_length(200, 10, streak_p(200, 10, LONGEST_STREAK)) == LONGEST_STREAK
    assert streak_length(200, 1, 0.005) is None
