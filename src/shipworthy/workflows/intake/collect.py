"""`intake import` and `intake list`: production rows into the inbox, and the inbox in order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from shipworthy.contract.load import contract_file, read_document
from shipworthy.core.encoding import digest, to_plain, to_text, well_formed
from shipworthy.core.errors import FieldError, InputError, Problem, Unavailable
from shipworthy.core.intake import Group, Imported, Queue
from shipworthy.formats.cases import case_from, id_text
from shipworthy.formats.documents import observed, question
from shipworthy.formats.folder import Folder
from shipworthy.formats.mapping import Row
from shipworthy.formats.replies import reply_from
from shipworthy.formats.sources import Source, read_source
from shipworthy.targets.recorded import RECORDED_COLUMNS
from shipworthy.transcripts.inbox import Item
from shipworthy.transcripts.personal import Finder
from shipworthy.transcripts.redaction import redact
from shipworthy.workflows.intake.folder import Inbox
from shipworthy.workflows.intake.signals import SIGNALS, signals_of, weight


def collect(
    contract: Path, files: Sequence[Path], fields: dict[str, str], where: dict[str, str]
) -> Imported:
    """Nothing is stored until every file has been read, and nothing raw ever is."""
    inbox, tool_error = Inbox(contract), _tool_error(contract)
    for file in files:
        if not file.is_file():
            raise InputError(Problem("there is no such file", str(file)))
    finder = Finder()
    result, changed = Imported(name_models=finder.name_models), dict[str, Item]()
    for file in files:
        source = Source(path=str(file), fields=fields or None, where=where or None)
        for raw in _items(source, tool_error, result):
            known = changed.get(raw.id) or inbox.get(raw.id)
            if known and (known.promoted or set(raw.signals) <= set(known.signals)):
                result.known += 1
                continue
            result.added += not known
            result.updated += bool(known)
            signals = [s for s in SIGNALS if s in raw.signals or (known and s in known.signals)]
            content = redact(raw.content, finder.find)
            changed[raw.id] = replace(raw, signals=signals, content=content)
    for item in changed.values():
        inbox.put(item)
    counts = Counter(signal for item in changed.values() for signal in item.signals)
    result.signals = {signal: counts[signal] for signal in SIGNALS if counts[signal]}
    return result


def queue(contract: Path) -> Queue:
    from shipworthy.formats.json import texts_in
    from shipworthy.workflows.duplicates import near_duplicates

    everything = list(Inbox(contract))
    items = sorted((i for i in everything if not i.promoted), key=lambda i: -weight(i.signals))
    alike = near_duplicates([" ".join(texts_in(item.content["input"])) for item in items])
    grouped = {place for places in alike for place in places}
    groups = []
    for places in alike + [[place] for place in range(len(items)) if place not in grouped]:
        members = [items[place] for place in places]
        signals = [name for name in SIGNALS if any(name in item.signals for item in members)]
        groups.append(Group(members[0].id, weight(signals), signals, [i.id for i in members[1:]]))
    groups.sort(key=lambda group: (-group.weight, -len(group.similar), group.id))
    return Queue(groups=groups, promoted=len(everything) - len(items))


def _tool_error(contract: Path) -> str | None:
    """Read without loading the contract: a first case may be what it still lacks."""
    match read_document(contract_file(contract)).data:
        case {"target": {"tool_error": str(pattern)}}:
            try:
                return re.compile(pattern).pattern
            except re.error:
                raise InputError(Problem("tool_error: is not valid", str(contract))) from None
    return None


def _items(source: Source, tool_error: str | None, result: Imported) -> Iterator[Item]:
    label, found = str(source.path), False
    place: int | str = ""
    try:
        for file in read_source(source, Folder(Path.cwd()), RECORDED_COLUMNS):
            for place, row in file.rows:  # noqa: B007
                if item := _item(row, Path(label).name, tool_error):
                    found = True
                    yield item
                else:
                    result.without_input += 1
            place = ""
    except (FieldError, Unavailable) as error:
        raise InputError(Problem(str(error), label, place)) from None
    if not found:
        fix = "Map its column (--field input=Question), or have traces capture message content"
        raise InputError(Problem(f"no row has an `input`. {fix}", label))


def _item(row: Row, file: str, tool_error: str | None) -> Item | None:
    reply = reply_from(row, tool_error)
    request = {name: row.get(name) for name in ("input", "context", "turns")}
    if not to_text(request["input"]).strip():
        request |= question(_spoken(reply.messages or []))
    if not to_text(request["input"]).strip():
        return None
    asked = case_from({"id": "-", **request}, "")
    try:
        record = id_text(row.get("id")) or None
    except ValueError as error:
        raise FieldError("id", str(error)) from None
    calls = [
        observed(name=call.name, arguments=call.arguments, result=call.result, ok=call.ok)
        for call in reply.tool_calls or ()
    ]
    columns = {
        name: value
        for name, value in row.items()
        if name not in RECORDED_COLUMNS and isinstance(value, str | int | float) and value != ""
    }
    content = observed(
        input=asked.input,
        context=asked.context,
        turns=list(asked.turns) or None,
        tool_calls=calls or None,
        output=reply.output,
        error=reply.error,
        columns=columns or None,
        origin=observed(file=file, record=record),
    )
    return Item(
        id=digest((record, asked.input, asked.context, asked.turns, reply.output))[:12],
        signals=signals_of(row, asked, reply),
        content=well_formed(to_plain(content)),
    )


def _spoken(messages: list[Any]) -> list[dict[str, Any]]:
    turns = (message for message in messages if isinstance(message, dict))
    return [{"role": turn.get("role"), "content": turn.get("content")} for turn in turns]
