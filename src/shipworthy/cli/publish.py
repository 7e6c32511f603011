"""What a decision adds to a GitHub Actions job. None of it can change the exit code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shipworthy.cli import console
from shipworthy.cli.options import DEFAULT_CONTRACT
from shipworthy.core.encoding import digest
from shipworthy.core.finding import Decision
from shipworthy.hosts.ci import Job
from shipworthy.hosts.git import Repository
from shipworthy.hosts.github import HostError
from shipworthy.hosts.publish import add_to_summary, put_comment
from shipworthy.report.public import annotations, markdown
from shipworthy.report.screen import Screen


def publish(decision: Decision, job: Job, contract: Path) -> None:
    file = _in_repository(contract)
    with _optional("annotations"):
        for line in annotations.render(decision, file).splitlines():
            console.tell_runner(line)
    with _optional("step summary"):
        add_to_summary(markdown.render(decision, Screen()))
    if job.pull and os.environ.get("SHIPWORTHY_COMMENT") == "true":
        with _optional("pull request comment"):
            key = digest((file or decision.manifest.name, decision.stage))
            put_comment(job.pull, key, markdown.render(decision, Screen()))


@contextmanager
def _optional(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, HostError) else type(error).__name__
        console.err(f"warning: the {what} could not be written: {cause}.")


def _in_repository(contract: Path) -> str | None:
    path = Path(os.path.normpath(contract / DEFAULT_CONTRACT if contract.is_dir() else contract))
    repository = Repository.holding(path.parent)
    return path.relative_to(repository.top).as_posix() if repository else None
