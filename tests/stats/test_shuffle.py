import numpy as np
import pytest
from scipy import stats

from shipworthy.stats import shuffle
from shipworthy.stats.paired import Paired


def near(p):
    """Within four standard errors of what the shuffles can tell."""
    return pytest.approx(p, abs=4 * (p * (1 - p) / shuffle.SHUFFLES) ** 0.5 + 2e-4)


@pytest.mark.parametrize(("b", "r"), [(6, 3), (2, 5), (9, 8)])
def test_one_case_matches_scipy(b, r):
    rng = np.random.default_rng(b)
    old, new = rng.lognormal(0.5, size=b), rng.lognormal(size=r)
    expected = stats.permutation_test(
        (new, old), lambda x, _, axis: x.sum(axis), alternative="less", n_resamples=np.inf
    )
    assert Paired([old.tolist()], [new.tolist()]).p_value == near(expected.pvalue)


def test_single_runs_match_scipys_paired_test():
    old, new = np.random.default_rng(0).beta(8, 1.5, (2, 13))
    expected = stats.permutation_test(
        (new, old), lambda x, _, axis: x.sum(axis), permutation_type="samples", alternative="less"
    )
    assert Paired(old[:, None].tolist(), new[:, None].tolist()).p_value == near(expected.pvalue)


@pytest.mark.parametrize(
    ("cases", "b", "r", "rate"),
    [
        (40, 5, 5, 0.8),
        (3000, 10, 1, 0.97),
        (3000, 1, 5, 0.95),
        (20_000, 5, 1, 0.9995),
        (20_000, 5, 5, 0.7),
        (35, 10, 10, 0.7),
        (120, 30, 5, 0.98),
    ],
)
def test_two_valued_scores_match_the_exact_test_at_every_size(cases, b, r, rate):
    rng = np.random.default_rng(cases)
    fall = 2 * (rate * (1 - rate) * (1 / b + 1 / r) / cases) ** 0.5
    for _ in range(3):
        old, new = rng.random((cases, b)) < rate, rng.random((cases, r)) < rate - fall
        exact = Paired(old.tolist(), new.tolist())
        costs = Paired((old * 1e-8 - 3e-8).tolist(), (new * 1e-8 - 3e-8).tolist())
        assert costs.p_value == near(exact.p_value)
        assert costs.interval() == pytest.approx(np.array(exact.interval()) * 1e-8, abs=1e-15)


def test_heavy_tails_match_shuffling_every_case(monkeypatch):
    rng = np.random.default_rng(2)
    costs = -rng.lognormal(0, 1.5, (1500, 1)) * rng.lognormal(0, 1, (1500, 6))
    for rise in (1, 1.1, 1.3):
        sides = costs[:, :5].tolist(), (costs[:, 5:] * rise).tolist()
        with monkeypatch.context() as patch:
            patch.setattr(shuffle, "SHUFFLED_CASES", 10**6)
            expected = Paired(*sides).p_value
        assert Paired(*sides).p_value == near(expected)


def test_one_huge_fall_among_many_small_cases_is_a_coin_toss():
    old, new = np.random.default_rng(3).random((2, 5000, 1)).tolist()
    assert Paired([*old, [1e6]], [*new, [0.0]]).p_value == near(Paired(old, new).p_value / 2)


def test_a_lower_candidate_never_gives_a_clearly_larger_p():
    old, new = np.random.default_rng(4).beta(8, 1.5, (2, 700, 3))
    falls = np.linspace(-0.01, 0.03, 15)
    p = [Paired(old.tolist(), (new - fall).tolist()).p_value for fall in falls]
    assert max(np.diff(p)) < 0.002
    assert p[0] > 0.5
    assert p[-1] == 1e-4


def test_equal_scores_are_no_evidence():
    assert Paired([[0.7] * 3] * 900, [[0.7]] * 900).p_value == 1
    assert Paired([[0.1 + 0.2]] * 900, [[0.3]] * 900).p_value == 1
