"""Keeps what the application prints out of the CI log."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from shipworthy.transcripts.records import redactor

FILE = "output.log"


@contextmanager
def capturing(private: Path, secrets: Iterable[str]) -> Iterator[None]:
    """Send this process's stdout and stderr, and so its children's, to the run's private log."""
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    path, secrets = private / FILE, list(secrets)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    _flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    for number in saved:
        os.dup2(descriptor, number)
    os.close(descriptor)
    # Logging handlers keep this stream, so it must stay usable after the run.
    log = io.BufferedWriter(_Log(redactor(secrets)))
    stream = io.TextIOWrapper(log, "utf-8", "backslashreplace", line_buffering=True)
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
        if secrets:
            _redact(path, secrets)


class _Log(io.FileIO):
    """Redacts as it goes, since a killed run never gets to `_redact`."""

    def __init__(self, redact: Callable[[bytes], bytes]) -> None:
        super().__init__(1, "w", closefd=False)
        self._redact = redact

    def write(self, data: Any) -> int:
        with suppress(OSError):  # on our full disk, `print` must not fail the application
            super().write(self._redact(bytes(data)))
        return len(data)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()  # type: ignore[union-attr]


def _redact(path: Path, secrets: list[str]) -> None:
    """Covers what child processes wrote. Without room for a clean copy, the log is lost."""
    with suppress(OSError), path.open("rb") as source:
        path.unlink()
        path.touch(0o600)
        with path.open("ab") as copy:
            copy.writelines(map(redactor(secrets), source))
