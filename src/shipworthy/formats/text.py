"""Text files: UTF-8, with or without a byte-order mark."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from shipworthy.core.errors import InputError, Problem


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turn a failure to read or decode the file that messages call `label` into bad input."""
    try:
        yield
    except UnicodeDecodeError:
        message = 'is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8")'
        raise InputError(Problem(message, label)) from None
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", label)) from None


@contextmanager
def naming(file: Path | str) -> Iterator[None]:
    """Say which file a failure is about. A failed write does not know."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(file)
        raise


@contextmanager
def open_text(path: Path, label: str, newline: str | None = None) -> Iterator[TextIO]:
    with reading(label), path.open(encoding="utf-8-sig", newline=newline) as file:
        yield file


def read_text(path: Path, label: str) -> str:
    with open_text(path, label) as file:
        return file.read()
