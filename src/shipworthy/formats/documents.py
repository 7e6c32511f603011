"""What the readers of traces and results share: JSON of a given shape in, parts of a row out."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from shipworthy.core.errors import InputError, Problem

T = TypeVar("T")

_NOT_SPACE = re.compile(r"\S")
# The standard parser, because these tools write bare NaN, 128-bit integers and lone surrogates.
_decode = json.JSONDecoder().raw_decode


class Origin(NamedTuple):
    """Where a value came from, and what it should be part of, such as "an Inspect log"."""

    label: str
    kind: str
    place: int | str = ""

    def at(self, place: int | str) -> "Origin":
        return self._replace(place=place)

    def refusal(self, message: str) -> InputError:
        return InputError(Problem(message, self.label, self.place))

    def shaped(self, value: object, shape: type[T]) -> T:
        try:
            return msgspec.convert(value, shape, strict=False)
        except (msgspec.ValidationError, UnicodeEncodeError) as error:
            fault = error if isinstance(error, msgspec.ValidationError) else "broken Unicode"
            raise self.refusal(f"is not {self.kind} ({fault}). Export it again") from None

    def documents(self, text: str) -> Iterator[tuple[int, Any]]:
        """Each value with its first line: one document, JSON lines, or documents end to end."""
        line, counted, end = 1, 0, 0
        while found := _NOT_SPACE.search(text, end):
            line += text.count("\n", counted, found.start())
            counted = found.start()
            try:
                value, end = _decode(text, counted)
            except json.JSONDecodeError as error:
                fault = f"is not valid JSON ({error.msg.removesuffix(' at')})"
                origin = self.at(self.place or error.lineno)
                raise origin.refusal(f"{fault}. If it was cut short, export it again") from None
            except (ValueError, RecursionError):
                message = "holds JSON nested too deeply, or a number too long, to read"
                raise self.at(self.place or line).refusal(message) from None
            yield line, value

    def document(self, text: str) -> Any:
        values = [value for _, value in self.documents(text)]
        if len(values) != 1:
            raise self.refusal(f"holds {len(values)} JSON documents, but {self.kind} is one")
        return values[0]


def observed(**fields: Any) -> dict[str, Any]:
    """The fields that have a value: a row leaves out what was not observed."""
    return {name: value for name, value in fields.items() if value is not None}


def question(messages: list[dict[str, Any]]) -> dict[str, Any]:
    """A case's `input`, the last user message, and the conversation that came before it."""
    turns = [
        {"role": message["role"], "content": message["content"]}
        for message in messages
        if message["role"] in ("user", "assistant") and message["content"]
    ]
    while turns and turns[-1]["role"] != "user":
        turns.pop()
    if not turns:
        return {}
    *prior, last = turns
    return observed(input=last["content"], context={"prior_turns": prior} if prior else None)


def lowest(scores: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """One score per name: the lowest, which is unknown if one is unknown and none is 0."""
    grouped: dict[str, list[Any]] = {}
    for name, value in scores:
        grouped.setdefault(name, []).append(value)
    return {name: _lowest(values) for name, values in grouped.items()}


def _lowest(values: list[Any]) -> Any:
    numbers = [value for value in values if isinstance(value, int | float)]
    if len(numbers) == len(values) or 0 in numbers:
        return min(numbers)
    return values[0] if values.count(values[0]) == len(values) else None
