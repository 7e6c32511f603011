"""HTTP for targets and model clients. Slow to import, so import it when a target opens."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec

from shipworthy import __version__
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import Unavailable
from shipworthy.formats.replies import MAX_REPLY, too_large
from shipworthy.llm import failures
from shipworthy.llm.credentials import origin

NOT_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)
"""Errors that prove the server never saw the request."""
CONNECT_TIMEOUT = 10
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Event(NamedTuple):
    name: str
    data: str


def connect(url: str, *, reuse: bool = True) -> aiohttp.ClientSession:
    """A pool of connections to one server; enter it with `async with`.

    It has no time-out and no limit of its own, and keeps no cookie from one sample for the next.
    """
    # Servers drop idle connections after as little as 2 s; a request must not race with that.
    keeping: dict[str, Any] = {"keepalive_timeout": 1.5} if reuse else {"force_close": True}
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, **keeping),
        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT),
        middlewares=(_sent_once,),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"shipworthy/{__version__}"},
        proxy=proxy_for(url),  # aiohttp's `trust_env` would look it up in a thread per request
    )


async def _sent_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp silently repeats a GET or PUT after these errors, and with it any side effect."""
    try:
        return await send(request)
    except NOT_SENT:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(failures.describe(error)) from None


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.hostname in LOOPBACK or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


@asynccontextmanager
async def posted(
    http: aiohttp.ClientSession, url: str, headers: Mapping[str, str], body: object
) -> AsyncIterator[aiohttp.ClientResponse]:
    """POST JSON to a model API and hold its good response. Every failure is `Unavailable`."""
    headers = {"Content-Type": "application/json", **headers}
    try:
        # A redirect would take the key to a server that the contract does not name.
        request = http.post(url, data=to_json(body), headers=headers, allow_redirects=False)
        async with request as response:
            if response.status != 200:
                error = parsed(await read(response))
                raise failures.rejection(response.status, response.headers, error, origin(url))
            yield response
    except NOT_SENT as error:
        raise not_sent(url, error) from None
    except aiohttp.ClientError as error:
        raise failures.broken(origin(url), failures.describe(error)) from None


async def post_json(
    http: aiohttp.ClientSession, url: str, headers: Mapping[str, str], body: object
) -> Any:
    """The parsed answer of a model API, or its text if it is not JSON."""
    async with posted(http, url, headers, body) as response:
        return parsed(await read(response))


def not_sent(url: str, error: Exception) -> Unavailable:
    if isinstance(error, aiohttp.ClientSSLError):
        advice = f"TLS to {origin(url)} failed. For a private authority, set SSL_CERT_FILE."
        return Unavailable(str(error), reason="tls_error", advice=advice, permanent=True)
    return failures.unreachable(origin(url), error)


def parsed(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        return data.decode(errors="replace")


async def chunks(response: aiohttp.ClientResponse, limit: int = MAX_REPLY) -> AsyncIterator[bytes]:
    size = 0
    while chunk := await response.content.readany():
        if (size := size + len(chunk)) > limit:
            raise too_large()
        yield chunk


async def read(response: aiohttp.ClientResponse) -> bytes:
    return b"".join([chunk async for chunk in chunks(response)])


async def events(response: aiohttp.ClientResponse) -> AsyncIterator[Event]:
    """Server-sent events as they arrive. A stream that stops within a line is a payload error."""
    name, data, unfinished = "message", list[str](), bytearray()
    # Each token comes wrapped in some hundred bytes, so a stream may be larger than its reply.
    async for chunk in chunks(response, 8 * MAX_REPLY):
        unfinished += chunk
        if b"\n" not in chunk:
            continue
        end = unfinished.rindex(b"\n") + 1
        lines, unfinished = unfinished[:end].splitlines(), unfinished[end:]
        for line in lines:
            field, _, value = line.decode("utf-8-sig", "replace").partition(":")
            if field == "data":
                data.append(value.removeprefix(" "))
            elif field == "event":
                name = value.strip()
            elif not line:
                if data or name != "message":
                    yield Event(name, "\n".join(data))
                name, data = "message", []
    if data or name != "message":
        yield Event(name, "\n".join(data))
    if unfinished.endswith(b"[DONE]"):
        yield Event("message", "[DONE]")
    elif unfinished.strip():
        raise aiohttp.ClientPayloadError("the stream stopped within an event")
