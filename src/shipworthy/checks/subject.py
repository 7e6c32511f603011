"""What a check looks at: one reply to one case."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import jiter

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_plain, to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.replies import tidy
from shipworthy.targets.session import Session

_UNPARSED: Any = object()


class Mismatch(Exception):
    """The output lacks the shape that a check needs, so that check fails with `reason`."""

    def __init__(self, reason: str, explanation: str = "") -> None:
        super().__init__(explanation)
        self.reason = reason


class Subject:
    """Reading a part that was not observed raises `Unavailable`, which leaves a check unscored."""

    __slots__ = ("_given", "_json", "_output", "case", "explanations", "repeat", "reply", "session")

    def __init__(self, case: Case, reply: Reply, session: Session, repeat: int = 0) -> None:
        self.case, self.reply, self.session, self.repeat = case, reply, session, repeat
        self.explanations: list[str] = []
        self._output = reply.output
        self._json = _UNPARSED
        self._given: list[Any] | None = None

    def narrowed(self, part: Any) -> "Subject":
        """The same subject with one part of the parsed output in the output's place."""
        narrow = Subject(self.case, self.reply, self.session, self.repeat)
        narrow._output = narrow._json = part
        narrow.explanations = self.explanations
        return narrow

    @property
    def output(self) -> Any:
        if self._output is None and self._json is _UNPARSED:
            raise _unobserved("output")
        return self._output

    @property
    def text(self) -> str:
        output = self._output
        return output if type(output) is str else to_text(self.output)

    @property
    def json(self) -> Any:
        """The output as strict JSON: no fence, preamble, NaN or duplicate key. Parsed once."""
        if self._json is _UNPARSED:
            self._json = _parse(self.output)
        if type(self._json) is Mismatch:
            raise self._json
        return self._json

    @property
    def tool_calls(self) -> list[ToolCall]:
        if self.reply.tool_calls is None:
            raise _unobserved("tool_calls")
        return self.reply.tool_calls

    @property
    def state(self) -> Any:
        if self.reply.state is None:
            raise _unobserved("state")
        return self.reply.state

    @property
    def retrieved(self) -> list[Any]:
        """The reply's sources, or else the case's `context.retrieved_docs`."""
        if self.reply.retrieved is not None:
            return self.reply.retrieved
        if self._given is None:
            self._given = _sources_in(self.case.context)
        return self._given

    @property
    def retrieved_ids(self) -> list[Any]:
        """Each source's `id`. A source that is bare text or a number is its own id."""
        sources = self.retrieved
        if any(isinstance(source, dict) and "id" not in source for source in sources):
            raise _unobserved("retrieved_ids")
        return [source["id"] if isinstance(source, dict) else source for source in sources]


def _parse(output: Any) -> Any:
    if not isinstance(output, str):
        return to_plain(output)
    try:
        return jiter.from_json(output.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        message = str(error)
        if message.startswith("recursion limit"):
            raise Unavailable(message, reason="too_deep") from None
        return Mismatch("duplicate_key" if "duplicate key" in message else "invalid_json", message)


def _sources_in(context: Any) -> list[Any]:
    documents = context.get("retrieved_docs") if isinstance(context, dict) else None
    if documents is None:
        raise _unobserved("retrieved")
    try:
        return tidy(Reply(retrieved=documents), None).retrieved or []
    except FieldError:  # a judge can still read another shape, such as [title, sentences]
        return documents if isinstance(documents, list) else [documents]


def _unobserved(part: str) -> Unavailable:
    return Unavailable(f"The target did not report `{part}`.", reason=f"no_{part}")


NAMES: dict[str, Callable[[Subject], Any]] = {
    **{name: attrgetter(f"case.{name}") for name in ("input", "expected", "context")},
    **{
        name: attrgetter(name)
        for name in ("output", "json", "case", "tool_calls", "retrieved", "retrieved_ids", "state")
    },
}
"""What a rule or a custom check can ask for by name."""
