"""Groups texts that are nearly the same, in time close to linear (MinHash with banding)."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from shipworthy.formats.folding import words

LIKENESS = 0.8
"""The least share of words and word pairs that two texts have in common (Jaccard)."""
BANDS, ROWS = 16, 4
"""A pair at exactly `LIKENESS` shares a band 9,998 times in 10,000."""
_WORTH_A_LOOK = 0.62  # 3.6 standard errors of the signatures' estimate below `LIKENESS`

Numbers: TypeAlias = NDArray[Any]


def near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """The places of each group of two or more. Case, punctuation and a template do not count."""
    vocabulary: dict[str, int] = defaultdict(count(1).__next__)
    copies: dict[bytes, list[int]] = defaultdict(list)
    for place, text in enumerate(texts):
        if found := words(text) or text.split():
            copies[array("I", [*map(vocabulary.__getitem__, found), 0]).tobytes()].append(place)
    groups: dict[int, list[int]] = defaultdict(list)
    for leader, places in zip(_leaders(list(copies)), copies.values(), strict=True):
        groups[leader] += places
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def _leaders(texts: list[bytes]) -> list[int]:
    """For each distinct text, one text that stands for its group."""
    parents = list(range(len(texts)))

    def leader(text: int) -> int:
        while parents[text] != text:
            parents[text] = text = parents[parents[text]]
        return text

    if len(texts) < 2:
        return parents
    owners, features = _features(texts)
    bounds = np.searchsorted(owners, np.arange(len(texts) + 1))
    for one, other in _candidates(features, bounds):
        if leader(one) != leader(other):
            first, second = (features[bounds[t] : bounds[t + 1]].tolist() for t in (one, other))
            shared = len(set(first).intersection(second))
            if shared / (len(first) + len(second) - shared) >= LIKENESS:
                parents[leader(one)] = leader(other)
    return [leader(text) for text in range(len(texts))]


def _features(texts: list[bytes]) -> tuple[Numbers, Numbers]:
    """Each text's words and word pairs as 40-bit hashes, in order of text, less any template."""
    tokens = np.frombuffer(b"".join(texts), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64) << 40, [len(t) // 4 for t in texts])
    pairs = (np.roll(tokens, 1) + 1) << 32 | tokens  # the 0 that ends a text also starts the next
    keys = np.concatenate([owners | _mixed(pairs), (owners | _mixed(tokens))[tokens > 0]])
    del tokens, owners, pairs
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    features = keys & (1 << 40) - 1
    known, spread = np.unique(features, return_counts=True)
    size = len(texts)
    template = known[spread > min(max(50, size // 10), size - (size >= 10))]
    template = np.append(template, np.uint64(1 << 40))  # so that every search ends on an entry
    telling = template[np.searchsorted(template, features)] != features
    return (keys[telling] >> 40).astype(np.int64), features[telling]


def _mixed(values: Numbers) -> Numbers:
    values = values * np.uint64(0x9E3779B97F4A7C15)
    mixed: Numbers = (values ^ values >> 32) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed >> 24


def _candidates(features: Numbers, bounds: Numbers) -> Iterator[list[int]]:
    """Neighbours in each band's order, so that a crowded bucket costs only its size."""
    texts = np.flatnonzero(np.diff(bounds))
    if len(texts) < 2:
        return
    short, starts = features.astype(np.uint32), bounds[texts]
    factors = _mixed(np.arange(1, BANDS * ROWS + 1, dtype=np.uint64)).astype(np.uint32) | 1
    signatures = np.stack([np.minimum.reduceat(short * f, starts) for f in factors], axis=1)
    bands = (signatures * factors).reshape(-1, BANDS, ROWS).sum(axis=2, dtype=np.uint64).T
    found = []
    for number, band in enumerate(bands):
        order = np.lexsort((bands[number - 2], bands[number - 1], band))
        pairs = np.stack([order[:-1], order[1:]], axis=1)[np.diff(band[order]) == 0]
        agreement = (signatures[pairs[:, 0]] == signatures[pairs[:, 1]]).mean(axis=1)
        found.append(np.sort(pairs[agreement >= _WORTH_A_LOOK]))
    yield from texts[np.unique(np.concatenate(found), axis=0)].tolist()
