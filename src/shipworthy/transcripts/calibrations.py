"""The outputs on which a judge and its labels disagreed, with the judge's explanation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.lines import appending, whole_lines
from shipworthy.transcripts.records import redacted_line, redactor


class Home(Protocol):
    @property
    def path(self) -> Path: ...


class Disagreement(Struct, omit_defaults=True):
    id: str
    input: Any
    output: Any
    label: str
    verdict: str
    explanation: str
    other: Any = None
    """In a pairwise check, reply B."""


def private_folder(home: Home) -> Path:
    return home.path / "calibrations"


def disagreements_path(home: Home, calibration_id: str) -> Path:
    return private_folder(home) / f"{calibration_id}.jsonl"


def write_disagreements(
    home: Home, calibration_id: str, found: Iterable[Disagreement], secrets: Iterable[str]
) -> None:
    private_folder(home).mkdir(mode=0o700, parents=True, exist_ok=True)
    redact = redactor(secrets)
    with appending(disagreements_path(home, calibration_id), 0o600) as file:
        file.writelines(redacted_line(each, redact) for each in found)


def read_disagreements(home: Home, calibration_id: str) -> list[Disagreement]:
    """Empty on any machine but the one that calibrated: the file is never committed."""
    path, found = disagreements_path(home, calibration_id), []
    for number, line in whole_lines(path) if path.is_file() else ():
        try:
            found.append(msgspec.json.decode(line, type=Disagreement))
        except msgspec.DecodeError:
            raise InputError(Problem("is damaged", str(path), number)) from None
    return found
