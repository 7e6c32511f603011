"""Whose fault it is when the application raises: its own, or that of a provider that it calls.

Libraries are known by their names and attributes, since importing one takes a second.
"""

import re
import traceback
from typing import Any

from shipworthy.core.errors import ApplicationError, Unavailable
from shipworthy.formats.paths import pick
from shipworthy.llm import failures

_MODEL_LIBRARIES = frozenset(
    {"openai", "anthropic", "google", "botocore", "pydantic_ai", "langchain_core", "litellm"}
    | {"groq", "mistralai", "cohere", "ollama", "together", "huggingface_hub", "azure"}
)
_MODEL_PATH = re.compile(
    r"/(chat/completions|v1/(messages|responses|completions|embeddings))\b|[gG]enerateContent"
)
_OUTAGES = re.compile(
    r"\w+\.(APIConnectionError|APITimeoutError|RateLimitError|OverloadedError)"
    r"|(pydantic_ai|langchain_core|agents)\.(IncompleteStreamError|Model(RequestTimeout|"
    r"(RateLimit|QuotaExceeded|Unavailable|Server|Connection|Timeout|EmptyResponse)Error))"
    r"|langchain_core\.ModelAPIError|langchain_openai\.StreamChunkTimeoutError"
    r"|httpx2?\.(NetworkError|TimeoutException|RemoteProtocolError|ProxyError)"
    r"|(requests|botocore)\.(ConnectionError|Timeout|ReadTimeoutError|ConnectionClosedError)"
    r"|aiohttp\.ClientConnectionError"
)
"""Classes that mean an outage whatever their status, as `package.Name`."""
_STREAM_ERRORS = frozenset({"openai.APIError", "anthropic.APIError", "botocore.EventStreamError"})
_ADVICE = (
    "A service that the application calls was busy or down. --resume asks again; if it was a "
    "rate limit, lower `concurrency`."
)


def blame(error: BaseException) -> ApplicationError | Unavailable:
    """An outage is not retried: the application may have acted before it, and would act twice."""
    message = "".join(traceback.format_exception(error))
    if _is_outage(error, frozenset()):
        return Unavailable(message, reason="provider_error", advice=_ADVICE)
    return ApplicationError(message)


def _is_outage(error: BaseException | None, seen: frozenset[int]) -> bool:
    """Follows `raise ... from`. An error that only happened while handling an outage is a bug."""
    if error is None or id(error) in seen:
        return False
    seen |= {id(error)}
    if isinstance(error, BaseExceptionGroup):  # an outage beside a bug does not excuse it
        return all(_is_outage(each, seen) for each in error.exceptions)
    try:
        if isinstance(error, Unavailable) or _says_outage(error):
            return True
    except Exception:  # an attribute of the application's own class may raise
        return False
    return _is_outage(error.__cause__, seen)


def _says_outage(error: BaseException) -> bool:
    kinds = {f"{c.__module__.partition('.')[0]}.{c.__name__}" for c in type(error).__mro__}
    if any(map(_OUTAGES.fullmatch, kinds)):
        return True
    response = pick(error, "response")
    status = _status(error, response)
    if status is None or status == 200:
        body = pick(error, "body", "response")
        return bool(kinds & _STREAM_ERRORS) and _is_transient(failures.status_in(body))
    from_model = any(kind.partition(".")[0] in _MODEL_LIBRARIES for kind in kinds)
    if from_model or _MODEL_PATH.search(str(pick(response, "url") or pick(error, "url"))):
        return _is_transient(status)
    if any(kind.endswith(".HTTPException") for kind in kinds):  # its own web framework's answer
        return status == 429
    # The server may be the application's own, so its status means what an `http` target's does.
    return status in failures.COME_BACK or status in failures.GATEWAY


def _status(error: BaseException, response: Any) -> int | None:
    found = [pick(error, name) for name in ("status_code", "http_status", "status", "code")]
    found += [pick(response, "status_code")]
    found += [pick(pick(response, "ResponseMetadata"), "HTTPStatusCode")]
    return next((code for code in found if isinstance(code, int) and 200 <= code < 600), None)


def _is_transient(status: int) -> bool:
    return status in (402, 408, 429) or status >= 500
