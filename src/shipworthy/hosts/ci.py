"""The CI job that this process runs in, as its host describes it."""

import os
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec


class Job(NamedTuple):
    host: Literal["github", "gitlab"]
    name: str = ""
    """The same for a job and its re-runs, and for no other job."""
    attempt: int = 1
    scheduled: bool = False
    bases: tuple[str, ...] = ()
    """Ways to name what the change would be merged into, the most current first."""
    pull: int | None = None
    head: str | None = None
    """The pull request's own last commit. The checkout is usually a merge of it."""
    author: str | None = None
    url: str | None = None

    @property
    def base(self) -> str | None:
        """The ref or commit to compare with, on a pull request or in a merge queue."""
        from shipworthy.hosts.git import Repository

        repository = Repository.holding(Path.cwd())
        fetched = (name for name in self.bases if repository and repository.commit(name))
        # If none was fetched, whoever reads the first reports that.
        return next(fetched, self.bases[0] if self.bases else None)


def awaited_approval(attempt: int) -> bool:
    """Whether GitHub says that an attempt of this workflow run only waited for "Approve and run".

    Such an attempt runs no job, and nothing in the next one's environment tells it from a re-run.
    """
    from shipworthy.hosts.github import GitHub, HostError

    if not (run := _variable("GITHUB_RUN_ID")) or not (github := GitHub.from_environment()):
        return False
    try:
        found = github.get(f"actions/runs/{run}/attempts/{attempt}")
    except HostError:
        return False
    return isinstance(found, dict) and found.get("conclusion") == "action_required"


def current() -> Job | None:
    if _variable("GITHUB_ACTIONS") == "true":
        return _github()
    if _variable("GITLAB_CI") == "true":
        return _gitlab()
    return None


def _github() -> Job:
    event = _event()
    pull, queue = event.get("pull_request") or {}, event.get("merge_group") or {}
    base = pull.get("base") or {"ref": queue.get("base_ref"), "sha": queue.get("base_sha")}
    branch = (base.get("ref") or _variable("GITHUB_BASE_REF")).removeprefix("refs/heads/")
    # An event's base commit can lag behind its branch. In a queue it is exact, and ahead of it.
    bases = (queue.get("base_sha"), branch and f"origin/{branch}", base.get("sha"), branch)
    queued = re.search(r"/pr-(\d+)-\w+$", queue.get("head_ref") or "")
    run, server = _variable("GITHUB_RUN_ID"), _variable("GITHUB_SERVER_URL")
    return Job(
        "github",
        name=f"{run}/{_variable('GITHUB_JOB')}",
        attempt=_number("GITHUB_RUN_ATTEMPT") or 1,
        scheduled=_variable("GITHUB_EVENT_NAME") == "schedule",
        bases=tuple(filter(None, bases)),
        pull=pull.get("number") or event.get("number") or (int(queued[1]) if queued else None),
        head=(pull.get("head") or {}).get("sha"),
        author=(pull.get("user") or {}).get("login"),
        url=f"{server}/{_variable('GITHUB_REPOSITORY')}/actions/runs/{run}" if server else None,
    )


def _gitlab() -> Job:
    pull, branch = _number("CI_MERGE_REQUEST_IID"), _variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    forked_at, project = _variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"), _variable("CI_PROJECT_ID")
    # A fork's pipeline runs in the fork, where a branch of the target's name may be the change.
    if forked_at and not (project and project == _variable("CI_MERGE_REQUEST_PROJECT_ID")):
        branch = ""
    exact = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
    bases = (exact, branch and f"origin/{branch}", forked_at, branch)
    head = _variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or _variable("CI_COMMIT_SHA")
    return Job(
        "gitlab",
        name=f"{_variable('CI_PIPELINE_ID')}/{_variable('CI_JOB_NAME')}",
        attempt=1 + (_number("CI_JOB_RETRY_COUNT") or 0),
        scheduled=_variable("CI_PIPELINE_SOURCE") == "schedule",
        bases=tuple(filter(None, bases)),
        pull=pull,
        head=head if pull and head else None,
        url=_variable("CI_JOB_URL") or None,
    )


def _event() -> dict[str, Any]:
    path = Path(_variable("GITHUB_EVENT_PATH"))
    return msgspec.json.decode(path.read_bytes(), type=dict) if path.is_file() else {}


def _variable(name: str) -> str:
    return os.environ.get(name, "")


def _number(name: str) -> int | None:
    return int(_variable(name)) if _variable(name).isdecimal() else None
