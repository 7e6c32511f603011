"""What a model API's errors mean: whether to try again, and what to tell the user."""

import math
import re
import time
from collections.abc import Mapping
from typing import Any

from shipworthy.core.encoding import to_text
from shipworthy.core.errors import FILTERED, Unavailable

REJECTED = "request_rejected"
"""The reason code of a request that the server understood and will not serve."""
RATE_LIMITED = "rate_limited"
COME_BACK = frozenset({408, 425, 429, 503, 529})
"""Statuses by which any server says that it did not take the request, and may later."""
GATEWAY = frozenset({502, 504, *range(520, 525)})
"""Statuses by which a proxy says that it does not know what became of the request."""

_NO_CREDIT = frozenset(
    {"insufficient_quota", "enforced_spend_limit_reached", "billing_error", "budget_exceeded"}
    | {"billing_hard_limit_reached", "billing_not_active", "exceeded_current_quota_error"}
)
_says_no_credit = re.compile(
    r"credit balance is too low|Budget has been exceeded|ExceededBudget|Too many tokens per day"
    r'|"quotaId": ?"\w*PerDay'
).search
_MODERATED = frozenset(
    {"content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation"}
    | {"moderation_blocked", "data_inspection_failed", "cyber_policy", "1301"}
)
_says_moderated = re.compile(
    r"(input|prompt) was flagged|limited access to this content|ContentPolicyViolationError"
    r"|content (management|filtering) policy|Content Exists Risk|Content violates usage guidelines"
    r"|rejected as a result of our safety system|flagged_input"
).search
_retry_delay = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"').search
_OWN_SDK = {"anthropic", "bedrock", "cohere", "google", "groq", "huggingface", "mistral", "xai"}
_STATUS_OF = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "validationException": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingException": 429,
}


def rejection(status: int, headers: Mapping[str, str], body: Any, server: str) -> Unavailable:
    """Classify an error response, or with status 200 an error object inside a good one.

    `body` is parsed JSON or text. It may echo a prompt, so only the private message quotes it.
    """
    codes, text = _codes(body), to_text(body)[:20_000]
    in_band, status = status == 200, status_in(body) if status == 200 else status
    message = f"HTTP {status}: {text[:2000]}"

    def permanent(reason: str, fix: str) -> Unavailable:
        advice = f"{server} answered HTTP {status}. {fix}."
        return Unavailable(message, reason=reason, advice=advice, permanent=True)

    # Other errors may quote a prompt that holds the same words.
    refused = (in_band or status in (400, 403, 422, 451)) and "context_length_exceeded" not in codes
    if refused and (_MODERATED.intersection(codes) or _says_moderated(text)):
        return Unavailable(message, reason=FILTERED)
    if status == 402 or _NO_CREDIT.intersection(codes) or _says_no_credit(text):
        return permanent("quota_exhausted", "The quota is used up: add credit or raise the limit")
    if status in (401, 403, 407):
        return permanent(f"http_{status}", "Check `api_key`, and that it may use this model")
    if status in (404, 405) or 300 <= status < 400:
        return permanent(f"http_{status}", "Check the model's name and `base_url` (often .../v1)")
    never_fits = status == 429 and "Request too large" in text  # for a whole minute's tokens
    if (status in COME_BACK or status == 409 or status >= 500) and not never_fits:
        busy, wait = status == 429, retry_after(headers)
        if wait is None and (delay := _retry_delay(text)):
            wait = float(delay[1])
        fix = "Lower `concurrency`" if busy else "Try again later, with --resume"
        return Unavailable(
            message,
            reason=RATE_LIMITED if busy else "provider_error",
            advice=f"{server} kept answering HTTP {status}. {fix}.",
            retry=headers.get("x-should-retry") != "false",
            retry_after=wait,
        )
    advice = (
        f"{server} rejected a request with HTTP {status}. Check `params` and the prompt's length; "
        "`shipworthy show CASE` has the server's message."
    )
    return Unavailable(message, reason=REJECTED, advice=advice)


def status_in(body: Any) -> int:
    """The status that an error object stands for, when it came with a 200."""
    known = (int(code) if code.isdecimal() else _STATUS_OF.get(code, 0) for code in _codes(body))
    return next((number for number in known if 400 <= number < 600), 500)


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
    own = [str(body[key]) for key in ("code", "Code", "error_code", "type") if body.get(key)]
    inner = ("error", "Error", "innererror", "details", "choices")
    return [*own, *_codes([body.get(key) for key in inner])]
