"""Who has approved the pull request as it is now."""

from typing import NamedTuple

import msgspec

from shipworthy.hosts import ci
from shipworthy.hosts.github import GitHub, HostError

_DECIDING = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
"""A comment leaves a person's earlier review standing."""


class _User(msgspec.Struct):
    login: str


class _Review(msgspec.Struct):
    state: str
    user: _User | None = None
    commit_id: str | None = None


class _Head(msgspec.Struct):
    sha: str


class _Pull(msgspec.Struct):
    head: _Head
    user: _User


class Reviews(NamedTuple):
    approvers: frozenset[str] = frozenset()
    """Logins in lower case, since GitHub ignores case in them."""
    unread: str = ""
    """Why there is no answer, if there is none."""


def current_reviews() -> Reviews:
    job, github = ci.current(), GitHub.from_environment()
    if job is None or job.host != "github" or job.pull is None:
        return Reviews(unread="reviews are read only in a GitHub pull request's job")
    if github is None:
        return Reviews(unread="this job has no GITHUB_TOKEN to read reviews with")
    try:
        head, author = job.head, job.author
        if not head or not author:  # as in a merge queue
            pull = msgspec.convert(github.get(f"pulls/{job.pull}"), _Pull)
            head, author = pull.head.sha, pull.user.login
        reviews = msgspec.convert(github.pages(f"pulls/{job.pull}/reviews"), list[_Review])
    except HostError as error:
        return Reviews(unread=f"the reviews cannot be read ({error})")
    except msgspec.ValidationError:
        return Reviews(unread="GitHub's answer about the reviews has an unknown shape")
    latest = {r.user.login.lower(): r for r in reviews if r.user and r.state.upper() in _DECIDING}
    return Reviews(
        frozenset(
            login
            for login, review in latest.items()
            if review.state.upper() == "APPROVED"
            and review.commit_id == head
            and login != author.lower()
        )
    )
