"""An application behind an HTTP endpoint: its options, and the request that they describe."""

import asyncio
import importlib
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import quote, urlencode

from msgspec.structs import asdict

from shipworthy.core.encoding import to_json, to_text, well_formed
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.folder import Folder
from shipworthy.formats.templates import is_templated, names_in
from shipworthy.llm import credentials
from shipworthy.targets.base import Target, request_template
from shipworthy.targets.processes import name_files
from shipworthy.targets.responses import ResponseReader

if TYPE_CHECKING:
    from shipworthy.targets.session import Session


class HttpTarget(Target, kw_only=True):
    """An endpoint that answers with JSON, text or server-sent events. In a stream, `fields` reads
    each JSON object: pieces of `output` are joined, `tool_calls` and `retrieved` add up, and any
    other field keeps its last value. Events of plain text or a JSON string are pieces of the
    output, unless `output` is mapped.

    The sample fails with `http_5xx`, `http_4xx`, `error_event`, `cut_stream`, `disconnected`,
    `bad_json` or `no_output`; `cannot_connect`, `http_401`, `http_403`, `http_404`, `http_502`,
    `http_503`, `http_504`, `web_page` and `rate_limited` are missing evidence."""

    key = "http"

    http: Annotated[str, doc("The URL. Templates in its path and query are percent-encoded.")]
    method: Annotated[Literal["POST", "GET", "PUT", "PATCH"], doc("The HTTP method.")] = "POST"
    headers: Annotated[dict[str, str], doc("Request headers; values are templates.")] = {}
    body: Annotated[
        Any,
        doc(
            "Sent as JSON, or as a form if `Content-Type` says so; each value is a template. Text "
            "is sent as it is. Default: `input` and `context`, and nothing with GET."
        ),
    ] = None
    events: Annotated[
        Names | None,
        doc(
            "The events that carry the output's pieces. Default: all but `ping`, `done`, `end`, "
            "and those named for reasoning, sources, tools or status."
        ),
    ] = None
    done: Annotated[
        str | None, doc("The name or data of a stream's last event. A stream without it is cut.")
    ] = None
    start: Annotated[
        list[str] | None,
        doc("A command that serves the application for the length of the run."),
    ] = None
    ready: Annotated[
        str | None,
        doc(
            "A URL that answers 2xx once the application is up. It is awaited for a minute, or "
            "`timeout` if longer. Default with `start`: wait for the port to open."
        ),
    ] = None

    def prepare(self, folder: Folder) -> None:
        credentials.check_url(self.http, "http")
        if self.ready is not None:
            credentials.check_url(self.ready, "ready")
        credentials.check_headers(self.http, self.headers)
        pastes_into_json = isinstance(self.body, str) and re.match(r'[\s\[]*\{\s*"', self.body)
        if pastes_into_json and is_templated(self.body):
            raise FieldError("body", "write it as a mapping: a quote in a case would break this")
        name_files(self.start or (), folder)
        self._root = folder.root
        self._url = _url_template(self.http)
        self._headers = request_template(self.headers, "headers")
        self._body = request_template(self.body, "body")
        accepted = (value for name, value in self.headers.items() if name.lower() == "accept")
        wants_html = next(accepted, "").startswith("text/html")
        self._reader = ResponseReader(self.reader, listed(self.events), self.done, wants_html)

    def reads(self) -> set[str]:
        return names_in([self.http, self.headers, self.body])

    def identity(self) -> object:
        return asdict(self) | {
            "http": credentials.without_secrets(self.http),
            "headers": credentials.without_credentials(self.headers),
            "body": credentials.without_credentials(self.body),
            "ready": None,
        }

    def secrets(self) -> list[str]:
        in_body = credentials.credentials_in(self.body)
        in_calls = credentials.secrets_in(self.http, self.headers, *in_body)
        return [*in_calls, *credentials.secrets_in(self.ready, {})]

    @asynccontextmanager
    async def opened(self, session: "Session") -> AsyncIterator[None]:
        credentials.require_set(self.http, self.ready, *self.headers.values(), to_text(self.body))
        # In a thread, because calls to another target may be in flight and being timed.
        await asyncio.to_thread(importlib.import_module, "shipworthy.targets.endpoint")
        from shipworthy.targets import endpoint

        async with endpoint.opened(self, self._root, session.timeout) as self._endpoint:
            yield

    async def call(self, request: Request) -> Reply:
        headers = {
            name.title(): credentials.header_text(well_formed(to_text(value)))
            for name, value in self._headers(request).items()
        }
        data = None
        if self.body is not None:
            data = _encoded(self._body(request), headers)
        elif self.method != "GET":
            data = _encoded({"input": request.input, "context": request.context}, headers)
        return await self._endpoint.ask(self._url(request), headers, data, self._reader)


def _encoded(body: Any, headers: dict[str, str]) -> bytes:
    is_text = isinstance(body, str)
    usual = "text/plain; charset=utf-8" if is_text else "application/json"
    kind = headers.setdefault("Content-Type", usual)
    if isinstance(body, dict) and kind.startswith("application/x-www-form-urlencoded"):
        form = {name: to_text(value) for name, value in body.items()}
        return urlencode(form, errors="replace").encode()
    return body.encode(errors="replace") if is_text else to_json(body)


def _url_template(url: str) -> Callable[[Request], str]:
    """Gives an encoded URL in which a case's text is one path segment or one query value."""
    pieces = re.split(r"(\{\{.*?\}\})", url.strip())
    if is_templated(pieces[::2]):
        raise FieldError("http", "a template's `{{` has no closing `}}`")
    fixed = [quote(piece, safe="%/:?#[]@!$&'()*+,;=") for piece in pieces[::2]]
    values = request_template(pieces[1::2], "http")

    def fill(request: Request) -> str:
        texts = (quote(to_text(value), safe="", errors="replace") for value in values(request))
        escaped = [text.replace(".", "%2E") if text in (".", "..") else text for text in texts]
        return "".join(piece + text for piece, text in zip(fixed, [*escaped, ""], strict=True))

    return fill
