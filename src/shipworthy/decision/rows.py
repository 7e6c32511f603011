"""Lays a run out as gate rows, each read in every way that could change its status."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Literal, TypeAlias

from shipworthy.core.baseline import Quarantine
from shipworthy.core.evidence import Evidence, Purpose
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate, Policy, Tier
from shipworthy.decision.bounds import Ruling, Tally, bounds, no_failure
from shipworthy.decision.readings import Fractions, Grid, Reading
from shipworthy.decision.reference import Reference, References
from shipworthy.decision.regression import Drop, Increase, Losses, can_block
from shipworthy.decision.trust import distrust
from shipworthy.stats.holm import holm_levels

Side: TypeAlias = Literal["low", "high", "trusted_low", "trusted_high"]
"""Unscored samples at their lowest or highest; `trusted_*` reads untrusted verdicts so too."""


class Board:
    """Every row of one run under one policy."""

    def __init__(self, policy: Policy, evidence: Evidence, ledger: Ledger, now: datetime) -> None:
        self.policy, self.evidence, self.roster = policy, evidence, evidence.roster
        self.grid = Grid(evidence.samples)
        self.references = References(policy, evidence.roster, self.grid, ledger)
        self.distrusted = {
            name: why
            for name, facts in policy.checks.items()
            if (why := distrust(name, facts, ledger, now))
        }
        self.quarantined = frozenset(
            event.case
            for event in ledger.live(Quarantine)
            if now < event.expires and self.roster.severities.get(event.case) != "critical"
        )
        self.rows = [row for item in policy.gates.items() for row in self._rows(*item)]
        self._levels: dict[tuple[Tier, Side], dict[Row, float]] = {}

    def strictest_level(self, tier: Tier) -> float:
        """The false-block rate, shared out among a tier's statistical tests."""
        return self.policy.false_block_rate / max(1, self._tests[tier])

    def level(self, row: "Row", side: Side) -> float:
        """The level that Holm's correction holds the row's p-value against."""
        if (key := (row.gate.level, side)) not in self._levels:
            family = [r for r in self.rows if r.gate.level == row.gate.level and r.is_test]
            tests = [member.view(side).test for member in family]
            p_values = [test.p_value if test else 1.0 for test in tests]
            p_values += [1.0] * (self._tests[row.gate.level] - len(family))
            levels = holm_levels(p_values, self.policy.false_block_rate)
            self._levels[key] = dict(zip(family, levels, strict=False))
        return self._levels[key].get(row, self.policy.false_block_rate)

    @cached_property
    def _tests(self) -> Counter[Tier]:
        tests = Counter(row.gate.level for row in self.rows if row.is_test)
        watching = {row.name: row.gate.broken_cases for row in self.rows if row.watches_cases}
        return tests + Counter(tier for tier in watching.values() if tier in ("hard", "review"))

    def _rows(self, name: str, gate: Gate) -> Iterator["Row"]:
        if gate.approval:
            return
        if stale := self._staleness(gate):
            yield Row(self, name, gate, None, [], stale)
            return
        groups = self.roster.groups[gate.selector] if gate.selector else {"": None}
        for segment, ids in groups.items():
            row = Row(self, name, gate, segment if gate.by else None, ids)
            if row.reading.low or row.set_aside.low:
                yield row

    def _staleness(self, gate: Gate) -> str | None:
        """Why stored evidence cannot answer a gate that was edited after the run."""
        if gate.selector and gate.selector not in self.roster.groups:
            return "its `where` or `by` is newer than this run"
        for check in gate.checks:
            if self.evidence.manifest.checks.get(check) != self.policy.checks[check].version:
                return f"check `{check}` is newer than this run"
            if not {None, gate.selector} & set(self.roster.read.get(check, ())):
                return f"this run did not score `{check}` on all of its cases"
        return None


class Row:
    """One gate, or one segment of a gate with `by`."""

    def __init__(
        self,
        board: Board,
        name: str,
        gate: Gate,
        segment: str | None,
        ids: list[str] | None,
        stale: str | None = None,
    ) -> None:
        self.board, self.name, self.gate, self.segment = board, name, gate, segment
        self.ids, self.stale = ids, stale
        self.scales = {board.policy.checks[check].scale for check in gate.checks}
        self.is_pairwise = self.scales == {"pairwise"}
        self.distrusted = {c: board.distrusted[c] for c in gate.checks if c in board.distrusted}
        # An informational gate without a rule may simply show a graded score.
        shows_only = gate.level == "informational" and self.scales != {"pass_fail"}
        self.counts_failures = gate.allows_no_failure and not shows_only
        self.is_test = gate.needs_baseline and can_block(gate)
        self.watches_cases = gate.max_drop is not None and not self.is_pairwise
        self._views: dict[Side, View] = {}

    @property
    def fractions(self) -> Fractions:
        if "undeclared" not in self.scales:
            return "count"
        if self.name in self.board.policy.sweeping:
            return "ignore"
        return "unscored" if self.counts_failures or self.gate.min_pass_all else "count"

    @cached_property
    def reading(self) -> Reading:
        """Any failure in any sample counts against zero; other rules leave out a streak's."""
        return self.read("streak" if self.counts_failures else "unstable")

    @cached_property
    def set_aside(self) -> Reading:
        """The quarantined cases."""
        quarantined = self.board.quarantined
        ids = quarantined if self.ids is None or not quarantined else quarantined & set(self.ids)
        return self._everything("streak", trusted_only=False).of(sorted(ids))

    @cached_property
    def reference(self) -> Reference | None:
        if not self.gate.needs_baseline or self.is_pairwise or not self.reading.low:
            return None
        return self.board.references.of(self.gate, self.segment, self.reading.low)

    def read(self, upto: Purpose, trusted_only: bool = False) -> Reading:
        reading, quarantined = self._everything(upto, trusted_only), self.board.quarantined
        if self.ids is not None or quarantined:
            ids = reading.low if self.ids is None else self.ids
            reading = reading.of(case for case in ids if case not in quarantined)
        needed = self.gate.samples_needed
        return reading.padded(needed) if needed > 1 else reading

    def view(self, side: Side) -> "View":
        trusted_only = side.startswith("trusted") and bool(self.distrusted)
        if not trusted_only:
            side = "high" if side.endswith("high") and self.reading.unscored else "low"
        if side not in self._views:
            self._views[side] = View(self, trusted_only, high=side.endswith("high"))
        return self._views[side]

    def rulings(self, side: Side) -> list[Ruling]:
        view = self.view(side)
        return view.bounds + ([view.regression(self.board.level(self, side))] if view.test else [])

    def _everything(self, upto: Purpose, trusted_only: bool) -> Reading:
        grid, gate = self.board.grid, self.gate
        if gate.metric:
            return grid.metric(gate.metric, upto)
        distrusted = self.distrusted if trusted_only else ()
        return grid.checks(gate.checks, upto, self.fractions, distrusted)


class View:
    """A row with its unknown samples filled in one way."""

    def __init__(self, row: Row, trusted_only: bool, high: bool) -> None:
        self.row, self.trusted_only = row, trusted_only
        self.pick: Callable[[Reading], dict[str, list[float]]] = lambda r: r.high if high else r.low
        self._rulings: dict[float, Ruling] = {}

    @cached_property
    def tally(self) -> Tally:
        row = self.row
        upto: Purpose = "streak" if row.counts_failures else "unstable"
        return Tally(
            row.gate, self.pick(row.read(upto, True) if self.trusted_only else row.reading)
        )

    @cached_property
    def bounds(self) -> list[Ruling]:
        return [no_failure(self.tally)] if self.row.counts_failures else list(bounds(self.tally))

    @cached_property
    def test(self) -> Drop | None:
        row, reference = self.row, self.row.reference
        if not row.gate.needs_baseline or not row.reading.low or (reference and reference.obstacle):
            return None
        values = self.pick(row.read("planned", self.trusted_only))
        if reference is None:
            return Losses(row.gate, values)
        return (Increase if row.gate.metric else Drop)(row.gate, reference.values, values)

    def regression(self, level: float) -> Ruling:
        assert self.test
        if level not in self._rulings:
            self._rulings[level] = self.test.ruling(level)
        return self._rulings[level]
