"""Lays a run out as gate rows, each read in every way that could change its status."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import chain
from math import isfinite
from typing import Literal, TypeAlias

from shipworthy.core.baseline import Quarantine
from shipworthy.core.evidence import Evidence, Purpose, Sample
from shipworthy.core.ledger import Ledger
from shipworthy.core.policy import Gate, Policy, Tier
from shipworthy.decision.bounds import (
    BOUNDS,
    CEILINGS,
    FOR_CRITICAL,
    Ruling,
    Tally,
    bound,
    no_failure,
)
from shipworthy.decision.crashes import with_rare_crashes_bounded
from shipworthy.decision.critical import held_checks
from shipworthy.decision.readings import Fractions, Grid, Reading, Values
from shipworthy.decision.reference import Reference, References
from shipworthy.decision.regression import Design, Drop, Increase, Losses, Regression
from shipworthy.decision.trust import distrust
from shipworthy.stats.holm import holm_levels

Side: TypeAlias = Literal["worst", "best", "trusted"]
"""Unscored samples at their worst or best. `trusted` has untrusted verdicts at their best too."""
STOPPING: tuple[Tier, ...] = ("hard", "review")
"""The tiers that can hold up a release."""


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
        self.critical = sorted(c for c, s in self.roster.severities.items() if s == "critical")
        self.rows = [row for item in policy.gates.items() for row in self._rows(*item)]
        self._levels: dict[tuple[Tier, Side], dict[Row, float]] = {}

    def quarantined_from(self, gate: Gate) -> frozenset[str]:
        """A quarantine is an exception too, so a gate that allows none keeps its cases."""
        return frozenset() if gate.allows_no_override else self.quarantined

    def strictest_level(self, tier: Tier) -> float:
        """The false-block rate, shared out among a tier's statistical tests."""
        return self.policy.false_block_rate / max(1, self._tests[tier])

    def level(self, row: "Row", side: Side) -> float:
        """The level that Holm's correction holds the row's p-value against."""
        if (key := (row.gate.level, side)) not in self._levels:
            family = [r for r in self.rows if r.gate.level == row.gate.level and r.is_test]
            tests = [member.test(side) for member in family]
            p_values = [test.p_value if test else 1.0 for test in tests]
            p_values += [1.0] * (self._tests[row.gate.level] - len(family))
            levels = holm_levels(p_values, self.policy.false_block_rate)
            self._levels[key] = dict(zip(family, levels, strict=False))
        return self._levels[key].get(row, self.policy.false_block_rate)

    @cached_property
    def _tests(self) -> Counter[Tier]:
        tests = Counter(row.gate.level for row in self.rows if row.is_test)
        watching = {row.name: row.gate.broken_cases for row in self.rows if row.watches_cases}
        return tests + Counter(tier for tier in watching.values() if tier in STOPPING)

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
        # Any failure in any sample counts against zero; other rules leave out a streak's samples.
        self.upto: Purpose = "streak" if self.counts_failures else "unstable"
        self.is_test = gate.needs_baseline and not gate.is_timed
        # An informational gate must not warn, so it ignores the default, advisory, tier.
        heeded = gate.level != "informational" or gate.broken_cases in STOPPING
        self.watches_cases = gate.max_drop is not None and not self.is_pairwise and heeded
        self._readings: dict[int, Reading] = {}
        self._views: dict[tuple[bool, bool, bool], View] = {}

    @property
    def fractions(self) -> Fractions:
        if "undeclared" not in self.scales:
            return "count"
        if self.name in self.board.policy.sweeping:
            return "ignore"
        return "unscored" if self.counts_failures or self.gate.min_pass_all else "count"

    @cached_property
    def reading(self) -> Reading:
        return self.read(self.upto)

    @cached_property
    def set_aside(self) -> Reading:
        """The quarantined cases."""
        quarantined = self.board.quarantined_from(self.gate)
        if not quarantined:
            return Reading({}, {}, {})
        ids = quarantined if self.ids is None else quarantined.intersection(self.ids)
        return self._everything("streak", trusted_only=False).of(sorted(ids))

    @cached_property
    def crashes(self) -> list[Sample]:
        """Those of its samples that the application failed."""
        counts = self.reading.low.__contains__
        drawn = (
            s for s in self.board.grid.crashes if self.upto == "streak" or s.purpose != "streak"
        )
        return [sample for sample in drawn if counts(sample.case)]

    @cached_property
    def held(self) -> list[str]:
        """The checks on which each of its critical cases must keep within its bounds."""
        if self.gate.level != "hard" or self.reading.low.keys().isdisjoint(self.board.critical):
            return []
        checks = held_checks(self.gate, self.board.policy, self.board.grid)
        return checks if checks and self.of_critical(checks).low else []

    @cached_property
    def reference(self) -> Reference | None:
        if not self.gate.needs_baseline or self.is_pairwise or not self.read("planned").low:
            return None
        return self.board.references.of(self.gate, self.segment, self.read("planned").low)

    def read(self, upto: Purpose, trusted_only: bool = False, ceiling: bool = False) -> Reading:
        everything = self._everything(upto, trusted_only, ceiling)
        key = id(everything)  # the grid keeps it, and gives it for like requests
        if key not in self._readings:
            self._readings[key] = self._own(everything)
        return self._readings[key]

    def of_critical(
        self, checks: list[str], trusted_only: bool = False, ceiling: bool = False
    ) -> Reading:
        distrusted = self.distrusted if trusted_only else ()
        reading = self.board.grid.checks(checks, self.upto, "count", distrusted, ceiling)
        own = filter(self.reading.low.__contains__, self.board.critical)
        return reading.of(own).padded(self.gate.samples_needed)

    def answers(self) -> Values:
        """Without the unscored samples; and of a metric, only what was measured on an answer."""
        known = self.read(self.upto, ceiling=bool(self.gate.metric)).known()
        return {case: kept for case, runs in known.items() if (kept := [*filter(isfinite, runs)])}

    def samples(self, cases: Iterable[str]) -> Iterator[Sample]:
        return chain.from_iterable(self.board.grid.by_case[case] for case in cases)

    def view(self, side: Side, rule: str) -> "View":
        trusted_only = side == "trusted" and bool(self.distrusted)
        is_open = trusted_only or bool(self.reading.unscored)
        ceiling = rule in CEILINGS
        key = trusted_only, is_open and (side == "worst") == ceiling, ceiling
        if key not in self._views:
            self._views[key] = View(self, *key)
        return self._views[key]

    def test(self, side: Side) -> Regression | None:
        if not self.gate.needs_baseline:
            return None
        return self.view(side, self.gate.baseline_rule).test

    def rulings(self, side: Side) -> list[Ruling]:
        """One for each rule that can be applied, in the same order on every side."""
        rules = [rule for rule in BOUNDS if getattr(self.gate, rule) is not None]
        rules = ["no_failure"] if self.counts_failures else rules
        if self.held:
            rules += [rule for rule, bound in FOR_CRITICAL.items() if bound in rules]
        rulings = [self.view(side, rule).ruling(rule) for rule in rules]
        if test := self.test(side):
            rulings.append(test.ruling(self.board.level(self, side)))
        return rulings

    def _own(self, reading: Reading) -> Reading:
        ids, quarantined = self.ids, self.board.quarantined_from(self.gate)
        if quarantined:
            cases = reading.low if ids is None else ids
            ids = [case for case in cases if case not in quarantined]
        reading = reading if ids is None else reading.of(ids)
        needed = self.gate.samples_needed
        return reading.padded(needed) if needed > 1 else reading

    def _everything(self, upto: Purpose, trusted_only: bool, ceiling: bool = False) -> Reading:
        grid, gate = self.board.grid, self.gate
        if gate.metric:
            return grid.metric(gate.metric, upto, ceiling)
        distrusted = self.distrusted if trusted_only else ()
        return grid.checks(gate.checks, upto, self.fractions, distrusted, ceiling)


class View:
    """A row with its unknown samples filled in one way, for floors or for ceilings."""

    def __init__(self, row: Row, trusted_only: bool, high: bool, ceiling: bool) -> None:
        self.row, self.trusted_only, self.high, self.ceiling = row, trusted_only, high, ceiling
        self._rulings: dict[str, Ruling] = {}

    @cached_property
    def reading(self) -> Reading:
        return self._bounded(self.row.read(self.row.upto, self.trusted_only, self.ceiling))

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.row.gate, self._side(self.reading))

    @cached_property
    def test(self) -> Regression | None:
        row, board, reference = self.row, self.row.board, self.row.reference
        reading = row.read("planned", self.trusted_only, self.ceiling)
        if not reading.low or (reference and reference.obstacle):
            return None
        if reference and row.gate.metric and row.crashes:
            reading = reading.of(reference.values)
            reading = self._bounded(reading, board.references.unmeasured(reference))
        values = self._side(reading)
        rounds = board.evidence.manifest.repeats
        design = Design(row.gate, rounds, board.strictest_level(row.gate.level))
        if reference is None:
            return Losses(design, values)
        return (Increase if row.gate.metric else Drop)(design, reference.values, values)

    def ruling(self, rule: str) -> Ruling:
        if rule not in self._rulings:
            row, tally = self.row, self.tally
            if rule in FOR_CRITICAL:
                reading = row.of_critical(row.held, self.trusted_only, self.ceiling)
                tally = Tally(row.gate, self._side(reading))
            self._rulings[rule] = no_failure(tally) if rule == "no_failure" else bound(rule, tally)
        return self._rulings[rule]

    def _side(self, reading: Reading) -> Values:
        return reading.high if self.high else reading.low

    def _bounded(self, reading: Reading, usual: float = 0.0) -> Reading:
        row, metric = self.row, self.row.gate.metric
        if not (metric and row.gate.stat == "mean" and self.ceiling and row.crashes):
            return reading
        highest = max(getattr(s.metrics, metric) or 0.0 for s in row.samples(reading.low))
        return with_rare_crashes_bounded(reading, highest, usual)
