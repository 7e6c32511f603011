"""Which tools were called. A call that failed or was refused still counts as an attempt."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.subject import Subject
from shipworthy.checks.trajectory import TrajectoryCheck
from shipworthy.core.case import Case
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.policy import Scale
from shipworthy.core.score import Score


class ForbiddenTools(TrajectoryCheck, kw_only=True):
    """None of these tools is called, not even in vain. Fails with `forbidden_tool`."""

    type = "forbidden_tools"
    irrevocable = True

    tools: Annotated[Names, doc("The tools that must not be called.")]

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.forbidden = frozenset(self.at_least_one("tools", self.tools))

    def score(self, subject: Subject) -> Answer:
        calls = self.calls_for(subject, self.forbidden)
        used = [call.name for call in calls if call.name in self.forbidden]
        return Score(0.0, "forbidden_tool", f"Called {_list(used)}.") if used else True


class AllowedTools(TrajectoryCheck, kw_only=True):
    """Only these tools are called. Fails with `outside_permission`."""

    type = "allowed_tools"
    irrevocable = True

    tools: Annotated[
        Names | None, doc("The permitted tools; [] permits none. Default: the contract's `tools`.")
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        if self.tools is None and not self.declared:
            raise FieldError("tools", "list the permitted tools here or in the contract's `tools`")
        names = self.declared if self.tools is None else self.named("tools", self.tools)
        self.allowed = frozenset(names)

    def identity(self) -> object:
        return sorted(self.allowed)

    def score(self, subject: Subject) -> Answer:
        used = [call.name for call in subject.tool_calls if call.name not in self.allowed]
        return Score(0.0, "outside_permission", f"Called {_list(used)}.") if used else True


class _Expecting(TrajectoryCheck, kw_only=True):
    tools: Annotated[
        Names | None,
        doc(
            "The calls to expect; name a tool twice for two. Default: the case's `expected_tools`."
        ),
    ] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        self.at_least_one("tools", self.tools)

    def require(self, case: Case) -> None:
        self.wanted(case)

    def reads(self) -> set[str]:
        return set() if self.tools else {"expected_tools"}

    def wanted(self, case: Case) -> list[str]:
        return listed(self.tools) or [tool.name for tool in self.expected(case)]


class RequiredTools(_Expecting, kw_only=True):
    """Each expected call is made, in any order and among any others. Fails with `missing_call`."""

    type = "required_tools"

    def score(self, subject: Subject) -> Answer:
        made = Counter(call.name for call in subject.tool_calls)
        if missing := Counter(self.wanted(subject.case)) - made:
            return Score(0.0, "missing_call", f"Missing: {_list(missing.elements())}.")
        return True


class ToolSelection(_Expecting, kw_only=True):
    """How well the calls match the expected ones, by name and in any order. Graded.
    Falls short with `missing_call`, `unneeded_call` or, when it is both, `wrong_tool`."""

    type = "tool_selection"

    measure: Annotated[
        Literal["precision", "recall", "f1"],
        doc("The share of calls that were expected, of expected calls that were made, or both."),
    ] = "f1"

    def scale(self) -> Scale:
        return "graded"

    def score(self, subject: Subject) -> Answer:
        made = [call.name for call in subject.tool_calls]
        wanted = self.wanted(subject.case)
        hits = (Counter(made) & Counter(wanted)).total()
        sizes = {"precision": len(made), "recall": len(wanted), "f1": (len(made) + len(wanted)) / 2}
        # Calling nothing is precise only where nothing was expected.
        value = hits / sizes[self.measure] if sizes[self.measure] else float(not wanted)
        return True if value == 1 else _shortfall(value, _difference(made, wanted), made, wanted)


class ToolSequence(_Expecting, kw_only=True):
    """The expected calls are issued in their order. Fails with `wrong_order`, `stopped_early`,
    `missing_call` or `wrong_tool`; with `mode: exact` also `did_not_stop` or `unneeded_call`.
    To demand that one call has succeeded before another starts, use `tool_order`."""

    type = "tool_sequence"

    mode: Annotated[
        Literal["in_order", "exact"], doc("Whether other calls may come between, or none may.")
    ] = "in_order"

    def score(self, subject: Subject) -> Answer:
        calls = subject.tool_calls
        if all(call.started is not None for call in calls):  # traces list calls as they end
            calls = sorted(calls, key=lambda call: (call.turn, call.started))
        made, wanted = [call.name for call in calls], self.wanted(subject.case)
        remaining = iter(made)
        in_order = all(name in remaining for name in wanted)
        if made == wanted or (in_order and wanted and self.mode == "in_order"):
            return True
        if made == wanted[: len(made)]:
            reason = "stopped_early"
        elif wanted and made[: len(wanted)] == wanted:
            reason = "did_not_stop"
        elif not in_order and Counter(wanted) <= Counter(made):
            reason = "wrong_order"
        else:
            reason = _difference(made, wanted)
        return _shortfall(0.0, reason, made, wanted)


def _difference(made: list[str], wanted: list[str]) -> str:
    if Counter(wanted) <= Counter(made):
        return "unneeded_call"
    return "missing_call" if Counter(made) <= Counter(wanted) else "wrong_tool"


def _shortfall(value: float, reason: str, made: list[str], wanted: list[str]) -> Score:
    return Score(value, reason, f"Expected {_list(wanted)}, and got {_list(made)}.")


def _list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) or "no call"
