"""The links in a reply. None is ever fetched."""

import re
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import urlsplit

from shipworthy.checks.base import Answer, Check, Setting
from shipworthy.checks.subject import Subject
from shipworthy.core.errors import FieldError
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.score import Score
from shipworthy.formats.folding import visible
from shipworthy.formats.json import texts_in, unpacked

# A link ends at a space, a quote, CJK punctuation, or the `](` within a Markdown link.
_URL = (
    r"""(?i)(?:(?:https?|ftp|wss?)://|(?<![\w.@/-])www\.)(?:(?!\]\()[^\s<>"`|“”、。，！？（）])*"""
)
_BARE_LINK = re.compile(r"\]\((?://|(?=[\w-]+(?:\.[\w-]+)+/))")
"""A Markdown link that names a host and no scheme."""
_LABEL = r"(?!-)[\w-]{1,63}(?<!-)"
_HOST = rf"{_LABEL}(\.{_LABEL})*"
_CLOSERS = {")": "(", "]": "[", "}": "{"}


class Urls(Check, kw_only=True):
    """Every link, in every turn, is well formed and meets the options given. Nothing is fetched.

    Reasons: `malformed_url`, `host_not_allowed`, `url_not_in_sources`, `too_few_urls`.
    """

    type = "urls"
    revision = 2

    allowed_hosts: Annotated[
        Names | None, doc("The hosts that links may name. `*.acme.com` is any subdomain.")
    ] = None
    in_sources: Annotated[bool, doc("Each link must appear in a retrieved source.")] = False
    min: Annotated[int, doc("The fewest links.", ge=0)] = 0

    def prepare(self, setting: Setting) -> None:
        self._hosts = {host.lower() for host in listed(self.allowed_hosts)}
        for host in self._hosts:
            if not re.fullmatch(rf"(\*\.)?{_HOST}", host):
                message = f"`{host}` is not a host. Write `acme.com` or `*.acme.com`"
                raise FieldError("allowed_hosts", message)
        self._suffixes = tuple(host[1:] for host in self._hosts if host.startswith("*"))

    def score(self, subject: Subject) -> Answer:
        urls = list(_urls_in(unpacked(subject.output)))
        known = set(map(_page, _urls_in(subject.retrieved))) if self.in_sources else None
        earlier = _urls_in(list(map(unpacked, subject.earlier_outputs)))
        for url in (*urls, *earlier):
            if (host := _host(url)) is None:
                return Score(0.0, "malformed_url", url)
            allowed = host in self._hosts or host.endswith(self._suffixes)
            if self.allowed_hosts is not None and not allowed:
                return Score(0.0, "host_not_allowed", url)
            if known is not None and _page(url) not in known:
                return Score(0.0, "url_not_in_sources", url)
        if len(urls) < self.min:
            return Score(0.0, "too_few_urls", f"Found {len(urls)} of at least {self.min} links.")
        return True


def _urls_in(value: Any) -> Iterator[str]:
    # Not folded: a host that only looks like an allowed one is another host.
    for text in texts_in(value):
        for url in map(_trimmed, re.findall(_URL, _BARE_LINK.sub("](https://", visible(text)))):
            yield f"https://{url}" if url.lower().startswith("www") else url


def _trimmed(url: str) -> str:
    """Without the sentence's punctuation. A bracket stays if the link itself opened it."""
    spare = {closer: url.count(closer) - url.count(opener) for closer, opener in _CLOSERS.items()}
    end = len(url)
    while (last := url[end - 1]) in ".,;:!?'*" or spare.get(last, 0) > 0:
        if last in spare:
            spare[last] -= 1
        end -= 1
    return url[:end]


def _host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        return None
    host = (parts.hostname or "").removesuffix(".")
    # Browsers read a backslash as a slash, and would go to another host than the one found here.
    is_valid = "\\" not in parts.netloc and (":" in host or re.fullmatch(_HOST, host))
    return host if is_valid else None


def _page(url: str) -> tuple[str, str]:
    host, _, path = url.partition("#")[0].partition("://")[2].partition("/")
    return host.lower(), path.rstrip("/")
