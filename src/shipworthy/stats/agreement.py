"""How far raters agree beyond chance."""

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, product
from typing import Any, Literal, TypeVar

from shipworthy.stats.summary import mean, quantile

Label = TypeVar("Label", bound=Hashable)

DRAWS = 2_000


def cohen_kappa(pairs: Iterable[tuple[Label, Label]]) -> float | None:
    """Cohen's kappa. None without pairs, or when both raters only ever gave the same one label."""
    return _kappa(Counter(pairs))


def kappa_interval(
    pairs: Iterable[tuple[Label, Label]], classes: Iterable[Label]
) -> tuple[float, float] | None:
    """A 90% interval for kappa, or None where kappa is undefined.

    `classes` are the labels a rater could give. Every cell of their table is drawn from its
    Jeffreys posterior, so that a kind of mistake which was never seen still widens the interval.
    """
    counts = Counter(pairs)
    if _kappa(counts) is None:
        return None
    labels = sorted({*classes, *chain.from_iterable(counts)}, key=repr)
    shapes = {(a, b): counts[a, b] + 0.5 for a, b in product(labels, labels)}
    gamma = random.Random(0).gammavariate
    tables = ({cell: gamma(shape, 1) for cell, shape in shapes.items()} for _ in range(DRAWS))
    kappas = [kappa for kappa in map(_kappa, tables) if kappa is not None]
    return quantile(kappas, 0.05), quantile(kappas, 0.95)


def _kappa(table: Mapping[tuple[Label, Label], float]) -> float | None:
    first: dict[Label, float] = {}
    second: dict[Label, float] = {}
    total = agreed = 0.0
    for (a, b), count in table.items():
        first[a] = first.get(a, 0) + count
        second[b] = second.get(b, 0) + count
        total += count
        agreed += count if a == b else 0
    by_chance = sum(count * second.get(label, 0) for label, count in first.items())
    room = total * total - by_chance
    return (agreed * total - by_chance) / room if room else None


def krippendorff_alpha(
    units: Iterable[Sequence[Any]], level: Literal["nominal", "ordinal", "interval"]
) -> float | None:
    """Krippendorff's alpha, from the ratings that each unit got, with missing ones left out.

    Units rated once do not count. None when the remaining ratings do not vary.
    """
    rated = [unit for unit in units if len(unit) > 1]
    counts = Counter(chain.from_iterable(rated))
    if len(counts) < 2:
        return None
    if level == "ordinal":  # the ordinal distance is the interval distance between mid-ranks
        ranks = _mid_ranks(counts)
        rated = [[ranks[value] for value in unit] for unit in rated]
    distance: Callable[[Sequence[Any]], float] = _mismatches if level == "nominal" else _squares
    everything = list(chain.from_iterable(rated))
    observed = math.fsum(distance(unit) / (len(unit) - 1) for unit in rated)
    return 1 - observed / (distance(everything) / (len(everything) - 1))


def _mid_ranks(counts: Counter[Any]) -> dict[Any, float]:
    ranks, below = {}, 0
    for value, count in sorted(counts.items()):
        ranks[value] = below + count / 2
        below += count
    return ranks


def _mismatches(values: Sequence[Hashable]) -> float:
    """How many ordered pairs of the values differ."""
    return len(values) ** 2 - sum(count**2 for count in Counter(values).values())


def _squares(values: Sequence[float]) -> float:
    """The squared difference, summed over all ordered pairs of the values."""
    centre = mean(values)
    return 2 * len(values) * math.fsum((value - centre) ** 2 for value in values)
