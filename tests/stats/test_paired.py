import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from shipworthy.stats.paired import Paired

Z = stats.norm.isf(0.05)
SCALES = pytest.mark.parametrize("top", [1, 0.5], ids=["pass-fail", "graded"])


def uneven(seed, cases, top, fall=0.0):
    rng = np.random.default_rng(seed)
    return [
        [(top * (rng.random(size) < rate)).tolist() for size in rng.integers(2, 6, cases)]
        for rate in (0.7, 0.7 - fall)
    ]


@SCALES
def test_formulas_hold_case_by_case(top):
    old, new = uneven(0, 60, top)
    paired, both = Paired(old, new), list(zip(old, new, strict=True))
    weights = np.array([1 / len(x) + 1 / len(y) for x, y in both])
    pooled = np.array([np.var(x + y, ddof=1) for x, y in both])
    drop = np.mean([np.mean(x) - np.mean(y) for x, y in both])
    reach = Z * (pooled @ weights) ** 0.5 / 60
    assert paired.baseline_mean == pytest.approx(np.mean([np.mean(x) for x in old]))
    assert paired.drop == pytest.approx(drop)
    assert paired.interval() == pytest.approx((drop - reach, drop + reach))
    floor = Z * ([np.var(x, ddof=1) for x in old] @ weights) ** 0.5 / 60
    assert paired.noise_floor(0.05) == pytest.approx(floor)

    to_come = np.array([max(0, 1 / len(y) - 1 / 4) for y in new])
    bound = drop + Z * ((pooled + 0.5 / 60) @ to_come) ** 0.5 / 60
    assert paired.is_settled(4, 0.05, bound + 1e-6)
    assert not paired.is_settled(4, 0.05, bound - 1e-6)
    final = np.array([1 / len(x) + 1 / max(4, len(y)) for x, y in both])
    level = stats.norm.sf(bound * 60 / ((pooled + 0.5 / 60) @ final) ** 0.5)
    assert paired.is_settled(4, level * 0.999, None)
    assert not paired.is_settled(4, level * 1.001, None)


@SCALES
def test_the_order_of_cases_changes_nothing(top):
    old, new = uneven(1, 900, top, fall=0.02)
    one, other = Paired(old, new), Paired(old[::-1], new[::-1])
    assert (one.p_value, one.drop) == (other.p_value, other.drop)


@SCALES
def test_the_drop_reaches_the_significant_drop_exactly_when_p_is_significant(top):
    outcomes = [Paired(*uneven(seed, 30, top, fall=0.12)) for seed in range(60)]
    significant = [outcome.p_value <= 0.05 for outcome in outcomes]
    assert significant == [o.drop >= o.significant_drop(0.05) for o in outcomes]
    assert 10 < sum(significant) < 50


@SCALES
def test_too_few_runs_can_show_nothing(top):
    paired = Paired([[top]] * 3, [[0]] * 3)
    assert paired.smallest_p == pytest.approx(1 / 8)
    assert paired.significant_drop(0.05) == 1
    assert paired.noise_floor(0.05) is paired.detectable_drop(0.05) is None


@SCALES
def test_the_smallest_p_is_attained(top):
    paired = Paired([[top] * 5] * 5000, [[0] * 5] * 5000)
    assert 0 < paired.smallest_p == paired.p_value


def test_a_case_without_baseline_repeats_is_as_noisy_as_the_rest():
    floor = Paired([[1, 0], [1]], [[1], [1]]).noise_floor(0.05)
    assert floor == pytest.approx(Z * (0.5 * 1.5 + 0.5 * 2) ** 0.5 / 2)


def test_an_early_pass_reports_the_power_of_the_planned_runs():
    old = [[1, 1, 0]] * 40
    early, full = Paired(old, [[1]] * 40), Paired(old, [[1] * 5] * 40)
    assert early.detectable_drop(0.05, planned=5) == full.detectable_drop(0.05)
    assert early.detectable_drop(0.05) > full.detectable_drop(0.05)
    assert full.detectable_drop(0.05, tolerance=0.3) > 0.3


def test_false_blocks_and_power_at_the_detectable_drop():
    rng = np.random.default_rng(0)
    false_blocks, caught = [], []
    for _ in range(1000):
        rates = np.where(rng.random(50) < 0.85, rng.beta(199, 1, 50), rng.beta(2, 2, 50))[:, None]
        old = (rng.random((50, 10)) < rates).tolist()
        same = Paired(old, (rng.random((50, 5)) < rates).tolist())
        worse = rates * (1 - same.detectable_drop(0.05) / rates.mean())
        false_blocks.append(same.p_value <= 0.05)
        caught.append(Paired(old, (rng.random((50, 5)) < worse).tolist()).p_value <= 0.05)
    assert np.mean(false_blocks) <= 0.05
    assert 0.77 <= np.mean(caught) <= 0.9


def test_sides_must_be_aligned():
    with pytest.raises(ValueError, match="same cases"):
        Paired([[1]], [])


def test_a_small_pass_fail_suite_needs_no_numpy():
    code = (
        "import sys; from shipworthy.stats.paired import Paired;"
        "p = Paired([[1, 0, 1]] * 50, [[0, 1]] * 50);"
        "p.p_value, p.significant_drop(0.05), p.detectable_drop(0.05);"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@SCALES
def test_a_mean_that_rose_is_never_significant(top):
    paired = Paired([[top] * 5] * 3 + [[0]] * 6, [[0] * 5] * 3 + [[top]] * 6)
    assert paired.drop < 0 < paired.significant_drop(0.05)
    assert paired.p_value >= 0.5
