"""Drops the cached verdicts that fresh ones show to be slips, since they would recur for good."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from shipworthy.core.errors import Unavailable
from shipworthy.decision.flakes import RETRIALS, Retrial
from shipworthy.transcripts.cache import VerdictCache

Scoring = Callable[[], Awaitable[float | None]]


class Review:
    """A session's cache. It answers nothing and keeps nothing, but while it replays a verdict."""

    def __init__(self, verdicts: VerdictCache) -> None:
        self._verdicts = verdicts
        self._replayed: list[str] | None = None

    def get(self, key: str) -> Any:
        if self._replayed is None:
            return None
        if (answer := self._verdicts.get(key)) is None:
            raise Unavailable(reason="not_cached")
        self._replayed.append(key)
        return answer

    def put(self, key: str, output: Any) -> None:
        pass

    async def drops(self, score: Scoring, fresh: list[float]) -> bool:
        """Whether the verdict that `score` finds in the cache was a slip, and is gone.

        `fresh` holds this diagnosis's scores of the same reply, and gains any more that are needed.
        """
        keys = self._replayed = []
        try:
            cached = await score()
        finally:
            self._replayed = None
        if cached is None or not keys:
            return False
        record = f"retrial:{keys[0]}"
        if set(fresh) != {cached}:
            fresh += _scored([await score() for _ in range(RETRIALS - len(fresh))])
        retrial = Retrial(*self._verdicts.get(record) or ()).including(cached, fresh)
        if not retrial.shows_a_slip:
            self._verdicts.put(record, list(retrial))
            return False
        for key in (*keys, record):
            self._verdicts.drop(key)
        return True


def _scored(scores: Sequence[float | None]) -> list[float]:
    return [score for score in scores if score is not None]
