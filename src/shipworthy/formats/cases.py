"""A row as a case. Table cells are text, so lists and mappings may arrive as JSON."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, get_args

import msgspec

from shipworthy.core.case import Case, ExpectedTool, Severity
from shipworthy.core.encoding import digest, to_text
from shipworthy.core.errors import FieldError, did_you_mean, quoted
from shipworthy.formats.json import JsonError, items_of, parse_json, unpacked
from shipworthy.formats.mapping import Row, spelling


def case_from(row: Row, source: str, ignored: Collection[str] = ()) -> Case:
    """Columns that are neither case fields nor `ignored` become metadata."""
    case = Case("", source=source)
    metadata = {}
    for column, value in row.items():
        if (read := _READERS.get(column)) is None:
            if column not in ignored:
                metadata[column] = value
        elif value is not None and value != "":
            try:
                setattr(case, column, read(value))
            except ValueError as error:
                raise FieldError(column, str(error)) from None
    if metadata:
        case.metadata = metadata
    if not case.id:
        if case.input is None and case.context is None and not case.turns:
            hint = "Name the columns so, or map them: `fields: {input: Question}`"
            raise FieldError("", f"the row has neither `id` nor `input`. {hint}")
        case.id = digest((case.input, case.context, case.expected, *case.turns))[:12]
    return case


def read_cells(case: Case) -> None:
    """Turn the cells that hold a list into that list, so that every check reads them alike."""
    if isinstance(items := unpacked(case.expected), list):
        case.expected = items
    for column, cell in (metadata := case.metadata or {}).items():
        if isinstance(items := unpacked(cell), list):
            metadata[column] = items


def id_text(value: Any) -> str:
    """1, 1.0 and "1" are one id."""
    if type(value) is str:
        return value.strip()
    if isinstance(value, dict | list):
        raise ValueError("must be text or a number")
    return to_text(int(value) if isinstance(value, float) and value.is_integer() else value)


@cache
def misspelt_field(column: str) -> str | None:
    """The field that a metadata column was probably meant to be, where ignoring it is unsafe."""
    if not 5 <= len(column) <= 20 or column[0].lower() not in "sfec":
        return None
    from difflib import get_close_matches

    close = get_close_matches(spelling(column), _GUARDING, n=1, cutoff=0.86)
    return close[0] if close else None


def _structured(value: Any, opening: str) -> Any:
    if not (isinstance(value, str) and value.lstrip()[:1] in tuple(opening)):
        return value
    try:
        return parse_json(value)
    except JsonError as error:
        if error.line:  # not JSON at all
            return unpacked(value)
        raise FieldError("", f"a cell {error}") from None


def _items(value: Any) -> list[Any]:
    return items_of(_structured(value, "["))


def _names(value: Any) -> list[Any]:
    value = _structured(value, "[{")
    if not isinstance(value, str):
        return _items(value)
    if value.lstrip().startswith(("[", "{")):
        raise ValueError("is not a valid list. Write JSON, or names between commas")
    return [name.strip() for name in value.replace(";", ",").split(",") if name.strip()]


def _words(value: Any) -> tuple[str, ...]:
    return tuple(map(to_text, _names(value)))


def _sentences(value: Any) -> tuple[str, ...]:
    return tuple(text for item in _items(value) if (text := to_text(item).strip()))


def _severity(value: Any) -> str:
    known, severity = get_args(Severity), to_text(value).strip().lower() or "routine"
    if severity not in known:
        raise ValueError(f"{quoted(severity)} is unknown. {did_you_mean(severity, known)}")
    return severity


def _tools(value: Any) -> tuple[ExpectedTool, ...]:
    tools = [{"name": tool} if isinstance(tool, str) else tool for tool in _names(value)]
    tools = [_with_arguments(tool) if isinstance(tool, dict) else tool for tool in tools]
    try:
        return msgspec.convert(tools, tuple[ExpectedTool, ...])
    except msgspec.ValidationError:
        raise ValueError("each item is a tool's name, or `{name: ..., arguments: {...}}`") from None


def _with_arguments(tool: dict[str, Any]) -> dict[str, Any]:
    return {"arguments" if key in ("args", "kwargs") else key: item for key, item in tool.items()}


def _turns(value: Any) -> tuple[Any, ...]:
    turns = _items(value)
    if any(isinstance(turn, dict) and turn.get("role", "user") != "user" for turn in turns):
        raise ValueError("holds the user's messages only. Put history in `context.prior_turns`")
    return tuple(t["content"] if isinstance(t, dict) and "content" in t else t for t in turns)


def _checks(value: Any) -> tuple[dict[str, Any], ...]:
    value = _structured(value, "[{")
    if isinstance(value, dict):
        value = [value] if "type" in value else list(value.values())
    if not isinstance(value, list) or not all(isinstance(check, dict) for check in value):
        raise ValueError('is a list of checks, such as [{"type": "contains", "value": "x"}]')
    return tuple(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "id": id_text,
    "input": lambda value: value,
    "context": lambda value: _structured(value, "{"),
    "expected": lambda value: value,
    "expected_behavior": _sentences,
    "forbidden_behavior": _sentences,
    "expected_tools": _tools,
    "turns": _turns,
    "severity": _severity,
    "tags": _words,
    "eval_methods": _words,
    "checks": _checks,
}
_GUARDING = (
    "severity",
    "expected_behavior",
    "forbidden_behavior",
    "expected_tools",
    "eval_methods",
    "checks",
)
CASE_COLUMNS = frozenset(_READERS)
