"""Reads a contract and everything that it names, reporting all mistakes at once."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import asdict

from shipworthy.checks.base import Setting
from shipworthy.checks.tool_rules import ok_rule
from shipworthy.contract import gates as gating
from shipworthy.contract.cases import Cases
from shipworthy.contract.checks import (
    INLINE,
    BoundCheck,
    apply_eval_methods,
    bind_check,
    bind_inline,
)
from shipworthy.contract.contract import Contract
from shipworthy.contract.parse import Problems
from shipworthy.contract.requests import require_names
from shipworthy.contract.spec import Hooks, Spec, sources
from shipworthy.contract.targets import Rivals, build_judge, build_target
from shipworthy.contract.variables import APPLICATIONS, CREDENTIALS, expand, portable
from shipworthy.contract.wiring import Wiring, require_coverage
from shipworthy.core.encoding import digest
from shipworthy.core.errors import InputError, Problem, did_you_mean
from shipworthy.core.options import listed
from shipworthy.core.policy import Gate
from shipworthy.formats.folder import Folder
from shipworthy.formats.templates import template
from shipworthy.formats.text import read_text
from shipworthy.formats.yaml import Document, parse_yaml
from shipworthy.targets.base import Target
from shipworthy.targets.recorded import RecordedTarget

DEFAULT_PATH = Path("shipworthy.yaml")
MAX_BYTES = 2_000_000


def load_contract(
    path: str | Path = DEFAULT_PATH,
    *,
    stage: str | None = None,
    recorded: Sequence[str] = (),
    needs_target: bool = True,
) -> Contract:
    """Load a contract without importing user code or contacting anything.

    `recorded` files, given from the contract's folder, replace the target's for this run.
    `stage` must exist; it matters only if it has `traffic`. Without `needs_target`, the variables
    that say where the application is may be unset.
    """
    spared = CREDENTIALS if needs_target else CREDENTIALS + APPLICATIONS
    return _Loader(contract_file(path), stage, list(recorded), spared).load()


def contract_file(path: str | Path) -> Path:
    file = Path(path) / DEFAULT_PATH if Path(path).is_dir() else Path(path)
    if not file.is_file():
        fix = "Create one with `shipworthy init`, or name one with -c"
        above = (folder / file.name for folder in file.resolve().parents)
        if nearest := next(filter(Path.is_file, above), None):
            fix = f"For the one above this folder, add: -c {os.path.relpath(nearest)}"
        raise InputError(Problem(f"there is no such contract. {fix}", str(file)))
    return file


def read_document(path: Path) -> Document:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(Problem("is over 2 MB. Keep cases in their own files", str(path)))
    document = parse_yaml(read_text(path, str(path)), str(path))
    if not isinstance(document.data, dict):
        message = "a contract is a mapping with `target`, `cases` and `checks`"
        raise InputError(Problem(message, str(path), 1))
    return document


class _Loader:
    def __init__(
        self, path: Path, stage: str | None, recorded: list[str], spared: tuple[str, ...]
    ) -> None:
        self.path, self.stage, self.recorded = Path(os.path.abspath(path)), stage, recorded
        self.document = read_document(path)
        self.problems = Problems(self.document, str(path))
        self.expanded = expand(self.document.data, self.problems, spared)
        self.spec: Spec = self.problems.parse(self.expanded, Spec)
        if stage is not None and stage not in self.spec.stages:
            self.problems.raise_any()
            hint = f"{did_you_mean(stage, self.spec.stages)} Without --stage, every gate applies."
            raise InputError(f"Unknown stage `{stage}`. {hint}")
        self.traffic = self.spec.stages[stage].traffic if stage else None
        self.target_key: tuple[str, ...] = ("target",)
        if stage and self.traffic is not None:
            self.target_key = ("stages", stage, "traffic")
        self.product, self.yardstick = Folder(self.path.parent), Folder(self.path.parent)
        self.rivals = Rivals(self.yardstick.part())
        self.cases = Cases()
        self.selected: dict[str, frozenset[str]] = {}

    def load(self) -> Contract:
        spec, problems = self.spec, self.problems
        target = self.build_target()
        self.read_cases(target)
        built = {
            name: build_judge(name, options, self.yardstick.part(), problems)
            for name, options in spec.judges.items()
        }
        self.judges = {name: judge for name, judge in built.items() if judge}
        with problems.at("report", "url"):
            template(spec.report and spec.report.url)({"run": "", "name": ""})
        self.check_ok_rules()
        written = self.written_gates()
        checks = self.bind_checks(written)
        problems.raise_any()
        assert target

        wiring = Wiring(written, checks, self.cases, self.selected, problems)
        gates = wiring.resolved()
        require_coverage(gates, checks, self.cases, target, problems)
        has_setup = bool(spec.hooks and spec.hooks.setup)
        require_names(target, self.judges, checks, self.cases, has_setup, problems)
        problems.raise_any()
        return Contract(
            path=self.path,
            document=self.document,
            spec=spec,
            hash=digest(portable(self.document.data, self.expanded)),
            target=target,
            judges=self.judges,
            rivals=list(self.rivals.built.values()),
            cases=self.cases,
            checks=checks,
            gates=gates,
            selected=self.selected,
            sweeping=wiring.sweeping,
            recorded=self.recorded,
            product=self.product,
            yardstick=self.yardstick,
            notes=[*wiring.notes, *_answer_key_notes(target)],
        )

    def build_target(self) -> Target | None:
        options = self.spec.target if self.traffic is None else self.traffic
        if self.recorded:
            kept = options if "recorded" in options else options.keys() & {"tool_error"}
            options = {key: options[key] for key in kept} | {"recorded": self.recorded}
        for hook, reference in asdict(self.spec.hooks or Hooks()).items():
            if reference:
                with self.problems.at("hooks", hook):
                    self.product.code(reference)
        if self.problems.under(self.target_key) and not self.recorded:
            return None
        return build_target(options, self.product, self.problems, *self.target_key)

    def read_cases(self, target: Target | None) -> None:
        spec, problems = self.spec, self.problems
        if (given := sources(spec.cases)) and self.traffic is None:
            for index, source in enumerate(given):
                with problems.at("cases", index):
                    self.cases.read(source, self.yardstick, problems, recorded=False)
        elif isinstance(target, RecordedTarget):
            with problems.at(*self.target_key):
                self.cases.read(target.source, self.product, problems, recorded=True)
        elif target and not problems.under(("cases",)):
            problems.add(("cases",), "there are none. Name their files: `cases: [cases.jsonl]`")
        has_bad_row = any(problem.file != problems.file for problem in problems.found)
        if has_bad_row or problems.under(("cases",)):
            self.cases = Cases()  # what is said of half the cases would mislead
        for name, stage in spec.stages.items():
            with problems.at("stages", name):
                if self.cases and (name == self.stage or self.traffic is stage.traffic is None):
                    self.cases.select(stage.where)

    def written_gates(self) -> dict[str, Gate]:
        """The gates for this run's kind of cases: the contract's own, or production traffic."""
        spec, gates = self.spec, {}
        known = [*self.declared("checks"), *([INLINE] if self.may_have_inline() else [])]
        roles, stages = self.declared("roles"), self.declared("stages")
        for name, gate in spec.gates.items():
            if self.problems.under(("gates", name)):
                continue
            for error in gating.mistakes(gate, known, roles, stages):
                self.problems.add_error(("gates", name), error)
            if not self.applies(gate):
                continue
            gates[name] = gate
            with self.problems.at("gates", name):
                if self.cases:
                    self.selected[name] = self.cases.select(gate.where)
                    if gate.by:
                        self.cases.require_segments(gate.by)
        if spec.gates and not gates and not self.problems.found:
            fix = f"List it in a gate: `stages: [{self.stage}]`" if self.stage else "Use --stage"
            self.problems.add(("gates",), f"none applies to these cases. {fix}")
        return gates

    def applies(self, gate: Gate) -> bool:
        names = listed(gate.stages)
        if self.traffic is not None:
            return self.stage in names
        stages = map(self.spec.stages.get, names)
        return not names or any(stage is None or stage.traffic is None for stage in stages)

    def bind_checks(self, gates: dict[str, Gate]) -> dict[str, BoundCheck]:
        spec, problems, checks = self.spec, self.problems, {}
        read = {name for gate in spec.gates.values() for name in gate.checks}
        read_here = {name for gate in gates.values() for name in gate.checks}
        gates_are_sound = bool(spec.gates) and not problems.under(("gates",))
        for name, options in spec.checks.items():
            if gates_are_sound and name not in read:
                fix = f"Add a gate with `check: {name}`, or remove the check"
                problems.add(("checks", name), f"no gate reads it. {fix}")
            elif gates_are_sound and name not in read_here:
                continue
            elif bound := bind_check(options, self.setting(name), self.cases, problems):
                checks[name] = bound
        apply_eval_methods(checks, self.declared("checks"), self.cases, problems)
        return checks | bind_inline(self.setting, self.cases, problems)

    def check_ok_rules(self) -> None:
        for name, text in self.spec.ok_rules.items():
            with self.problems.at("tools", name):
                ok_rule(text)

    def setting(self, name: str) -> Setting:
        tools, cases = self.spec.declared_tools, self.cases.by_id.values()
        return Setting(name, self.yardstick.part(), tools, self.judges, cases, self.rivals)

    def declared(self, section: str) -> list[str]:
        """The names under a key, valid or not, so that one mistake is reported once."""
        found = self.expanded.get(section)
        return list(found) if isinstance(found, dict) else []

    def may_have_inline(self) -> bool:
        return not self.cases or any(case.checks for case in self.cases)


def _answer_key_notes(target: Target) -> list[str]:
    keys = sorted(name for name in target.reads() if name.startswith("expected"))
    return [f"A template of the target reads `{key}`, so it is told the answer." for key in keys]
