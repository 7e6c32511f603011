"""A source of rows (cases, recorded replies, labels): files, a filter and a mapping."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from shipworthy.core.errors import FieldError, InputError, Problem, did_you_mean
from shipworthy.core.options import Names, Options, Where, doc, listed
from shipworthy.formats.folder import Folder
from shipworthy.formats.mapping import Row, Rows, columns_read, mapper, put, spelling
from shipworthy.formats.numbers import PointGuard
from shipworthy.formats.paths import matcher, root_of
from shipworthy.formats.records import Format, read_records
from shipworthy.formats.tables import is_sheet
from shipworthy.formats.templates import names_in
from shipworthy.formats.text import open_text

Fields = Annotated[
    dict[str, Any] | None, doc("Field to column, path or template: `{input: Question}`.")
]
RowFilter = Annotated[Where | None, doc("The rows to read. Default: all.")]
FileFormat = Annotated[Format | None, doc("Needed only where a file is not recognisable.")]


_MEASURED = ("latency_ms", "ttft_ms", "cost_usd", "scores")
_is_heading = re.compile(r"\s*[\w.:/()#%-]{0,40}( [\w.:/()#%-]{1,20}){0,2}\s*").fullmatch


class Source(Options, kw_only=True):
    """Rows from one or more files."""

    path: Annotated[Names, doc("A file or a glob, or several.")]
    name: Annotated[str | None, doc("The cases' `source`. Default: the file's stem.")] = None
    where: RowFilter = None
    fields: Fields = None
    format: FileFormat = None


class File(NamedTuple):
    label: str
    name: str
    rows: Rows
    """Filtered and mapped."""


def read_source(source: Source, folder: Folder, known: Collection[str]) -> Iterator[File]:
    """The source's files. Headers that loosely spell a `known` field get its exact name.

    Raises `FieldError` for a fault in the options and `InputError` for one in a file.
    """
    reader = _Reader(source, known)
    paths = [path for pattern in listed(source.path) for path in folder.files(pattern, "path")]
    for path in dict.fromkeys(paths):
        label = folder.label(path)
        yield File(label, source.name or path.stem, reader.rows(path, label))
    reader.finish()


class _Reader:
    def __init__(self, source: Source, known: Collection[str]) -> None:
        self.source, self.known = source, known
        self.fields, where = source.fields or {}, source.where or {}
        self.found: set[str] = set()
        self.map = mapper(self.fields, self.found) if self.fields else None
        # A condition names a column of the file, or else a field that `fields` makes.
        made = {root_of(name) for name in self.fields}
        early = {path: value for path, value in where.items() if root_of(path) not in made}
        late = {path: value for path, value in where.items() if path not in early}
        self.before, self.after = (matcher(part) if part else None for part in (early, late))
        self.filtered = list(early)
        self.asked = {*early, *map(root_of, early), *columns_read(self.fields)}
        self.renamers: dict[tuple[str, ...], Callable[[Row], Row] | None] = {}
        measured = {name: o for name, o in self.fields.items() if root_of(name) in _MEASURED}
        self.measured = {*_MEASURED, *columns_read(measured)}
        self.kept = 0
        self.compared: dict[str, str] = {}
        """The promptfoo columns (a prompt and a provider) that were kept, each with its file."""

    def rows(self, path: Path, label: str) -> Rows:
        before, after, apply, renamers = self.before, self.after, self.map, self.renamers
        place: int | str = ""
        guards = defaultdict[str, PointGuard](PointGuard) if is_sheet(label) else None
        try:
            for place, row in read_records(path, label, self.source.format):
                headers = tuple(row)
                if headers not in renamers:
                    renamers[headers] = self.renamer(headers)
                if rename := renamers[headers]:
                    row = rename(row)
                if guards is not None:
                    for column in self.measured.intersection(row):
                        _watch(guards, column, row[column])
                if before and not before(row):
                    continue
                if apply:
                    row = apply(row)
                if after and not after(row):
                    continue
                if "column" in row and "graders" in row:
                    self.compared[str(row["column"])] = label
                    if len(self.compared) > 1:
                        continue  # refused in the end, when all of them can be named
                self.kept += 1
                yield place, row
        except FieldError as error:
            raise InputError(Problem(str(error), label, place)) from None
        for column, guard in (guards or {}).items():
            # Spreadsheets put semicolons between cells where the comma marks decimals.
            if guard.doubt and path.suffix.lower() == ".csv" and _has_semicolons(path, label):
                fix = "Save the column without thousands separators, or the file with commas"
                message = f"{column}: the point in {guard.doubt} could mark thousands. {fix}"
                raise InputError(Problem(message, label))
        if place == "":
            raise InputError(Problem("has no rows. Add some, or stop naming the file", label))

    def renamer(self, headers: tuple[str, ...]) -> Callable[[Row], Row] | None:
        wanted = {spelling(name): name for name in (*self.known, *self.asked)}
        names: dict[str, str] = {}
        for header in headers:
            name = wanted.get(spelling(header), header)
            if header not in self.asked and name not in headers:
                if name in names.values():
                    raise FieldError(name, "two columns have this name. Rename one")
                names[header] = name
        nested = [h for h in headers if "." in h and spelling(h.split(".")[0]) in self.known]
        if not names and not nested:
            return None

        def rename(row: Row) -> Row:
            renamed = {names.get(header, header): value for header, value in row.items()}
            for header in nested:
                if (value := renamed.pop(header, "")) != "":
                    root, _, rest = header.partition(".")
                    put(renamed, f"{spelling(root)}.{rest}", value)
            return renamed

        return rename

    def require_one_column(self) -> None:
        if len(self.compared) > 1:
            names = ", ".join(f"`{name}`" for name in sorted(self.compared))
            message = f"holds results of several prompts or providers: {names}"
            *_, label = self.compared.values()
            raise InputError(Problem(f"{message}. Choose one with `where: {{column: ...}}`", label))

    def finish(self) -> None:
        self.require_one_column()
        headers = {header for headers in self.renamers for header in headers}
        spelled = set(map(spelling, headers))
        for path in self.filtered:
            if spelled.isdisjoint([spelling(path), spelling(root_of(path))]):
                raise FieldError("where", f"no row has `{path}`. {_hint(path, headers)}")
        if not self.kept:
            raise FieldError("where", "matches no row. Check the spelling of its values")
        for name, origin in self.fields.items():
            if name not in self.found:
                origin = min(names_in(origin) - headers or names_in(origin), default=origin)
                hint = _hint(origin, headers)
                raise FieldError(f"fields.{name}", f"no row has `{origin}`. {hint}")


def _has_semicolons(path: Path, label: str) -> bool:
    with open_text(path, label) as file:
        return ";" in file.readline()


def _watch(guards: dict[str, PointGuard], column: str, cell: Any) -> None:
    for name, part in cell.items() if isinstance(cell, dict) else ():
        _watch(guards, f"{column}.{name}", part)
    try:
        if isinstance(cell, str):
            guards[column].see(cell)
    except ValueError as error:
        raise FieldError(column, str(error)) from None


def _hint(wanted: str, headers: Collection[str]) -> str:
    """In a file without a header row, the "headers" are somebody's prompt and answer."""
    if all(_is_heading(header) for header in headers):
        return did_you_mean(wanted, headers)
    return "See that the first row names the columns."
