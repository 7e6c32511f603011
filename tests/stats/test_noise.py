import numpy as np
import pytest

from shipworthy.stats.noise import Noise
from shipworthy.stats.paired import Paired

RNG = np.random.default_rng(0)
RATES = RNG.beta(4, 1, (300, 1))
RUNS = (RNG.random((300, 8)) < RATES).tolist()


def test_the_spread_predicts_real_differences():
    noise = Noise(RUNS, baseline_runs=5, repeats=2)
    true = np.sqrt((RATES * (1 - RATES)).sum() * (1 / 5 + 1 / 2)) / 300
    low, high = noise.spread_interval()
    assert low < true < high < 1.2 * low
    assert low < noise.spread < high
    assert noise.spread_interval() == (low, high)


def test_the_interval_narrows_past_the_largest_resample():
    def width(copies):
        noise = Noise(RUNS * copies, 5, 1)
        return np.ptp(noise.spread_interval()) / noise.spread

    assert width(64) == pytest.approx(width(1) / 8, rel=0.15)


def test_it_agrees_with_what_a_gate_prints():
    noise, paired = Noise(RUNS, 8, 2), Paired(RUNS, [[1, 1]] * 300)
    assert noise.tolerance(0.01) == pytest.approx(paired.noise_floor(0.01))
    assert noise.detectable_drop(0.01, 0.1) == pytest.approx(paired.detectable_drop(0.01, 0.1))


def test_cases_and_repeats_needed_are_the_fewest_that_do():
    def detectable(cases, repeats):
        return Noise([[1, 1, 1, 0]] * cases, max(5, repeats), repeats).detectable_drop(0.05)

    noise = Noise([[1, 1, 1, 0]] * 100, 5, 1)
    cases, repeats = noise.cases_needed(0.05, 0.05), noise.repeats_needed(0.05, 0.05)
    assert detectable(cases, 1) <= 0.05 < detectable(cases - 1, 1)
    assert detectable(100, repeats) <= 0.05 < detectable(100, repeats - 1)


def test_a_drop_within_the_tolerance_is_never_detected():
    noise = Noise(RUNS, 5, 1)
    assert noise.cases_needed(0.02, 0.05, tolerance=0.02) is None
    assert noise.repeats_needed(0.02, 0.05, tolerance=0.02) is None


def test_steady_runs_have_no_spread_and_single_runs_cannot_tell():
    assert Noise([[1, 1]] * 9, 5, 1).spread_interval() == (0, 0)
    with pytest.raises(ValueError, match="two runs"):
        Noise([[1], [0]], 5, 1)
