"""Connects gates, checks and cases, and refuses any of them that is left without the others."""

from msgspec.structs import replace

from shipworthy.contract import gates as gating
from shipworthy.contract.cases import Cases, both, either
from shipworthy.contract.checks import INLINE_JUDGED, BoundCheck, require_cases
from shipworthy.contract.parse import Problems
from shipworthy.core.errors import FieldError
from shipworthy.core.policy import Gate, Scale
from shipworthy.targets.base import Target
from shipworthy.targets.recorded import RecordedTarget


class Wiring:
    def __init__(
        self,
        written: dict[str, Gate],
        checks: dict[str, BoundCheck],
        cases: Cases,
        selected: dict[str, frozenset[str]],
        problems: Problems,
    ) -> None:
        """`selected` has the cases of each written gate, and gains those of the implied ones."""
        self.written, self.checks, self.cases = written, checks, cases
        self.selected, self.problems = selected, problems
        self.critical = frozenset(case.id for case in cases if case.severity == "critical")
        self.gates = gating.with_implied(written, checks, bool(self.critical))
        self.sweeping = frozenset(name for name, gate in self.gates.items() if gating.sweeps(gate))
        self.notes: list[str] = []
        for name in self.gates.keys() - selected.keys():
            selected[name] = cases.select(self.gates[name].where)

    def resolved(self) -> dict[str, Gate]:
        """Every gate with its list of checks, each of them built for the cases it will score."""
        checks, resolved = self.checks, {}
        self._build_checks(self.gates)
        scales = {name: bound.scale for name, bound in checks.items() if bound.instances}
        swept = gating.swept_checks(self.gates, scales)
        for name, gate in self.gates.items():
            if name in self.sweeping:
                reads = [c for c in swept if both(self.selected[name], checks[c].applies)]
                if not reads:
                    self._nothing_to_read(name)
                    continue
                gate = replace(gate, check=reads)
                self._build_checks({name: gate})
            with self.problems.at(*self._key_of(name, gate)):
                gating.require_scales(gate, scales)
                self._require_bounds(name, gate, scales)
            resolved[name] = gate
        return resolved

    def _build_checks(self, gates: dict[str, Gate]) -> None:
        for name, bound in self.checks.items():
            readers = {key: gate for key, gate in gates.items() if name in gate.checks}
            for key, gate in readers.items():
                if name != INLINE_JUDGED and not both(self.selected[key], bound.applies):
                    message = f"check `{name}` applies to none of its cases"
                    self.problems.add(self._key_of(key, gate), message)
            if readers:
                ids = either(self.selected[key] for key in readers)
                require_cases(bound, ids, self.cases, self.problems)
        self.problems.raise_any()

    def _require_bounds(self, name: str, gate: Gate, scales: dict[str, Scale]) -> None:
        """`max_drop` is about a mean, so on a graded check it could hide a critical case."""
        if gate.level != "hard" or gate.max_drop is None:
            return
        for check in (check for check in gate.checks if scales[check] == "graded"):
            if unbounded := (self._critical_of(name, check) - self._bounded(check)):
                raise FieldError(
                    "max_drop",
                    f"`{check}` is graded, so nothing says when the critical case "
                    f"`{min(unbounded)}` has failed. Give the gate `min_per_case` or `min`, "
                    "or the check a `threshold`",
                )

    def _critical_of(self, gate: str, check: str) -> frozenset[str]:
        return self.critical & self.selected[gate] & self.checks[check].applies

    def _bounded(self, check: str) -> frozenset[str]:
        """The critical cases that a hard gate holds to a bound on this check."""
        gates = (n for n, gate in self.gates.items() if check in gate.checks and gate.bounds_cases)
        return either(self._critical_of(name, check) for name in gates)

    def _nothing_to_read(self, name: str) -> None:
        cause = "no hard gate names a pass/fail check that applies to its cases"
        if name in self.written:
            self.problems.add(("gates", name), f"give it a `check`: {cause}")
        elif not any(map(self._bounded, self.checks)):
            self.notes.append(f"Critical cases have no gate of their own: {cause}.")

    def _key_of(self, name: str, gate: Gate) -> tuple[str, ...]:
        """Where a gate is written; an implied one is blamed on its check."""
        return ("gates", name) if name in self.written else ("checks", gate.checks[0])


def require_coverage(
    gates: dict[str, Gate],
    checks: dict[str, BoundCheck],
    cases: Cases,
    target: Target,
    problems: Problems,
) -> None:
    if not gates:
        problems.add((), "there is nothing to decide. Add `checks`, or a gate on a `metric`")
    checked = either(bound.applies for bound in checks.values()) if checks else cases.ids
    guarded = either(b.applies for b in checks.values() if "forbidden_behavior" in b.reads())
    needs_input = not isinstance(target, RecordedTarget) and not target.reads()
    for case in cases:
        if checked is not cases.ids and case.id not in checked:
            message = "no check applies to it. See `eval_methods` and each check's `where`"
        elif case.forbidden_behavior and case.id not in guarded:
            message = "no check reads its `forbidden_behavior`. Add a `{type: behavior}` check"
        elif needs_input and case.input is None and not case.turns:
            message = "it has no `input`. Fill it in, or map it: `fields: {input: Question}`"
        else:
            continue
        problems.include(cases.problem(case, message))
