"""What was asked, answered and explained for each sample."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem
from shipworthy.core.reply import Reply
from shipworthy.formats.lines import appending, whole_lines

FILE = "transcripts.jsonl"
SHORTEST_SECRET = 6
"""A shorter value is a placeholder such as `none`, and hiding it would garble the text."""
_PUBLIC = ("id", "severity")

T = TypeVar("T")


class Transcript(Struct, omit_defaults=True, gc=False):
    case: Case
    repeat: int
    reply: Reply | None = None
    error: str = ""
    """Why there is no reply, or what went wrong around it."""
    explanations: dict[str, str] = {}


class Writer:
    def __init__(self, file: BinaryIO, secrets: Iterable[str]) -> None:
        self.flush = file.flush
        self._write, self._redact = file.write, redactor(secrets)

    def add(self, transcript: Transcript) -> None:
        self._write(redacted_line(transcript, self._redact))


@contextmanager
def writing(private: Path, secrets: Iterable[str]) -> Iterator[Writer]:
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    with appending(private / FILE, 0o600) as file:
        yield Writer(file, secrets)


def read_transcripts(private: Path, case: str | None = None) -> Iterator[Transcript]:
    """In stored order. After a resume, a sample's last transcript is the one that counts."""
    start = b'{"case":{"id":%s' % to_json(case) if case is not None else b""
    return read_lines(private / FILE, Transcript, start)


def read_lines(path: Path, kind: type[T], start: bytes = b"") -> Iterator[T]:
    decode = msgspec.json.Decoder(kind).decode
    for number, line in whole_lines(path, start):
        try:
            yield decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise InputError(Problem("is damaged", str(path), number)) from None


def redactor(secrets: Iterable[str]) -> Callable[[bytes], bytes]:
    forms = {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}
    forms |= {quote(form, safe="", errors="replace") for form in forms}
    forms |= {form.replace("/", "\\/") for form in forms}  # as some servers write JSON
    for _ in range(2):  # within JSON text, which is itself stored as JSON
        forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
    ordered = sorted({form.encode(errors="replace") for form in forms}, key=len, reverse=True)

    def redact(data: bytes) -> bytes:
        for form in ordered:
            data = data.replace(form, b"[secret]")
        return data

    return redact


def redacted_line(record: Struct, redact: Callable[[bytes], bytes]) -> bytes:
    """A record's JSON line. A header's value such as `output` or `123456` cannot damage it."""
    line = to_json(record)
    if redact(line) != line:
        line = to_json(_redacted(msgspec.json.decode(line, type=type(record)), redact))
    return line + b"\n"


def _redacted(value: Any, redact: Callable[[bytes], bytes]) -> Any:
    match value:
        case str():
            return redact(value.encode()).decode()
        case Struct():
            fields = asdict(value).items()
            content = {
                name: _redacted(item, redact) for name, item in fields if name not in _PUBLIC
            }
            return replace(value, **content)
        case dict():
            return {_redacted(key, redact): _redacted(item, redact) for key, item in value.items()}
        case list() | tuple():
            return [_redacted(item, redact) for item in value]
    return value
