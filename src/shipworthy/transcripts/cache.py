"""Judges' answers, kept between runs. They quote replies, so only their owner may read them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import msgspec

from shipworthy.core.encoding import to_json
from shipworthy.transcripts.records import redactor

if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT = 1
FAILURES_BEFORE_GIVING_UP = 5
"""Waiting for a lock stalls the whole run, so a cache that keeps failing is left alone."""


class VerdictCache:
    """One SQLite file that several runs may share. Whatever goes wrong with it is a miss."""

    def __init__(self, folder: Path, secrets: Iterable[str] = ()) -> None:
        self._redact = redactor(secrets)
        self._path = folder / "verdicts.sqlite"
        self._connection: Connection | None = None
        self._failures = 0

    def get(self, key: str) -> Any:
        match self._execute("SELECT answer, checksum FROM verdicts WHERE key = ?", key):
            case [(bytes(answer), checksum)] if checksum == _checksum(key, answer):
                return msgspec.json.decode(answer)
        return None

    def put(self, key: str, output: Any) -> None:
        answer = to_json(output)
        if self._redact(answer) == answer:  # a judge may quote a reply that echoed a token
            row = key, answer, _checksum(key, answer)
            self._execute("REPLACE INTO verdicts VALUES (?, ?, ?)", *row)

    def drop(self, key: str) -> None:
        self._execute("DELETE FROM verdicts WHERE key = ?", key)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _execute(self, statement: str, *values: object) -> list[Any]:
        if self._failures >= FAILURES_BEFORE_GIVING_UP:
            return []
        import sqlite3

        try:
            return (self._connection or self._open()).execute(statement, values).fetchall()
        except (sqlite3.Error, OSError, ValueError) as error:
            self._failures += 1
            self.close()
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                self._discard()
            return []

    def _open(self) -> "Connection":
        import sqlite3

        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its other files the same permissions
            self._path.touch(mode=0o600, exist_ok=False)
        connection = self._connection = sqlite3.connect(self._path, timeout=1, isolation_level=None)
        [found] = connection.execute("PRAGMA user_version").fetchone()
        if found not in (0, FORMAT):
            raise ValueError(f"format {found} belongs to another version")
        connection.execute("PRAGMA synchronous = NORMAL")
        if found == 0:
            connection.executescript(
                f"""PRAGMA journal_mode = WAL;
                CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, answer BLOB, checksum);
                PRAGMA user_version = {FORMAT};"""
            )
        return connection

    def _discard(self) -> None:
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()


def _checksum(key: str, answer: bytes) -> int:
    # SQLite notices damage to its structure, but not to the bytes of a value.
    return crc32(key.encode() + answer)
