"""How an application's HTTP response, whole or as a stream of events, becomes a `Reply`."""

import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.answers import AnswerReader
from shipworthy.formats.events import is_aside, is_error_event
from shipworthy.formats.json import JsonError, parse_json
from shipworthy.formats.mapping import Row, put
from shipworthy.formats.replies import reply_from

_SILENT_EVENTS = ("ping", "done", "end")
_ADDED_UP = ("tool_calls", "retrieved")
_is_web_page = re.compile(
    r"(?is)\s*+(?><\?xml.*?\?>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+html|html|head|body|title|meta|script)\b"
).match


class ResponseReader(NamedTuple):
    answers: AnswerReader
    events: list[str]
    done: str | None
    wants_html: bool

    def whole(self, text: str, says_json: bool) -> Reply:
        if not self.wants_html and _is_web_page(text):
            advice = (
                "The target answered with a web page, such as one for signing in. Check the URL "
                "and `headers`. If pages are its answers, send `Accept: text/html`."
            )
            raise Unavailable(text[:2000], reason="web_page", advice=advice)
        if not text.strip():
            return Reply("")
        if not says_json and not self.answers.fields:
            return Reply(text)
        try:
            value = parse_json(text)
        except JsonError as error:
            raise ApplicationError(f"{error}\n{text[:2000]}", reason="bad_json") from None
        return self.answers.reply(value)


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
        if is_error_event(value, name):
            raise ApplicationError(data[:2000], reason="error_event")
        is_last = reader.done in (name, data)
        self._is_whole |= is_last
        speaks = name in reader.events if reader.events else name not in _SILENT_EVENTS
        aside = not reader.events and is_aside(value, name)
        if is_object:
            found = reader.answers.found_in(value)
            if aside:
                found.pop("output", None)
            self._unread |= "output" not in found
            self._merge(found, speaks)
        elif speaks and not aside and not is_last and data != "[DONE]":
            if reader.answers.maps_answer:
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
            if self._unread and not self._reader.answers.maps_answer:
                advice = "Say where the stream's events hold text, as in `fields: {output: delta}`."
                raise Unavailable(reason="unread_stream", advice=advice)
            raise ApplicationError("No event of the stream held any output.", reason="no_output")
        return reply_from(row, self._reader.answers.tool_error)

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
