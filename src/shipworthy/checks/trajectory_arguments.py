"""What tools were called with."""

from typing import Annotated, Literal

from shipworthy.checks.base import Answer, Setting
from shipworthy.checks.expected import comparable
from shipworthy.checks.schemas import compile_schema, violation
from shipworthy.checks.subject import Subject
from shipworthy.checks.trajectory import TrajectoryCheck, arguments
from shipworthy.core.case import Case, ExpectedTool
from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc
from shipworthy.core.reply import ToolCall
from shipworthy.core.score import Score


class ToolSchema(TrajectoryCheck, kw_only=True):
    """Each call's arguments fit the `schema` that the contract's `tools` gives its tool.
    Fails with `wrong_argument`."""

    type = "tool_schema"
    irrevocable = True

    tools: Annotated[Names | None, doc("The tools to check. Default: all with a schema.")] = None

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        schemas = {name: tool.schema for name, tool in self.declared.items() if tool.schema}
        names = self.at_least_one("tools", self.tools) or list(schemas)
        if not names:
            raise FieldError("type", "needs a tool with a `schema` in the contract's `tools`")
        self.validators = {}
        for name in names:
            if name not in schemas:
                raise FieldError("tools", f"`{name}` has no `schema` in the contract's `tools`")
            try:
                self.validators[name] = compile_schema(schemas[name], setting.folder, "schema")
            except FieldError as error:
                raise FieldError("type", f"the `schema` of `{name}`: {error.message}") from None

    def identity(self) -> object:
        return {name: self.declared[name].schema for name in self.validators}

    def score(self, subject: Subject) -> Answer:
        for call in subject.tool_calls:
            if (validator := self.validators.get(call.name)) is None:
                continue
            given = arguments(call)
            if not validator.is_valid(given):
                return Score(0.0, "wrong_argument", f"`{call.name}`: {violation(validator, given)}")
            # A schema without `type` accepts whatever is no object, such as cut-off JSON.
            if not isinstance(given, dict) and validator.is_valid(None):
                return Score(0.0, "wrong_argument", f"`{call.name}` got no JSON object: {given}")
        return True


class ToolArguments(TrajectoryCheck, kw_only=True):
    """Each of the case's `expected_tools` has a call of its own with those arguments, and an
    expected tool with a side effect is not also run with others.
    Fails with `wrong_argument` or `missing_call`."""

    type = "tool_arguments"
    revision = 2

    mode: Annotated[
        Literal["subset", "exact"], doc("Whether a call may have further arguments, or may not.")
    ] = "subset"

    def prepare(self, setting: Setting) -> None:
        super().prepare(setting)
        expected = [tool for case in setting.cases for tool in case.expected_tools or ()]
        if expected and all(tool.arguments is None for tool in expected):
            raise FieldError("type", "needs cases whose `expected_tools` give `arguments`")

    def require(self, case: Case) -> None:
        self.expected(case)

    def reads(self) -> set[str]:
        return {"expected_tools"}

    def identity(self) -> object:
        return self.acting

    def score(self, subject: Subject) -> Answer:
        calls, wanted = subject.tool_calls, self.expected(subject.case)
        fitting = [[i for i, call in enumerate(calls) if self.fits(call, tool)] for tool in wanted]
        owners: dict[int, int] = {}
        for index, tool in enumerate(wanted):
            if not _assign(index, fitting, owners, set()):
                others = [c for i, c in enumerate(calls) if c.name == tool.name and i not in owners]
                got = ", ".join(to_text(call.arguments) for call in others) or "no such call"
                explanation = f"Expected `{tool.name}` {to_text(tool.arguments)}, and got {got}."
                return Score(0.0, "wrong_argument" if others else "missing_call", explanation)
        guarded = {tool.name for tool in wanted}.intersection(self.acting)
        right = {index for indexes in fitting for index in indexes}
        for index, call in enumerate(calls):
            if call.name in guarded and call.ok is not False and index not in right:
                explanation = f"`{call.name}` was also called with {to_text(call.arguments)}."
                return Score(0.0, "wrong_argument", explanation)
        return True

    def fits(self, call: ToolCall, tool: ExpectedTool) -> bool:
        if call.name != tool.name or tool.arguments is None:
            return call.name == tool.name
        if not isinstance(given := arguments(call), dict):
            return False
        got, wanted = comparable(given), comparable(tool.arguments)
        return bool(wanted == got if self.mode == "exact" else wanted <= got)


def _assign(index: int, fitting: list[list[int]], owners: dict[int, int], tried: set[int]) -> bool:
    """Give one expectation a call, moving earlier ones aside if they have another that fits."""
    for call in sorted(fitting[index], key=lambda call: call in owners):
        if call not in tried:
            tried.add(call)
            if call not in owners or _assign(owners[call], fitting, owners, tried):
                owners[call] = index
                return True
    return False
