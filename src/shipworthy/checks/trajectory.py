"""What the checks on tool calls have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

from shipworthy.checks.base import Check, Layer, Setting, Tool
from shipworthy.core.case import Case, ExpectedTool
from shipworthy.core.errors import FieldError, Unavailable, did_you_mean
from shipworthy.core.options import Names, listed
from shipworthy.core.reply import ToolCall


class TrajectoryCheck(Check, kw_only=True):
    layer: ClassVar[Layer] = "trajectory"

    def prepare(self, setting: Setting) -> None:
        self.declared: Mapping[str, Tool] = setting.tools

    def named(self, option: str, names: Names | None) -> list[str]:
        """The tools that an option names. A misspelt one would make a check that cannot fail."""
        for name in listed(names):
            if self.declared and name not in self.declared:
                hint = did_you_mean(name, self.declared)
                raise FieldError(option, f"`{name}` is not among the contract's `tools`. {hint}")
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


def arguments(call: ToolCall) -> Any:
    if call.arguments is None:
        message = f"The target did not report the arguments of `{call.name}`."
        raise Unavailable(message, reason="no_tool_arguments")
    return call.arguments


def comparable(value: Any) -> Any:
    """A hashable form in which key order does not matter, 1 equals 1.0, and true is not 1."""
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    return (bool, value) if isinstance(value, bool) else value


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
