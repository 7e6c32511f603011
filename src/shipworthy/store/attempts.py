"""Earlier attempts, filed by the question that they put, so that a long history costs nothing."""

from shipworthy.core.attempt import Attempt
from shipworthy.core.evidence import Manifest
from shipworthy.store.home import Home, read_record, write_record


def attempts_of(home: Home, manifest: Manifest) -> list[Attempt]:
    """The other decided runs of the same candidate, yardstick and stage, oldest first."""
    files = sorted((home.attempts / manifest.attempt).glob("[!.]*.json"))
    return [read_record(path, Attempt) for path in files if path.stem != manifest.run]


def save_attempt(home: Home, manifest: Manifest, attempt: Attempt) -> None:
    write_record(home.create().attempts / manifest.attempt / f"{attempt.run}.json", attempt)
