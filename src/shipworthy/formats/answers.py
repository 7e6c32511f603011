"""Turns whatever a target returned into a reply, by one rule for every kind of target."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict, replace

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import ApplicationError, FieldError, did_you_mean
from shipworthy.core.reply import Reply
from shipworthy.formats.json import JsonError, plain, unpacked
from shipworthy.formats.mapping import Row, columns_read, mapper
from shipworthy.formats.messages import role_of
from shipworthy.formats.paths import ABSENT, getter, pick
from shipworthy.formats.replies import REPLY_FIELDS, reply_from


class AnswerReader:
    """Without `fields`, an object with `output` is a whole reply, and all else is the output."""

    def __init__(self, fields: dict[str, Any], tool_error: str | None) -> None:
        for name in fields:
            if (field := name.partition(".")[0]) not in REPLY_FIELDS:
                hint = did_you_mean(field, REPLY_FIELDS)
                raise FieldError("fields", f"a reply has no `{field}`. {hint}")
        try:
            self._map, self._columns = mapper(fields), columns_read(fields)
        except FieldError as error:
            raise FieldError("fields", error.message) from None
        # A piece of a stream holds only some of the fields, so each is looked for by itself.
        self._finders = {name: mapper({"output": origin}) for name, origin in fields.items()}
        self._unmapped = REPLY_FIELDS - {*fields, *map(str, fields.values())}
        self.maps_answer = "output" in fields or "messages" in fields
        self.fields, self.tool_error = fields, tool_error

    def reply(self, answer: Any) -> Reply:
        """A reply that the caller may change. Raises `ApplicationError` or `FieldError`."""
        if isinstance(answer, Reply):
            if not self.fields or answer.error or answer.output in (None, ""):
                return replace(answer)
            found = asdict(self.reply(answer.output)).items()
            return replace(answer, **{name: item for name, item in found if item is not None})
        if isinstance(answer, BaseException):
            return Reply(error=repr(answer))
        if not self.fields:
            if _is_whole_reply(answer):
                return reply_from(answer, self.tool_error)
            return Reply("" if answer is None else answer)
        row = self._map(self._row(answer))
        if not self.maps_answer and not row.get("messages"):
            row.setdefault("output", answer)
        if "output" not in row and not (row.get("messages") or row.get("error")):
            message = f"`fields` finds no output in the answer:\n{to_text(answer)[:2000]}"
            raise ApplicationError(message, reason="no_output")
        return reply_from(row, self.tool_error)

    def found_in(self, piece: Any) -> Row:
        """The reply fields, by their dotted names, that one piece of a stream gives a value."""
        row = self._row(piece)
        found = {name: value for name, value in row.items() if name in self._unmapped}
        for name, find in self._finders.items():
            with suppress(FieldError):
                found[name] = find(row).get("output")
        return {name: value for name, value in found.items() if value is not None}

    def _row(self, answer: Any) -> Row:
        if isinstance(answer := unpacked(answer), Mapping):
            return dict(answer)
        if isinstance(answer, list | tuple):
            return {str(place): item for place, item in enumerate(answer)}
        parts = {name: getter(name)(answer) for name in self._columns}
        if not callable(error := pick(answer, "error")):  # as a mapping's `error` counts unmapped
            parts.setdefault("error", error)
        return {name: part for name, part in parts.items() if part is not ABSENT}


def _is_whole_reply(answer: Any) -> bool:
    if type(answer) is str or not isinstance(answer, Mapping):
        return False
    # Beside keys of its own, `messages` may be one part of a structured answer.
    if "output" in answer or not REPLY_FIELDS.issuperset(answer):
        return "output" in answer
    try:
        messages = plain(answer.get("messages"))
    except JsonError:
        return False  # reading it as the output says what is wrong
    return isinstance(messages, list) and any(role_of(m) == "assistant" for m in messages)
