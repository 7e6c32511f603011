"""What the readers of other tools' results share: ids and metadata columns."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, get_args

from shipworthy.core.case import Case, Severity
from shipworthy.core.encoding import digest
from shipworthy.core.reply import Reply

Scores = dict[str, float | None]

_RESERVED = {*Case.__struct_fields__, *Reply.__struct_fields__, "column", "unavailable"}


def columns(metadata: dict[str, Any] | None) -> dict[str, Any]:
    """A test's metadata as columns. Only `tags` and `severity` may set a field of the row."""
    return {
        name: value
        for name, value in (metadata or {}).items()
        if (name not in _RESERVED and not name.startswith("_"))
        or (name == "severity" and value in get_args(Severity))
        or (name == "tags" and isinstance(value, str | list))
    }


def case_id(metadata: dict[str, Any] | None, question: object) -> str:
    """The id that the test's author gave, or else a hash, because ids are printed."""
    given = (metadata or {}).get("id")
    return str(given) if isinstance(given, str | int) and given != "" else digest(question)[:12]


def told_apart(tests: Iterable[tuple[str, object]]) -> list[str]:
    """The id of each (id, definition). Different tests with one id must not pass for repeats."""
    hashed = [(name, digest(definition)[:6]) for name, definition in tests]
    definitions = defaultdict(set)
    for name, definition in hashed:
        definitions[name].add(definition)
    return [f"{name}-{suffix}" if len(definitions[name]) > 1 else name for name, suffix in hashed]
