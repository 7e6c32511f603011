"""Finds the known text that shares the most telling words with a given one."""

import math
from collections import Counter
from collections.abc import Sequence

from shipworthy.formats.folding import words

POSTINGS = 1000
"""Index entries read for one text, rarest words first, however many texts are known."""
FINALISTS = 20


class WordIndex:
    """TF-IDF cosine. Past `POSTINGS` it may settle for a less near text, but never overstates."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = [Counter(words(text)) for text in texts]
        spread = Counter(word for count in counts for word in count)
        self._unseen = math.log(1 + len(texts)) + 1
        self._rarity = {word: self._unseen - math.log(1 + n) for word, n in spread.items()}
        self._vectors = [self._vector(count) for count in counts]
        self._postings: dict[str, list[int]] = {word: [] for word in spread}
        for place, vector in enumerate(self._vectors):
            for word in vector:
                self._postings[word].append(place)

    def nearest(self, text: str) -> tuple[int, float]:
        """The place of the nearest text, and its likeness from 0 to 1."""
        query, vectors = self._vector(Counter(words(text))), self._vectors
        shared = [word for word in query if word in self._rarity]
        shared.sort(key=self._rarity.__getitem__)
        partial: dict[int, float] = {}
        budget = POSTINGS
        while shared and budget:
            word = shared.pop()
            places, weight = self._postings[word][:budget], query[word]
            budget -= len(places)
            for place in places:
                partial[place] = partial.get(place, 0.0) + weight * vectors[place][word]
        finalists = sorted(partial, key=partial.__getitem__)[-FINALISTS:]
        for place in finalists:  # add the common words, for which the budget did not last
            vector = vectors[place]
            partial[place] = sum(weight * vector.get(word, 0.0) for word, weight in query.items())
        best = max(finalists, key=partial.__getitem__, default=0)
        return best, min(1.0, round(partial.get(best, 0.0), 9))

    def _vector(self, counts: Counter[str]) -> dict[str, float]:
        weights = {word: n * self._rarity.get(word, self._unseen) for word, n in counts.items()}
        length = math.hypot(*weights.values())
        return {word: weight / length for word, weight in weights.items()}
