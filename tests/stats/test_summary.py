import math

import numpy as np
import pytest
from scipy import stats

from shipworthy.stats.summary import floor_is_settled, mean_interval, pass_all, quantile, summarise


@pytest.mark.parametrize("size", [1, 2, 21, 101, 500])
def test_summaries_match_numpy(size):
    values = np.random.default_rng(size).lognormal(size=size).tolist()
    assert summarise(values, "mean") == pytest.approx(np.mean(values))
    assert summarise(values, "max") == quantile(values, 1) == max(values)
    assert quantile(values, 0) == min(values)
    for percent in (50, 95, 99):
        assert summarise(values, f"p{percent}") == pytest.approx(np.percentile(values, percent))


def test_an_infinite_value_counts_only_where_it_has_weight():
    assert summarise([1.0] * 20 + [math.inf], "p95") == 1
    assert summarise([1.0] * 19 + [math.inf], "p95") == math.inf
    for stat in ("mean", "p50", "p95", "p99", "max"):
        assert summarise([1, math.inf, math.inf, math.inf], stat) == math.inf


def test_pass_all_is_the_chance_of_drawing_only_passes():
    for passes in range(6):
        assert pass_all(passes, 5, 3) == pytest.approx(stats.hypergeom.pmf(3, 5, passes, 3))
    with pytest.raises(ValueError, match="needs 3 tries"):
        pass_all(2, 2, 3)


@pytest.mark.parametrize("passes", [0, 1, 17, 40])
def test_the_interval_of_a_pass_rate_is_wilsons(passes):
    low, high = mean_interval([1.0] * passes + [0.0] * (40 - passes))
    assert (low, high) == pytest.approx(stats.binomtest(passes, 40).proportion_ci(0.9, "wilson"))
    assert 0 <= low <= passes / 40 <= high <= 1


def test_the_interval_of_graded_scores_has_width_and_covers_the_mean():
    low, high = mean_interval([0.8] * 30)
    assert low < 0.8 < high
    samples = np.random.default_rng(0).beta(8, 1.5, (500, 200)).tolist()
    assert np.mean([low < 8 / 9.5 < high for low, high in map(mean_interval, samples)]) > 0.88


def test_a_floor_is_settled_once_later_rounds_cannot_plausibly_reach_it():
    # 1.645 * sqrt(0.09 / 100 * (1 - 1 / 5)) is 0.0441
    assert floor_is_settled(0.945, 0.9, cases=100, done=1, planned=5)
    assert not floor_is_settled(0.944, 0.9, cases=100, done=1, planned=5)
    assert floor_is_settled(0.3 * 3, 0.9, cases=100, done=5, planned=5)
    assert not floor_is_settled(0.89, 0.9, cases=100, done=5, planned=5)
