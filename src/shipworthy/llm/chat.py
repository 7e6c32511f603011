"""The OpenAI chat protocol, which most model servers speak."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import msgspec
from msgspec import Struct

from shipworthy.core.errors import FieldError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.formats.usage import read_cost, read_usage
from shipworthy.llm import failures, transport
from shipworthy.llm.client import Arrivals, Client, Message, Settings, requested_calls
from shipworthy.llm.credentials import origin

_UNCOUNTED = {"prompt_tokens": None, "completion_tokens": None}
"""Servers may leave the counts out. They are then unknown, which is no fault."""
_AT_THE_LIMIT = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("abort", "insufficient_system_resource", "network_error")
"""Finish reasons of vLLM, DeepSeek and Z.ai for an answer that the server gave up on."""


@asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Client]:
    if not settings.base_url and not settings.api_key:
        advice = "Set the environment variable OPENAI_API_KEY, or give `api_key` or `base_url`."
        raise Unavailable(reason="missing_key", advice=advice, permanent=True)
    base = urlsplit(settings.base_url or "https://api.openai.com/v1")
    path = base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    url = base._replace(path=path).geturl()
    async with transport.connect(url) as http:
        yield _Chat(settings, url, http)


class _Chat:
    def __init__(self, settings: Settings, url: str, http: aiohttp.ClientSession) -> None:
        self._url, self._server, self._http = url, origin(url), http
        self._headers = dict(settings.headers)
        has_login = "authorization" in map(str.lower, self._headers) or urlsplit(url).username
        if settings.api_key and not has_login:
            self._headers["Authorization"] = f"Bearer {settings.api_key}"
        body: dict[str, Any] = {"model": settings.name}
        if settings.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in settings.tools]
        if settings.stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        self._has_format = "response_format" in settings.params
        merged = body | settings.params
        self._body = {key: value for key, value in merged.items() if value is not None}

    async def complete(self, messages: list[Message], schema: dict[str, Any] | None) -> Reply:
        body = {**self._body, "messages": messages}
        if schema is not None and not self._has_format:
            wanted = {"name": "answer", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        answer = _Answer()
        async with transport.posted(self._http, self._url, self._headers, body) as response:
            if response.content_type == "text/event-stream":
                async for event in transport.events(response):
                    if event.name == "error":
                        raise self._error(event.data.encode())
                    if event.data.strip() == "[DONE]":
                        answer.finished = True
                    elif event.data and event.name != "ping":
                        answer.add(self._decode(event.data.encode()))
                if not answer.finished:
                    raise failures.broken(self._server, "The stream ended before the answer did.")
            else:
                answer.add(self._decode(await transport.read(response)))
        if answer.reason in _BROKEN_OFF:
            raise failures.broken(self._server, f"The finish reason is {answer.reason}.")
        # Gemini leaves the message out when the limit or a filter left nothing of it.
        if not (answer.has_message or answer.reason.startswith((*_AT_THE_LIMIT, "content_filter"))):
            raise failures.unreadable(self._server, "The response holds no message.")
        try:
            return answer.reply()
        except FieldError as error:
            raise failures.unreadable(self._server, str(error)) from None

    def _decode(self, data: bytes) -> "_Completion":
        try:
            completion = _decode(data)
        except (ValueError, RecursionError) as error:
            raise failures.unreadable(self._server, f"{error}: {data[:2000]!r}") from None
        failed = any(c.error or c.finish_reason == "error" for c in completion.choices or ())
        if failed or completion.error or completion.object == "error":
            raise self._error(data)
        return completion

    def _error(self, data: bytes) -> Unavailable:
        return failures.rejection(200, {}, transport.parsed(data), self._server)


class _Function(Struct, gc=False):
    name: str | None = None
    arguments: Any = None


class _Call(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    refusal: str | None = None


class _Message(Struct, gc=False):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None


class _Choice(Struct, gc=False):
    index: int | None = None
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Completion(Struct, gc=False):
    """A whole response, or one chunk of a stream."""

    object: Any = None
    model: str | None = None
    choices: list[_Choice] | None = None
    usage: dict[str, Any] | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Completion, strict=False).decode


class _Answer:
    """Gathers the first choice from the chunks of a response."""

    def __init__(self) -> None:
        self.finished = self.has_message = False
        self.reason = ""
        self._arrivals = Arrivals()
        self._model: str | None = None
        self._counts: dict[str, Any] = {}
        self._texts: list[str] = []
        self._calls: list[tuple[list[str], list[Any]]] = []
        self._open: dict[int | None, tuple[str | None, int]] = {}

    def add(self, completion: _Completion) -> None:
        self._model = completion.model or self._model
        self._counts = completion.usage or self._counts
        for choice in completion.choices or ():
            if choice.index:
                continue
            if choice.finish_reason:
                self.finished, self.reason = True, choice.finish_reason.lower()
            if (message := choice.delta or choice.message) is None:
                continue
            self.has_message = True
            content = message.content
            if isinstance(content, list):
                said = (part for part in content if part.type not in ("thinking", "reasoning"))
                content = "".join(part.text or part.refusal or "" for part in said)
            if text := content or message.refusal:
                if choice.delta:
                    self._arrivals.add(text)
                self._texts.append(text)
            older = message.function_call
            for call in message.tool_calls or ([_Call(0, function=older)] if older else ()):
                self._add_call(call, whole=choice.delta is None)

    def _add_call(self, call: _Call, whole: bool) -> None:
        function = call.function or _Function()
        known_id, position = self._open.get(call.index, (None, -1))
        # Some servers number no call, or number them all 0; then a new name starts a new call.
        another = function.name and (call.id != known_id if call.id else call.index is None)
        if whole or position < 0 or another:
            position = len(self._calls)
            self._open[call.index] = call.id, position
            self._calls.append(([], []))
        names, pieces = self._calls[position]
        if function.name and function.name not in names:
            names.append(function.name)
        if function.arguments:
            pieces.append(function.arguments)

    def reply(self) -> Reply:
        """Raises `FieldError` for token counts that make no sense."""
        calls = (
            ("".join(names), pieces[0] if len(pieces) == 1 else "".join(map(str, pieces)))
            for names, pieces in self._calls
        )
        reply = self._arrivals.reply("".join(self._texts), cut=self.reason in _AT_THE_LIMIT)
        reply.tool_calls, reply.model = requested_calls(calls), self._model
        counts = [_UNCOUNTED | self._counts]
        reply.usage, reply.cost_usd = read_usage(counts, None), read_cost(counts)
        return reply
