"""The outputs on which a judge and its labels disagreed, with the judge's explanation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from shipworthy.formats.lines import appending
from shipworthy.transcripts.records import read_lines, redacted_line, redactor


class Disagreement(Struct, omit_defaults=True):
    id: str
    input: Any
    output: Any
    label: str
    verdict: str
    explanation: str
    other: Any = None
    """In a pairwise check, reply B."""


def write_disagreements(
    folder: Path, calibration_id: str, found: Iterable[Disagreement], secrets: Iterable[str]
) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path, redact = folder / f"{calibration_id}.jsonl", redactor(secrets)
    with appending(path, 0o600) as file:
        file.writelines(redacted_line(each, redact) for each in found)
    return path


def read_disagreements(folder: Path, calibration_id: str) -> list[Disagreement]:
    """Empty on any machine but the one that calibrated: the file is never committed."""
    return list(read_lines(folder / f"{calibration_id}.jsonl", Disagreement))
