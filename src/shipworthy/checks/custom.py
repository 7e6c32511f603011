"""A check written as the user's own function."""

import asyncio
import re
from collections.abc import Callable
from copy import deepcopy
from inspect import Parameter
from typing import Annotated, Any, NamedTuple

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.expected import is_blank
from shipworthy.checks.subject import NAMES, Subject
from shipworthy.core.errors import FieldError, Unavailable, did_you_mean
from shipworthy.core.options import doc
from shipworthy.core.policy import Scale
from shipworthy.targets import usercode
from shipworthy.targets.literals import Literals, literals
from shipworthy.targets.session import Session

Reader = Callable[[Subject], Any]
_CASE_FIELD = re.compile(r"""\bcase(?:\.metadata)?(?:\.get\(["']|\[["']|\.)(\w+)""")


class _Bound(NamedTuple):
    function: Callable[..., Any]
    readers: list[tuple[Parameter, Reader]]
    literals: Literals


class Python(Check, kw_only=True):
    """Your function, sync or async, returning a bool, a number from 0 to 1, or a `Score`.

    Unscored: `check_error`, `check_timeout`, `invalid_score`, `import_failed`, `bad_parameter`.
    """

    type = "python"

    function: Annotated[
        str,
        doc(
            "`module:name`. Parameters are filled by name: those of a rule, `reply`, `subject` and "
            "`options`. A sole parameter of another name gets the output."
        ),
    ]
    options: Annotated[dict[str, Any], doc("Passed to the parameter `options`.")] = {}
    graded: Annotated[bool, doc("It gives numbers between 0 and 1, not pass or fail.")] = False

    def prepare(self, setting: Setting) -> None:
        self._root = setting.folder.root
        self._bound: _Bound | None = None
        if (source := setting.folder.code(self.function, "function")) is None:
            module = self.function.partition(":")[0]
            raise FieldError("function", f"there is no module `{module}` beside the contract")
        self._source = source.read_text("utf-8", "replace")

    def reads(self) -> set[str]:
        """The fields that its source looks up on a `case`: what it really reads is unknown."""
        return set(_CASE_FIELD.findall(self._source)) - {"get", "metadata"}

    async def score(self, subject: Subject) -> Answer:
        bound = self._bound or self._bind(subject.session)
        arguments, keywords = [], {}
        for parameter, read in bound.readers:
            value = read(subject)
            if parameter.name == "expected" and is_blank(value) and _is_required(parameter):
                raise Unavailable("The case has no `expected`.", reason="no_expected")
            # Other checks read the same data, and the function may change it.
            value = deepcopy(value) if isinstance(value, dict | list) else value
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                arguments.append(value)
            else:
                keywords[parameter.name] = value
        try:
            async with asyncio.timeout(subject.session.timeout) as limit:
                answer: Answer = await usercode.call(bound.function, *arguments, **keywords)
        except TimeoutError:
            if not limit.expired():
                raise
            message = f"No result within the {subject.session.timeout:g} s `timeout`."
            raise Unavailable(message, reason="check_timeout") from None
        return answer

    def spells_out(self, reason: str) -> bool:
        return self._bound is not None and reason in self._bound.literals

    def scale(self) -> Scale:
        return "graded" if self.graded else "undeclared"

    def _bind(self, session: Session) -> _Bound:
        """At the first score, so that `lint` and `decide` run none of the user's code."""
        try:
            function = session.importer.load(self.function, self._root)
            self._bound = _Bound(function, self._readers(function), literals(function))
        except Unavailable as error:
            session.advice.setdefault(error.advice, 1)
            raise
        return self._bound

    def _readers(self, function: Callable[..., Any]) -> list[tuple[Parameter, Reader]]:
        offered: dict[str, Reader] = {
            **NAMES,
            "reply": lambda subject: subject.reply,
            "subject": lambda subject: subject,
            "options": lambda _: self.options,
        }
        parameters = [
            parameter
            for parameter in usercode.parameters(function).values()
            if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        ]
        readers = [(each, offered[each.name]) for each in parameters if each.name in offered]
        unknown = [each for each in parameters if each.name not in offered and _is_required(each)]
        if not readers and parameters and unknown in ([], parameters[:1]):
            readers, unknown = [(parameters[0], NAMES["output"])], []
        if unknown:
            name = unknown[0].name
            advice = f"`{self.function}` takes `{name}`, which is not offered to checks. "
            raise Unavailable(reason="bad_parameter", advice=advice + did_you_mean(name, offered))
        if self.options and all(each.name != "options" for each, _ in readers):
            advice = f"`{self.function}` is given `options`, but has no parameter of that name."
            raise Unavailable(reason="bad_parameter", advice=advice)
        return readers


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty
