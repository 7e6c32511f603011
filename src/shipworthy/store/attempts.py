"""Earlier attempts, filed by the question that they put, so that a long history costs nothing."""

from datetime import datetime

from msgspec.structs import replace

from shipworthy.core.attempt import Attempt
from shipworthy.core.encoding import digest
from shipworthy.core.evidence import Manifest
from shipworthy.store.home import Home, read_record, write_record


class Filed(Attempt, kw_only=True):
    """One decision of a run. Deciding again adds a file, so it cannot erase a failure."""

    decided: datetime
    job: str | None = None
    job_attempt: int = 1


def folder_of(home: Home, manifest: Manifest) -> str:
    return f"{home.attempts.name}/{manifest.attempt}"


def filed_for(home: Home, manifest: Manifest) -> list[Filed]:
    """Every decision on the same candidate, yardstick and stage, oldest first."""
    files = (home.attempts / manifest.attempt).glob("[!.]*.json")
    return sorted((read_record(path, Filed) for path in files), key=lambda filed: filed.decided)


def by_run(decisions: list[Filed]) -> list[Attempt]:
    """Each run's last verdict, with all that any of its decisions saw fail."""
    runs: dict[str, Attempt] = {}
    for filed in decisions:
        before = runs[filed.run].failed if filed.run in runs else []
        failed = before + [row for row in filed.failed if row not in before]
        runs[filed.run] = replace(filed, failed=failed)
    return [runs[run] for run in sorted(runs)]


def save_attempt(home: Home, manifest: Manifest, filed: Filed) -> None:
    name = f"{filed.run}-{digest(filed)[:8]}.json"
    write_record(home.create().attempts / manifest.attempt / name, filed)
