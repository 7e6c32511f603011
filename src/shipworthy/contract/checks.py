"""A contract's checks, each bound to the cases that it applies to."""

from collections.abc import Callable
from itertools import product
from typing import Any

from shipworthy.checks.base import Check, Setting, ok_rules
from shipworthy.checks.registry import check_class
from shipworthy.contract.cases import Cases, both
from shipworthy.contract.parse import INVALID, Problems, parse
from shipworthy.core.case import Case
from shipworthy.core.encoding import digest, to_json
from shipworthy.core.errors import FieldError, did_you_mean, quoted
from shipworthy.core.policy import CheckFacts, Scale
from shipworthy.formats.templates import is_templated, names_in, template

INLINE = "case"
INLINE_JUDGED = "case.judged"
"""Judged inline checks stand apart, so that the others can fail without a trusted judge."""

SHARED_REVISION = 2
"""For what no one check's `revision` covers: how `negate` works, and the inline checks."""
_UNVERSIONED = ("where", "labels", "against", "calibration", "base_url", "api_key")
"""Options that do not change what a given reply scores."""
_SELF_RENDERING = ("against", "labels")
"""Options whose templates are over a request or a row, not over the case."""


class BoundCheck:
    """One name in the evidence. Templates and inline checks give each case its own instances."""

    def __init__(self, setting: Setting, options: dict[str, Any], applies: frozenset[str]) -> None:
        self.name, self.setting, self.options = setting.name, setting, options
        self.applies = applies
        self.shared: tuple[Check, ...] = ()
        self.own: dict[str, tuple[Check, ...]] = {}
        self._built: dict[bytes, Check] = {}
        self.templated = {k: v for k, v in options.items() if k not in _SELF_RENDERING}
        self._render, self._names = template(self.templated), names_in(self.templated)

    def on(self, case: Case) -> tuple[Check, ...]:
        """The instances that score a case; its mark is their lowest. Raises `FieldError`."""
        if self.shared:
            return self.shared
        if case.id not in self.own:
            self.own[case.id] = (self.rendered(case),)
        return self.own[case.id]

    def rendered(self, case: Case) -> Check:
        if case.expected in (None, "") and "expected" in self._names:
            raise FieldError("expected", "is blank. Fill it in, or narrow the check with `where`")
        return self.build(self.options | self._render(case.scope()))

    def build(self, options: dict[str, Any]) -> Check:
        if (key := to_json(options)) not in self._built:
            self.adopt(parse(_without_type(options), _class_of(options)), key)
        return self._built[key]

    def adopt(self, check: Check, key: bytes = b"") -> Check:
        check.prepare(self.setting)
        if (cutoff := check.cutoff()) is not None:
            if check.scale() == "pass_fail":
                raise FieldError("threshold", f"`{check.type}` is already pass/fail. Remove it")
            if not 0 < cutoff <= 1:
                raise FieldError("threshold", "must be above the lowest score, up to the highest")
        self._built[key] = check
        return check

    @property
    def instances(self) -> list[Check]:
        return list(self._built.values())

    @property
    def first(self) -> Check:
        return next(iter(self._built.values()))

    @property
    def scale(self) -> Scale:
        if self.name in (INLINE, INLINE_JUDGED):
            is_pass_fail = all(_scale(check) == "pass_fail" for check in self.instances)
            return "pass_fail" if is_pass_fail else "undeclared"
        return _scale(self.first)

    def reads(self) -> set[str]:
        own = {name for check in self.instances for name in check.reads()}
        return own | self._names

    def facts(self) -> CheckFacts:
        first, instances = self.first, self.instances
        return CheckFacts(
            version=self._version(first.revision, SHARED_REVISION),
            scale=self.scale,
            structural=all(check.layer == "structure" for check in instances),
            threshold=first.threshold if self.shared else None,
            judged=first.layer == "judged" or first.calibration() is not None,
            trust=first.calibration(),
        )

    def former_versions(self) -> set[str]:
        """What its version was, with these same options, under earlier revisions."""
        revisions = product(range(1, self.first.revision + 1), range(1, SHARED_REVISION + 1))
        return {self._version(*pair) for pair in revisions} - {self.facts().version}

    def _version(self, revision: int, shared_revision: int) -> str:
        first = self.first
        options = {key: item for key, item in self.options.items() if key not in _UNVERSIONED}
        # An inline check is part of its case's hash: adding one must not change the version.
        kinds = (first.type, revision, first.identity()) if options else self._judges()
        parts = [options, kinds, self.setting.folder.digests()]
        is_ban = options.get("negate") and first.reads_output
        if shared_revision > 1 and (is_ban or self.name == INLINE):
            parts.append(shared_revision)
        if options and first.layer == "trajectory" and (rules := ok_rules(self.setting.tools)):
            parts.append(rules)
        return digest(parts)[:12]

    def _judges(self) -> object:
        judged = self.name == INLINE_JUDGED
        return judged and {name: judge.identity for name, judge in self.setting.judges.items()}


def bind_check(
    options: dict[str, Any], setting: Setting, cases: Cases, problems: Problems
) -> BoundCheck | None:
    path = ("checks", setting.name)
    with problems.at(*path):
        if setting.name in (INLINE, INLINE_JUDGED):
            raise FieldError("", "that name is kept for the cases' inline checks. Choose another")
        kind, bound = _class_of(options), BoundCheck(setting, options, cases.ids)
        if kind.layer == "judged" and problems.under(("judges",)):
            return None  # its judge's mistake is reported, and would only be repeated here
        if is_templated(bound.templated):
            fields = kind.__struct_encode_fields__
            for key in _without_type(options).keys() - set(fields):
                problems.add((*path, key), f"unknown key. {did_you_mean(key, fields)}")
        elif (check := problems.parse(_without_type(options), kind, *path)) is not INVALID:
            bound.shared = () if problems.under(path) else (bound.adopt(check),)
        if problems.under(path):
            return None
        if "where" in options and cases:
            bound.applies = cases.select(parse(options["where"], dict[str, Any]))
        return bound
    return None


def apply_eval_methods(
    checks: dict[str, BoundCheck], declared: list[str], cases: Cases, problems: Problems
) -> None:
    choosing = [(case, case.eval_methods) for case in cases if case.eval_methods is not None]
    for case, names in choosing:
        for name in set(names) - {*declared, INLINE}:
            message = f"eval_methods: unknown check {quoted(name)}. {did_you_mean(name, declared)}"
            problems.include(cases.problem(case, message))
    for name, bound in checks.items():
        if excluded := {case.id for case, names in choosing if name not in names}:
            bound.applies -= excluded


def bind_inline(
    setting: Callable[[str], Setting], cases: Cases, problems: Problems
) -> dict[str, BoundCheck]:
    """The cases' own checks. They are data, so they are never templates."""
    plain, judged = (BoundCheck(setting(n), {}, frozenset()) for n in (INLINE, INLINE_JUDGED))
    for case in cases:
        for options in case.checks:
            try:
                if "where" in options:
                    raise FieldError("where", "an inline check applies to its own case. Remove it")
                bound = judged if _class_of(options).layer == "judged" else plain
                if _scale(check := bound.build(options)) in ("graded", "pairwise"):
                    raise FieldError("", f"`{check.type}` is graded, so it needs a `threshold`")
                bound.own[case.id] = (*bound.own.get(case.id, ()), check)
            except FieldError as error:
                problems.include(cases.problem(case, f"checks: {error}"))
    for bound in (plain, judged):
        bound.applies = frozenset(bound.own)
    return {bound.name: bound for bound in (plain, judged) if bound.own}


def require_cases(bound: BoundCheck, ids: frozenset[str], cases: Cases, problems: Problems) -> bool:
    """Build the check for every case that it will score, and see that each has what it needs."""
    if bound.shared and type(bound.first).require is Check.require:
        return True
    faults: dict[str, list[Case]] = {}
    for case in cases.among(both(ids, bound.applies)):
        try:
            for check in bound.on(case):
                check.require(case)
        except FieldError as error:
            faults.setdefault(str(error), []).append(case)
    for message, (case, *others) in faults.items():
        more = f" ({len(others):,} more cases have this fault)" if others else ""
        problems.include(cases.problem(case, f"for check `{bound.name}`, {message}{more}"))
    return not faults


def _class_of(options: dict[str, Any]) -> type[Check]:
    if not isinstance(options.get("type"), str):
        raise FieldError("", "`type` is required, as in `{type: contains}`")
    return check_class(options["type"])


def _without_type(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "type"}


def _scale(check: Check) -> Scale:
    return "pass_fail" if check.threshold is not None else check.scale()
