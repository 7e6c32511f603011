"""How an application's HTTP response, whole or as a stream of events, becomes a `Reply`."""

import time
from contextlib import suppress
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import ApplicationError, FieldError, Unavailable, did_you_mean
from shipworthy.core.reply import Reply
from shipworthy.formats.json import JsonError, parse_json
from shipworthy.formats.mapping import Row, mapper, put
from shipworthy.formats.replies import REPLY_FIELDS, reply_from

_SILENT_EVENTS = ("ping", "done", "end")
_ADDED_UP = ("tool_calls", "retrieved")


class ResponseReader:
    def __init__(
        self, fields: dict[str, Any], events: list[str], done: str | None, tool_error: str | None
    ) -> None:
        for name in fields:
            if (field := name.partition(".")[0]) not in REPLY_FIELDS:
                hint = did_you_mean(field, REPLY_FIELDS)
                raise FieldError("fields", f"a reply has no `{field}`. {hint}")
        try:
            self._map = mapper(fields)
        except FieldError as error:
            raise FieldError("fields", error.message) from None
        # An event holds only some of the fields, so each is looked for by itself.
        self._finders = {name: mapper({"output": origin}) for name, origin in fields.items()}
        self._unmapped = REPLY_FIELDS - {*fields, *map(str, fields.values())}
        self.maps_answer = "output" in fields or "messages" in fields
        self.fields, self.events, self.done, self.tool_error = fields, events, done, tool_error

    def whole(self, text: str, says_json: bool) -> Reply:
        if not says_json and not self.fields:
            return Reply(text)
        try:
            value = parse_json(text)
        except JsonError as error:
            raise ApplicationError(f"{error}\n{text[:2000]}", reason="bad_json") from None
        if not self.fields:
            is_reply = isinstance(value, dict) and "output" in value
            return reply_from(value, self.tool_error) if is_reply else Reply(value)
        items = {str(n): item for n, item in enumerate(value)} if isinstance(value, list) else {}
        row = self._map(value if isinstance(value, dict) else items)
        if not self.maps_answer and not row.get("messages"):
            row.setdefault("output", value)
        if "output" not in row and not (row.get("messages") or row.get("error")):
            message = f"`fields` finds no output in the response:\n{text[:2000]}"
            raise ApplicationError(message, reason="no_output")
        return reply_from(row, self.tool_error)

    def found_in(self, event: Row) -> Row:
        """The reply fields, by their dotted names, that one event gives a value."""
        found = {name: value for name, value in event.items() if name in self._unmapped}
        for name, find in self._finders.items():
            with suppress(FieldError):
                found[name] = find(event).get("output")
        return {name: value for name, value in found.items() if value is not None}


class StreamedReply:
    """Gathers the events of one response to a request that was sent at `started`."""

    def __init__(self, reader: ResponseReader, started: float) -> None:
        self._reader, self._started = reader, started
        self._row: Row = {}
        self._pieces: list[str] = []
        self._is_whole = reader.done is None
        self._unread = False

    def add(self, name: str, data: str) -> None:
        reader, value = self._reader, _parsed(data)
        is_object = isinstance(value, dict)
        if name == "error" or (is_object and (value.get("error") or value.get("type") == "error")):
            raise ApplicationError(data[:2000], reason="error_event")
        is_last = reader.done in (name, data)
        self._is_whole |= is_last
        speaks = name in reader.events if reader.events else name not in _SILENT_EVENTS
        if is_object:
            found = reader.found_in(value)
            self._unread |= "output" not in found
            self._merge(found, speaks)
        elif speaks and not is_last and data != "[DONE]":
            if reader.maps_answer:
                self._unread = True
            else:
                self._say(value)

    def reply(self) -> Reply:
        if not self._is_whole:
            raise ApplicationError("The stream ended without `done`.", reason="cut_stream")
        row = self._row
        if self._pieces:
            row["output"] = "".join(self._pieces)
        elif not row.keys() & {"output", "messages", "tool_calls"}:
            if self._unread and not self._reader.maps_answer:
                advice = "Say where the stream's events hold text, as in `fields: {output: delta}`."
                raise Unavailable(reason="unread_stream", advice=advice)
            raise ApplicationError("No event of the stream held any output.", reason="no_output")
        return reply_from(row, self._reader.tool_error)

    def _merge(self, found: Row, speaks: bool) -> None:
        for name, value in found.items():
            if name == "output" and isinstance(value, str):
                if speaks:
                    self._say(value)
                else:  # a closing event often repeats the whole answer
                    self._row[name] = value
            elif name in _ADDED_UP:
                self._row.setdefault(name, []).extend(value if isinstance(value, list) else [value])
            else:
                put(self._row, name, value)

    def _say(self, piece: object) -> None:
        if text := to_text(piece):
            self._row.setdefault("ttft_ms", (time.perf_counter() - self._started) * 1000)
            self._pieces.append(text)
        self._row.setdefault("output", "")


def _parsed(data: str) -> Any:
    """A JSON object or string. Other data, such as `42` or ` true`, is a piece of text."""
    if data.startswith(('{"', "{ ", "{\n", '"')):
        with suppress(JsonError):
            return parse_json(data)
    return data
