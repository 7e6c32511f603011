"""The connection to an application's HTTP server, which the run may also start and stop."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from subprocess import Popen
from typing import TYPE_CHECKING

import aiohttp
from yarl import URL

from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.core.reply import Reply
from shipworthy.llm import failures, transport
from shipworthy.llm.credentials import origin
from shipworthy.targets.processes import cannot_start, serving
from shipworthy.targets.responses import ResponseReader, StreamedReply

if TYPE_CHECKING:
    from shipworthy.targets.http import HttpTarget

REFUSALS_BEFORE_GIVING_UP = 10
SHORTEST_WAIT_FOR_START = 60.0


@asynccontextmanager
async def opened(target: "HttpTarget", root: Path, timeout: float) -> AsyncIterator["Endpoint"]:
    async with AsyncExitStack() as stack:
        server = None
        if target.start:
            if await _listens(target.ready or target.http):
                advice = f"Another program is serving {origin(target.http)}. Stop it first."
                raise Unavailable(reason="port_in_use", advice=advice, permanent=True)
            try:
                server = await stack.enter_async_context(serving(target.start, cwd=root))
            except OSError as error:
                raise cannot_start(target.start, error) from None
        if server or target.ready:
            await _wait_until_ready(target, server, max(timeout, SHORTEST_WAIT_FOR_START))
        # Bare servers such as uvicorn drop a connection unannounced after a 500, which would
        # fail the next, innocent sample. Only a TLS handshake is worth saving at that risk.
        reuse = target.http.startswith("https:")
        http = await stack.enter_async_context(transport.connect(target.http, reuse=reuse))
        yield Endpoint(target, http, server)


class Endpoint:
    def __init__(
        self, target: "HttpTarget", http: aiohttp.ClientSession, server: Popen[bytes] | None
    ) -> None:
        self._target, self._http, self._server = target, http, server
        self._refusals, self._has_served = 0, False

    async def ask(
        self, url: str, headers: dict[str, str], data: bytes | None, reader: ResponseReader
    ) -> Reply:
        """Only a request that was never sent, or was told to come back, may be retried."""
        started, answered = time.perf_counter(), False
        try:
            async with self._http.request(
                self._target.method,
                URL(url, encoded=True),
                headers=headers,
                data=data,
                allow_redirects=False,
            ) as response:
                answered = True
                if response.status >= 300:
                    raise self._failure(response, await _text(response))
                self._has_served = True
                if response.content_type != "text/event-stream":
                    says_json = response.content_type.endswith("json")
                    return reader.whole(await _text(response), says_json)
                stream = StreamedReply(reader, started)
                async for event in transport.events(response):
                    stream.add(*event)
                return stream.reply()
        except transport.NOT_SENT as error:
            _require_running(self._server)
            raise transport.not_sent(url, error) from None
        except aiohttp.ClientError as error:
            reason = "cut_stream" if answered else "disconnected"
            raise ApplicationError(failures.describe(error), reason=reason) from None

    def _failure(self, response: aiohttp.ClientResponse, text: str) -> Exception:
        target, status = self._target, response.status
        message = f"HTTP {status}: {text[:2000]}"
        answered = f"{origin(target.http)} answered HTTP {status}."
        wait = failures.retry_after(response.headers)
        come_back = status in failures.COME_BACK or (wait is not None and 400 <= status != 500)
        # Behind a gateway's error the application may have acted, so it is not asked again.
        if come_back or status in failures.GATEWAY:
            busy = status == 429
            fix = "Lower `concurrency`." if busy else "Try again later, with --resume."
            return Unavailable(
                message,
                reason=failures.RATE_LIMITED if busy else f"http_{status}",
                advice=f"{answered} {fix}",
                retry=come_back,
                retry_after=wait,
            )
        if status in (401, 403, 407):
            fix = "Check the credentials in `headers`."
        elif status in (404, 405) or status < 400:
            fix = "Check the URL, down to its last slash, and `method`. No redirect is followed."
        else:
            return ApplicationError(message, reason=f"http_{status // 100}xx")
        # An application may refuse one case's user or record and serve the rest.
        self._refusals += 1
        return Unavailable(
            message,
            reason=f"http_{status}",
            advice=f"{answered} {fix}",
            permanent=not self._has_served and self._refusals >= REFUSALS_BEFORE_GIVING_UP,
        )


async def _text(response: aiohttp.ClientResponse) -> str:
    data = await transport.read(response)
    return data.decode(response.get_encoding() if response.charset else "utf-8-sig", "replace")


async def _wait_until_ready(
    target: "HttpTarget", server: Popen[bytes] | None, patience: float
) -> None:
    try:
        async with asyncio.timeout(patience):
            while not await (_answers(target.ready) if target.ready else _listens(target.http)):
                _require_running(server)
                await asyncio.sleep(0.05)
    except TimeoutError:
        advice = (
            f"{origin(target.ready or target.http)} was not ready within {patience:g} s. "
            "Check `start` and `ready`, or raise `timeout`."
        )
        raise Unavailable(reason="not_ready", advice=advice, permanent=True) from None


def _require_running(server: Popen[bytes] | None) -> None:
    if server and (code := server.poll()) is not None:
        advice = (
            f"The `start` command exited with code {code}; it must keep serving. "
            "Its output is in the run's private/output.log."
        )
        raise Unavailable(reason="server_exited", advice=advice, permanent=True)


async def _listens(url: str) -> bool:
    address = URL(origin(url))
    try:
        async with asyncio.timeout(transport.CONNECT_TIMEOUT):
            _, writer = await asyncio.open_connection(address.host, address.port)
    except OSError:
        return False
    writer.close()
    return True


async def _answers(url: str) -> bool:
    try:
        async with transport.connect(url) as http, http.get(url, allow_redirects=False) as response:
            return 200 <= response.status < 300
    except aiohttp.ClientError:
        return False
