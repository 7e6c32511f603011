"""Holm's correction, which keeps one false-block rate over many gates."""

from collections.abc import Sequence

from shipworthy.core.score import EPSILON


def holm_levels(p_values: Sequence[float], alpha: float) -> list[float]:
    """The level each p-value was held against; it is significant exactly when it is within it.

    The level rises after each significant p-value and stays put from the first that is not.
    """
    levels = [0.0] * len(p_values)
    standing = len(p_values)
    for index in sorted(range(len(p_values)), key=p_values.__getitem__):
        levels[index] = alpha / standing
        standing -= is_significant(p_values[index], levels[index])
    return levels


def is_significant(p: float, level: float) -> bool:
    return p <= level * (1 + EPSILON)
