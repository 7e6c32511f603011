"""The report's prompts and replies: each text once, and all of them within a budget."""

from typing import Any

import msgspec

from shipworthy.core.encoding import to_json

LONGEST = 50_000
SHORTEST = 40
ONE_LINE = 60
BUDGET = 12_000_000
"""Characters. The cases behind a gate that did not pass have as many again to themselves."""


class _Pool:
    def __init__(self) -> None:
        self.numbers: dict[tuple[int, int], int] = {}
        self.size, self.longest = 0, LONGEST


class Texts:
    """When the budget runs out the longest texts are cut, so a short one is always whole."""

    def __init__(self, budget: int = BUDGET) -> None:
        self.kept: list[str] = []
        self.cut: dict[int, int] = {}
        """For each text that was cut, the characters that it lost."""
        self._budget, self._pools = budget, {True: _Pool(), False: _Pool()}

    def add(self, value: Any, urgent: bool) -> int | None:
        """The text's number. Data is written as JSON."""
        if value is None:
            return None
        text = value if isinstance(value, str) else _json(value)
        pool, key = self._pools[urgent], (hash(text), len(text))
        if (number := pool.numbers.get(key)) is None:
            number = pool.numbers[key] = len(self.kept)
            self.kept.append(text)
            pool.size += self._trim(number, pool.longest)
            while pool.size > self._budget and pool.longest > SHORTEST:
                pool.longest = max(SHORTEST, pool.longest * 9 // 10)
                pool.size = sum(self._trim(each, pool.longest) for each in pool.numbers.values())
        return number

    def get(self, number: int | None) -> str:
        return "" if number is None else self.kept[number]

    def _trim(self, number: int, longest: int) -> int:
        text = self.kept[number]
        if len(text) <= longest:
            return len(text)
        self.kept[number] = text[:longest]
        self.cut[number] = self.cut.get(number, 0) + len(text) - longest
        return longest


def _json(value: Any) -> str:
    data = to_json(value)
    return msgspec.json.format(data, indent=0 if len(data) <= ONE_LINE else 2).decode()
