import pytest

from shipworthy.stats.holm import holm_levels, is_significant


def holm(p_values, alpha):
    return list(map(is_significant, p_values, holm_levels(p_values, alpha)))


def test_each_significant_value_raises_the_level_for_the_next():
    assert holm([0.04, 0.01, 0.02], 0.05) == [True, True, True]
    assert holm_levels([0.04, 0.01, 0.02], 0.05) == pytest.approx([0.05, 0.05 / 3, 0.025])


def test_nothing_after_the_first_miss_is_significant():
    assert holm([0.04, 0.01, 0.03], 0.05) == [False, True, False]
    assert holm_levels([0.04, 0.01, 0.03], 0.05) == pytest.approx([0.025, 0.05 / 3, 0.025])


def test_edges():
    assert holm([], 0.05) == []
    assert holm([0.1 + 0.2], 0.3) == [True]
