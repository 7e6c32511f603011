"""Replies that were recorded earlier, by the application or by another tool."""

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager
from copy import copy
from functools import cached_property
from typing import Annotated

from shipworthy.core.case import Case
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError, InputError, Problem, Unavailable
from shipworthy.core.options import Names, doc, listed
from shipworthy.core.reply import Reply, Request
from shipworthy.formats.cases import CASE_COLUMNS, case_from, id_text
from shipworthy.formats.folder import Folder
from shipworthy.formats.mapping import Row
from shipworthy.formats.replies import REPLY_FIELDS, reply_from
from shipworthy.formats.sources import Fields, FileFormat, RowFilter, Source, read_source
from shipworthy.targets.base import Target
from shipworthy.targets.session import Session

RECORDED_COLUMNS = CASE_COLUMNS | REPLY_FIELDS
_NEVER_ANSWERED = Unavailable(
    reason="recorded_outage", advice="A provider or the harness failed in the recorded run."
)
NO_ROW = Unavailable(reason="no_recorded_row", advice="A case has no recorded row with its id.")


class RecordedTarget(Target, kw_only=True):
    """Rows of `id` plus reply fields. Rows that share an id are that case's repeats.

    Without `cases` in the contract, the rows are also the cases.
    """

    key = "recorded"

    recorded: Annotated[Names, doc("A file or a glob, or several.")]
    where: RowFilter = None
    fields: Fields = None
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
        return self.where, self.fields, self.format, self.tool_error, self.version

    def replies(self, cases: Collection[Case]) -> Iterator[tuple[str, Reply | Unavailable]]:
        """Each row's case id and reply, in file order and without holding them."""
        identify = _Identifier(cases)
        try:
            for file in read_source(self.source, self._folder, RECORDED_COLUMNS):
                for place, row in file.rows:
                    try:
                        yield identify(row), self._reply(row)
                    except FieldError as error:
                        raise InputError(Problem(str(error), file.label, place)) from None
        except FieldError as error:
            raise InputError(Problem(str(error), listed(self.recorded)[0])) from None

    def _reply(self, row: Row) -> Reply | Unavailable:
        try:
            reply = reply_from(row, self.tool_error)
        except Unavailable as error:
            return error
        if reply.output is None and reply == Reply(model=reply.model):
            if row.get("unavailable") is True:
                return _NEVER_ANSWERED
            advice = "A recorded row holds no reply. Name or map its column: `fields: {output: X}`."
            return Unavailable(reason="no_recorded_reply", advice=advice)
        return reply

    @asynccontextmanager
    async def opened(self, session: Session) -> AsyncIterator[None]:
        self._first: dict[str, Reply | Unavailable] = {}
        for case_id, reply in self.replies(()):
            self._first.setdefault(case_id, reply)
        yield

    async def call(self, request: Request) -> Reply:
        """The first reply recorded for the case: the other side of a pairwise check."""
        reply = self._first.get(request.case.id if request.case else "", NO_ROW)
        if isinstance(reply, Unavailable):
            raise copy(reply)
        return reply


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
