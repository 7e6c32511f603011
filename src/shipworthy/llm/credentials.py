"""Tells the secret parts of a target's settings from the rest."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

from shipworthy.core.errors import FieldError, Unavailable

SHORTEST_SECRET = 6
"""Hiding anything shorter, such as the `1` of `?v=1`, would mangle ordinary text."""
_UNSET = re.compile(r"\$\{(\w+)\}")
_is_credential = re.compile(
    r"auth(?!or\b)|cookie|secret|passw|credential|signature|(key|token|jwt)$|^(sig|code)$",
    re.IGNORECASE,
).search
_may_name_key = re.compile(r"key|token", re.IGNORECASE).search
_PLAIN_HEADERS = frozenset({"accept", "accept-language", "content-type", "user-agent"})


def check_url(url: str, option: str) -> None:
    """Raise `FieldError` unless a request could go there. An unset variable is reported later."""
    if _UNSET.search(url):
        return
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[{\s]", parts.netloc):
        raise FieldError(option, "write a URL such as http://localhost:8000/v1, with a fixed host")


def check_headers(url: str | None, headers: Mapping[str, str]) -> None:
    for name in headers:
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise FieldError("headers", "a header's name holds only letters, digits and dashes")
        if name.lower() == "authorization" and "@" in urlsplit(url or "").netloc:
            raise FieldError("headers", "give credentials in the URL or in a header, not in both")


def header_text(value: str) -> str:
    """A value that cannot end its header line: control characters are percent-encoded."""
    return re.sub(r"[\x00-\x1f\x7f]", lambda found: f"%{ord(found[0]):02X}", value.strip())


def require_set(*settings: str | None) -> None:
    """The contract's loader leaves `${NAME}` in place when that variable is not set."""
    for setting in settings:
        if found := _UNSET.search(setting or ""):
            advice = f"Set the environment variable {found[1]}, which the contract reads."
            raise Unavailable(reason="unset_variable", advice=advice, permanent=True)


def origin(url: str) -> str:
    """Scheme, host and port: the part of a URL that may be printed."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def without_secrets(url: str) -> str:
    """A URL without its user, its password and the credentials in its query."""
    parts = urlsplit(url)
    pairs = (pair.partition("=")[::2] for pair in parts.query.split("&"))
    query = (name if _holds_credential(name, value) else f"{name}={value}" for name, value in pairs)
    return f"{origin(url)}{parts.path}?{'&'.join(query)}"


def without_credentials(settings: Any) -> Any:
    """Headers or a body, less what may be rotated without making it another candidate."""
    if not isinstance(settings, dict):
        return settings
    return {
        name: None if _holds_credential(name, value) else without_credentials(value)
        for name, value in settings.items()
    }


def credentials_in(body: Any) -> Iterator[str]:
    for name, value in body.items() if isinstance(body, dict) else ():
        yield from [value] if _holds_credential(name, value) else credentials_in(value)


def _holds_credential(name: str, value: Any) -> bool:
    is_fixed = isinstance(value, str) and "{{" not in value
    return is_fixed and bool(_is_credential(name) or value.startswith(("Bearer ", "Basic ")))


def carries_key(url: str, headers: Mapping[str, str]) -> bool:
    """Whether a credential was written into a URL or a header, even an empty one."""
    parts = urlsplit(url)
    query = (pair.partition("=")[::2] for pair in parts.query.split("&"))
    return "@" in parts.netloc or any(
        _holds_credential(name, value) or _may_name_key(name) or value.startswith("sk-")
        for name, value in (*headers.items(), *query)
    )


def secrets_in(url: str | None, headers: Mapping[str, str], *keys: str | None) -> list[str]:
    """Every spelling in which a server might echo these settings, longest first."""
    parts = urlsplit(url or "")
    found = [*keys, parts.password or parts.username]
    found += [pair.partition("=")[2] for pair in parts.query.split("&")]
    found += [decode(text) for text in found if text for decode in (unquote, unquote_plus)]
    if parts.username or parts.password:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        found.append(b64encode(login.encode()).decode())
    for name, value in headers.items():
        if name.lower() not in _PLAIN_HEADERS:
            found += [value, *value.split()[1:]]  # also the token of "Bearer token"
    texts = {text.strip() for text in found if text and "{{" not in text and "${" not in text}
    return sorted((text for text in texts if len(text) >= SHORTEST_SECRET), key=len, reverse=True)
