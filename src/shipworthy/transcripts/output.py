"""Keeps what the application prints out of the CI log."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from shipworthy.transcripts.records import redactor

FILE = "output.log"


@contextmanager
def capturing(private: Path, secrets: Iterable[str]) -> Iterator[None]:
    """Send this process's stdout and stderr, and so its children's, to the run's private log."""
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = private / FILE
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    _flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    for number in saved:
        os.dup2(descriptor, number)
    os.close(descriptor)
    # Logging handlers keep this stream, so it must stay usable after the run.
    stream = open(1, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    try:
        with redirect_stdout(stream), redirect_stderr(stream):
            yield
    finally:
        with suppress(OSError, ValueError):
            stream.flush()
        _flush()
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
        _redact(path, list(secrets))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()  # type: ignore[union-attr]


def _redact(path: Path, secrets: list[str]) -> None:
    if secrets and path.stat().st_size:
        redact, clean = redactor(secrets), path.with_suffix(".partial")
        with path.open("rb") as source, clean.open("wb") as copy:
            copy.writelines(map(redact, source))
        clean.replace(path)
