"""Reads a labels source: one item for each output, with what every rater said of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from shipworthy.core.encoding import digest, to_text
from shipworthy.core.errors import FieldError, InputError, Problem
from shipworthy.formats.cases import CASE_COLUMNS, case_from
from shipworthy.formats.folder import Folder
from shipworthy.formats.labels import LabelSource, Rating, Scheme
from shipworthy.formats.mapping import Row, spelling
from shipworthy.formats.sources import Source, read_source

REPLY_COLUMNS = frozenset(("output", "messages", "tool_calls", "retrieved", "state", "scores"))
_KNOWN = CASE_COLUMNS | REPLY_COLUMNS | {"other", "label", "rater", "score"}
_SIDES = {"a": "output", "b": "other"}
_REMARKS = ("note", "comment", "reason", "explanation", "date", "source")
"""`label_notes` is a remark on the label, not a rater."""
MOST_PROBLEMS = 20


@dataclass
class Labelled:
    id: str
    row: Row
    file: str
    place: int | str
    ratings: dict[str, Rating] = field(default_factory=dict)

    @property
    def label(self) -> str | None:
        """What most raters said; None if nobody rated it, or the vote is tied."""
        votes = Counter(rating.label for rating in self.ratings.values()).most_common(2)
        tied = len(votes) == 2 and votes[0][1] == votes[1][1]
        return None if tied or not votes else votes[0][0]

    @property
    def hash(self) -> str:
        """The same for this output under any id, side, spacing or file format."""
        outputs = sorted(_essence(self.row.get(side)) for side in _SIDES.values())
        known = (_essence(self.row.get("input")), *outputs)
        return digest(known if any(outputs) else (known, self.id))[:10]

    def problem(self, message: object) -> Problem:
        return Problem(str(message), self.file, self.place)


def read_labelled(source: LabelSource, folder: Folder, scheme: Scheme) -> list[Labelled]:
    """Sorted by id. Rows join when they share an id and do not differ in their output.

    Raises `FieldError` for a fault in the options and `InputError` for one in a file.
    """
    rows = Source(path=source.path, where=source.where, fields=source.fields, format=source.format)
    by_id: dict[str, list[Labelled]] = {}
    problems: list[Problem] = []
    mapped = set(filter(_is_label, source.fields or ()))
    for file in read_source(rows, folder, _KNOWN):
        useful = False
        for place, row in file.rows:
            if scheme.pairwise and "output" not in row:
                row = {_SIDES.get(spelling(column), column): cell for column, cell in row.items()}
            columns = [column for column in row if _is_label(column)]
            columns = [column for column in columns if column in mapped] if mapped else columns
            useful = useful or bool(columns) or "scores" in row or "score" in row
            try:
                item = _join(by_id, Labelled(case_from(row, "").id, row, file.label, place))
                for column in columns:
                    _rate(item, _rater(file.label, column, row), column, row[column], scheme)
            except FieldError as error:
                problems.append(Problem(str(error), file.label, place))
            if len(problems) >= MOST_PROBLEMS:
                raise InputError(*problems)
        if not useful:
            fix = "Name it `label`, or map it on the check: `labels: {fields: {label: Verdict}}`"
            problems.append(Problem(f"has no column of labels. {fix}", file.label))
    if problems:
        raise InputError(*problems)
    for namesakes in by_id.values():
        namesakes.sort(key=lambda item: item.hash)
        for number, item in enumerate(namesakes[1:], 2):
            item.id += f"#{number}"
    return [item for key in sorted(by_id) for item in by_id[key]]


def _is_label(column: str) -> bool:
    first, _, rest = spelling(column).partition("_")
    return first == "label" and rest.removesuffix("s") not in _REMARKS


def _rater(file: str, column: str, row: Row) -> str:
    if column != "label":
        return spelling(column).removeprefix("label_")
    return to_text(row.get("rater")).strip() or file


def _join(by_id: dict[str, list[Labelled]], new: Labelled) -> Labelled:
    namesakes = by_id.setdefault(new.id, [])
    same = [item for item in namesakes if not _differ(item.row, new.row)]
    if len(same) > 1:
        raise FieldError("id", "several outputs have this id. Add `output`, or give each its own")
    if not same:
        namesakes.append(new)
        return new
    same[0].row = new.row | {name: cell for name, cell in same[0].row.items() if _is_filled(cell)}
    return same[0]


def _differ(first: Row, second: Row) -> bool:
    shared = [name for name in ("input", "output", "other") if name in first and name in second]
    return any(_words(first[name]) != _words(second[name]) for name in shared)


def _rate(item: Labelled, rater: str, column: str, cell: Any, scheme: Scheme) -> None:
    if not _is_filled(cell):
        return
    # The cell is not quoted: in a shifted column it would be a prompt or an answer.
    if (rating := scheme.read(cell)) is None:
        raise FieldError(column, f"is not a label. Write {scheme.choices}, or leave it blank")
    if item.ratings.setdefault(rater, rating) != rating:
        fix = "Remove one, or tell raters apart with a `rater` column"
        raise FieldError(column, f"differs from an earlier label of the same output. {fix}")


def _is_filled(cell: Any) -> bool:
    return bool(to_text(cell).strip())


def _words(cell: Any) -> list[str]:
    return normalize("NFKC", to_text(cell)).split()


def _essence(cell: Any) -> str:
    return "".join(filter(str.isalnum, "".join(_words(cell)))).casefold()
