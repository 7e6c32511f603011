"""Files of JSON lines that grow as a run goes, and survive its being killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.text import naming

_HEADER = b'{"format":1}\n'


@contextmanager
def appending(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a file of JSON lines to add to it, first dropping a line that a kill cut short."""
    with (
        naming(path),
        open(path, "a+b", 1 << 18, opener=lambda name, flags: os.open(name, flags, mode)) as file,
    ):
        file.seek(0)
        if not (whole := sum(len(line) for line in file if line.endswith(b"\n"))):
            file.truncate(0)
            file.write(_HEADER)
        else:
            file.truncate(whole)
        yield file


def whole_lines(path: Path, start: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """The numbered records of a file that `appending` wrote, that begin with `start`."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        if (header := file.readline()).endswith(b"\n") and header.rstrip() != _HEADER.rstrip():
            raise InputError(
                Problem("has another format. Upgrade Shipworthy to read it", str(path))
            )
        for number, line in enumerate(file, 2):
            if line.endswith(b"\n") and line.startswith(start):
                yield number, line
