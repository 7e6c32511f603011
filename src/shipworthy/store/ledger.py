"""The ledger's files: one for each event, named by its content, so that branches never conflict."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from shipworthy.core.encoding import digest, to_json, to_plain
from shipworthy.core.errors import InputError
from shipworthy.core.event import Event
from shipworthy.core.ledger import AnyEvent, Ledger
from shipworthy.store.home import FORMAT, Home, decode_record, write_whole

E = TypeVar("E", bound=Event)


def read_ledger(home: Home) -> Ledger:
    files = sorted(home.ledger.glob("[!.]*.json"))
    return ledger_from({path.name: path.read_bytes() for path in files})


def ledger_from(files: Mapping[str, bytes]) -> Ledger:
    """The ledger that some files hold, by file name."""
    events: dict[str, AnyEvent] = {}
    problems = []
    for name, data in files.items():
        try:
            fields = decode_record(data.removeprefix(b"\xef\xbb\xbf"), dict[str, Any], name)
            event: AnyEvent = msgspec.convert(fields, AnyEvent)
        except (InputError, msgspec.ValidationError) as error:
            problems.append(f"Ledger file {name} cannot be read: {_cause(error)}.")
            continue
        if event.id == _id_of(fields):
            events[event.id] = event
        else:
            problems.append(f"Ledger file {name} was edited. Restore it; `revoke` undoes an event.")
    return Ledger(sorted(events.values(), key=lambda event: (event.at, event.id)), problems)


def identified(event: E) -> E:
    """The event with its id, which is also what a signature signs."""
    return replace(event, id=_id_of({"format": FORMAT, **to_plain(event)}))


def record(home: Home, event: E) -> E:
    """Add an event to the ledger. Each field gets a line, so that a reviewer can read the diff."""
    event = identified(event)
    fields = {"format": FORMAT, **to_plain(event)}
    lines = b",\n".join(b"  %s: %s" % (to_json(key), to_json(item)) for key, item in fields.items())
    write_whole(event_path(home.create(), event), b"{\n%s\n}\n" % lines, durable=True)
    return event


def event_path(home: Home, event: Event) -> Path:
    kind = event.__struct_config__.tag
    return home.ledger / f"{event.at:%Y-%m-%d}-{kind}-{event.id}.json"


def file_to_commit(home: Home, event: Event) -> str:
    return os.path.relpath(event_path(home, event))


def _id_of(fields: dict[str, Any]) -> str:
    return digest({key: item for key, item in fields.items() if key not in ("id", "signature")})


def _cause(error: Exception) -> str:
    return error.problems[0].message if isinstance(error, InputError) else str(error)
