"""What the checks on tool calls have in common."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, ClassVar

from shipworthy.checks.base import Check, Layer, Setting, Tool
from shipworthy.checks.subject import Subject
from shipworthy.core.case import Case, ExpectedTool
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError, Unavailable, did_you_mean
from shipworthy.core.options import Names, listed
from shipworthy.core.reply import ToolCall
from shipworthy.formats.mapping import spelling


class TrajectoryCheck(Check, kw_only=True):
    layer: ClassVar[Layer] = "trajectory"
    reads_output: ClassVar[bool] = False

    def prepare(self, setting: Setting) -> None:
        self.declared: Mapping[str, Tool] = setting.tools
        self.acting = sorted(name for name, tool in self.declared.items() if tool.side_effect)

    def calls_for(self, subject: Subject, watched: Collection[str]) -> list[ToolCall]:
        """The calls, for a check that passes whenever the `watched` tools are not among them.

        Without the contract's `tools`, a near miss may be the very tool, misspelt in the check.
        """
        calls = subject.tool_calls
        if not self.declared and not any(call.name in watched for call in calls):
            for call in calls:
                if twin := _lookalike(call.name, tuple(watched)):
                    advice = f"A tool was called whose name is nearly `{twin}`. Declare `tools`."
                    subject.session.advice[advice] += 1
                    raise Unavailable(f"It called `{call.name}`.", reason="similar_tool_name")
        return calls

    def named(self, option: str, names: Names | None) -> list[str]:
        """The tools that an option names. A misspelt one would make a check that cannot fail."""
        for name in listed(names):
            if self.declared and name not in self.declared:
                hint = did_you_mean(name, self.declared)
                raise FieldError(option, f"`{name}` is not among the contract's `tools`. {hint}")
            if "*" in name or "?" in name:
                raise FieldError(option, f"`{name}` is a pattern. List each tool by its name")
            if "," in name or not name.strip() or name != name.strip():
                raise FieldError(option, f"`{name}` is no tool name. Write a list as [a, b]")
        return listed(names)

    def at_least_one(self, option: str, names: Names | None) -> list[str]:
        """As `named`, for an option that may be left out but not left empty."""
        if names == []:
            raise FieldError(option, "name at least one tool")
        return self.named(option, names)

    def expected(self, case: Case) -> tuple[ExpectedTool, ...]:
        if case.expected_tools is None:
            message = f"is missing, and `{self.type}` needs it. Write [] to expect no call"
            raise FieldError("expected_tools", message)
        self.named("expected_tools", [tool.name for tool in case.expected_tools])
        return case.expected_tools


@lru_cache(4096)
def _lookalike(name: str, watched: tuple[str, ...]) -> str | None:
    """A name that differs in case, in separators, or by one inner letter dropped or swapped.

    Real tools differ by another letter or ending: `get_user`, `set_user`, `get_users`.
    """
    from rapidfuzz.distance import OSA

    one = spelling(name).replace("_", "")
    for twin in watched:
        other = spelling(twin).replace("_", "")
        is_slip = len(one) != len(other) or sorted(one) == sorted(other)
        same_ends = (one[:1], one[-1:]) == (other[:1], other[-1:])
        if is_slip and same_ends and OSA.distance(one, other) <= 1:
            return twin
    return None


def arguments(call: ToolCall) -> Any:
    if call.arguments is None:
        message = f"The target did not report the arguments of `{call.name}`."
        raise Unavailable(message, reason="no_tool_arguments")
    return call.arguments


def undecided(call: ToolCall, subject: Subject) -> Unavailable:
    """For a check whose result hangs on a call that may or may not have succeeded."""
    advice = (
        "Whether a tool call succeeded cannot be told. Report its `result`, and say what counts: "
        '`tools: {NAME: {ok: "result.verified"}}`.'
    )
    subject.session.advice[advice] += 1
    message = f"Did `{call.name}` succeed? It gave: {to_text(call.result) or 'nothing'}"
    return Unavailable(message, reason="tool_result_unknown")


def ended_before(calls: list[ToolCall], earlier: int, later: int) -> bool:
    """Whether one call, given by its index, was over when another began."""
    first, second = calls[earlier], calls[later]
    if earlier == later or first.turn != second.turn:
        return first.turn < second.turn
    if second.started is not None:
        if first.finished is not None:
            return first.finished <= second.started
        if first.started is not None:
            return first.started < second.started
    return earlier < later
