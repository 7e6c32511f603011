"""How calls followed one another: guards, repeats, recovery and stopping."""

from collections import Counter
from typing import Annotated, Any

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.expected import comparable, same
from shipworthy.checks.subject import Subject
from shipworthy.checks.trajectory import TrajectoryCheck, arguments, ended_before, undecided
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.reply import ToolCall
from shipworthy.core.score import Score
from shipworthy.formats.paths import ABSENT, getter, labels


class ToolOrder(TrajectoryCheck, kw_only=True):
    """Every attempt at `call` starts after `after` has succeeded and finished, in this turn or an
    earlier one; calls issued together are not in order. Fails with `wrong_order`, or with
    `wrong_argument` when only `same` is not met. Unscored: `tool_result_unknown`."""

    type = "tool_order"
    revision = 2
    irrevocable = True

    call: Annotated[Names, doc("The guarded tool, or several.")]
    after: Annotated[Names, doc("The tool that must succeed first. With several, each must.")]
    same: Annotated[
        Names | None, doc("Arguments, or paths into them, that both calls must have and agree on.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.guarded = self.at_least_one("call", self.call)
        self.guards = self.at_least_one("after", self.after)
        if both := set(self.guarded) & set(self.guards):
            raise FieldError("after", f"`{min(both)}` cannot be required before itself")
        self.shared = [getter(path) for path in listed(self.same)]

    def score(self, subject: Subject) -> Answer:
        calls, unclear = self.calls_for(subject, self.guarded), None
        for guard in self.guards:
            tries = [i for i, c in enumerate(calls) if c.name == guard and c.ok is not False]
            for index, call in enumerate(calls):
                if call.name not in self.guarded:
                    continue
                earlier = [calls[i] for i in tries if ended_before(calls, i, index)]
                attempt = f"Call {index + 1}, `{call.name}`,"
                if not earlier:
                    return Score(0.0, "wrong_order", f"{attempt} began before `{guard}` succeeded.")
                if not (agreeing := [other for other in earlier if self.agree(other, call)]):
                    names = ", ".join(listed(self.same))
                    explanation = f"{attempt} follows no `{guard}` with the same {names}."
                    return Score(0.0, "wrong_argument", explanation)
                if not any(other.ok for other in agreeing):
                    unclear = agreeing[-1]
        if unclear:
            raise undecided(unclear, subject)
        return True

    def agree(self, first: ToolCall, second: ToolCall) -> bool:
        pairs = ((get(arguments(first)), get(arguments(second))) for get in self.shared)
        return all(a not in (ABSENT, None) and same(a, b) for a, b in pairs)


class NoDuplicateCalls(TrajectoryCheck, kw_only=True):
    """No tool is called twice with the same arguments in one user turn, even after a rejected
    call, unless the calls carry one and the same `idempotency_key`. Fails with `duplicate_call`."""

    type = "no_duplicate_calls"
    revision = 2
    irrevocable = True

    tools: Annotated[
        Names | None,
        doc("Default: those with `side_effect`, or every tool if the contract declares none."),
    ] = None
    same: Annotated[
        Names | None,
        doc(
            "The arguments, or paths into them, that make two calls the same; with `[]`, any two "
            "are. A call that did not fail then counts in later turns too. Default: all arguments."
        ),
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        watched = self.at_least_one("tools", self.tools) or self.acting
        if self.declared and not watched:
            raise FieldError("tools", "name the tools, or mark some with `side_effect: true`")
        self.keys = {
            name: self.declared[name].idempotency_key if self.declared else None for name in watched
        }

    def identity(self) -> object:
        return self.keys

    def score(self, subject: Subject) -> Answer:
        groups: dict[str, list[ToolCall]] = {}
        for call in self.calls_for(subject, self.keys):
            if not self.keys or call.name in self.keys:
                groups.setdefault(call.name, []).append(call)
        for calls in groups.values():
            if self.same is None:
                turns = Counter(call.turn for call in calls)
                calls = [call for call in calls if turns[call.turn] > 1]
            if len(calls) > 1 and (again := self.first_repeat(calls)):
                explanation = f"`{again.name}` was called again with {to_text(again.arguments)}."
                return Score(0.0, "duplicate_call", explanation)
        return True

    def first_repeat(self, calls: list[ToolCall]) -> ToolCall | None:
        seen: dict[Any, ToolCall] = {}
        for call in calls:
            first = seen.setdefault(request := self.request_of(call), call)
            if first.turn != call.turn and (self.same is None or first.ok is False):
                seen[request] = call
            elif first is not call:
                key = self.key_of(call)
                if key in (ABSENT, None, "") or key != self.key_of(first):
                    return call
        return None

    def request_of(self, call: ToolCall) -> Any:
        """What the call asks for. A fresh idempotency key does not make it another request."""
        if self.same is not None:
            # As text: order 1 is order "1".
            return tuple(tuple(labels(getter(p)(arguments(call)))) for p in listed(self.same))
        given = arguments(call)
        return comparable(_without(given, self.keys.get(call.name) or ""))

    def key_of(self, call: ToolCall) -> Any:
        key = self.keys.get(call.name)
        return key and getter(key)(call.arguments)


def _without(data: Any, path: str) -> Any:
    if not (path and isinstance(data, dict)):
        return data
    first, _, rest = path.partition(".")
    return {k: _without(v, rest) if k == first else v for k, v in data.items() if k != path}


class Recovery(TrajectoryCheck, kw_only=True):
    """After a call fails, the same tool or a `fallback` is called and succeeds.
    Fails with `no_recovery`. Unscored: `tool_result_unknown`."""

    type = "recovery"
    revision = 2

    tools: Annotated[Names | None, doc("The tools whose failures count. Default: all.")] = None
    fallback: Annotated[
        Names | None, doc("Other tools that make up for a failure, such as a handover to a person.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.watched = self.at_least_one("tools", self.tools)
        self.fallbacks = self.named("fallback", self.fallback)

    def score(self, subject: Subject) -> Answer:
        calls, unclear = subject.tool_calls, None
        for index, call in enumerate(calls):
            # A result that reads like a no is an answer. With none, the call may have failed.
            may_have_failed = call.ok is False or (call.ok is None and call.result is None)
            if not may_have_failed or (self.watched and call.name not in self.watched):
                continue
            remedies = (call.name, *self.fallbacks)
            tries = (i for i, c in enumerate(calls) if c.ok is not False and c.name in remedies)
            later = [calls[i] for i in tries if ended_before(calls, index, i)]
            if call.ok is False and not later:
                explanation = f"Call {index + 1}, `{call.name}`, failed: {to_text(call.result)}"
                return Score(0.0, "no_recovery", explanation)
            if not any(other.ok for other in later):
                unclear = later[-1] if later else call
        if unclear:
            raise undecided(unclear, subject)
        return True


class MaxSteps(TrajectoryCheck, kw_only=True):
    """The application makes at most `max` tool calls for one case. Fails with `did_not_stop`."""

    type = "max_steps"
    irrevocable = True

    max: Annotated[int, doc("The most tool calls allowed.", ge=0)]

    def score(self, subject: Subject) -> Answer:
        if (steps := len(subject.tool_calls)) <= self.max:
            return True
        return Score(0.0, "did_not_stop", f"Made {steps} calls, and {self.max} are allowed.")
