"""Replies that were recorded earlier, by the application or by another tool."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import asynccontextmanager
from copy import copy
from functools import cached_property
from operator import itemgetter
from typing import Annotated, Any

from shipworthy.core.case import Case
from shipworthy.core.encoding import digest, to_text
from shipworthy.core.errors import FieldError, InputError, Problem, Unavailable
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.cases import CASE_COLUMNS, case_from, id_text
from shipworthy.formats.conversation import dialogue
from shipworthy.formats.folder import Folder
from shipworthy.formats.folding import fold
from shipworthy.formats.json import items_of, unpacked
from shipworthy.formats.mapping import Row
from shipworthy.formats.paths import labels
from shipworthy.formats.replies import REPLY_FIELDS, reply_from
from shipworthy.formats.sources import FileFormat, RowFilter, Source, read_source
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session

RECORDED_COLUMNS = CASE_COLUMNS | REPLY_FIELDS
_NEVER_ANSWERED = Unavailable(
    reason="recorded_outage", advice="A provider or the harness failed in the recorded run."
)
_NO_REPLY = Unavailable(
    reason="no_recorded_reply",
    advice="A recorded row holds no reply. Name or map its column: `fields: {output: X}`.",
)
_STALE = Unavailable(
    reason="stale_row",
    advice="A recorded row answers another question than its case asks. Record it again. If its "
    "`input` is a whole prompt, leave that out: `fields: {input: null}`.",
)
NO_ROW = Unavailable(reason="no_recorded_row", advice="A case has no recorded row with its id.")


class RecordedTarget(Target, kw_only=True):
    """Rows of `id` plus reply fields. Rows that share an id are that case's repeats.

    Without `cases` in the contract, the rows are also the cases.
    """

    key = "recorded"

    recorded: Annotated[Names, doc("A file or a glob, or several.")]
    where: RowFilter = None
    fields: Annotated[
        dict[str, Any], doc("Case or reply field to column, path or template: `{output: Answer}`.")
    ] = {}
    format: FileFormat = None

    @cached_property
    def source(self) -> Source:
        return Source(path=self.recorded, where=self.where, fields=self.fields, format=self.format)

    def prepare(self, folder: Folder) -> None:
        self._folder = folder
        for pattern in listed(self.recorded):
            folder.files(pattern, "recorded")

    def identity(self) -> object:
        # The files count by their content.
        return self.where, self.fields or None, self.format, self.tool_error, self.version

    def replies(self, cases: Mapping[str, Case]) -> Iterator[tuple[str, Reply | Unavailable]]:
        """Each row's case id and reply, in file order and without holding them."""
        return map(itemgetter(0, 2), self._rows(cases))

    def _rows(self, cases: Mapping[str, Case]) -> Iterator[tuple[str, Row, Reply | Unavailable]]:
        identify = _Identifier(cases.values())
        try:
            for file in read_source(self.source, self._folder, RECORDED_COLUMNS):
                for place, row in file.rows:
                    try:
                        case_id, reply = identify(row), self._reply(row)
                        is_stale = _asks_otherwise(row, cases.get(case_id))
                        yield case_id, row, _STALE if is_stale else reply
                    except FieldError as error:
                        raise InputError(Problem(str(error), file.label, place)) from None
        except FieldError as error:
            raise InputError(Problem(str(error), listed(self.recorded)[0])) from None

    def _reply(self, row: Row) -> Reply | Unavailable:
        try:
            reply = reply_from(row, self.tool_error)
        except Unavailable as error:
            return error
        if not reply.output and reply == Reply(reply.output, model=reply.model):
            if row.get("unavailable") is True:
                return _NEVER_ANSWERED
            if reply.output is None:
                return _NO_REPLY
        return reply

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        self._first: dict[str, tuple[Row, Reply | Unavailable]] = {}
        for case_id, row, reply in self._rows({}):
            self._first.setdefault(case_id, (row, reply))
        yield

    async def call(self, request: Request) -> Reply:
        """The first reply recorded for the case: the other side of a pairwise check."""
        row, reply = self._first.get(request.case.id if request.case else "", ({}, NO_ROW))
        if _asks_otherwise(row, request.case):
            reply = _STALE
        if isinstance(reply, Unavailable):
            raise copy(reply)
        return reply


def _asks_otherwise(row: Row, case: Case | None) -> bool:
    """Whether a row says what was asked, and that is not what its case asks today."""
    asked, context = row.get("input"), row.get("context")
    if case is None or (asked == case.input and not context and not case.turns):
        return False
    if "input" not in row and isinstance(case.input, str) and row.get("messages"):
        said = dialogue(items_of(unpacked(row["messages"])))
        # The application may have put its own words around the question.
        questions = [_as_read(text) for role, text in said if role == "user"]
        if questions and not any(to_text(_as_read(case.input)) in to_text(q) for q in questions):
            return True
    is_stated = asked not in (None, "") and case.input is not None
    if is_stated and _as_read(asked) not in map(_as_read, (case.input, *case.turns[-1:])):
        return True
    if row.get("turns") and _as_read(case_from(row, "").turns) != _as_read(case.turns):
        return True
    then, now = _as_read(context), _as_read(case.context)
    if isinstance(then, dict) and isinstance(now, dict):  # a log may hold more, or less
        return any(then[key] != now[key] for key in then.keys() & now.keys())
    return bool(then and now) and then != now


def _as_read(value: Any) -> Any:
    """Alike for a value and the cell that holds it, and for a question and its chat message."""
    match value := unpacked(value):
        case [*_, {"role": "user", "content": last}]:
            return _as_read(last)
        case dict():
            return {key: _as_read(item) for key, item in value.items()}
        case list() | tuple():
            return [_as_read(item) for item in value]
    return " ".join(fold(" ".join(labels(value))).split())


class _Identifier:
    """A row names its case by `id`, or else by what was asked."""

    def __init__(self, cases: Collection[Case]) -> None:
        self.cases = cases

    def __call__(self, row: Row) -> str:
        given = row.get("id")
        if type(given) is str and given.strip():
            return given.strip()
        if isinstance(given, int | float):
            return id_text(given)
        asked = case_from(row, "")
        return self.by_input.get(digest(asked.input)) or asked.id

    @cached_property
    def by_input(self) -> dict[str, str | None]:
        ids: dict[str, str | None] = {}
        for case in self.cases:
            key = digest(case.input)
            ids[key] = None if key in ids else case.id
        return ids
