"""`.shipworthy/`, beside the contract, and the one way that files in it are written."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem
from shipworthy.formats.text import naming

NAME = ".shipworthy"
FORMAT = 1
_IGNORE = "# Runs hold prompts and answers, so they stay out of git.\n/*\n!/.gitignore\n!/ledger/\n"

T = TypeVar("T")


class Home:
    def __init__(self, root: Path) -> None:
        self.path = root / NAME
        self.ledger, self.runs = self.path / "ledger", self.path / "runs"
        self.attempts = self.path / "attempts"
        self.cache, self.inbox = self.path / "cache", self.path / "inbox"
        self.calibrations, self.labels = self.path / "calibrations", self.path / "labels"

    @classmethod
    def beside(cls, contract: Path) -> "Home":
        """A contract that is a link has its home beside the link, as it has its other files."""
        return cls(Path(os.path.abspath(contract)).parent)

    def create(self) -> "Home":
        """Make the folder, ignored by git before anything is put in it."""
        if not (self.path / ".gitignore").is_file():
            write_whole(self.path / ".gitignore", _IGNORE.encode())
        return self


def write_whole(path: Path, data: bytes, *, durable: bool = False, private: bool = False) -> None:
    """Write all of a file or none of it, even on a full disk or beside another writer.

    A `private` file is at no moment readable by anyone but its owner.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    mode = 0o600 if private else 0o666
    try:
        with (
            naming(path),
            open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
        ):
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Keep other processes out. The system frees the lock however this one ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise InputError(refusal) from None
        yield


def write_record(path: Path, record: object) -> None:
    write_whole(path, to_json(record) + b"\n")


def read_record(path: Path, kind: type[T]) -> T:
    try:
        return decode_record(path.read_bytes(), kind, str(path))
    except FileNotFoundError:
        raise InputError(Problem("is missing. Run again", str(path))) from None


class _Numbered(msgspec.Struct):
    format: int = FORMAT


def decode_record(data: bytes, kind: type[T], label: str) -> T:
    try:
        if (found := msgspec.json.decode(data, type=_Numbered).format) > FORMAT:
            raise InputError(Problem(f"has format {found}. Upgrade Shipworthy to read it", label))
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(Problem(f"is damaged ({error})", label)) from None
    except (UnicodeDecodeError, RecursionError):
        raise InputError(Problem("is damaged", label)) from None
