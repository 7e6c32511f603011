"""Refuses a target whose templates read a name that none of its requests will have."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import asdict

from shipworthy.checks.base import Judge
from shipworthy.contract.cases import Cases
from shipworthy.contract.checks import BoundCheck
from shipworthy.contract.parse import Problems
from shipworthy.core.errors import FieldError, did_you_mean
from shipworthy.core.reply import Request
from shipworthy.formats.templates import template
from shipworthy.targets.base import Target

_OPTIONS = ("http", "headers", "body", "system", "prompt")
"""The options that are filled from a request."""
_FIX = "Add it to the cases, or give it a fallback with `| default(...)`"
_FIX_JUDGE = "A judge's templates read only `input`, which is its prompt, and `context`"


def require_names(
    target: Target,
    judges: Mapping[str, Judge],
    checks: Mapping[str, BoundCheck],
    cases: Cases,
    has_setup: bool,
    problems: Problems,
) -> None:
    def require(
        target: Target, path: tuple[str, ...], requests: Iterable[Request], grows: bool, fix: str
    ) -> None:
        if target.reads():
            scopes = [request.scope() for request in requests]
            for error in _mistakes(target, scopes, grows, fix):
                problems.add_error(path, error)

    def asked(ids: frozenset[str]) -> Iterator[Request]:
        return (Request(case.input, case.context, case) for case in cases.among(ids))

    require(target, ("target",), asked(cases.ids), has_setup, _FIX)
    for name, judge in judges.items():
        require(judge.target, ("judges", name), [Request("")], True, _FIX_JUDGE)
    for name, bound in checks.items():
        if "against" in bound.options and bound.instances:
            rival = bound.first.calls()[0]
            require(rival, ("checks", name, "against"), asked(bound.applies), False, _FIX)


def _mistakes(
    target: Target, scopes: list[dict[str, Any]], grows: bool, fix: str
) -> Iterator[FieldError]:
    """`grows` is whether `context` gains keys that only a run will know."""
    from shipworthy.formats.needs import needs_of

    known = {name for scope in scopes for name in _names(scope)}
    for option in _OPTIONS:
        value = asdict(target).get(option)
        lacking = needs_of(value) - known
        lacking = {name for name in lacking if not (grows and name.startswith("context."))}
        # A name in a branch that no case takes does no harm.
        if lacking and not all(map(partial(_fills, template(value)), scopes)):
            for name in sorted(lacking):
                hint = did_you_mean(name, known)
                yield FieldError(option, f"reads `{name}`, which no case has. {fix}. {hint}")


def _names(scope: dict[str, Any]) -> Iterator[str]:
    yield from scope
    if isinstance(scope["context"], dict):
        yield from (f"context.{key}" for key in scope["context"])
    if scope.get("turns"):
        yield from ("context.prior_turns", "context.text")


def _fills(render: Callable[[Mapping[str, Any]], Any], scope: dict[str, Any]) -> bool:
    try:
        render(scope)
    except FieldError:
        return False
    return True
