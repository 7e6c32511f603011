"""What a check looks at: one reply to one case."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import jiter

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_plain, to_text
from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply, ToolCall
from shipworthy.formats.json import texts_in, unpacked
from shipworthy.formats.replies import tidy
from shipworthy.targets.session import Session

_UNPARSED: Any = object()
_BESIDE_AN_ANSWER = frozenset(
    (
        *("sources", "source_documents", "context", "contexts", "documents", "docs", "chunks"),
        *("passages", "retrieved", "system", "system_prompt", "prompt", "history", "messages"),
        *("citations", "references", "source_nodes", "sourceDocuments", "query", "data"),
    )
)
"""JSON text with such a key wraps its answer. Any other is itself the answer, as it was written."""


class Mismatch(Exception):
    """The output lacks the shape that a check needs, so that check fails with `reason`."""

    def __init__(self, reason: str, explanation: str = "") -> None:
        super().__init__(explanation)
        self.reason = reason


class Subject:
    """Reading a part that was not observed raises `Unavailable`, which leaves a check unscored."""

    __slots__ = (
        *("_data", "_earlier", "_given", "_is_part", "_json", "_output"),
        *("case", "explanations", "repeat", "reply", "session"),
    )

    def __init__(self, case: Case, reply: Reply, session: Session, repeat: int = 0) -> None:
        self.case, self.reply, self.session, self.repeat = case, reply, session, repeat
        self.explanations: list[str] = []
        self._output, self._earlier, self._is_part = reply.output, reply.earlier_outputs, False
        self._json = self._data = _UNPARSED
        self._given: list[Any] | None = None

    def narrowed(self, part: Any) -> "Subject":
        """The same subject with one part of the parsed output in the output's place."""
        narrow = self.saying(part)
        narrow._json, narrow._is_part = part, True
        return narrow

    def saying(self, output: Any) -> "Subject":
        """The same subject with another output, and no earlier ones."""
        other = Subject(self.case, self.reply, self.session, self.repeat)
        other._output, other._earlier, other.explanations = output, None, self.explanations
        return other

    @property
    def earlier_outputs(self) -> list[Any]:
        """What the application said before the output. A history that the case gave is not its."""
        if not self._earlier:
            return []
        given = set(texts_in((self.case.input, self.case.context)))
        return [said for said in self._earlier if not (type(said) is str and said in given)]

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
    def answer(self) -> str:
        """The text for a check that looks for the answer. In an object, that could be anywhere."""
        output, data = self._output, self._data if self._data is not _UNPARSED else self.data
        if type(output) is str and (
            type(data) is not dict
            or _BESIDE_AN_ANSWER.isdisjoint(data)
            or not _wraps_an_answer(data)
        ):
            return output
        if self._is_part or not (type(output) is str or isinstance(output, dict | list)):
            return self.text
        advice = "The output is an object. Give checks on its text a `field`, or map `fields`."
        self.session.advice[advice] += 1
        raise Unavailable(advice, reason="object_output")

    @property
    def texts(self) -> list[str]:
        """The texts for a ban: the output, and each value within it, free of JSON's escapes."""
        text, data = self.text, self.data
        return [text, *texts_in(data)] if isinstance(data, dict | list) else [text]

    @property
    def data(self) -> Any:
        """The output, or the list or mapping that its text holds, however loosely. Parsed once."""
        if self._data is _UNPARSED:
            self._data = output = self._output
            if type(output) is str and not output[:1].isalnum():
                try:
                    found = self.json
                except (Mismatch, Unavailable):
                    found = unpacked(output)
                self._data = found if isinstance(found, (dict, list)) else output
        return self._data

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


def _wraps_an_answer(data: dict[str, Any]) -> bool:
    """Whether sentences stand beside it. Ids alone would not be taken for an answer."""
    inner = data.get("data")
    beside = [data[key] for key in _BESIDE_AN_ANSWER.intersection(data) - {"data"}]
    has_sentences = any(" " in text for text in texts_in(beside))
    return has_sentences or (isinstance(inner, dict) and _wraps_an_answer(inner))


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
