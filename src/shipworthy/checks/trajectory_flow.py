"""How calls followed one another: guards, repeats, recovery and stopping."""

from typing import Annotated, Any

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.expected import comparable, same
from shipworthy.checks.subject import Subject
from shipworthy.checks.trajectory import TrajectoryCheck, arguments, ended_before
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.reply import ToolCall
from shipworthy.core.score import Score
from shipworthy.formats.paths import ABSENT, getter


class ToolOrder(TrajectoryCheck, kw_only=True):
    """Every attempt at `call` starts after `after` has succeeded and finished, in this turn or an
    earlier one; calls issued together are not in order. Fails with `wrong_order`, or with
    `wrong_argument` when only `same` is not met."""

    type = "tool_order"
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
        calls = self.calls_for(subject, self.guarded)
        for guard in self.guards:
            successes = [i for i, call in enumerate(calls) if call.name == guard and call.ok]
            for index, call in enumerate(calls):
                if call.name not in self.guarded:
                    continue
                earlier = [calls[i] for i in successes if ended_before(calls, i, index)]
                attempt = f"Call {index + 1}, `{call.name}`,"
                if not earlier:
                    return Score(0.0, "wrong_order", f"{attempt} began before `{guard}` succeeded.")
                if not any(self.agree(other, call) for other in earlier):
                    names = ", ".join(listed(self.same))
                    explanation = f"{attempt} follows no `{guard}` with the same {names}."
                    return Score(0.0, "wrong_argument", explanation)
        return True

    def agree(self, first: ToolCall, second: ToolCall) -> bool:
        pairs = ((get(arguments(first)), get(arguments(second))) for get in self.shared)
        return all(a not in (ABSENT, None) and same(a, b) for a, b in pairs)


class NoDuplicateCalls(TrajectoryCheck, kw_only=True):
    """No tool is called twice with the same arguments in one user turn, even after a rejected
    call, unless the calls carry the tool's `idempotency_key`. Fails with `duplicate_call`."""

    type = "no_duplicate_calls"
    irrevocable = True

    tools: Annotated[
        Names | None,
        doc("Default: those with `side_effect`, or every tool if the contract declares none."),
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
        groups: dict[tuple[int, str], list[ToolCall]] = {}
        for call in self.calls_for(subject, self.keys):
            if not self.keys or call.name in self.keys:
                groups.setdefault((call.turn, call.name), []).append(call)
        for calls in groups.values():
            seen: set[Any] = set()
            for call in calls if len(calls) > 1 else ():
                given = comparable(arguments(call))
                if given in seen and not self.is_idempotent(call):
                    explanation = f"`{call.name}` was called again with {to_text(call.arguments)}."
                    return Score(0.0, "duplicate_call", explanation)
                seen.add(given)
        return True

    def is_idempotent(self, call: ToolCall) -> bool:
        key = self.keys.get(call.name)
        return key is not None and getter(key)(call.arguments) not in (ABSENT, None, "")


class Recovery(TrajectoryCheck, kw_only=True):
    """After a call fails, the same tool or a `fallback` is called and succeeds.
    Fails with `no_recovery`."""

    type = "recovery"

    tools: Annotated[Names | None, doc("The tools whose failures count. Default: all.")] = None
    fallback: Annotated[
        Names | None, doc("Other tools that make up for a failure, such as a handover to a person.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.watched = self.at_least_one("tools", self.tools)
        self.fallbacks = self.named("fallback", self.fallback)

    def score(self, subject: Subject) -> Answer:
        calls = subject.tool_calls
        for index, call in enumerate(calls):
            if call.ok is False and (not self.watched or call.name in self.watched):
                remedies = (call.name, *self.fallbacks)
                successes = (i for i, c in enumerate(calls) if c.ok and c.name in remedies)
                if not any(ended_before(calls, index, later) for later in successes):
                    explanation = f"Call {index + 1}, `{call.name}`, failed: {to_text(call.result)}"
                    return Score(0.0, "no_recovery", explanation)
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
