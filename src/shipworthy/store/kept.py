"""Whole runs as the store holds them: shards merged, and made from evidence alone."""

from shipworthy.core.encoding import to_json
from shipworthy.core.evidence import Evidence
from shipworthy.core.finding import Decision
from shipworthy.store.home import FORMAT

_FILES = ("cases.json", "scores.jsonl", "decision.json", "manifest.json")
"""The manifest comes last: a folder without one is no run, so half a copy is never read."""


def paths_of(run: str) -> list[str]:
    return [f"kept/{run}/{name}" for name in _FILES]


def files_of(evidence: Evidence, decision: Decision) -> dict[str, bytes]:
    scores = [{"format": FORMAT}, *evidence.samples]
    records = ([evidence.roster], scores, [decision], [evidence.manifest])
    contents = (b"".join(to_json(record) + b"\n" for record in lines) for lines in records)
    return dict(zip(paths_of(decision.run), contents, strict=True))


def index_of(fingerprint: str) -> str:
    """The folder that has a small file for each kept run of a candidate."""
    return f"candidates/{fingerprint}"
