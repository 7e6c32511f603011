"""Loads a contract's cases, remembering where each one stands."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from shipworthy.contract.parse import Problems
from shipworthy.core.case import Case
from shipworthy.core.encoding import digest
from shipworthy.core.errors import FieldError, Problem, did_you_mean
from shipworthy.core.options import Where
from shipworthy.formats.cases import CASE_COLUMNS, case_from, misspelt_field, read_cells
from shipworthy.formats.folder import Folder
from shipworthy.formats.mapping import spelling
from shipworthy.formats.paths import ABSENT, getter, labels, matcher, root_of
from shipworthy.formats.replies import REPLY_FIELDS
from shipworthy.formats.sources import Source, read_source
from shipworthy.formats.tables import is_sheet

NO_SEGMENT = "(none)"
LONGEST_SEGMENT = 60
SAME_FAULTS_SHOWN = 3


class Cases:
    """The cases in file order."""

    def __init__(self) -> None:
        self.by_id: dict[str, Case] = {}
        self._places: dict[str, tuple[str, int | str]] = {}

    def __iter__(self) -> Iterator[Case]:
        return iter(self.by_id.values())

    def __len__(self) -> int:
        return len(self.by_id)

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(self.by_id)

    def among(self, ids: frozenset[str]) -> Iterable[Case]:
        return self if ids is self.ids else (case for case in self if case.id in ids)

    def file_of(self, case: Case) -> str:
        return self._places[case.id][0]

    def problem(self, case: Case, message: str) -> Problem:
        return Problem(f"case `{case.id}`: {message}", *self._places[case.id])

    def read(self, source: Source, folder: Folder, problems: Problems, *, recorded: bool) -> None:
        """Add a source's cases. In recorded replies, rows that share an id are one case."""
        known, ignored = CASE_COLUMNS, frozenset[str]()
        if recorded:
            fields = (source.fields or {}).items()
            origins = {o for name, o in fields if root_of(name) in REPLY_FIELDS and type(o) is str}
            known, ignored = known | REPLY_FIELDS, (REPLY_FIELDS | origins) - {"model"}
        by_id, places, columns = self.by_id, self._places, set[str]()
        faults = Counter[str]()
        for label, name, rows in read_source(source, folder, known):
            has_cells = is_sheet(label)
            for place, row in rows:
                try:
                    case = case_from(row, name, ignored)
                    if has_cells:
                        read_cells(case)
                    elif row.get("expected") == "":  # unlike a blank cell, it was written
                        case.expected = ""
                    if not columns.issuperset(row):
                        columns.update(row)
                        _refuse_misspelt(row, source)
                    if (first := by_id.setdefault(case.id, case)) is case:
                        places[case.id] = label, place
                    elif not recorded or _asked(first) != _asked(case):
                        raise self._repeated(case, "id" in row, recorded)
                except FieldError as error:
                    faults[str(error)] += 1
                    if faults[str(error)] <= SAME_FAULTS_SHOWN:
                        problems.include(Problem(str(error), label, place))

    def select(self, where: Where | None, *, or_none: bool = False) -> frozenset[str]:
        """The ids of the cases that match; a `FieldError` that names the cause if none does."""
        if not where:
            return self.ids
        for severity in labels(where.get("severity")):
            if not isinstance(where["severity"], dict):
                case_from({"id": "-", "severity": severity}, "")
        for path, wanted in where.items():
            self._require_one_spelling(path, "where", [] if path == "id" else labels(wanted))
        matches = matcher(where)
        if (ids := frozenset(case.id for case in self if matches(case))) or or_none:
            return ids
        for path, wanted in where.items():
            values = self._values(path, "where")
            if not isinstance(wanted, dict) and values.isdisjoint(labels(wanted)):
                public = root_of(path) in {"severity", "tags", "source", "id"} - self._columns
                hint = did_you_mean(", ".join(labels(wanted)), values) if public else ""
                raise FieldError("where", f"no case has that `{path}`. {hint}".strip())
        raise FieldError("where", "no case meets all of these conditions")

    def segments(self, ids: frozenset[str], by: str | None) -> dict[str, list[str]]:
        """The ids for each value of a field. A case with a list there is in several segments."""
        if by is None:
            return {"": [case.id for case in self.among(ids)]}
        found: dict[str, list[str]] = {}
        get = getter(by)
        for case in self.among(ids):
            for label in dict.fromkeys(labels(get(case))) or [NO_SEGMENT]:
                found.setdefault(label, []).append(case.id)
        return dict(sorted(found.items()))

    def require_segments(self, by: str) -> None:
        values = self._values(by, "by")
        self._require_one_spelling(by, "by")
        is_long = any(len(value) > LONGEST_SEGMENT for value in values)
        if is_long or root_of(by) in ("input", "turns"):
            raise FieldError("by", f"`{by}` holds free text, and segment names are public")

    def hashes(self, metadata: Collection[str]) -> dict[str, str]:
        """For each case, a hash of what is asked and expected, and of the metadata in use."""
        wanted = set(metadata) - CASE_COLUMNS - {"metadata"}

        def used(case: Case) -> dict[str, object] | None:
            found = (case.metadata or {}).items()
            return {name: value for name, value in found if name in wanted} or None

        return {
            case.id: digest((_asked(case), used(case) if wanted else None))[:16] for case in self
        }

    @cached_property
    def _columns(self) -> set[str]:
        return {name for case in self for name in case.metadata or ()}

    def _require_one_spelling(self, path: str, option: str, wanted: Collection[str] = ()) -> None:
        """A case with `Language` or `DE` would silently drop out of `language: de`."""
        get, alike = getter(path), set(map(spelling, wanted))
        twins = {name for name in self._columns - {path} if spelling(name) == spelling(path)}
        lacking = (case for case in self if get(case) is ABSENT)
        is_shadowed = path == "source" and path not in self._columns  # by the file's name
        if twins and is_shadowed:
            fix = f"Write `{min(twins)}` for the column. For the file's name, rename the column"
            raise FieldError(option, f"`source` could mean the column `{min(twins)}`. {fix}")
        if twins and path in self._columns and any(twins & set(c.metadata or ()) for c in lacking):
            message = f"`{min(twins)}` is another spelling of the column `{path}`. Use one"
            raise FieldError(option, message)
        values = set(labels([get(case) for case in self])) if wanted else set()
        if any(spelling(value) in alike for value in values.difference(wanted)):
            message = f"some cases have that `{path}` in another spelling. Use one, or list both"
            raise FieldError(option, message)

    def _values(self, path: str, option: str) -> set[str]:
        get = getter(path)
        found = [value for case in self if (value := get(case)) is not ABSENT]
        if not found:
            known = {name for case in self for name in case.scope()} - {"metadata"}
            contexts = (case.context for case in self if isinstance(case.context, dict))
            known |= {f"context.{key}" for context in contexts for key in context}
            raise FieldError(option, f"no case has a field `{path}`. {did_you_mean(path, known)}")
        return set(labels(found))

    def _repeated(self, case: Case, has_id: bool, recorded: bool) -> FieldError:
        first = str(Problem("", *self._places[case.id])).removesuffix(": ")
        if recorded:
            fix = "Repeats must ask and expect the same; choose rows with `where`, or map `id`"
        elif has_id:
            fix = "Give each case its own"
        else:
            return FieldError("", f"repeats the case at {first}. Remove one, or give each an `id`")
        return FieldError("id", f"`{case.id}` is also the id at {first}. {fix}")


def _asked(case: Case) -> tuple[object, ...]:
    return (
        case.input,
        case.context,
        case.expected,
        case.expected_behavior,
        case.forbidden_behavior,
        case.expected_tools,
        case.turns,
        case.checks,
    )


def _refuse_misspelt(row: Collection[str], source: Source) -> None:
    mapped = list((source.fields or {}).values())
    for column in row:
        if column not in CASE_COLUMNS and column not in mapped:
            field = misspelt_field(column)
            if field and field not in row:
                raise FieldError(column, f"did you mean `{field}`? If not, rename the column")


def both(first: frozenset[str], second: frozenset[str]) -> frozenset[str]:
    """The intersection, without a copy where one set is within the other."""
    if first is second or first <= second:
        return first
    return second if second <= first else first & second


def either(sets: Iterable[frozenset[str]]) -> frozenset[str]:
    """The union, without a copy where the sets are one and the same."""
    distinct = list({id(ids): ids for ids in sets}.values())
    return distinct[0] if len(distinct) == 1 else frozenset().union(*distinct)
