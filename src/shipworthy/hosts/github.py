"""One repository, through GitHub's REST API."""

import os
import re
import time
from typing import Any

import msgspec

TIMEOUT_S, PAUSES_S, MAX_PAGES = 15, (0.2, 1), 100
_NEXT = re.compile(r'<([^>]+)>;\s*rel="next"')
_HINTS = {
    401: "GITHUB_TOKEN was refused",
    403: "the token lacks a permission, as it does for a fork, or is rate limited",
    404: "the token cannot see it, or it does not exist",
}


class HostError(Exception):
    """A call failed. The message is public, so it quotes neither the token nor the answer."""


class GitHub:
    def __init__(self, api: str, repository: str, token: str) -> None:
        self._api, self._token = api.rstrip("/"), token
        self._root = f"{self._api}/repos/{repository}"

    @classmethod
    def from_environment(cls) -> "GitHub | None":
        names = ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN")
        values = [os.environ.get(name, "").strip() for name in names]
        return cls(*values) if all(values) else None

    @property
    def is_app(self) -> bool:
        """Whether the token is an app's, as a workflow's own is, and not a person's."""
        return self._token.startswith("ghs_")

    def get(self, path: str) -> Any:
        return self.send("GET", path)

    def send(self, method: str, path: str, body: object = None) -> Any:
        return self._call(method, self._url(path), body)[0]

    def pages(self, path: str) -> list[Any]:
        """Every item of a list. A list that cannot be read to its end is an error."""
        url, items = f"{self._url(path)}{'&' if '?' in path else '?'}per_page=100", []
        for _ in range(MAX_PAGES):
            page, links = self._call("GET", url)
            if not isinstance(page, list) or not all(isinstance(item, dict) for item in page):
                raise HostError(f"GitHub did not answer with a list for {path}")
            items += page
            if not (following := _NEXT.search(links)):
                return items
            if not (url := following[1]).startswith(f"{self._api}/"):
                raise HostError(f"the next page of {path} is on another host")
        raise HostError(f"{path} has more than {MAX_PAGES} pages")

    def _url(self, path: str) -> str:
        return f"{self._root}/{path.lstrip('/')}".rstrip("/")

    def _call(self, method: str, url: str, body: object = None) -> tuple[Any, str]:
        from http.client import HTTPException
        from urllib import request

        # Without a redirect handler the token cannot be led to another host.
        opener = request.OpenerDirector()
        for handler in (request.ProxyHandler, request.HTTPHandler, request.HTTPSHandler):
            opener.add_handler(handler())
        opener.add_handler(request.UnknownHandler())
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": "shipworthy",
        }
        data = None if body is None else msgspec.json.encode(body)
        # A POST that seemed to fail may have worked, so it is not repeated.
        for pause in (0, *(PAUSES_S if method != "POST" else ())):
            time.sleep(pause)
            try:
                asked = request.Request(url, data, headers, method=method)
                with opener.open(asked, timeout=TIMEOUT_S) as answer:
                    status = answer.status
                    if status < 300:
                        return msgspec.json.decode(answer.read()), answer.headers.get("Link", "")
            except msgspec.DecodeError:
                raise HostError("GitHub's answer is not JSON") from None
            except (OSError, HTTPException, ValueError) as error:
                problem = f"GitHub cannot be reached ({type(error).__name__})"
                continue
            problem = f"GitHub answered HTTP {status}"
            problem += f": {_HINTS[status]}" if status in _HINTS else ""
            if status < 500 and status != 429:
                break
        raise HostError(problem)
