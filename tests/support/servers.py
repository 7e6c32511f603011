"""Scripted servers on loopback, each in a thread.

    with serve(lambda call: "Paris" if "France" in call.prompt else Answer(status=500)) as server:
        ...  # model: openai:any, base_url: server.base_url
    assert server.count == 2

A script returns text (a chat completion, streamed if the call asks for that) or an `Answer`.
"""

import asyncio
import inspect
import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


@dataclass
class Call:
    number: int
    """Counted from 1."""
    method: str
    path: str
    """As sent, with its query."""
    headers: Any
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def prompt(self):
        """The text of all the messages of a chat request."""
        return "\n".join(str(message["content"]) for message in self.json["messages"])


@dataclass
class Answer:
    """A chat completion of `text`, unless `body` or `chunks` says exactly what to send."""

    text: str = ""
    status: int = 200
    delay: float = 0
    headers: dict = field(default_factory=dict)
    usage: dict | None = field(default_factory=USAGE.copy)
    model: str | None = None
    """The served id. Default: the requested one."""
    body: Any = None
    """Text and bytes as they are, anything else as JSON."""
    chunks: list | None = None
    """An event stream: text and bytes as they are, a dict as one event, a number as a pause."""
    cut: bool = False
    """Drop the connection: after the chunks, or without them before any response."""


NEVER = Answer(delay=3600)


@dataclass
class Server:
    url: str
    calls: list[Call] = field(default_factory=list)

    @property
    def base_url(self):
        return f"{self.url}/v1"

    @property
    def count(self):
        return len(self.calls)


@contextmanager
def serve(script):
    """Answer every request with `script(call)`, which may be async or a constant."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    server = Server(f"http://127.0.0.1:{listener.getsockname()[1]}")

    async def handle(request):
        body = await request.content.read()
        call = Call(server.count + 1, request.method, request.raw_path, request.headers, body)
        server.calls.append(call)
        answer = script(call) if callable(script) else script
        answer = await answer if inspect.isawaitable(answer) else answer
        return await _respond(request, call, Answer(answer) if isinstance(answer, str) else answer)

    async def run():
        web_server = web.Server(handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(web_server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()
        await asyncio.to_thread(stop.wait)
        await runner.cleanup()

    stop = threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(run()), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        stop.set()
        thread.join()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def refusing_url():
    """An address that we hold and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


async def _respond(request, call, answer):
    await asyncio.sleep(answer.delay)
    body, chunks = answer.body, answer.chunks
    if answer.cut and chunks is None:
        request.transport.close()
        return web.Response()
    if body is None and chunks is None:
        if answer.status != 200:
            body = {"error": {"message": answer.text}}
        elif call.json.get("stream"):
            chunks = _chat_stream(call, answer)
        else:
            body = _chat(call, answer)
    kind = "text/plain" if isinstance(body, str | bytes) else "application/json"
    headers = {"Content-Type": "text/event-stream" if chunks is not None else kind} | answer.headers
    if chunks is None:
        return web.Response(status=answer.status, headers=headers, body=_bytes(body))
    response = web.StreamResponse(status=answer.status, headers=headers)
    await response.prepare(request)
    for chunk in chunks:
        if isinstance(chunk, int | float):
            await asyncio.sleep(chunk)
        else:
            event = isinstance(chunk, dict)
            await response.write(b"data: %s\n\n" % _bytes(chunk) if event else _bytes(chunk))
    if answer.cut:
        request.transport.close()
    return response


def _bytes(value):
    if isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def _chat(call, answer):
    message = {"role": "assistant", "content": answer.text}
    return {
        "model": answer.model or call.json.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": answer.usage,
    }


def _chat_stream(call, answer):
    model = answer.model or call.json.get("model")
    pieces = [answer.text[start : start + 4] for start in range(0, len(answer.text), 4)]
    choices = [{"delta": {"content": piece}} for piece in ["", *pieces]]
    choices.append({"delta": {}, "finish_reason": "stop"})
    chunks = [{"model": model, "choices": [choice]} for choice in choices]
    if call.json.get("stream_options", {}).get("include_usage") and answer.usage:
        chunks.append({"model": model, "choices": [], "usage": answer.usage})
    return [*chunks, "data: [DONE]\n\n"]
