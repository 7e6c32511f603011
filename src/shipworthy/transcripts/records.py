"""What was asked, answered and explained for each sample."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from shipworthy.core.case import Case
from shipworthy.core.encoding import to_json
from shipworthy.core.errors import InputError, Problem
from shipworthy.core.reply import Reply
from shipworthy.formats.lines import appending, whole_lines

FILE = "transcripts.jsonl"
SHORTEST_SECRET = 6
"""A shorter value is a placeholder such as `none`, and hiding it would garble the text."""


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
        self._write(self._redact(to_json(transcript) + b"\n"))


@contextmanager
def writing(private: Path, secrets: Iterable[str]) -> Iterator[Writer]:
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    with appending(private / FILE, 0o600) as file:
        yield Writer(file, secrets)


def read_transcripts(private: Path, case: str | None = None) -> Iterator[Transcript]:
    """In stored order. After a resume, a sample's last transcript is the one that counts."""
    decode = msgspec.json.Decoder(Transcript).decode
    start = b'{"case":{"id":%s' % to_json(case) if case is not None else b""
    for number, line in whole_lines(private / FILE, start):
        try:
            yield decode(line)
        except msgspec.DecodeError:
            raise InputError(Problem("is damaged", str(private / FILE), number)) from None


def redactor(secrets: Iterable[str]) -> Callable[[bytes], bytes]:
    long = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]
    escaped = [json.dumps(secret, ensure_ascii=False)[1:-1] for secret in long]
    forms = sorted(
        {form.encode(errors="replace") for form in long + escaped}, key=len, reverse=True
    )

    def redact(data: bytes) -> bytes:
        for form in forms:
            data = data.replace(form, b"[secret]")
        return data

    return redact
