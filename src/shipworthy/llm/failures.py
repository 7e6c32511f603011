"""What a model API's errors mean: whether to try again, and what to tell the user."""

import math
import re
import time
from collections.abc import Mapping
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import Unavailable

REJECTED = "request_rejected"
"""The reason code of a request that the server understood and will not serve."""

_NO_CREDIT = {"insufficient_quota", "enforced_spend_limit_reached", "billing_error"}
_OWN_SDK = {"anthropic", "bedrock", "cohere", "google", "groq", "huggingface", "mistral", "xai"}
_STATUS_OF = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "content_filter": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


def rejection(status: int, headers: Mapping[str, str], body: Any, server: str) -> Unavailable:
    """Classify an error response, or with status 200 an error object inside a good one.

    `body` is parsed JSON or text. It may echo a prompt, so only the private message quotes it.
    """
    codes = _codes(body)
    if status == 200:
        known = [int(code) if code.isdecimal() else _STATUS_OF.get(code, 0) for code in codes]
        status = next((number for number in known if 400 <= number < 600), 500)
    message = f"HTTP {status}: {to_text(body)[:2000]}"

    def permanent(reason: str, fix: str) -> Unavailable:
        advice = f"{server} answered HTTP {status}. {fix}."
        return Unavailable(message, reason=reason, advice=advice, permanent=True)

    if status == 402 or _NO_CREDIT.intersection(codes):
        return permanent("quota_exhausted", "The quota is used up: add credit or raise the limit")
    if status in (401, 403, 407):
        return permanent(f"http_{status}", "Check `api_key`, and that it may use this model")
    if status in (404, 405) or 300 <= status < 400:
        return permanent(f"http_{status}", "Check the model's name and `base_url` (often .../v1)")
    if status in (408, 409, 429) or status >= 500:
        busy = status == 429
        fix = "Lower `concurrency`" if busy else "Try again later, with --resume"
        return Unavailable(
            message,
            reason="rate_limited" if busy else "provider_error",
            advice=f"{server} kept answering HTTP {status}. {fix}.",
            retry=headers.get("x-should-retry") != "false",
            retry_after=retry_after(headers),
        )
    advice = (
        f"{server} rejected a request with HTTP {status}. Check `params` and the prompt's length; "
        "`shipworthy show CASE` has the server's message."
    )
    return Unavailable(message, reason=REJECTED, advice=advice)


def unreachable(server: str, error: BaseException) -> Unavailable:
    advice = f"Cannot connect to {server}. Check the address, and that the server is running."
    return Unavailable(describe(error), reason="cannot_connect", advice=advice, retry=True)


def broken(server: str, message: str) -> Unavailable:
    advice = f"{server} kept breaking off its answers. Try again later, with --resume."
    return Unavailable(message, reason="cut_stream", advice=advice, retry=True)


def unreadable(server: str, message: str) -> Unavailable:
    advice = f"{server} did not answer as a model API does. Check `base_url` (often .../v1)."
    return Unavailable(message, reason="bad_response", advice=advice)


def missing_extra(provider: str, error: ImportError) -> Unavailable:
    maker = provider.partition("-")[0]
    named = re.search(r"pydantic-ai-slim\[([\w,-]+)\]", str(error))
    extra = named[1] if named else maker if maker in _OWN_SDK else "openai"
    advice = f'`{provider}:` models need a package. Run: pip install "pydantic-ai-slim[{extra}]"'
    return Unavailable(describe(error), reason="missing_extra", advice=advice, permanent=True)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait, given in milliseconds, seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            if math.isfinite(wait := float(headers[name]) * unit):
                return max(wait, 0.0)
        except (KeyError, ValueError):
            continue
    from email.utils import mktime_tz, parsedate_tz

    date = parsedate_tz(headers.get("retry-after", ""))
    try:
        return max(mktime_tz(date) - time.time(), 0.0) if date else None
    except (ValueError, OverflowError):  # a year that no calendar has
        return None


def _codes(body: Any) -> list[str]:
    """The codes in an error object. Providers put them in different places."""
    if isinstance(body, list):
        return [code for item in body for code in _codes(item)]
    if not isinstance(body, dict):
        return []
    own = [str(body[key]) for key in ("code", "error_code", "type") if body.get(key)]
    return [*own, *_codes(body.get("error")), *_codes(body.get("details"))]
