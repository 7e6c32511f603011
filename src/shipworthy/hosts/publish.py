"""Puts a report where people see it on GitHub. Every failure is a `HostError`."""

import os
from pathlib import Path

from shipworthy.hosts.github import GitHub, HostError

SUMMARY_BYTES = 1 << 20
"""The runner drops a step's whole summary if it is any larger."""


def add_to_summary(markdown: str) -> None:
    if not (name := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    data = f"{markdown}\n".encode()
    try:
        with Path(name).open("ab") as file:
            if file.tell() + len(data) > SUMMARY_BYTES:
                raise HostError("this step's summary is full")
            file.write(data)
    except OSError as error:
        raise HostError(error.strerror) from None


def put_comment(pull: int, key: str, markdown: str) -> None:
    """Write the one comment that has this key, or rewrite it."""
    if not (github := GitHub.from_environment()):
        raise HostError("GITHUB_TOKEN is not set")
    mark = f"<!-- shipworthy-comment {key} -->\n"
    body = {"body": mark + markdown}
    for comment in github.pages(f"issues/{pull}/comments"):
        # A person's comment stays theirs: they could edit a report that was written into it.
        by_person = github.is_app and (comment.get("user") or {}).get("type") == "User"
        if (comment.get("body") or "").startswith(mark) and not by_person:
            github.send("PATCH", f"issues/comments/{comment['id']}", body)
            return
    github.send("POST", f"issues/{pull}/comments", body)
