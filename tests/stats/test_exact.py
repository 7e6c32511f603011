import numpy as np
import pytest
from scipy import stats

from shipworthy.stats import exact
from shipworthy.stats.paired import Paired


def runs(passes, tries):
    return [1.0] * passes + [0.0] * (tries - passes)


def paired(cases):
    return Paired([runs(x, b) for x, b, _, _ in cases], [runs(y, r) for _, _, y, r in cases])


def test_the_reference_vector():
    cases = [(5, 5, 0, 5), (3, 5, 4, 5), (5, 5, 5, 5), (4, 5, 2, 5)]
    assert paired(cases).p_value == pytest.approx(0.03328137, abs=1e-8)


def test_one_case_is_fishers_test():
    for x in range(8):
        for y in range(5):
            expected = stats.fisher_exact([[y, 4 - y], [x, 7 - x]], alternative="less").pvalue
            assert paired([(x, 7, y, 4)]).p_value == pytest.approx(expected)


@pytest.mark.parametrize(("fell", "rose"), [(0, 0), (3, 9), (33, 6), (300, 150), (20_300, 19_700)])
def test_single_runs_are_mcnemars_test(fell, rose):
    cases = [(1, 1, 0, 1)] * fell + [(0, 1, 1, 1)] * rose + [(1, 1, 1, 1)] * 5
    expected = stats.binom.cdf(rose, fell + rose, 0.5)
    assert paired(cases).p_value == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("numpy_from", [0, 10**9])
def test_uneven_runs_match_the_uncut_convolution(monkeypatch, numpy_from):
    monkeypatch.setattr(exact, "NUMPY_FROM", numpy_from)
    rng = np.random.default_rng(1)
    shapes = rng.integers(1, 7, (300, 2)).tolist()
    cases = [(int(rng.binomial(b, 0.7)), b, int(rng.binomial(r, 0.6)), r) for b, r in shapes]
    chances = [1.0]
    for x, b, y, r in cases:
        chances = np.convolve(chances, stats.hypergeom.pmf(range(r + 1), b + r, x + y, r))
    expected = chances[: sum(y for _, _, y, _ in cases) + 1].sum()
    assert paired(cases).p_value == pytest.approx(expected, rel=1e-8, abs=0)


def test_a_collapse_beyond_the_cut_tails_is_tiny_but_not_zero():
    assert 0 < paired([(5, 5, 0, 5)] * 2000).p_value <= 1e-20
    assert paired([(0, 5, 5, 5)] * 2000).p_value == 1


def test_the_significant_drop_is_the_first_that_blocks():
    outcomes = [paired([(1, 1, 0, 1)] * n + [(0, 1, 1, 1)] * (20 - n)) for n in range(21)]
    first = next(outcome.drop for outcome in outcomes if outcome.p_value <= 0.05)
    assert [outcome.significant_drop(0.05) for outcome in outcomes] == pytest.approx([first] * 21)


@pytest.mark.parametrize(("b", "r"), [(1, 1), (5, 1), (5, 5)])
def test_a_steady_suite_reports_the_failures_it_would_take(b, r):
    def failing(count):
        return paired([(b, b, r - min(r, max(0, count - r * i)), r) for i in range(50)])

    first = next(o.drop for o in map(failing, range(20)) if o.p_value <= 0.05)
    assert failing(0).significant_drop(0.05) == pytest.approx(first)
    assert failing(1).significant_drop(0.05) == pytest.approx(first)
